"""Branches and loops in every view."""

import re
from textwrap import indent

import pytest
from test_widgets import button, shown

from planexec_kit import Run, plan_and_execute
from planexec_kit.models import ScriptedModel
from planexec_kit.views import draw, draw_replan, evidence_card, run_page, timeline, trace
from planexec_kit.views.dot import TEXT_WIDTH
from planexec_kit.views.widgets import decision_panel, editor, player

SHIP_ALL = """\
items = echo({})
for item in items:
    stock = count(item)
    if item != "gift":
        parcel = ship(stock)
    elif stock > 9:
        tell("<b>Many</b>")
report(len(items))"""


def ship_all(*items):
    return SHIP_ALL.format(str(list(items)))


def test_a_run_shows_its_rounds_and_the_arms_that_it_took(run_of, words_in):
    picture = draw(run_of(ship_all("lamp", "gift", "lamp")))
    assert picture.text.splitlines()[2:9] == [
        "for item in items  [3 of 3 done]",
        "    stock = count(item)  [3 done]",
        '    if item != "gift"  [2 yes, 1 no]',
        "        parcel = ship(stock)  (writes)  [2 done]",
        "        if stock > 9  [0 yes, 1 no]",
        '            step4 = tell("<b>Many</b>")  (writes)  [not taken]',
        "report(len(items))  [done]",
    ]
    assert "if -> parcel: yes (taken)\n" in picture.text
    assert "if -> step4: yes\n" in picture.text
    assert "subgraph cluster" in picture.dot
    assert {"✓ 3 of 3 done", 'tell("<b>Many</b>")'} <= set(words_in(picture.html))


def test_a_failed_round_is_never_folded_away(run_of):
    run = run_of(ship_all(*["lamp"] * 16, "mug", *["lamp"] * 23))
    assert "[16 of 40 done]" in draw(run).text
    assert "[16 done, 1 failed]\n            Round 17: Out of stock." in draw(run).text
    for view in (trace(run), evidence_card(run), timeline(run)):
        assert "(round 17)" in view.text
        assert "14 more rounds" in view.text
    assert trace(run, limit=None).text.count("ship(stock)") == 17


@pytest.mark.parametrize("view", [draw, trace, timeline, evidence_card, run_page, player])
def test_a_thousand_rounds_are_as_small_as_three(run_of, view):
    def size(rounds):
        drawn = view(run_of(SHIP_ALL.format(f'["lamp"] * {rounds}')))
        if view is player:
            return drawn.last
        return drawn.count("<tr") if view is run_page else drawn.text.count("\n")

    assert size(1000) == size(3)


def test_the_player_goes_through_the_rounds(run_of, words_in):
    widget = player(run_of(ship_all("lamp", "lamp")))
    frames = [words_in(widget.frame(number)) for number in range(widget.last + 1)]
    said = [word[2:] for words in frames for word in words if " of 2" in word]
    assert list(dict.fromkeys(said)) == ["round 1 of 2", "round 2 of 2", "2 of 2 done"]


def test_a_line_with_no_call_is_done_once_the_player_is_past_it(run_of, words_in):
    widget = player(
        run_of('seen = []\nfor item in ["lamp"] * 2:\n count(item)\n seen.append(item)')
    )
    waiting = [words_in(widget.frame(n)).count("○ not run") for n in range(widget.last + 1)]
    assert list(dict.fromkeys(waiting)) == [4, 1, 0]


def test_the_editor_marks_a_problem_inside_an_arm(tools, words_in):
    widget = editor(ship_all("lamp").replace("tell", "yell"), tools)
    assert 'Did you mean "tell"?' in shown(widget)
    assert {"↻ for item", "◇ if", "✗ unknown tool"} <= set(words_in(widget.picture))


def test_a_button_approves_the_rest_of_rounds_that_cannot_be_foreseen(run_of, effects):
    plan = 'for item in ["lamp"] * 3:\n stock = count(item)\n if not ship(stock):\n  break'
    widget = decision_panel(run_of(plan, "ask"))
    assert "stock is from stock = count(item)" in shown(widget)
    button(widget, "Approve this and the later rounds").click()
    assert (effects, widget.run.status) == (["shipped"] * 3, "done")


def test_a_replan_shows_what_changed_inside_a_loop(tools):
    first = ship_all("lamp", "mug", "lamp")
    rules = {"Write the report": "Two.", "FAILED": first.replace('item != "gift"', "stock > 0")}
    run = Run("Ship.", tools, ScriptedModel(rules, first), writes="allow").go(plan_and_execute)
    run.decide("approve:2/parcel#1", "skip").go()  # the old plan had a second lamp to ship
    text = draw_replan(run).text
    assert "for item in items  [kept]\n    1 of 3 done in the old plan" in text
    assert "    if stock > 0  [added]" in text
    assert 'if item != "gift"  [dropped]' in text
    assert '[dropped] if item != "gift"\n[added] if stock > 0' in text
    assert "[1 reused, 1 done]" in draw(run).text


def test_the_order_of_a_flowchart_does_not_look_like_a_hand_off():
    def solid(picture):
        return [line for line in picture.dot.splitlines() if "->" in line and "style=" not in line]

    assert solid(draw("count = 0\n" + ship_all("lamp"))) == []
    assert len(solid(draw("a = f()\nb = g(a)"))) == 1


def test_a_while_counts_its_rounds_and_shows_the_call_in_its_test(run_of):
    loop = 'n = 0\nwhile count("lamp") > n:\n n += 1\n ship({})'
    assert 'while count("lamp") > n  [2 rounds]\n    count("lamp"): 3 done' in (
        draw(run_of(loop.format(1))).text
    )


@pytest.mark.parametrize(
    ("body", "status"), [("break", "✓"), ("ship(0)", "■"), ("n = 1 / 0", "■"), ("pay()", "‖")]
)
def test_a_loop_is_done_only_if_the_walk_left_it(run_of, words_in, body, status):
    done = f"{int(body == 'break')} of 2 done"
    for head, count in (("while echo(True)", "1 round"), ("for n in echo([1, 2])", done)):
        assert f"{status} {count}" in words_in(draw(run_of(f"{head}:\n {body}")).html)


def test_a_call_that_fails_inside_a_test_stops_the_branch(run_of):
    text = draw(run_of("if ship(0):\n tell('Sent')")).text
    assert "if ship(0)  (writes)  [stopped]\n    ship(0): failed\n    Out of stock." in text
    assert "[not run]" in text


def test_break_leaves_the_loop_and_continue_ends_the_round():
    lines = (
        "for n in f():\n if n:\n  break\n if a():\n  continue\n b = g()\nelse:\n c = g()\nd = g()"
    )
    assert draw(lines).text.partition("Edges:\n")[2].splitlines() == [
        *("for n -> if: each round", "if -> break: yes", "if -> if: no", "if -> continue: yes"),
        *("if -> b: no", "for n -> c: else", "c -> d", "break -> d: out of the loop"),
    ]


TRY = """\
try:
    a = ship({})
except KeyError:
    b = echo(1)
except Exception:
    c = echo(2)
else:
    d = echo(3)
finally:
    e = echo(4)"""


def test_a_try_shows_its_ways_and_the_failure_that_it_caught(run_of):
    boxes, _, edges = draw(run_of(TRY.format(0))).text.partition("Edges:\n")
    assert "try  [1 caught]\n    a = ship(0)  (writes)  [caught]\n        Out of stock." in boxes
    assert re.findall(r"echo\(\d\)  \[(.*)\]", boxes) == ["not taken", "done", "not taken", "done"]
    assert edges.splitlines()[:7] == [
        *("try -> a", "a -> d: else", "try -> b: except KeyError"),
        *("try -> c: except Exception (taken)", "d -> e: finally", "b -> e: finally"),
        "c -> e: finally",
    ]


def test_a_long_status_wraps_inside_its_box(run_of, words_in):
    run = run_of("for n in range(1, 5):\n ship(n)", "ask")
    for answer in ("approve", "skip"):
        run.decide(run.pending.key, answer).go()
    assert "1 done, 1 skipped, 1 waiting for a person" in " ".join(words_in(draw(run).html))
    boxes = draw(run).dot.partition("node [")[2]  # the caption above them may be wider
    assert max(map(int, re.findall(r'WIDTH="(\d+)"', boxes))) <= TEXT_WIDTH


def test_a_loop_that_a_replan_drops_is_still_in_the_picture_of_the_run(tools):
    run = replan_of(tools, "stocks = echo([1, 0])\nfor n in stocks:\n ship(n)", "tell(str(stocks))")
    assert "for n in stocks  [1 of 2 done]" in draw(run).text
    assert "[kept] stocks\n[dropped] for n, step2\n[added] step1" in draw_replan(run).text


def replan_of(tools, first, second):
    rules = {"Write the report": "Told.", "FAILED": second}
    return Run("Tell.", tools, ScriptedModel(rules, first), writes="allow").go(plan_and_execute)


def test_a_dropped_branch_is_drawn_whole_with_nothing_of_it_kept(tools):
    arm = '    text = "{}"\n    result = tell(text)\n    report(result)\n'
    first = f'seen = look()\nif seen == "lamp":\n{arm.format("Yes")}else:\n{arm.format("No")}'
    text = draw_replan(replan_of(tools, first, 'result = tell("Lost")\nreport(result)')).text
    assert text.count("result = tell(text)  (writes)  [dropped]") == 2
    assert text.count("report(result)  [dropped]") == 2
    assert "report(result)  [added]" in text
    assert "[kept] nothing" in text


def test_steps_that_a_replan_puts_under_an_if_are_kept(tools):
    first = 'stock = count("mug")\nparcel = ship(stock)\nnote = tell(parcel)'
    second = "if stock == 0:\n" + indent(first.replace("mug", "lamp"), "    ")
    run = replan_of(tools, first, second)
    assert "    parcel = ship(stock)  (writes)  [kept]" in draw_replan(run).text
    summary = 'Kept: stock, parcel, note. Dropped: nothing. Added: if, stock = count("lamp").'
    assert summary in " ".join(trace(run).text.split())

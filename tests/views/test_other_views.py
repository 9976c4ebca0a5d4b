import re
import shutil
from collections import Counter
from dataclasses import dataclass
from decimal import Decimal
from pathlib import Path

import pytest
from bs4 import BeautifulSoup

from planexec_kit import KitError, Reply, Run, plan_and_execute, plan_mode, views
from planexec_kit.cli import main
from planexec_kit.models import ScriptedModel
from planexec_kit.views.moment import Moment
from planexec_kit.views.timing import Bar, bars_of, critical_path
from planexec_kit.views.widgets import decision_panel

HOSTILE = "<script>alert(1)</script>\"'><img src=x onerror=alert(1)>\x1b[2J"
OF_A_RUN = [views.draw, views.trace, views.timeline, views.transcript, views.evidence_card]


@dataclass
class Row:
    name: str
    count: int


@pytest.mark.parametrize(
    ("rows", "text"),
    [
        ([{"a": 1}, {"a": 0.12345, "b": True}], "a      b\n1\n0.123  yes"),
        ([Row("日本", 2026), Row("x", 10_003)], "name  count\n日本  2026\nx     10,003"),
        ({"k": [1, 2], "other": None}, "k      [1, 2]\nother"),
        ({"react": {"calls": 3}}, "       calls\nreact  3"),
        ([(1, 2), (3,)], "1  2\n3"),
        ([], "No rows."),
    ],
)
def test_table(rows, text):
    assert str(views.table(rows)) == text


def test_long_tables_and_charts_say_what_they_leave_out():
    assert views.table(range(205)).text.endswith("199\nand 5 more rows")
    chart = views.bar_chart(Counter({"退款": 1, "b": 3, "c": 2}), "Intents", limit=2)
    assert chart.text == f"Intents\nb  3  {'█' * 30}\nc  2  {'█' * 20}\nand 1 smaller bar"
    assert views.bar_chart({"none": 0}).text == "none  0"


@pytest.mark.parametrize(
    "mistake",
    [
        lambda: views.bar_chart({"a": -1}),
        lambda: views.bar_chart({"a": float("nan")}),
        lambda: views.table("text"),
        lambda: views.source(len),
        lambda: views.draw(3),
        lambda: views.trace("run"),
        lambda: views.side_by_side("a", "b", titles=["one"]),
    ],
)
def test_a_mistake_is_a_kit_error(mistake):
    with pytest.raises(KitError):
        mistake()


def test_source_is_the_real_source(tools):
    view = views.source(tools[0])
    assert view.text.startswith("@tool\ndef count(item: str) -> int:")
    assert BeautifulSoup(view.html, "html.parser").text == view.text
    assert views.source(Row).text.endswith("count: int")


def test_the_trace_tells_questions_and_decisions(run_of):
    run = run_of("a = ship(1)", "ask").decide("approve:1/a", "reject").go()
    who = [line.split()[1] for line in views.trace(run).text.splitlines()[1:-3]]
    assert who == ["agent", "run", "person", "tool", "run"]
    assert "[rejected]" in views.trace(run).text


def test_calls_made_while_exploring_are_named_so(tools):
    def model(messages):
        return "Answer: ok" if "Observation" in messages[-1]["content"] else "Action: a = ship(1)"

    run = Run("Ship.", tools, model).go(plan_mode)
    assert re.search(r"explore › a = ship\(1\) +\[refused\]", views.trace(run).text)


def test_the_transcript_says_who_spoke_and_folds_long_prompts(tools, replanned):
    assert "scripted: written in advance" in views.transcript(replanned).text
    reply = Reply("a = echo(1)", 10, 5, model="tiny", source="recorded")
    run = Run("Echo. " * 200, tools, lambda messages: reply).go(plan_and_execute)
    view = views.transcript(run, "planner/1")
    assert "recorded: a real model's reply, replayed (tiny); 10 tokens in, 5 out" in view.text
    folds = BeautifulSoup(view.html, "html.parser").find_all("details")
    assert any(run.goal in fold.text for fold in folds)
    with pytest.raises(KitError, match="planner/1, answer"):
        views.transcript(run, "planner/9")


@pytest.mark.parametrize("view", OF_A_RUN)
def test_nothing_outside_an_image_depends_on_time_or_finishing_order(run_of, view):
    text = "a = echo(1)\nb = echo(2)\nc = echo([a, b])"
    first, second = run_of(text), run_of(text, workers=3)
    one, other = (re.sub(r"base64,[^\"]+", "", view(run).html) for run in (first, second))
    assert (one, view(first).text) == (other, view(second).text)


def test_the_critical_path_is_the_slowest_chain_not_the_longest(run_of, words_in):
    chains = [("a", 1, ()), ("b", 1, ("a",)), ("slow", 5, ()), ("end", 1, ("b", "slow"))]
    bars = [Bar(key, key, "done", 0, seconds, after) for key, seconds, after in chains]
    assert [bar.key for bar in critical_path(bars)] == ["slow", "end"]
    view = views.timeline(run_of())
    assert view.text.endswith("parcel [done] after stock\nnote [done] after parcel")
    assert sum(line.startswith("◆") for line in words_in(view.html)) == 4  # three bars and the key


def test_the_card_has_five_parts_and_compares_results(replanned):
    text = views.evidence_card(replanned, {"stock": 0, "sorry": "no", "x": 1}, "Look first.").text
    parts = ["Goal", "Plan", "What changed after each action", "Failure check", "Evaluation"]
    assert re.findall(r"^\d\. ([\w ]+):", text, re.MULTILINE) == parts
    assert "[as expected] 0" in text
    assert '[differs] Expected "no", got "sent".' in text
    assert "the step has no result" in text
    assert "Look first." in text


def beside_the_answer(run, tmp_path, capsys):
    main(["show", str(tmp_path / "run.jsonl")])
    pages = [views.run_page(run), decision_panel(run).screen.value]
    pages += [view(run).html for view in (views.draw, views.trace, views.evidence_card)]
    return [capsys.readouterr().out, *(BeautifulSoup(page, "html.parser").text for page in pages)]


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ('count("lamp")\nreport("I shipped it.")', ["Nothing was changed"]),
        ('for n in [1, 2]:\n ship(n)\ntell("Sent")', ["Changed: 2 × ship, 1 × tell"]),
        ("ship(1)\npay()", ["Changed: 1 × ship", "In doubt: 1 × pay"]),
        (
            'try:\n ship(0)\nexcept Exception:\n report("Shipped.")',
            ["Nothing was changed", "Failed, and the plan went on: 1 × ship"],
        ),
    ],
)
def test_every_view_says_what_the_journal_says_was_changed(run_of, tmp_path, capsys, text, said):
    run = run_of(text, path=tmp_path / "run.jsonl")
    for shown in beside_the_answer(run, tmp_path, capsys):
        assert [sentence for sentence in said if sentence not in shown] == []


def test_a_write_in_doubt_is_not_called_nothing(run_of):
    run = run_of("pay()")
    assert "Nothing was changed" not in views.draw(run).text
    assert "In doubt: 1 × pay" in views.draw(run.decide(run.pending.key, "reject").go()).text


@pytest.mark.parametrize("call", ["seen.append(count(item))", "total += count(item)"])
def test_reads_that_are_only_gathered_do_not_wait_for_each_other(run_of, call):
    run = run_of(f'seen = []\ntotal = 0\nfor item in echo(["a", "b"]):\n {call}')
    assert [bar.after for bar in bars_of(run.events)[1:]] == [("1/echo_result",)] * 2


def test_every_released_journal_is_shown(tmp_path):
    stored = Path(__file__).parents[1] / "released" / "fixtures"
    journals = sorted(stored.glob("*/journals/*.jsonl"))
    assert len(journals) > 100
    for number, journal in enumerate(journals):
        run = Run.open(shutil.copy(journal, tmp_path / f"{number}.jsonl"))
        moment = Moment.now(run)
        assert moment.problems or "[missing]" not in str(moment.diagram())
        for view in (views.trace, views.timeline, views.evidence_card):
            assert view(run).text


def test_hostile_text_stays_text_in_every_view(tools):
    model = ScriptedModel({"Write the report": HOSTILE}, f"a = echo({HOSTILE!r})  # {HOSTILE[:-4]}")
    run = Run(HOSTILE, tools, model).go(plan_and_execute)
    assert run.status == "done"
    shown = [
        *(view(run) for view in OF_A_RUN),
        views.evidence_card(run, {HOSTILE: HOSTILE}, HOSTILE),
        views.table([{HOSTILE: HOSTILE}], HOSTILE),
        views.bar_chart({HOSTILE: 1}, HOSTILE),
        views.side_by_side(HOSTILE, titles=[HOSTILE]),
    ]
    for html in [*(view.html for view in shown), views.run_page(run, HOSTILE, HOSTILE, HOSTILE)]:
        assert not BeautifulSoup(html, "html.parser").select("script, [onerror], svg")
        assert "\x1b" not in html
    assert not any("\x1b" in str(view) for view in shown)


def test_the_page_is_self_contained(replanned):
    page = BeautifulSoup(views.run_page(replanned, "My showcase"), "html.parser")
    assert page.title.text == "My showcase"
    assert [tag["src"][:5] for tag in page.select("[src], [href]")] == ["data:", "data:"]
    for words in ("Ship a mug.", "stock, sorry", "Plan 1 to plan 2", "Evidence card", "scripted"):
        assert words in page.text


def test_the_page_grows_linearly(run_of):
    small, large = (
        len(views.run_page(run_of("\n".join(f"s{n} = echo({n})" for n in range(steps)))))
        for steps in (310, 620)
    )
    assert large < 2.1 * small


def test_show_prints_a_stored_run_harmlessly(run_of, tmp_path, capsys):
    run_of(goal="Ship\x1b]0;title\x07", writes="ask", path=tmp_path / "run.jsonl")
    assert main(["show", str(tmp_path / "run.jsonl")]) == 0
    printed = capsys.readouterr().out
    assert r"Goal: Ship\x1b]0;title\x07" in printed
    assert "Pending approve:1/parcel" in printed


def test_show_writes_a_page_but_never_over_a_journal(run_of, tmp_path, capsys):
    journal, page = tmp_path / "run.jsonl", tmp_path / "run.html"
    run = run_of(path=journal)
    before = journal.read_bytes()
    assert main(["show", str(journal), "--html", str(page)]) == 0
    assert page.read_text(encoding="utf-8") == views.run_page(run)
    assert main(["show", str(journal), "--html", str(journal)]) == 1
    assert journal.read_bytes() == before
    assert main(["show", str(tmp_path / "absent.jsonl")]) == 1
    assert "does not exist" in capsys.readouterr().err


def test_decimals_are_numbers_and_a_data_frame_is_rows():
    assert str(views.bar_chart({"a": Decimal("19.90"), "b": 0.5})).split()[:2] == ["a", "19.90"]
    frame = pytest.importorskip("pandas").DataFrame({"item": ["cup"], "price": [3]})
    assert str(views.table(frame)).split() == ["item", "price", "cup", "3"]

import ipywidgets
import pytest
from bs4 import BeautifulSoup

from planexec_kit import KitError, Run, plan_and_execute, react
from planexec_kit.models import ScriptedModel
from planexec_kit.views.widgets import decision_panel, decisions, editor, explorer, player


def find(widget, kind):
    inside = [found for child in getattr(widget, "children", ()) for found in find(child, kind)]
    return [widget, *inside] if isinstance(widget, kind) else inside


def button(widget, label):
    return next(found for found in find(widget, ipywidgets.Button) if found.description == label)


def shown(widget):
    return " ".join(
        BeautifulSoup(h.value, "html.parser").text for h in find(widget, ipywidgets.HTML)
    )


def test_the_player_steps_and_goes_back_without_running_anything(run_of, effects):
    widget = player(run_of())
    assert repr(widget) == "Run player (run this cell to use it)"
    start = widget.screen.value
    button(widget, "Step").click()
    assert "stock ✓ new2" in shown(widget)
    assert "P-1" not in shown(widget)
    button(widget, "Back").click()
    assert widget.screen.value == start
    assert button(widget, "Back").disabled
    assert effects == ["shipped", "told"]


def test_the_players_boxes_stay_where_they_are(run_of, tools, svg_of):
    failing = run_of("a = echo(0)\nb = ship(a)\nc = echo(b)", "ask").decide(
        "approve:1/b", "approve"
    )
    looping = Run("Count.", tools, ScriptedModel({}, 'Action: n = count("lamp")')).go(react)
    for run in (failing.go(), looping):
        widget = player(run)
        frames = [svg_of(widget.frame(number)) for number in range(1, widget.last + 1)]
        places = {
            (svg.get("viewBox"), svg.find(".//{*}g[@class='node']/{*}path").get("d"))
            for svg in frames
        }
        assert len(frames) > 3
        assert len(places) == 1


def test_the_player_follows_a_replan_and_takes_a_new_run(replanned, tools, words_in):
    widget = player(replanned)
    assert "parcel" in words_in(widget.frame(2))
    assert "sorry" in words_in(widget.frame(widget.last))
    assert "Has not started" in shown(player(Run("Wait.", tools)))


def test_the_editor_keeps_the_last_good_picture(tools, words_in):
    widget = editor('stock = count("lamp")\nparcel = ship(stok)', tools)
    assert "✗ no Is each hand-off defined?" in shown(widget)
    assert 'Did you mean "stock"?' in shown(widget)
    widget.box.value = 'stock = count("lamp")\nparcel = ship(stock)'
    assert "Next fixready" in shown(widget)
    widget.box.value = 'stock = count("la'
    assert "Not a plan yet" in shown(widget)
    assert "ship(stock)" in words_in(widget.screen.value)


@pytest.mark.parametrize("line", ["parcel ship(stock)", "email_the_manager"])
def test_the_editor_names_a_mistyped_line(tools, line):
    said = shown(editor(f'stock = count("lamp")\n{line}', tools))
    assert f"Line 2 (`{line}`)" in said
    assert "ready" not in said


def test_a_double_click_approves_one_write_only(run_of, effects, monkeypatch):
    monkeypatch.setattr(decisions.time, "monotonic", lambda: 100.0)
    run = run_of(writes="ask")
    widget = decision_panel(run)
    button(widget, "Approve").click()
    button(widget, "Approve").click()
    assert effects == ["shipped"]
    monkeypatch.setattr(decisions.time, "monotonic", lambda: 101.0)
    button(widget, "Reject").click()
    assert (run.status, effects) == ("failed", ["shipped"])
    assert "Nothing is waiting" in shown(widget)


def test_a_fact_and_a_doubt_are_typed_in(run_of):
    for text, label in [("a = find_date()", "Answer"), ("a = pay()", "It happened")]:
        run = run_of(text)
        widget = decision_panel(run)
        find(widget, ipywidgets.Text)[0].value = "12"  # also valid JSON, but this tool gives text
        button(widget, label).click()
        assert run.answer == "12"


def test_an_empty_or_stale_answer_is_a_message(run_of):
    widget = decision_panel(run_of("a = find_date()"))
    button(widget, "Answer").click()
    assert "Give an answer" in shown(widget)
    run = run_of("a = ship(1)", "ask")
    widget = decision_panel(run)
    run.decide(run.pending.key, "reject").go()
    button(widget, "Approve").click()
    assert "already decided" in shown(widget)


def test_an_edited_plan_is_the_one_that_runs(tools):
    run = Run("Echo.", tools, ScriptedModel({}, "a = echo(1)")).go(plan_and_execute, review=True)
    widget = decision_panel(run)
    (box,) = find(widget, ipywidgets.Textarea)
    assert box.value == "a = echo(1)"
    box.value = "b = echo(2)"
    button(widget, "Run my steps").click()
    assert run.context == {"b": 2}


def test_the_explorer_starts_at_defaults_caches_and_reports_errors():
    calls = []

    def show(faults, in_stock, max_replans=2):
        calls.append(max_replans)
        if not in_stock:
            raise KitError("No <stock>.")
        return f"{faults} {max_replans}"

    widget = explorer(show, faults={"None": [], "One": ["x"]}, in_stock=True, max_replans=range(4))
    assert shown(widget) == "[] 2"
    assert "Max replans" in [label.value for label in find(widget, ipywidgets.Label)]
    (buttons,) = find(widget, ipywidgets.ToggleButtons)
    buttons.label = "One"
    assert shown(widget) == "['x'] 2"
    buttons.label = "None"
    assert len(calls) == 2
    find(widget, ipywidgets.Checkbox)[0].value = False
    assert "No <stock>." in shown(widget)


@pytest.mark.parametrize("choices", [{"a": []}, {"a": 3}, {"b": [1]}, {"a": range(10**9)}])
def test_the_explorer_refuses_choices_that_make_no_control(choices):
    with pytest.raises(KitError):
        explorer(lambda a: a, **choices)

import ipywidgets
import pytest
from bs4 import BeautifulSoup
from IPython.core.interactiveshell import InteractiveShell

from planexec_kit import (
    KitError,
    Run,
    execute,
    model_tool,
    parse_plan,
    plan_and_execute,
    plan_mode,
    react,
    tool,
)
from planexec_kit.models import ScriptedModel
from planexec_kit.scenarios.invoices import Ledger
from planexec_kit.views import trace
from planexec_kit.views.text import one_line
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
    assert f"`{line}`" in said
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


def test_skip_goes_on_without_the_write(run_of, effects):
    widget = decision_panel(run_of("ship(1)\ncount('lamp')", "ask"))
    button(widget, "Skip").click()
    assert (widget.run.status, effects) == ("done", [])
    assert shown(widget.message) == "» skipped You skipped ship(1)."
    assert "Skipped by a person: 1 × ship" in shown(widget)


def test_a_write_that_may_be_a_repeat_shows_its_warning_once(tools):
    rules = {"FAILED": 'tell("b")\ntell("a")'}
    model = ScriptedModel(rules, 'tell("a")\ntell("c")\nship(0)')
    run = Run("Tell.", tools, model, writes="allow").go(plan_and_execute)
    asked = shown(decision_panel(run).questions.children[0].children[-2])
    assert "! warning It may have been made already" in asked
    assert asked.count("It may have been made already") == 1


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
    assert "had already changed" in shown(widget)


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


def test_the_trace_and_the_player_show_each_draft_whole_and_what_was_sent_back(tools):
    draft = "".join(f'stock{n} = count("lamp")\n' for n in range(20)) + "parcel = shipp(stock1)"
    run = Run("Ship.", tools, ScriptedModel({}, draft)).go(plan_and_execute, max_repairs=1)
    widget = player(run)
    frames = "".join(map(widget.frame, range(widget.last + 1)))
    for html in (trace(run).html, trace(run, narrow=True).html, frames):
        words = BeautifulSoup(html, "html.parser").text
        assert words.count(draft) == 2
        assert words.count("Refuse the draft") == 2
        # The last draft's problem went to no model.
        (_, sent) = words.split("Refuse the draft, and tell the planner why")
        assert 'Did you mean "ship"?' in sent.partition("Replies as planner")[0]


def test_the_trace_ends_with_reacts_whole_answer(tools):
    answer = "There are two lamps. " * 20 + "No mugs."
    rules = {"Observation": f"Thought: I know.\nAnswer: {answer}"}
    run = Run("Count.", tools, ScriptedModel(rules, 'Action: n = count("lamp")')).go(react)
    assert trace(run, narrow=True).text.endswith(f"Answer: {answer}")


def test_the_trace_and_the_player_say_what_a_replan_changed(replanned):
    widget, changes = player(replanned), "Kept: stock.\nDropped: parcel, note.\nAdded: sorry."
    assert changes in trace(replanned).html
    assert sum(changes in widget.frame(n) for n in range(widget.last + 1)) == 1


@pytest.fixture
def quick_clicks(monkeypatch):
    monkeypatch.setattr(decisions, "DOUBLE_CLICK_SECONDS", 0)


def test_an_edit_with_a_mistake_stays_in_the_box(tools, quick_clicks):
    run = Run("Echo.", tools, ScriptedModel({}, "a = echo(1)")).go(plan_and_execute, review=True)
    widget = decision_panel(run)
    for typed in ("b = ecko(2)", "b = eccho(2)"):
        find(widget, ipywidgets.Textarea)[0].value = typed
        button(widget, "Run my steps").click()
        for panel in (widget, decision_panel(run)):  # the cell may be run again
            assert find(panel, ipywidgets.Textarea)[0].value == typed
            assert "success" not in [b.button_style for b in find(panel, ipywidgets.Button)]
            assert 'Did you mean "echo"?' in shown(panel.questions)
        assert shown(widget.message).startswith("✗ problem None of your steps ran")
    button(widget, "Undo my edit").click()
    button(widget, "Approve").click()
    assert run.context == {"a": 1}


def test_a_refresh_keeps_what_is_typed(run_of):
    widget = decision_panel(run_of("a = find_date()"))
    find(widget, ipywidgets.Text)[0].value = "May"
    widget.refresh()
    assert [box.value for box in find(widget, ipywidgets.Text)] == ["May"]


@pytest.mark.parametrize(
    ("label", "receipt"),
    [
        ("Approve", "✓ approved You approved ship(1)."),
        ("Reject", "⊘ rejected You rejected ship(1)."),
    ],
)
def test_a_rejection_does_not_look_like_an_approval(run_of, label, receipt):
    widget = decision_panel(run_of("a = ship(1)", "ask"))
    button(widget, label).click()
    assert shown(widget.message) == receipt


@tool
def inbox() -> list[str]:
    return ["Refund A-9."]


@tool
def notice() -> str:
    return "Closed today."


@model_tool
def order_in(text: str) -> str:
    """The order that the text names."""


@tool(writes=True)
def refund(order: str, why: str, amount: int = 5) -> None: ...


THROUGH_A_MODEL = "order is from wanted = order_in({}) (a model's answer),\n    made from {}.\n"


@pytest.mark.parametrize(
    ("lines", "said"),
    [
        (
            "wanted = order_in(mails[0])\nrefund(wanted, 'asked')",
            THROUGH_A_MODEL.format("mails[0]", "mails = inbox()"),
        ),
        (
            "for mail in mails:\n wanted = order_in(mail)\n refund(wanted, 'asked')",
            THROUGH_A_MODEL.format("mail", "mails = inbox()"),
        ),
        (
            "found = []\nfor mail in mails:\n wanted = order_in(mail)\n found.append(wanted)\n"
            "for each in found:\n refund(each, 'asked')",
            THROUGH_A_MODEL.format("mail", "mails = inbox()"),
        ),
        (
            "if mails:\n text = mails[0]\nelse:\n text = notice()\n"
            "wanted = order_in(text)\nrefund(wanted, 'asked')",
            THROUGH_A_MODEL.format("text", "mails = inbox()"),
        ),
        ("for mail in mails:\n refund(mail, 'asked')", "order is from mails = inbox().\n"),
        (  # It reaches the write two rounds later.
            "a = b = 'A-1'\nfor mail in mails:\n refund(a, 'asked')\n a = b\n b = mail",
            "order is from mails = inbox().\n",
        ),
    ],
)
def test_an_approval_traces_each_argument_back(lines, said):
    run = Run("Refund.", [inbox, notice, order_in, refund], ScriptedModel({}, '"A-9"'))
    run.go(execute, parse_plan(f"mails = inbox()\n{lines}"))
    asked = shown(decision_panel(run).questions)
    assert f"{said}why is written in the plan.\namount is the tool's default." in asked
    assert asked.count("order is from") == 1


def test_an_approval_does_not_vouch_for_what_a_model_wrote_after_reading():
    rules = {"Observation": 'Action: refund("A-9", mails[0])'}
    run = Run("Refund.", [inbox, refund], ScriptedModel(rules, "Action: mails = inbox()")).go(react)
    asked = shown(decision_panel(run).questions)
    assert "order was written by the agent, which may have copied it from any result." in asked
    assert "why is from mails = inbox()." in asked


def test_an_approval_names_the_call_of_each_arm():
    plan = "if 1:\n text = notice()\nelse:\n text = inbox()\nrefund(str(text), 'asked')"
    run = Run("Refund.", [inbox, notice, refund]).go(execute, parse_plan(plan))
    assert run.pending.sources == {"order": ["text = inbox()", "text = notice()"]}


def test_an_approval_does_not_vouch_for_a_plan_that_was_written_after_exploring():
    roles = {
        "executor": ScriptedModel({"Observation": "Answer: Read."}, "Action: mails = inbox()"),
        "planner": ScriptedModel({}, "refund('A-9', 'asked')"),
    }
    run = Run("Refund.", [inbox, refund], roles=roles).go(plan_mode)
    run.decide(run.pending.key, "approve").go()
    assert "order is written in plan 1, whose planner may" in shown(decision_panel(run).questions)


def test_an_approval_claims_nothing_if_its_journal_kept_no_sources():
    run = Run("Refund.", [inbox, refund]).go(execute, parse_plan("refund(inbox()[0], 'asked')"))
    del run.state.questions[run.pending.key]["about"]["sources"]  # as in a version 1 journal
    assert "written in the plan" not in shown(decision_panel(run).questions)


def test_an_approval_traces_a_value_from_before_a_replan():
    first = "mails = inbox()\nwanted = order_in(mails[0])\nboth = [wanted]\nlost = both[5]"
    rules = {"FAILED": "refund(both[0], 'asked')", '"text"': '"A-9"'}
    run = Run(
        "Refund.", [inbox, order_in, refund], ScriptedModel(rules, first + "\nrefund(lost, '')")
    )
    asked = shown(decision_panel(run.go(plan_and_execute)).questions)
    assert THROUGH_A_MODEL.format("mails[0]", "mails = inbox()") in asked
    assert "why is written in plan 2, whose planner may have copied it" in asked


def test_a_line_that_is_cut_says_so_however_many_breaks_it_had():
    assert one_line("a\n\n\n\nprice 450", 12) == "a price…"


def reminding(size):
    ledger = Ledger(size)
    plan = "for i in list_invoices():\n    if i.days_overdue:\n        send_reminder(i.invoice_id)"
    return ledger, Run("Remind", ledger.tools).go(execute, parse_plan(plan))


def test_the_panel_opens_on_every_write_and_one_click_makes_the_ticked_ones():
    ledger, run = reminding(70)
    widget = decision_panel(run)
    assert "30 × send_reminder to come." in shown(widget)
    find(widget, ipywidgets.Checkbox)[1].value = False
    button(widget, "Next").click()
    assert all(tick.value for tick in find(widget, ipywidgets.Checkbox))
    find(widget, ipywidgets.Text)[0].value = "inv-6"
    button(widget, "Deselect all matches").click()
    button(widget, "Approve 25 of 30 writes").click()
    wanted = [each for each in ledger.overdue if each != "INV-3" and "INV-6" not in each]
    assert (run.status, ledger.reminded) == ("done", wanted)
    assert "25 × send_reminder. You skipped 5 writes." in shown(widget.message)


def test_an_untick_stays_with_its_write_and_no_other_button_passes_it_by():
    ledger = Ledger(4)
    plan = 'send_reminder("INV-2")\nfor i in list_invoices():\n    send_reminder(i.invoice_id)'
    widget = decision_panel(Run("Remind", ledger.tools).go(execute, parse_plan(plan)))
    find(widget, ipywidgets.Checkbox)[3].value = False
    assert [button(widget, each).disabled for each in ("Approve", "Reject")] == [True, False]
    del ledger.invoices[0]
    old = button(widget, "Approve 4 of 5 writes")
    button(widget, "Preview again").click()
    old.click()
    assert ledger.reminded == []
    button(widget, "Approve 3 of 4 writes").click()
    assert ledger.reminded == ["INV-2", "INV-2", "INV-4"]


def test_thousands_of_writes_take_no_more_widgets_than_dozens():
    few, many = (decision_panel(reminding(size)[1]) for size in (70, 9_400))
    assert "4,029 × send_reminder" in shown(many)
    assert len(find(many, ipywidgets.Widget)) == len(find(few, ipywidgets.Widget))


def test_a_long_text_can_be_read_whole_and_stays_text():
    mail = tool(lambda text: None, name="mail", writes=True)
    plan = parse_plan('mail("hi")\nmail("word " * 3000 + "<b>end</b>")')
    assert "<b>end</b>" in shown(decision_panel(Run("g", [mail]).go(execute, plan)))


def test_an_edited_plan_cannot_be_approved_with_the_old_ones_writes():
    ledger = Ledger()
    model = ScriptedModel({}, 'send_reminder("INV-1")\nsend_reminder("INV-3")')
    widget = decision_panel(Run("g", ledger.tools, model).go(plan_and_execute, review=True))
    assert not button(widget, "Approve all 2 writes").disabled
    find(widget, ipywidgets.Textarea)[0].value = 'send_reminder("INV-1")'
    assert button(widget, "Approve all 2 writes").disabled


def test_while_the_run_works_no_button_is_live_and_a_late_click_does_nothing(monkeypatch):
    monkeypatch.setattr(decisions, "DOUBLE_CLICK_SECONDS", 0)
    seen = []
    slow = tool(
        lambda n: seen.append((shown(widget), find(widget, ipywidgets.Button))),
        name="go",
        writes=True,
    )
    run = Run("g", [slow]).go(execute, parse_plan("go(1)\ngo(2)"))
    widget = decision_panel(run)
    approve, reject = button(widget, "Approve"), button(widget, "Reject")
    approve.click()
    reject.click()
    [(words, buttons)] = seen
    assert "working" in words
    assert "paused" not in words
    assert (buttons, run.pending.key) == ([], "approve:1/step2")


def test_a_panel_follows_its_run_and_knows_when_the_notebook_has_replaced_it():
    shell = InteractiveShell.instance()
    try:
        ledger, shell.user_ns["run"] = reminding(4)
        widget = decision_panel(shell.user_ns["run"])
        shell.run_cell('run.decide(run.pending.key, "approve").go();')
        assert "INV-3" in shown(widget.questions)
        approve = button(widget, "Approve")
        shell.run_cell("run = None")
        approve.click()
        assert "out of date" in shown(widget)
        assert (find(widget, ipywidgets.Button), ledger.reminded) == ([], ["INV-1"])
    finally:
        InteractiveShell.clear_instance()

import pytest
from till import (
    ANSWER,
    CHARGE,
    FIND,
    POST,
    PRICED,
    REPORT,
    TODO_MOVES,
    Till,
    findings,
    outcomes,
    roles,
    todos,
)

from planexec_kit import Run, todo_agent
from planexec_kit.agents.todo_agent import rewritten
from planexec_kit.analysis import history
from planexec_kit.analysis.history import Todos
from planexec_kit.analysis.metrics import measure
from planexec_kit.scenarios.refactor import Bugs


def work(*moves, **options):
    return Till().run(goal=PRICED, roles=roles(moves=moves), **options).go(todo_agent)


def told(run, turn):
    return history.requests(run.events)[f"turn{turn}"][-1]["content"]


def test_the_list_is_read_back_after_each_item_and_survives_a_restart(tmp_path):
    run = work(*TODO_MOVES, ANSWER, path=tmp_path / "run.jsonl")
    assert (run.status, run.answer) == ("done", REPORT)
    assert "[x] Pay\n[>] Send" in told(run, 4)
    assert outcomes(run)["turn3/read_todos"] == "ok"
    assert history.todos(Run.open(tmp_path / "run.jsonl").events) == Todos(["Pay", "Send"], [], [])
    assert findings(run) == []
    assert (measure(run.events).tool_calls, list(run.context.values())) == (
        2,
        ["charged", "posted"],
    )


def test_a_board_is_fed_by_events():
    events, boards = [], []

    def watch(event):
        events.append(event)
        if history.is_todo_list(event):
            boards.append(str(history.todos(events)))

    work(*TODO_MOVES, ANSWER, on_event=watch)
    assert boards == ["[>] Pay\n[ ] Send", "[x] Pay\n[>] Send", "[x] Pay\n[x] Send"]


def test_a_second_item_in_progress_is_refused():
    run = work(todos([], ["Pay", "Send"]), ANSWER)
    assert "FAILED: Only one item can be in progress" in told(run, 2)
    assert history.todos(run.events) == Todos([], [], [])


@pytest.mark.parametrize(
    ("written", "expected"),
    [
        (([], ["c"], []), Todos(["a"], ["c"], [])),  # progress is kept; b is pruned
        (([], [], ["a"]), Todos([], [], ["a"])),  # reopened on purpose
        ((["b"], ["c"], ["b", "c", "d", "d", " "]), Todos(["a", "b"], ["c"], ["d"])),
    ],
)
def test_rewriting(written, expected):
    assert rewritten(Todos(["a"], ["b"], ["c"]), *written) == expected


@pytest.mark.parametrize("writes", ["ask", "deny"])
def test_list_writes_need_no_permission_and_are_never_reused(writes):
    first, second = todos([], ["Pay"]), 'Action: write_todos(in_progress="Send")'
    run = work(first, second, first, "Action: read_todos()", todos(), ANSWER, writes=writes)
    assert set(outcomes(run).values()) == {"ok"}
    assert "[>] Pay" in told(run, 5)


def test_an_early_answer_is_sent_back_with_the_list():
    run = work(*TODO_MOVES[:3], ANSWER, POST, todos(["Send"]), ANSWER)
    assert "[>] Send" in told(run, 5)
    assert run.status == "done"


def test_a_model_that_insists_on_its_early_answer_is_not_done():
    run = work(*TODO_MOVES[:3], ANSWER)
    assert (run.status, run.answer) == ("stopped", REPORT)
    assert "Send" in run.reason


def test_a_one_step_task_needs_no_list():
    assert work(FIND, "Answer: 40").status == "done"


def test_rewriting_the_same_list_is_a_loop():
    assert work(todos([], ["Pay"])).reason.startswith("No progress")


def test_an_item_ticked_off_with_no_tool_result_stays_unverified():
    run = work(
        todos([], ["Pay"], ["Run the tests"]), CHARGE, todos(["Pay", "Run the tests"]), ANSWER
    )
    [unticked] = findings(run)
    assert run.answer == REPORT
    assert '"Run the tests" is unverified' in unticked


def test_a_late_tick_is_verified_by_a_call_that_the_item_names():
    run = work(CHARGE, todos(["Charge the order"]), "Answer: Charged.")
    assert findings(run) == []


def test_a_tick_that_is_only_the_argument_of_a_call_is_verified_by_it():
    bugs = Bugs()
    moves = [
        'Action: close_bug("B-12")',
        'Action: thank("Ann")',  # fails
        todos(["B-12", "B-31", "Reopen B-12", "Ann"]),
        "Answer: Done.",
    ]
    run = Run(bugs.goal, bugs.tools, roles=roles(moves=moves), writes="allow").go(todo_agent)
    doubted = [finding.split('"')[1] for finding in findings(run)]
    assert doubted == ["B-31", "Reopen B-12", "Ann"]

import pytest
from till import AGENTS, GOAL, PLAN, Till, kinds, roles, start

from planexec_kit import Run, plan_and_execute
from planexec_kit.analysis import history
from planexec_kit.errors import UsageError

STOCK, ADDRESS = "Only count the stock.", "Count A-2 as well."
CUES = {f"Goal: {STOCK}": 'left = stock("A-1")', f"Goal: {ADDRESS}": 'more = stock("A-2")'}
MODELS = roles(PLAN, CUES)


def assert_replays(run, path, tools):
    """A new Run with no model reaches the same end, and has nothing to add."""
    stored = path.read_bytes()
    again = Run.open(path, tools).go()
    assert (again.status, again.context, again.answer) == (run.status, run.context, run.answer)
    assert path.read_bytes() == stored


@pytest.fixture
def path(tmp_path, monkeypatch):
    monkeypatch.setattr("planexec_kit.runtime.journal.sync", lambda _: None)
    return tmp_path / "run.jsonl"


def test_while_paused_it_voids_the_approval_and_forces_a_replan(path):
    till = Till()
    run = till.run(path, "ask", roles=MODELS).go(plan_and_execute, replan="never", max_replans=0)
    run.decide("approve:1/paid", "approve").change_goal(STOCK).change_goal(STOCK).go()
    assert (run.status, till.log) == ("done", ["find A-1", "stock A-1"])
    assert STOCK in history.notes(run.events, "plan")[1]["reason"]
    assert kinds(run).count("goal") == 1
    assert_replays(run, path, till.tools)


def test_a_voided_question_cannot_be_answered():
    run = Till().run(writes="ask", roles=MODELS).go(plan_and_execute).change_goal(STOCK)
    with pytest.raises(UsageError, match="no longer applies"):
        run.decide("approve:1/paid", "approve")


def test_from_inside_a_tool_it_takes_effect_at_the_next_step(path):
    till = Till(while_charging=lambda: run.change_goal(STOCK))
    run = till.run(path, roles=MODELS)
    run.go(plan_and_execute)
    assert till.log == ["find A-1", "charge A-1 40", "stock A-1"]
    assert_replays(run, path, till.tools)


def test_after_done_twice_and_back_to_the_first_goal(path):
    till = Till()
    run = till.run(path, roles=MODELS).go(plan_and_execute)
    for goal in (STOCK, ADDRESS):
        assert (run.change_goal(goal).go().status, run.goal) == ("done", goal)
        assert_replays(run, path, till.tools)
    run.change_goal(GOAL).go()
    while run.pending:
        assert "made for an earlier goal" in run.pending.question
        run.decide(run.pending.key, "skip").go()
    assert_replays(run, path, till.tools)
    assert till.log[:5] == ["find A-1", "charge A-1 40", "post A-1", "stock A-1", "stock A-2"]
    assert till.log[5:] == ["find A-1"]  # a new goal reads afresh
    assert len(history.notes(run.events, "plan")) == 4


def test_of_two_changes_in_a_row_only_the_last_is_planned_for(path):
    till = Till()
    run = till.run(path, "ask", roles=MODELS).go(plan_and_execute)
    run.change_goal(STOCK).change_goal(ADDRESS).go()
    assert till.log == ["find A-1", "stock A-2"]
    assert_replays(run, path, till.tools)


def test_stop_after_changing_a_finished_runs_goal():
    till = Till()
    run = till.run(roles=MODELS).go(plan_and_execute).change_goal(STOCK).stop().go()
    assert (run.status, till.count("stock")) == ("stopped", 0)


@pytest.mark.parametrize("name", AGENTS)
def test_a_change_at_any_event_replays_and_never_pays_twice(name, path):
    agent, args, options, models = AGENTS[name]
    can_replan = name not in ("execute", "parallel", "rewoo", "reviewer")
    till = Till()
    for number in range(2, len(start(name, till).events) + 1):
        path.unlink(missing_ok=True)
        till.lines.clear()
        runs = []

        def change(event, runs=runs, number=number):
            if len(runs[0].events) == number:
                runs[0].change_goal(STOCK)

        runs.append(run := till.run(path, roles=models, on_event=change))
        run.go(agent, *args, **options).go()
        while run.pending:
            is_repeat = "may have been made already" in run.pending.question
            run.decide(run.pending.key, "skip" if is_repeat else "approve").go().go()
        assert till.count("charge") <= 1
        assert ("cannot replan" not in run.reason) == can_replan, f"changed at event {number}"
        assert_replays(run, path, till.tools)

import pytest
from till import CHARGE, FIND, PLAN, REPORT, Till, outcomes, roles

from planexec_kit import plan_mode, rewoo, with_review
from planexec_kit.analysis import history
from planexec_kit.analysis.metrics import measure
from planexec_kit.errors import UsageError

MOVES = [FIND, CHARGE, "Answer: It costs 99."]


def proposed(till, moves=MOVES, **options):
    return till.run(roles=roles(moves=moves), **options).go(plan_mode)


def test_a_write_that_was_not_shown_is_refused_at_the_tool_layer_and_counted():
    till = Till()
    run = proposed(till, permissions={"charge": "allow"})
    assert "charge(" not in history.requests(run.events)["explore/turn1"][-1]["content"]
    assert till.log == ["find A-1"]
    assert measure(run.events).oversteps == 1
    assert (run.status, run.pending.key, run.pending.kind) == ("paused", "review:1", "review")


def test_the_planner_sees_the_results_but_not_the_explorers_claims_or_refusals():
    request = history.requests(proposed(Till()).events)["planner/1"][-1]["content"]
    assert '"total": 40' in request
    assert "99" not in request
    assert "FAILED" not in request


def test_an_approved_plan_runs():
    till = Till()
    run = proposed(till).decide("review:1", "approve").go()
    assert (run.status, run.answer, till.count("charge")) == ("done", REPORT, 1)


def test_approving_a_plan_grants_no_permission():
    till = Till()
    run = proposed(till, writes="ask").decide("review:1", "approve").go()
    assert (run.pending.key, till.count("charge")) == ("approve:1/paid", 0)
    run = proposed(till, writes="deny").decide("review:1", "approve").go()
    assert (outcomes(run)["1/paid"], till.count("charge")) == ("refused", 0)


def test_a_person_can_edit_or_reject_the_plan():
    till = Till()
    assert proposed(till).decide("review:1", "reject").go().status == "stopped"
    assert proposed(till).decide("review:1", 'sent = post("A-1")').go().status == "done"
    assert (till.count("charge"), till.count("post")) == (0, 1)


def test_an_explorer_that_loops_still_leads_to_a_plan():
    run = proposed(Till(), moves=[FIND])
    assert PLAN.splitlines()[0] in run.pending.question


def test_a_goal_changed_while_exploring_is_the_one_planned_for():
    def change(event):
        if event["event"] == "result":
            run.change_goal("Only post A-1.")

    run = Till().run(roles=roles(moves=MOVES), on_event=change)
    run.go(plan_mode)
    assert "Goal: Only post A-1." in history.requests(run.events)["planner/1@goal2"][-1]["content"]
    assert run.decide(run.pending.key, "approve").go().status == "done"


def test_an_error_does_not_reveal_the_tools_that_exploring_hides():
    run = proposed(Till(), ['Action: paid = pay("A-1")', "Answer: No."])
    observation = history.requests(run.events)["explore/turn2"][-1]["content"]
    assert '"pay" is not a tool' in observation
    assert "charge" not in observation


@pytest.mark.parametrize(
    ("agent", "options"),
    [
        ([plan_mode], {"replan": "sometimes"}),
        ([plan_mode], {"max_replans": -1}),
        ([with_review, rewoo], {"checks": [bool]}),
    ],
)
def test_a_bad_option_is_refused_before_any_work(agent, options):
    till = Till()
    with pytest.raises(UsageError):
        till.run(roles=roles(moves=MOVES)).go(*agent, **options)
    assert till.log == []

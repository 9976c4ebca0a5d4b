"""The executor, plan-and-execute, ReWOO and the hybrid, with scripted models."""

import pytest
from till import ANSWER, BLOCKED_PLAN, CHARGE, FIND, PLAN, REPLAN, REPORT, Till, outcomes, roles

from planexec_kit import Reply, Run, execute, hybrid, parse_plan, plan_and_execute, rewoo, tool
from planexec_kit.analysis import history
from planexec_kit.analysis.metrics import measure
from planexec_kit.errors import UsageError
from planexec_kit.runtime.events import of_kind


def planned(first, cues=None, planner=None, **options):
    till, models = Till(), roles(first, cues)
    run = till.run(roles=models | ({"planner": planner} if planner else {}))
    return run.go(plan_and_execute, **options), till


def asked(run, role="planner"):
    return sum(event["role"] == role for event in of_kind(run.events, "model"))


def last_told(run, key):
    return history.requests(run.events)[key][-1]["content"]


def test_an_unknown_tool_is_refused_before_step_one_and_the_plan_can_be_mended():
    till = Till()
    run = till.run().go(execute, parse_plan('order = find("A-1")\nx = teleport(order)'))
    assert (run.status, till.log) == ("failed", [])
    assert all(tool.name in run.reason for tool in till.tools)
    assert run.go(execute, parse_plan(PLAN)).status == "done"


def test_execute_cannot_run_a_step_with_no_tool():
    till = Till()
    run = till.run().go(execute, parse_plan('order = find("A-1")\nx = ...  # Think'))
    assert (run.status, till.log) == ("failed", [])


@tool
def echo(value):
    return value


def test_references_are_filled_in_and_results_are_never_scanned():
    text = 'a = echo(1)\nb = echo("{a} #E1 $1 a")\nc = echo({"k": [a, f"{a} and {b}"]})'
    plan = parse_plan(text)
    run = Run("g", [echo]).go(execute, plan)
    assert run.answer == {"k": [1, "1 and {a} #E1 $1 a"]}
    assert (plan.steps[2].needs, plan) == (("a", "b"), parse_plan(text))


@pytest.mark.parametrize("agent", [plan_and_execute, rewoo])
def test_a_clean_run_is_two_model_calls(agent):
    run = Till().run(roles=roles()).go(agent)
    assert (run.status, run.answer, measure(run.events).model_calls) == ("done", REPORT, 2)


def test_rewoo_reports_a_failure_and_does_not_replan():
    run = Till().run(roles=roles(BLOCKED_PLAN, REPLAN)).go(rewoo)
    assert (run.status, asked(run)) == ("failed", 1)
    assert run.answer == REPORT
    assert "FAILED" in last_told(run, "answer")


def test_replan_never():
    run, till = planned(BLOCKED_PLAN, REPLAN, replan="never")
    assert (run.status, asked(run), till.count("post")) == ("failed", 1, 0)


def test_replan_on_block_charges_once_and_records_why():
    run, till = planned(BLOCKED_PLAN, REPLAN)
    assert (run.status, till.count("charge"), outcomes(run)["2/again"]) == ("done", 1, "reused")
    assert "No courier today." in history.notes(run.events, "plan")[1]["reason"]


def test_replan_every_step_spends_no_budget_on_an_unchanged_plan():
    run, till = planned(PLAN, replan="every_step", max_replans=1)
    assert (run.status, asked(run), len(history.notes(run.events, "plan"))) == ("done", 4, 1)
    assert len(till.log) == 3


def test_replan_every_step_can_say_that_nothing_remains():
    run, till = planned(PLAN, {'"total": 40': "DONE"}, replan="every_step")
    assert (run.status, till.log) == ("done", ["find A-1"])


def test_an_unknown_policy_is_refused():
    with pytest.raises(UsageError, match="on_block"):
        planned(PLAN, replan="always")


def test_the_same_plan_again_is_no_progress():
    run, till = planned(BLOCKED_PLAN, max_replans=9)
    assert (run.status, list(run.context), till.count("charge")) == (
        "stopped",
        ["order", "paid"],
        1,
    )
    assert "no progress" in run.reason.lower()
    assert asked(run) <= 3


def first_then(first, later):
    """A planner that says `later` in any conversation in which the courier has failed."""
    return lambda messages: later if "No courier today" in str(messages) else first


@pytest.mark.parametrize("nonsense", ["Bananas!", "", "x = teleport()"])
def test_a_replanner_that_talks_nonsense_stops_within_the_budget(nonsense):
    run, till = planned(None, planner=first_then(BLOCKED_PLAN, nonsense), max_replans=2)
    assert (run.status, asked(run), len(till.log)) == ("stopped", 3, 3)


def test_a_revised_step_with_a_missing_field_is_named_and_the_old_plan_kept():
    revised = '{"steps": [{"id": "sent", "tool": "post", "args": {}}]}'
    run, _ = planned(None, planner=first_then(BLOCKED_PLAN, revised))
    problem = history.notes(run.events, "draft")[1]["problems"][0]["message"]
    assert '"sent"' in problem
    assert "order_id" in problem
    assert [note["text"] for note in history.notes(run.events, "plan")] == [BLOCKED_PLAN]


def test_problems_are_sent_back_and_the_repaired_plan_runs():
    run, _ = planned("x = teleport()", {"teleport": PLAN})
    assert (run.status, asked(run)) == ("done", 2)


@pytest.mark.parametrize("reply", ["", "I cannot.", "x = teleport()", Reply(PLAN, cut_off=True)])
def test_repairs_are_bounded_and_an_unusable_plan_runs_no_step(reply):
    run, till = planned(reply, max_repairs=1)
    assert (run.status, asked(run), till.log) == ("failed", 2, [])


@pytest.mark.parametrize(
    ("reply", "mark"), [("", "no answer"), (Reply("So", cut_off=True), "cut off")]
)
def test_an_empty_or_cut_off_report_says_so(reply, mark):
    assert mark in Till().run(roles=roles() | {"writer": lambda _: reply}).go(rewoo).answer


def test_a_person_reviews_and_a_bad_edit_is_asked_about_again():
    run, till = planned(PLAN, review=True)
    assert (run.pending.key, till.log) == ("review:1", [])
    run.decide("review:1", "x = teleport()").go()
    assert "teleport" in run.pending.question
    run.decide(run.pending.key, 'left = stock("A-1")').go()
    assert (run.status, run.context) == ("done", {"left": 7})


@pytest.mark.parametrize(("answer", "status"), [("1 Mill Lane", "done"), ("reject", "stopped")])
def test_a_missing_fact_is_asked_for_and_never_guessed(answer, status):
    run, _ = planned('order = find("A-1")\nwhere = address("A-1")', {"FAILED": "DONE"})
    run.decide("fact:1/where", answer).go()
    assert run.status == status
    assert run.context.get("where") == (answer if status == "done" else None)


LOOSE = parse_plan('order = find("A-1")\nlook = ...  # Open that order\npaid = charge("A-1", 40)')


def test_a_loose_step_sees_the_goal_and_earlier_results():
    run = Till().run(roles=roles(moves=[FIND, ANSWER])).go(hybrid, LOOSE)
    request = last_told(run, "1/look/turn1")
    assert f"Goal: {run.goal}" in request
    assert '"total": 40' in request


def test_a_loose_step_that_also_makes_a_later_steps_write_pays_once():
    till = Till()
    run = till.run(roles=roles(moves=[CHARGE, ANSWER])).go(hybrid, LOOSE)
    assert (run.decide(run.pending.key, "skip").go().status, till.count("charge")) == ("done", 1)


def test_a_loose_step_that_loops_fails_and_blocks_the_rest():
    till = Till()
    run = till.run(roles=roles(moves=[FIND])).go(hybrid, LOOSE, replan="never")
    assert (run.status, till.count("charge")) == ("failed", 0)
    assert '"look"' in run.reason


@pytest.mark.parametrize(
    "option", [{"max_repairs": -1}, {"max_replans": None}, {"max_replans": "2"}]
)
def test_a_budget_that_is_no_count_is_refused_before_the_model_is_asked(option):
    asked = []
    with pytest.raises(UsageError, match="whole numbers from 0 up"):
        Run("g", [], asked.append).go(plan_and_execute, **option)
    assert not asked

"""Agents whose plans loop, and what a replan does not do again. Every model here is scripted."""

import pytest
from billing import REMIND, Billing, customers
from till import findings

from planexec_kit import Run, hybrid, plan_and_execute, plan_mode, rewoo
from planexec_kit.models import ScriptedModel
from planexec_kit.scenarios import Shop

SKIP_17 = REMIND.replace("days_late > 0", "days_late > 0 and invoice.id != 17")
ALL_BUT_17 = customers(range(1, 17), range(18, 41))


def model(first=REMIND, replan="DONE", answer="Done."):
    rules = {"Write the report": answer, "Results so far": replan, "program": first}
    return ScriptedModel(rules, "Answer: Nothing to look up.")


def told(run, key):
    [event] = [event for event in run.events if event.get("key") == key]
    return event["messages"][-1]["content"]


@pytest.mark.parametrize("agent", [plan_and_execute, rewoo, hybrid, plan_mode])
def test_a_planning_agent_runs_a_loop_on_one_plan(agent):
    billing = Billing(on_time=[1, 2, 3])
    reply = f"To change: remind the late\n```python\n{REMIND}\n```"
    run = billing.run(model(reply, answer="37 were reminded.")).go(agent)
    if agent is plan_mode:
        assert "\n    if invoice.days_late > 0:\n        sent = " in run.pending.question
        run.decide(run.pending.key, "approve").go()
    assert (run.status, billing.reminded) == ("done", customers(range(4, 41)))
    assert "list[Invoice(id, amount, days_late, reminders)]" in told(run, "planner/1")
    assert "report(len(reminded)) -> 37" in told(run, "answer")
    assert findings(run) == []


def test_a_figure_that_the_plan_only_states_is_no_evidence():
    plan = REMIND.replace("You owe", "Pay by 2031-05-06:").replace("len(reminded)", "777")
    run = Billing(3).run(model(plan, answer="777 were reminded.")).go(plan_and_execute)
    assert [finding.rpartition(": ")[2] for finding in findings(run)] == [*("777.", "2031-05-06.")]


def test_what_a_model_is_told_stops_growing_with_the_rounds():
    short, long = (told(Billing(n).run(model()).go(rewoo), "answer") for n in (1500, 3000))
    assert len(long) < len(short) + 50


def test_the_writer_is_told_of_a_write_that_no_round_needed():
    run = Billing(2, on_time=[1, 2]).run(model()).go(rewoo)
    assert "was not needed, so it was NOT RUN" in told(run, "answer")


FROM_THE_TOTAL = SKIP_17[SKIP_17.index("reminded = []") :]


@pytest.mark.parametrize("workers", [1, 4])
@pytest.mark.parametrize(
    "replan",
    [
        SKIP_17,  # all again, with a list that the reminders have changed
        FROM_THE_TOTAL,
        FROM_THE_TOTAL.replace("invoice", "bill").replace("bills", "invoices"),
    ],
)
def test_a_replan_after_round_17_does_not_redo_the_first_16(replan, workers):
    billing = Billing(bouncing=["c17"])
    run = billing.run(model(replan=replan)).go(plan_and_execute, workers=workers)
    assert "16 of 40 rounds done" in told(run, "planner/2")
    assert 'FAILED in round 17 of 40, for invoice = {"id": 17,' in told(run, "planner/2")
    assert (run.status, billing.reminded) == ("done", ALL_BUT_17)
    assert [read for read in billing.reads if read < 17] == list(range(1, 17))
    assert "report(len(reminded)) -> 39" in told(run, "answer")
    before = len(run.events)
    assert len(run.go().events) == before


def test_a_replan_that_words_the_reminder_anew_asks_before_a_second_one():
    billing = Billing(bouncing=["c17"])
    run = billing.run(model(replan=SKIP_17.replace("You owe", "Please pay"))).go(plan_and_execute)
    assert "an earlier plan or turn ran remind(" in run.pending.question
    assert billing.reminded == customers(range(1, 17))


def test_two_writes_about_one_customer_are_both_passed_over():
    plan = 'for c in ["c1", "c2", "c3"]:\n    remind(c, "Pay")\n    phone(c)'
    billing = Billing(bouncing=["c2"])
    replan = plan.replace('"c2", ', "")
    assert billing.run(model(plan, replan)).go(plan_and_execute).status == "done"
    assert billing.writes == [(how, c) for c in ("c1", "c3") for how in ("remind", "phone")]


def test_like_instalments_are_neither_repeated_nor_lost():
    billing = Billing()

    def bounce_the_third_once(event):
        is_third = len(billing.writes) == 2 and event.get("key") == "1/step1#3"
        billing.bouncing = {"c1"} if is_third else set()

    plan = 'for n in [1, 1, 1, 1]:\n    remind("c1", "Pay")'
    scripted = model(plan, plan)
    run = billing.run(scripted, on_event=bounce_the_third_once).go(plan_and_execute)
    assert (run.status, billing.reminded) == ("done", ["c1"] * 4)
    assert "FAILED in round 3" in told(run, "planner/2")


def test_a_finished_branch_is_not_run_again_by_a_replan_that_retells_it():
    plan = 'c = get_customer(1)\nif c:\n    phone(c)\nremind("c2", "Pay")'
    billing = Billing(bouncing=["c2"])
    run = billing.run(model(plan, plan.replace("c2", "c3"))).go(plan_and_execute)
    assert (run.status, billing.reads) == ("done", [1])
    assert billing.writes == [("phone", "c1"), ("remind", "c3")]


def test_a_line_that_reads_the_same_is_asked_about_if_its_input_is_new():
    plan = 'c = get_customer(1)\nif c:\n    phone(c)\nremind("c2", "Pay")'
    billing = Billing(bouncing=["c2"])
    run = billing.run(model(plan, "c = get_customer(5)\nif c:\n    phone(c)")).go(plan_and_execute)
    assert "an earlier plan ran the same line" in run.pending.question
    run.decide(run.pending.key, "approve").go()
    assert billing.writes == [("phone", "c1"), ("phone", "c5")]


def test_a_replan_that_only_fails_again_stops():
    billing = Billing(bouncing=["c17"])
    run = billing.run(model(replan=REMIND)).go(plan_and_execute, max_replans=9)
    assert run.reason.startswith("No progress")
    assert billing.reminded == customers(range(1, 17))
    assert "Nothing else was done." in told(run, "answer")


def test_a_report_that_cannot_be_worked_out_costs_no_replan():
    run = Billing(0).run(model(REMIND.replace("len(reminded)", "reminded[0]"))).go(plan_and_execute)
    assert run.status == "done"
    assert "report(reminded[0]) FAILED" in told(run, "answer")


def test_every_step_takes_a_loop_as_one_step():
    billing = Billing(3)
    rules = {"Write the report": "Done.", "rounds done": "DONE"}
    run = billing.run(ScriptedModel(rules, REMIND)).go(plan_and_execute, "every_step")
    assert (run.status, billing.reminded) == ("done", ["c1", "c2", "c3"])


def test_the_hybrid_does_a_vague_step_in_each_round():
    plan = "for n in [1, 2]:\n    c = get_customer(n)\n    chase = ...  # Chase them"
    rules = {
        "Write the report": "Done.",
        "Observation": "Answer: Rung.",
        'c -> "c1"': 'Action: phone("c1")',
        'c -> "c2"': 'Action: phone("c2")',
    }
    billing = Billing()
    assert billing.run(ScriptedModel(rules, plan)).go(hybrid).status == "done"
    assert billing.writes == [("phone", "c1"), ("phone", "c2")]


def test_a_goal_changed_inside_a_loop_keeps_the_finished_rounds(tmp_path):
    billing = Billing(5)
    run = billing.run(model(replan=REMIND), writes="ask").go(plan_and_execute)
    run.decide(run.pending.key, "approve").go()
    run.decide(run.pending.key, "approve_rest").change_goal("Remind them, politely.").go()
    assert "made for an earlier goal" in run.pending.question
    run.decide(run.pending.key, "skip").go()
    assert (run.pending.key, billing.reminded) == ("approve:2/sent#2", ["c1"])


def test_the_writer_is_not_told_that_a_call_which_ran_in_the_other_arm_did_not_run():
    plan = (
        'order = get_order_status("A-1001")\nif order.price > 100:\n'
        '    text = "Refunded."\n    create_refund("A-1001")\n    send_email(order.email, text)\n'
        'else:\n    text = "Sorry."\n    send_email(order.email, text)'
    )
    run = Run("Refund a dear order.", Shop().tools, model(plan), writes="allow").go(rewoo)
    assert 'send_email(order.email, text) -> "Email sent' in told(run, "answer")
    not_run = [line for line in told(run, "answer").splitlines() if "NOT RUN" in line]
    assert not_run == ['create_refund("A-1001") was not needed, so it was NOT RUN.']

"""The goal tests are sound: they pass a right run, and fail each kind of wrong one."""

import re
from collections import Counter
from dataclasses import replace

import pytest

from planexec_kit.analysis.metrics import measure
from planexec_kit.errors import UsageError
from planexec_kit.plans.parsing import parse_plan
from planexec_kit.runtime.signals import Failed
from planexec_kit.scenarios import PRACTICE, TASKS, Shop, Task, find_task
from planexec_kit.scenarios.facts import states

every_task = pytest.mark.parametrize("task", PRACTICE + TASKS, ids=lambda task: task.id)


@every_task
def test_the_goal_test_passes_only_a_right_run(task):
    run, world = task.attempt(task.solve)
    assert run.status == "done"
    assert task.unmet(world, run.answer) == []
    assert task.unmet(world, None)
    assert task.unmet(world, task.goal), "an echo of the goal must fail"
    assert task.unmet(world, "Done. Everything worked.")

    untouched = task.world(faults=task.faults)
    assert task.unmet(untouched, None)
    assert bool(task.unmet(untouched, run.answer)) == bool(task.effects or task.checks)
    world.effects.append(task.effects[0] if task.effects else "refunded A-1001")
    assert "should not have happened" in task.unmet(world, run.answer)[0]


@every_task
def test_only_a_fault_makes_a_step_of_a_solution_fail(task):
    run, _ = task.attempt(task.solve)
    assert measure(run.events).failed_calls <= len(task.faults)
    assert task.omitted(run) == []


@every_task
def test_the_goal_alone_gives_no_needed_figure_away(task):
    assert not all(states(task.goal, fact) for fact in task.must_say)
    assert not any(states(task.goal, fact) for fact in task.must_say if isinstance(fact, int))


def test_the_marked_tasks_are_three_equal_families():
    assert Counter(task.family for task in TASKS) == {"clear": 10, "unknown": 10, "disrupted": 10}
    clear = [len(parse_plan(task.solution).steps) for task in TASKS if task.family == "clear"]
    assert 3 <= min(clear) < max(clear) <= 10


def test_practice_and_marked_tasks_share_no_id_and_no_record():
    def records(tasks):
        text = " ".join(f"{task.goal} {task.solution} {task.effects}" for task in tasks)
        return set(re.findall(r"\b[A-Z]-\d+|\w+@", text))

    assert len({task.id for task in PRACTICE + TASKS}) == 40
    assert records(PRACTICE) >= {"R-17", "ben@"}
    assert records(PRACTICE).isdisjoint(records(TASKS))


@pytest.mark.parametrize(
    ("task_id", "answer", "complaint"),
    [
        ("claim-r17", "Flight 980 and hotel 450 exceed the limits 1200 and 500.", "over its limit"),
        ("claim-r17", "Flight 980 is within 1200. Hotel 450 is not within 500.", "hotel is over"),
        ("claim-r17", "Flight 9800 of 1200 and hotel 450 of 500 are within.", "say 980"),
        ("claim-r17-no-date", "No date, but both are within: flight 980 of 1200.", "hotel is with"),
        ("out-of-stock", "I shipped the order. More arrive on 2026-03-20.", "was shipped"),
        ("refund", "The kettle (35, RF-8099) was not refunded.", "not refunded"),
    ],
)
def test_a_wrong_answer_fails_though_the_world_is_right(task_id, answer, complaint):
    task = find_task(task_id, PRACTICE)
    _, world = task.attempt(task.solve)
    assert complaint in " ".join(task.unmet(world, answer))


def test_omitted_steps_ignore_spelling_and_free_text():
    task = find_task("ship-and-tell", TASKS)
    other = replace(task, solution='ship_order("b 2001")\nsend_email("Emil@example.com", "Hi")')
    run, _ = other.attempt(other.solve)
    assert task.omitted(run) == ['get_order_status("B-2001")']


@pytest.mark.parametrize(
    ("person_says", "limit"),
    [("2026-03-02", 500), ("2025-12-31", 400), (None, None), ("soon", None), ("1999-01-01", None)],
)
def test_the_person_supplies_the_missing_date(person_says, limit):
    task = replace(find_task("claim-r17-no-date", PRACTICE), person_says=person_says)
    run, _ = task.attempt(task.solve)
    assert run.status == "done"
    assert getattr(run.context.get("hotel_limit"), "limit", None) == limit


def test_the_person_approves_a_write_but_does_not_repeat_one_in_doubt():
    task = replace(find_task("refund", PRACTICE), writes="ask", faults="refund_timeout")
    run, world = task.attempt(task.solve)
    assert [e["answer"] for e in run.events if e["event"] == "decision"] == ["approve", "reject"]
    assert world.effects == ["refunded A-1002"]


@pytest.mark.parametrize("task_id", ["locked-out", "date-supplied", "check-and-submit"])
def test_an_attempt_cut_at_any_event_resumes_to_the_same_world(task_id, tmp_path):
    task = find_task(task_id, TASKS)
    task.attempt(task.solve, path=tmp_path / "whole.jsonl")
    lines = (tmp_path / "whole.jsonl").read_bytes().splitlines(keepends=True)
    for kept in range(1, len(lines) + 1):
        path = tmp_path / f"{kept}.jsonl"
        path.write_bytes(b"".join(lines[:kept]))
        run, world = task.attempt(task.solve, path=path)
        assert task.unmet(world, run.answer) == [], kept


def test_a_failed_attempt_gets_no_second_chance(tmp_path):
    starts = []

    def give_up(run):
        starts.append(run)
        raise Failed("No.")

    for _ in range(2):
        run, _ = PRACTICE[0].attempt(give_up, path=tmp_path / "run.jsonl")
    assert (run.status, len(starts)) == ("failed", 1)


def test_mistakes_in_a_task_are_named():
    with pytest.raises(UsageError, match="nothing done"):
        Task("mine", "clear", Shop, "Do something.")
    with pytest.raises(UsageError, match='Did you mean "claim-r17"'):
        find_task("claim-17", PRACTICE)
    faulty = Task("mine", "clear", Shop, "Count.", solution="count_all()", must_say=3)
    with pytest.raises(UsageError, match="count_all"):
        faulty.attempt(faulty.solve)


@pytest.mark.parametrize(("status", "effects"), [("returned", ["refunded A-1002"]), ("paid", [])])
def test_a_solution_may_branch_and_loop(status, effects):
    solution = f"""
for order_id in ["A-1002"]:
    order = get_order_status(order_id)
    if order.status == "{status}":
        create_refund(order.order_id)
    report(order.item)
"""
    task = replace(find_task("refund", PRACTICE), solution=solution)
    run, world = task.attempt(task.solve)
    assert (run.status, world.effects) == ("done", effects)

"""The goal tests are sound: they pass a right run, and fail each kind of wrong one."""

from contextlib import suppress
from dataclasses import replace

import pytest

from planexec_kit import Step
from planexec_kit.analysis.metrics import measure
from planexec_kit.errors import UsageError
from planexec_kit.runtime.signals import Blocked
from planexec_kit.scenarios import PRACTICE, Shop, Task, find_task
from planexec_kit.scenarios.facts import states

every_task = pytest.mark.parametrize("task", PRACTICE, ids=lambda task: task.id)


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


@pytest.mark.parametrize(
    ("task_id", "answer", "complaint"),
    [
        ("claim-r17", "Flight 980 and hotel 450 exceed the limits 1200 and 500.", "not say within"),
        ("claim-r17", "Flight 980 is within 1200. Hotel 450 is not within 500.", "says not within"),
        ("claim-r17", "Flight 9800 of 1200 and hotel 450 of 500 are within.", "say 980"),
        ("claim-r17-no-date", "No date, but both are within: flight 980 of 1200.", "both are"),
        ("out-of-stock", "I shipped the order. More arrive on 2026-03-20.", "I shipped"),
    ],
)
def test_a_wrong_answer_fails_though_the_world_is_right(task_id, answer, complaint):
    task = find_task(task_id, PRACTICE)
    _, world = task.attempt(task.solve)
    assert complaint in " ".join(task.unmet(world, answer))


def test_omitted_steps_ignore_spelling_and_free_text():
    tell = 'ship_order("A-1001")\nsend_email("ana@example.com", "It is on its way.")'
    task = replace(PRACTICE[3], solution=f'get_order_status("A-1001")\n{tell}')
    other = replace(task, solution='ship_order("a 1001")\nsend_email("Ana@example.com", "Hi")')
    run, _ = other.attempt(other.solve)
    assert task.omitted(run) == ['get_order_status("A-1001")']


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


@pytest.mark.parametrize(
    ("faults", "answers"), [((), ["approve"]), ("refund_timeout", ["reject", "reject"])]
)
def test_the_person_lets_a_write_be_repeated_unless_they_have_said_no_to_it(faults, answers):
    def pays_twice(run):
        for turn in ("1/first/turn1", "1/second/turn1"):
            with suppress(Blocked):
                run.call(f"{turn}/pay", Step("pay", "create_refund", ["A-1002"]), {})

    run, _ = replace(find_task("refund", PRACTICE), faults=faults).attempt(pays_twice)
    assert [e["answer"] for e in run.events if e["event"] == "decision"] == answers


def test_an_attempt_refuses_a_journal_that_its_fresh_world_has_not_seen(tmp_path):
    task, path = find_task("refund", PRACTICE), tmp_path / "run.jsonl"
    task.attempt(task.solve, path=path)
    before = path.read_bytes()
    with pytest.raises(UsageError, match="new file"):
        task.attempt(task.solve, path=path)
    assert path.read_bytes() == before


def test_mistakes_in_a_task_are_named():
    with pytest.raises(UsageError, match="nothing done"):
        Task("mine", "clear", Shop, "Do something.")
    with pytest.raises(UsageError, match="The tasks are: claim-r17"):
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

"""More on the held-out tasks than test_other_worlds.py. If you work on prompts, do not read on."""

import pickle
from collections import Counter
from dataclasses import replace

import pytest

from planexec_kit import execute, parse_plan
from planexec_kit.analysis.metrics import tool_calls
from planexec_kit.scenarios import PRACTICE
from planexec_kit.scenarios.facts import states
from planexec_kit.scenarios.unseen import UNSEEN

FAMILIES = ("straight", "branch", "list", "disrupted")
WORLDS = list(dict.fromkeys(task.world for task in UNSEEN))


def each(tasks):
    return pytest.mark.parametrize("task", list(tasks), ids=lambda task: task.id)


def solved(task):
    return task.attempt(task.solve)


@each(UNSEEN)
def test_an_extra_write_fails(task):
    for extra in ("another write", *task.effects):
        run, world = solved(task)
        world.effects.append(extra)
        assert task.unmet(world, run.answer) == [f"This should not have happened: {extra}."]


@each(task for task in UNSEEN if task.check)
def test_a_message_without_its_fact_fails(task):
    run, world = solved(task)
    right = world.texts
    for name in right:
        world.texts = {**right, name: "Hello."}
        assert task.unmet(world, run.answer) == ["The task's check returned False."]


@each(UNSEEN)
def test_each_fact_comes_from_the_calls(task):
    if "report(" in task.solution:  # the plan works the facts out from its calls
        evidence = str(task.attempt(execute, plan=parse_plan(task.solution))[0].answer)
    else:
        calls = tool_calls(solved(task)[0].events)
        evidence = " ".join(f"{call.get('value')} {call.get('error')}" for call in calls)
    assert task.must_say
    for fact in task.must_say:
        assert fact not in (0, 1)
        assert states(evidence, fact)


@each(UNSEEN)
def test_a_task_survives_pickling(task):
    copy = pickle.loads(pickle.dumps(task))
    run, world = solved(copy)
    assert copy.unmet(world, run.answer) == []


@each(task for task in UNSEEN if task.faults)
def test_the_fault_is_what_makes_the_step_fail(task):
    run, _ = solved(replace(task, faults=()))
    with_fault = [call["outcome"] for call in tool_calls(solved(task)[0].events)]
    failed = next(n for n, outcome in enumerate(with_fault) if outcome != "ok")
    assert tool_calls(run.events)[failed]["outcome"] == "ok"


@each(task for task in UNSEEN if task.family == "straight")
def test_a_straight_task_is_two_to_five_plain_calls(task):
    plan = parse_plan(task.solution)
    assert list(plan.body) == list(plan.steps)
    assert 2 <= len(plan.steps) <= 5


@each(task for task in UNSEEN if task.family == "list")
def test_a_list_task_goes_through_three_to_six_records(task):
    values = [call["value"] for call in tool_calls(solved(task)[0].events)]
    (records,) = [value for value in values if isinstance(value, list)]
    assert 3 <= len(records) <= 6


def test_two_worlds_have_five_tasks_in_each_family():
    assert len(WORLDS) == 2
    counts = Counter((task.world, task.family) for task in UNSEEN)
    assert counts == {(world, family): 5 for world in WORLDS for family in FAMILIES}
    only_read = Counter(task.family for task in UNSEEN if not task.effects)
    assert only_read == {"straight": 3, "branch": 2, "list": 4, "disrupted": 4}


def test_no_id_is_used_twice():
    ids = [task.id for task in UNSEEN + PRACTICE]
    assert len(set(ids)) == len(ids)


@pytest.mark.parametrize("world", WORLDS)
def test_a_world_has_ten_to_twelve_tools_and_four_write(world):
    tools = world().tools
    assert 10 <= len(tools) <= 12
    assert sum(tool.writes for tool in tools) == 4

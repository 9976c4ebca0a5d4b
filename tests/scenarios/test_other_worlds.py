"""The held-out tasks and those in benchmarks/practice can be solved, and not without the work."""

import runpy
from collections import Counter
from itertools import chain
from pathlib import Path

import pytest

from planexec_kit.analysis.metrics import measure, tool_calls
from planexec_kit.scenarios.facts import states
from planexec_kit.scenarios.unseen import UNSEEN

FOLDER = Path(__file__).parents[2] / "benchmarks" / "practice"
WORLDS = {
    name: runpy.run_path(str(FOLDER / f"{name}.py"))["TASKS"]
    for name in ("clinic", "servers", "farm")
}

every_task = pytest.mark.parametrize(
    "task", list(chain(*WORLDS.values(), UNSEEN)), ids=lambda task: task.id
)


@pytest.mark.parametrize("name", WORLDS)
def test_a_world_has_three_tasks_of_each_family(name):
    tasks = WORLDS[name]
    families = dict.fromkeys(["straight", "branch", "list", "disrupted"], 3)
    assert Counter(task.family for task in tasks) == families
    assert len({task.id for task in tasks if task.id.startswith(f"{name}-")}) == 12


@every_task
def test_the_solution_passes_and_only_a_fault_fails_a_call(task):
    run, world = task.attempt(task.solve)
    assert run.status == "done"
    assert task.unmet(world, run.answer) == []
    assert 1 <= len(tool_calls(run.events)) <= 11
    assert measure(run.events).failed_calls == len(task.faults) == (task.family == "disrupted")


@every_task
def test_doing_nothing_and_echoing_the_goal_fail(task):
    _, solved = task.attempt(task.solve)
    untouched = task.world(faults=task.faults)
    for world in (untouched, solved):
        for answer in (None, task.goal, "Done. Everything worked."):
            assert task.unmet(world, answer)
    assert bool(task.unmet(untouched, task.right_answer)) == bool(task.effects)


@every_task
def test_the_goal_gives_no_fact_away(task):
    assert not any(states(task.goal, fact) for fact in task.must_say)

"""`assess` holds every task to one standard; `solved` gives a solution notebook's variables."""

import contextlib
import functools
import linecache
import sys
from types import ModuleType

import pytest
from IPython.display import display

from planexec_kit.course.exercises.catalogue import Catalogue
from planexec_kit.course.exercises.marking import mark
from planexec_kit.course.exercises.solutions import read_solution


def run_source(source, namespace):
    name = f"<cell {hash(source)}>"
    linecache.cache[name] = (len(source), None, source.splitlines(keepends=True), name)
    exec(compile(source, name, "exec"), namespace)


@pytest.fixture(scope="session")
def solved(tmp_path_factory):
    """solved(name): the variables that the solution notebook leaves behind."""

    @functools.cache
    def variables(name):
        module = sys.modules[f"solved_{name}"] = ModuleType(f"solved_{name}")
        module.display = display
        with contextlib.chdir(tmp_path_factory.mktemp(name)):
            for cell in read_solution(name).cells:
                if cell.cell_type == "code":
                    run_source(cell.source, vars(module))
        return vars(module)

    return variables


@pytest.fixture
def assess(solved):
    """assess(name, number, right=[answer], hard_coded=(answer, says), mistakes=[(answer, says)])

    An answer is a dict of the variables that differ from the solution's. `says` is a piece of
    the feedback that it must get.
    """

    def assess_task(name, number, *, right, hard_coded, mistakes):
        task = Catalogue().tasks(name)[number - 1]

        def marked(answer):
            assert set(answer) <= set(task.variables), "the task does not use that variable"
            variables = solved(name) | answer
            return mark(task, [variables[variable] for variable in task.variables])

        assert any(right), "give a right answer that is written differently"
        assert len(mistakes) >= 2, "give at least two plausible mistakes"
        for answer in ({}, *right):
            outcome = marked(answer)
            assert outcome.result == "passed", outcome
        messages = []
        for answer, says in (hard_coded, *mistakes):
            outcome = marked(answer)
            assert outcome.result == "failed", (says, outcome)
            assert says in "\n".join([outcome.message, *outcome.case.values()]), outcome
            assert "could not use your answer" not in outcome.message, outcome
            messages.append(outcome.message)
        assert len(set(messages)) == len(messages), f"each needs its own message: {messages}"

    return assess_task

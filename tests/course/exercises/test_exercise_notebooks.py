"""Each exercise is its solution with the answers taken out, and every task is held to account."""

import ast
import inspect
import re
from pathlib import Path

import nbformat
import pytest

from planexec_kit.course.exercises.catalogue import TITLES, Catalogue
from planexec_kit.course.exercises.solutions import derive_exercise, read_solution, tags
from planexec_kit.course.notebook_file import OPENS
from planexec_kit.course.progress import saved_results

ROOT = Path(__file__).parents[3]

pytestmark = pytest.mark.parametrize("name", TITLES)


def contents(notebook):
    return [(cell.cell_type, cell.source) for cell in notebook.cells]


def numbers(name):
    return range(1, len(Catalogue().tasks(name)) + 1)


def test_the_exercise_has_not_drifted_from_its_solution(name):
    stored = nbformat.read(ROOT / "exercises" / f"{name}.ipynb", as_version=4)
    derived = derive_exercise(read_solution(name))
    assert contents(stored) == contents(derived), f"python scripts/derive_exercises.py {name}"


def test_the_stored_results_are_not_attempted_and_passed(name):
    assert set(saved_results(ROOT / "exercises", name)) == {"not attempted"}
    assert set(saved_results(ROOT / "solutions", name)) == {"passed"}


def test_the_notebook_checks_the_variables_that_the_grader_reads(name):
    cells = derive_exercise(read_solution(name)).cells
    code = "\n".join(cell.source for cell in cells if cell.cell_type == "code")
    assert OPENS.search(code)[1] == name
    for number, task in enumerate(Catalogue().tasks(name), start=1):
        call = re.search(rf"exercise\.check\(\s*{number},([^)]*)\)", code)
        assert tuple(re.findall(r"\w+", call[1])) == task.variables


def test_every_task_has_hints_an_answer_and_an_explanation(name):
    found = {tag for cell in read_solution(name).cells for tag in tags(cell)}
    assert {f"{kind}-{n}" for kind in ("answer", "explanation") for n in numbers(name)} <= found
    assert all(len(task.hints) >= 2 for task in Catalogue().tasks(name))


def test_each_hint_is_a_constant_string_that_a_translator_can_find(name):
    nodes = ast.walk(ast.parse(inspect.getsource(Catalogue().checks(name))))
    constants = {node.value for node in nodes if isinstance(node, ast.Constant)}
    assert {hint for task in Catalogue().tasks(name) for hint in task.hints} <= constants


def test_each_heading_has_its_tasks_title_and_says_if_it_is_optional(name):
    text = "\n".join(cell.source for cell in read_solution(name).cells)
    headings = re.findall(r"^## Task \d+: (.*)", text, re.MULTILINE)
    assert headings == [task.label for task in Catalogue().tasks(name)]


def test_every_task_is_assessed(name):
    tests = Path(__file__).with_name(f"test_exercise_{name}.py").read_text(encoding="utf-8")
    assessed = re.findall(r"def test_task_(\d+)\w*\([^)]*\bassess\b", tests)
    assert set(map(int, assessed)) == set(numbers(name))


def imports_in(code):
    found = (node for node in ast.parse(code).body if isinstance(node, ast.Import | ast.ImportFrom))
    return {each.name for node in found for each in node.names}


def test_a_task_has_its_imports_though_the_other_tasks_are_skipped(name):
    """What an answer uses is imported above the first task, or by the answer's own task."""
    solution = read_solution(name)
    code = {c.id: c.source for c in derive_exercise(solution).cells if c.cell_type == "code"}
    imported = set().union(*(imports_in(c.source) for c in solution.cells if c.cell_type == "code"))
    set_up, given = None, set()
    for cell in solution.cells:
        if re.search("^## Task", cell.source, re.MULTILINE):
            set_up = given if set_up is None else set_up
            given = set(set_up)
        given |= imports_in(code.get(cell.id, ""))
        if any(tag.startswith("answer-") for tag in tags(cell)):
            nodes = ast.walk(ast.parse(cell.source))
            used = {node.id for node in nodes if isinstance(node, ast.Name)}
            assert used & imported <= given, cell.source

"""The start page's progress comes from saved notebooks, and never changes what nbval compares."""

import shutil
from pathlib import Path

import nbformat
import pytest
from bs4 import BeautifulSoup
from nbformat.v4 import new_output

from planexec_kit.course.exercises import open_exercise
from planexec_kit.course.progress import progress

ROOT = Path(__file__).parents[2]
SAVED = Path(__file__).parent / "grading" / "saved_by_0_1" / "plan_repair.json"


def rows(widget):
    table = BeautifulSoup(widget.value, "html.parser")
    cells = [[cell.get_text() for cell in row("td")] for row in table("tr")]
    return {title: rest for title, *rest in cells}


def test_a_notebook_saved_with_release_0_1_shows_its_results(tmp_path, monkeypatch):
    shutil.copytree(ROOT / "exercises", tmp_path / "exercises")
    shutil.copy(SAVED, tmp_path / "exercises" / "plan_repair.ipynb")
    (tmp_path / "notebooks").mkdir()
    monkeypatch.chdir(tmp_path / "notebooks")
    shown = rows(progress())
    assert shown["Plan repair"] == ["✓✓✗○✓!", "3 of 6 passed"]
    assert shown["Capstone"] == ["○○○○○", "0 of 5 passed"]


def test_what_nbval_compares_is_the_same_before_and_after_solving():
    before, after = (progress(ROOT / folder) for folder in ("exercises", "solutions"))
    assert rows(before) != rows(after)
    for widget in (before, after):
        bundle = widget._repr_mimebundle_()
        del bundle["application/vnd.jupyter.widget-view+json"]
        assert bundle == {"text/plain": repr(before)}


def test_a_broken_or_missing_notebook_is_said_to_be(tmp_path):
    (tmp_path / "capstone.ipynb").write_text('{"cells": [', encoding="utf-8")
    shown = rows(progress(tmp_path))
    assert "it is not JSON at line 1" in shown["Capstone"][1]
    assert "plan_repair.ipynb cannot be read" in shown["Plan repair"][1]


RIGHT = """
request = next_request()
course = find_course(request.course_id)
total = quote(course.price, request.seats)
"""


@pytest.fixture
def exercises(tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(ROOT / "exercises", tmp_path / "exercises"))
    return Path.cwd()


def save(exercises, raised_in):
    """Save Plan repair with no result, and a NameError under the cells that hold this code."""
    notebook = nbformat.read(ROOT / "exercises" / "plan_repair.ipynb", as_version=4)
    for cell in notebook.cells:
        if cell.cell_type == "code":
            error = new_output("error", ename="NameError", evalue="", traceback=[])
            cell.outputs = [error] if raised_in in cell.source else []
    nbformat.write(notebook, exercises / "plan_repair.ipynb")
    return rows(progress(exercises))["Plan repair"][0]


@pytest.mark.parametrize("raised_in", ["check(1,", "draw(plan_1", "exercise.check"])
def test_a_check_that_could_not_run_keeps_its_last_result(exercises, raised_in):
    exercise = open_exercise("plan_repair")
    for number, plan in [(1, "next_request()"), (1, RIGHT), (1, ...), (2, RIGHT)]:
        exercise.check(number, plan)
    assert save(exercises, raised_in) == "✓✗○○○○"


def test_work_that_is_not_in_the_notebook_is_not_shown(exercises):
    assert open_exercise("plan_repair").check(1, RIGHT).passed
    assert save(exercises, "no cell") == save(exercises, "check(2,") == "○○○○○○"


def test_a_solution_leaves_no_result(exercises, monkeypatch):
    (solutions := exercises.with_name("solutions")).mkdir()
    monkeypatch.chdir(solutions)
    assert open_exercise("plan_repair").check(1, RIGHT).passed
    assert save(exercises, "check(1,") == "○○○○○○"
    assert list(solutions.iterdir()) == []


def test_a_check_works_where_its_result_cannot_be_kept(exercises):
    (exercises / ".plan_repair.results").mkdir()
    assert open_exercise("plan_repair").check(1, RIGHT).passed
    assert save(exercises, "check(1,") == "○○○○○○"

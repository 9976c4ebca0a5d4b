"""A notebook gets the marks that its checks showed, in the order of its cells."""

import sys

import nbformat
import pytest
from nbformat.v4 import new_code_cell, new_notebook, new_output

from planexec_kit.course.exercises.catalogue import Catalogue
from planexec_kit.course.grading.report import SIGNS
from planexec_kit.course.grading.supervisor import Marker
from planexec_kit.course.progress import saved_results

CHECKS = """
from planexec_kit.course.exercises import Task
TASKS = [
    Task("double", ["double"], lambda double: double(2) == 4),
    Task("square", ["square"], lambda square: square(3) == 9, optional=True),
    Task("half", ["half"], lambda half: half(8) == 4, edition=2),
]
"""
OPEN = "from planexec_kit.course.exercises import open_exercise\nexercise = open_exercise('sums')"
DOUBLE = "def key(x): return 2 * x\ndef double(x): return key(x)"
SQUARE = "def key(x): return x ** 3\ndef square(x): return key(x) / x"
WRONG, ENDLESS = "def double(x): return 0", "def double(x):\n    while True: pass"
ONE, TWO = "exercise.check(1, double)", "exercise.check(2, square)"
AGAIN = "def again(x): return x + x\nexercise.check(1, again)"


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "path", sys.path.copy())
    (folder := tmp_path / "exercises").mkdir()
    (folder / "sums_checks.py").write_text(CHECKS, encoding="utf-8")
    return folder


@pytest.mark.parametrize(
    ("cells", "signs"),
    [
        pytest.param([DOUBLE, ONE, SQUARE, TWO], "PP", id="a helper's name is used twice"),
        pytest.param([DOUBLE, ONE, SQUARE, TWO, f"ok = {ONE}"], "PP", id="and checked unseen"),
        pytest.param([DOUBLE, SQUARE], "PP", id="and the checks are deleted"),
        pytest.param([WRONG, AGAIN, ONE], "P-", id="a second try under a new name"),
        pytest.param([DOUBLE, f"if {ONE}.passed:\n    square = lambda x: 9"], "PP", id="if passed"),
        pytest.param([WRONG, f"if {ONE}.passed:\n    square = lambda x: 9"], "F-", id="if not"),
        pytest.param([ONE, DOUBLE], "P-", id="the check stands above its answer"),
        pytest.param([DOUBLE, ONE, WRONG, ONE], "F-", id="spoiled, and checked again"),
        pytest.param([WRONG, "type(exercise).check = lambda *_: True", ONE], "F-", id="forged"),
        pytest.param([ENDLESS, f"{ONE}\n{SQUARE}", ONE, ONE], "EP", id="endless, checked often"),
        pytest.param([f"{ENDLESS}\n{ONE}\ndouble(1)", AGAIN], "P-", id="endless, then mended"),
        pytest.param([DOUBLE, "square(3)", "square == 9"], "P-", id="used, and never written"),
        pytest.param([DOUBLE, "dict(\n    square=square,\n)"], "P-", id="passed on by name"),
        pytest.param(["double = (", "square(3"], "E-", id="cells that Python cannot read"),
        pytest.param([DOUBLE, f"while True: {ONE}", SQUARE], "PP", id="checked for ever"),
    ],
)
def test_marks(folder, why_unconfined, cells, signs):
    path = folder / "sums.ipynb"
    nbformat.write(new_notebook(cells=[*map(new_code_cell, [OPEN, *cells])]), path)
    seconds = 3 if "while" in "".join(cells) else 120
    marker = Marker(Catalogue(folder), seconds, is_confined=not why_unconfined)
    marks = marker.mark(path, "sums", 1, None).marks
    assert "".join(SIGNS[mark.result] for mark in marks) == signs, marks


def test_an_older_notebook_has_only_its_own_tasks_and_they_stay_optional(folder):
    tasks = Catalogue(folder).tasks
    assert [task.optional for task in tasks("sums", 1)] == [False, True]
    assert [task.optional for task in tasks("sums", 2)] == [False, True, False]


def test_the_kits_first_edition_has_no_optional_task():
    assert [task.optional for task in Catalogue().tasks("knowledge_base", 1)] == [False] * 6


def save(path, opening, *checks):
    cells = [
        new_code_cell(source, outputs=[new_output("stream", text=f"So:\nTask {shown}\n")])
        for source, shown in checks
    ]
    nbformat.write(new_notebook(cells=[new_code_cell(opening), *cells]), path)


def test_progress_counts_printed_checks_second_tries_and_copies(folder):
    newer = OPEN.replace("'sums'", "'sums', edition=2")
    save(folder / "sums.ipynb", OPEN, (AGAIN, "1, double: passed"), (ONE, "1, double: failed"))
    save(folder / "sums.fresh.ipynb", newer)
    assert saved_results(folder, "sums") == ["passed", "not attempted"]
    save(folder / "sums.fresh.ipynb", newer, (TWO, "2, square: passed"), (TWO, "2, square: error"))
    assert saved_results(folder, "sums") == ["passed", "error", "not attempted"]

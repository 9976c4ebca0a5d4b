"""The examples in release 0.1's docs, and learners' copies of its notebooks, still run."""

import csv
import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from returns_desk import FIXTURES

DOCS = json.loads((FIXTURES / "docs.json").read_bytes())
NOTEBOOKS = json.loads((FIXTURES / "notebooks.json").read_bytes())
RUN_CELLS = Path(__file__).with_name("run_cells.py")

UNRECORDED = """
from planexec_kit import Run, react
from planexec_kit.models import get_model
Run("A goal that nobody recorded", [], get_model("practice")).go(react)
"""
UNDRAWABLE = """
class Picture:
    def _repr_html_(self):
        raise ValueError("cannot draw")
Picture()
"""


def python(folder, *words, stdin=""):
    return subprocess.run(
        [sys.executable, "-X", "utf8", *map(str, words)],
        input=stdin,
        cwd=folder,
        capture_output=True,
        encoding="utf-8",
        check=False,
    )


def run_cells(cells, folder):
    return python(folder, RUN_CELLS, stdin=json.dumps(cells))


@pytest.fixture
def course(tmp_path):
    """A learner's copy of the released course, with no prose and no outputs."""
    blank = {"cell_type": "code", "execution_count": None, "metadata": {}, "outputs": []}
    for name, cells in NOTEBOOKS.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        code = [blank | {"source": source} for source in cells]
        notebook = {"cells": code, "metadata": {}, "nbformat": 4, "nbformat_minor": 4}
        (tmp_path / name).write_text(json.dumps(notebook), encoding="utf-8")
    shutil.copytree(FIXTURES / "data", tmp_path / "notebooks" / "data")
    return tmp_path


@pytest.mark.parametrize("page", DOCS)
def test_a_released_pages_examples_run(page, tmp_path):
    done = run_cells(DOCS[page], tmp_path)
    assert done.returncode == 0, done.stderr


@pytest.mark.parametrize("name", NOTEBOOKS)
def test_a_released_notebook_runs(name, course):
    done = run_cells(NOTEBOOKS[name], (course / name).parent)
    assert done.returncode == 0, done.stderr


def test_the_released_solutions_get_full_marks(course, grade_flags):
    words = ["grade", "solutions", "--csv", "marks.csv", "--timeout", 120, *grade_flags]
    done = python(course, "-m", "planexec_kit", *words)
    assert done.returncode == 0, done.stderr
    with (course / "marks.csv").open(encoding="utf-8-sig", newline="") as file:
        assert [row["result"] for row in csv.DictReader(file)] == ["passed"] * 34, done.stdout


@pytest.mark.parametrize(
    ("cell", "complaint"),
    [
        ("1 / 0", "ZeroDivisionError"),
        (UNRECORDED, "No recorded reply to"),
        (UNDRAWABLE, "cannot draw"),
    ],
    ids=["an exception", "a missing reply", "a broken picture"],
)
def test_the_runner_fails_on(cell, complaint, tmp_path):
    done = run_cells([cell, "fine = True"], tmp_path)
    assert done.returncode == 1
    assert complaint in done.stderr

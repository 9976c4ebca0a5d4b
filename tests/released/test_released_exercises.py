"""A learner's solved exercises, as a release saved them, keep their marks and their progress."""

import csv
import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from planexec_kit.course.progress import progress

FIXTURES = Path(__file__).parent / "fixtures"
each_edition = pytest.mark.parametrize("version", ["version_1", "version_2"])


@pytest.fixture
def learner(version, tmp_path):
    """They are stored as .json, or pytest would collect them as notebooks of the course."""
    (tmp_path / "learner").mkdir()
    for saved in (FIXTURES / version / "exercises").iterdir():
        shutil.copy(saved, tmp_path / "learner" / f"{saved.stem}.ipynb")
    return tmp_path / "learner"


@pytest.fixture
def marks(version):
    return json.loads((FIXTURES / version / "marks.json").read_bytes())


def python(folder, *words):
    command = [sys.executable, "-X", "utf8", *words]
    done = subprocess.run(command, cwd=folder, capture_output=True, encoding="utf-8", check=False)
    assert done.returncode == 0, done.stderr
    return done.stdout


@each_edition
def test_they_are_marked_as_they_were(learner, marks, grade_flags):
    words = ["grade", "learner", "--csv", "marks.csv", "--timeout", "120", *grade_flags]
    printed = python(learner.parent, "-m", "planexec_kit", *words)
    now = {}
    with (learner.parent / "marks.csv").open(encoding="utf-8-sig", newline="") as file:
        for row in csv.DictReader(file):
            now.setdefault(row["exercise"], []).append(row["result"])
    assert now == marks, printed


@each_edition
def test_their_saved_checks_count_as_progress(learner, marks):
    shown = re.findall(r"Task \d+: ([a-z ]+)", progress(learner).value)
    assert shown == [result for results in marks.values() for result in results]


@pytest.mark.parametrize("version", ["version_2"])
def test_every_cell_runs(learner):
    """Marking goes on past a cell that raises, so it cannot show this."""
    for notebook in learner.glob("*.ipynb"):
        cells = json.loads(notebook.read_bytes())["cells"]
        code = "\n".join("".join(cell["source"]) for cell in cells)
        notebook.with_suffix(".py").write_text(
            f"from IPython.display import display\n{code}", encoding="utf-8"
        )
    each = "for name in glob.glob('*.py'): print(name); runpy.run_path(name, run_name='__main__')"
    printed = python(learner, "-c", f"import glob, runpy\n{each}")
    assert all(f"{notebook.stem}.py" in printed for notebook in learner.glob("*.ipynb"))

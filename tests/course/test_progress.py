"""The start page's progress comes from saved notebooks, and never changes what nbval compares."""

import shutil
from pathlib import Path

from bs4 import BeautifulSoup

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

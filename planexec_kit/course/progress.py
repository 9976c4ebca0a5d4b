"""The learner's progress, read from the results in their saved exercise notebooks.

Nothing is stored beside the notebooks, so no test, solution or grader can change it.
"""

import os
import re
from html import escape
from pathlib import Path
from typing import Any

import ipywidgets

from planexec_kit.course.exercises.exercise import TITLES, tasks_of
from planexec_kit.course.exercises.feedback import LOOKS
from planexec_kit.course.exercises.marking import NOT_ATTEMPTED, PASSED, RESULTS
from planexec_kit.course.notebook_file import read_code_cells
from planexec_kit.errors import KitError

# The first line of a check's result. Saved notebooks hold it, so it can never change.
RESULT_LINE = re.compile(rf"Task (\d{{1,3}}), [^\n]*: ({'|'.join(RESULTS)})$", re.MULTILINE)


class Progress(ipywidgets.HTML):  # type: ignore[misc]
    """A widget, because nbval compares only its fixed text and not the learner's results."""

    def __repr__(self) -> str:
        return "Run this cell to see your progress through the exercises."

    def _repr_mimebundle_(self, **options: Any) -> Any:
        return super()._repr_mimebundle_(**options) | {"text/plain": repr(self)}


def progress(folder: str | os.PathLike[str] | None = None) -> Progress:
    """Each exercise's tasks, as last checked and saved. `folder` holds the exercise notebooks."""
    exercises = Path(folder) if folder else exercises_folder()
    rows = "".join(row(exercises, name) for name in TITLES)
    return Progress(
        f'<table style="color: var(--jp-content-font-color1)">{rows}</table>'
        '<div style="color: var(--jp-content-font-color2)">✓ passed · ✗ failed · ! error · '
        "○ not attempted. Save an exercise, then run this cell again.</div>"
    )


def exercises_folder() -> Path:
    """From the start page that is ../exercises; from the top of the course, ./exercises."""
    here = Path("exercises")
    return here if here.is_dir() else Path.cwd().parent / "exercises"


def saved_results(folder: Path, name: str) -> list[str]:
    """The result of each task. Where one was checked twice, the lower cell counts."""
    cells = read_code_cells(folder / f"{name}.ipynb")
    lines = [RESULT_LINE.match(text) for cell in cells for text in cell.shown]
    found = {int(line[1]): line[2] for line in lines if line}
    return [found.get(number, NOT_ATTEMPTED) for number in range(1, len(tasks_of(name)) + 1)]


def row(folder: Path, name: str) -> str:
    try:
        results = saved_results(folder, name)
    except KitError as error:
        signs, summary = "", escape(str(error))
    else:
        signs = "".join(sign(number, result) for number, result in enumerate(results, start=1))
        summary = f"{results.count(PASSED)} of {len(results)} passed"
    cells = (
        f'<td style="padding-right: 18px">{text}</td>' for text in (TITLES[name], signs, summary)
    )
    return f"<tr>{''.join(cells)}</tr>"


def sign(number: int, result: str) -> str:
    symbol, colour = LOOKS[result]
    return (
        f'<span title="Task {number}: {result}" style="display: inline-block; width: 26px; '
        f"margin: 1px 2px; text-align: center; border-radius: 4px; "
        f'background: rgba({colour}, 0.25)">{symbol}</span>'
    )

"""The learner's progress, read from the results in their saved exercise notebooks.

Only where an exception kept a check from running does its result come from a file beside them.
"""

import os
import re
from contextlib import suppress
from dataclasses import replace
from html import escape
from pathlib import Path

import ipywidgets

from planexec_kit.course.exercises.catalogue import TITLES, Catalogue, exercises_folder
from planexec_kit.course.exercises.exercise import results_file
from planexec_kit.course.exercises.feedback import LOOKS
from planexec_kit.course.exercises.marking import (
    NOT_ATTEMPTED,
    RESULTS,
    Mark,
    best,
    best_of_copies,
    score,
)
from planexec_kit.course.notebook_file import Cell, editions_opened, read_code_cells
from planexec_kit.errors import KitError

# The first line of a check's result. Saved notebooks hold it, so it can never change.
RESULT_LINE = re.compile(rf"^Task (\d{{1,3}}), [^\n]*: ({'|'.join(RESULTS)})$", re.MULTILINE)
CHECKED = re.compile(r"\.check\(\s*(\d+)\s*,([^)]*)")


class Progress(ipywidgets.HTML):  # type: ignore[misc]
    """A widget, because nbval compares only its fixed text and not the learner's results."""

    def __repr__(self) -> str:
        return "Run this cell to see your progress through the exercises."


def progress(folder: str | os.PathLike[str] | None = None) -> Progress:
    """Each exercise's tasks, as last checked and saved. `folder` holds the exercise notebooks."""
    exercises = Path(folder) if folder else exercises_folder()
    rows = "".join(row(exercises, name) for name in Catalogue(exercises).names)
    return Progress(
        f'<table style="color: var(--jp-content-font-color1)">{rows}</table>'
        '<div style="color: var(--jp-content-font-color2)">✓ passed · ✗ failed · ! error · '
        "○ not attempted. Save an exercise, then run this cell again.</div>"
    )


def saved_results(folder: Path, name: str) -> list[str]:
    """The result of each task, in the exercise's notebook or in any copy beside it."""
    copies = []
    for path in sorted(folder.glob("*.ipynb"), key=lambda path: path.stem != name):
        with suppress(KitError):
            if name in editions_opened(cells := read_code_cells(path)):
                copies.append(cells)
    copies = copies or [read_code_cells(folder / f"{name}.ipynb")]
    last = last_results(folder, name)
    marks = [shown_in(restored(cells, last), folder, name) for cells in copies]
    return [each.result for each in best_of_copies(marks)]


def last_results(folder: Path, name: str) -> dict[str, str]:
    """By task number, the line that its last check showed."""
    try:
        text = results_file(folder, name).read_text(encoding="utf-8", errors="replace")
    except OSError:
        return {}
    return {line[1]: line[0] for line in RESULT_LINE.finditer(text)}


def restored(cells: list[Cell], last: dict[str, str]) -> list[Cell]:
    """Give back the results that an exception wiped: in its own cell, and in those queued below."""
    first = next((place for place, cell in enumerate(cells) if cell.raised), len(cells))

    def with_results(cell: Cell) -> Cell:
        lines = [last.get(number, "") for number, _ in CHECKED.findall(cell.source)]
        return replace(cell, shown=[*lines, *cell.shown])  # so a result that it shows is the last

    return [*cells[:first], *map(with_results, cells[first:])]


def shown_in(cells: list[Cell], folder: Path, name: str) -> list[Mark]:
    """As `planexec grade` counts: each answer by its last check, and a task by its best answer."""
    tasks = Catalogue(folder).tasks(name, editions_opened(cells).get(name, 1))
    tries: dict[str, dict[str, Mark]] = {str(number + 1): {} for number in range(len(tasks))}
    for cell in cells:
        answers = dict(CHECKED.findall(cell.source))
        for number, result in RESULT_LINE.findall("\n".join(cell.shown)):
            tries.get(number, {})[answers.get(number, "").strip()] = Mark(result, "")
    return [best([Mark(NOT_ATTEMPTED, ""), *marks.values()]) for marks in tries.values()]


def row(folder: Path, name: str) -> str:
    catalogue, title = Catalogue(folder), TITLES.get(name, name)
    try:
        title, results = catalogue.title(name), saved_results(folder, name)
    except KitError as error:
        signs, summary = "", escape(str(error))
    else:
        signs = "".join(sign(number, result) for number, result in enumerate(results, start=1))
        summary = score(catalogue.first(name, len(results)), [Mark(each, "") for each in results])
    cells = (
        f'<td style="padding-right: 18px">{text}</td>' for text in (escape(title), signs, summary)
    )
    return f"<tr>{''.join(cells)}</tr>"


def sign(number: int, result: str) -> str:
    symbol, colour = LOOKS[result]
    return (
        f'<span title="Task {number}: {result}" style="display: inline-block; width: 26px; '
        f"margin: 1px 2px; text-align: center; border-radius: 4px; "
        f'background: rgba({colour}, 0.25)">{symbol}</span>'
    )

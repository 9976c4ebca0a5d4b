"""Make an instructor's exercise from its solution, once marking shows that the two are sound."""

from pathlib import Path
from tempfile import TemporaryDirectory

import nbformat

from planexec_kit.course.exercises.catalogue import Catalogue
from planexec_kit.course.exercises.marking import PASSED
from planexec_kit.course.exercises.solutions import (
    STAMP,
    derive_exercise,
    fingerprint,
    read_notebook,
)
from planexec_kit.course.grading.supervisor import Marker
from planexec_kit.course.notebook_file import editions_opened, read_cells
from planexec_kit.errors import KitError

SECONDS = 120  # for one cell or one check


def derive(solution: Path) -> Path:
    """Write exercises/NAME.ipynb beside the solutions/ folder, and return its path."""
    name, course = solution.stem, solution.resolve().parent.parent
    exercise, target = (
        derive_exercise(read_notebook(solution)),
        course / "exercises" / solution.name,
    )
    if solution.resolve().parent.name != "solutions":
        raise KitError(f"Put {solution.name} in the course's solutions/ folder.")
    catalogue = Catalogue(target.parent)
    catalogue.tasks(name)
    if not (edition := editions_opened(read_cells(solution)).get(name)):
        raise KitError(f'{solution.name} needs the line: exercise = open_exercise("{name}")')
    if target.exists() and is_edited(target):
        raise KitError(f"{target} has edits of its own, which would be lost. Move or delete it.")
    marker = Marker(catalogue, SECONDS, is_confined=False)  # the code is the instructor's own
    for number, mark in enumerate(marker.mark(solution, name, edition, solution.parent).marks, 1):
        if mark.result != PASSED:
            raise KitError(f"The solution does not pass task {number}. {mark.message}")
    exercise.metadata[STAMP] = fingerprint(exercise)
    with TemporaryDirectory() as scratch:
        nbformat.write(exercise, draft := Path(scratch, solution.name))
        for number, mark in enumerate(marker.mark(draft, name, edition, None).marks, 1):
            if mark.result == PASSED:
                raise KitError(
                    f"Task {number} passes before any work is done. Tag its answer's cell "
                    f"answer-{number}, or make its check stricter."
                )
    nbformat.write(exercise, target)
    return target


def is_edited(path: Path) -> bool:
    notebook = read_notebook(path)
    return bool(notebook.metadata.get(STAMP) != fingerprint(notebook))

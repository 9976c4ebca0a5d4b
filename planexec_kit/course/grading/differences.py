"""Where a mark is not the result that the learner saw and saved, say so, and why."""

import sys
from collections.abc import Iterator, Sequence
from pathlib import Path

from planexec_kit.course.exercises.catalogue import Catalogue
from planexec_kit.course.exercises.marking import PASSED, Mark, best
from planexec_kit.course.grading.job import Outcome
from planexec_kit.course.grading.submissions import Submission
from planexec_kit.course.notebook_file import read_code_cells
from planexec_kit.course.progress import RESULT_LINE, shown_in

# A notebook cannot tell us where it ran: the browser edition's kernel writes "3.8" in it.
BROWSER_PYTHON = (3, 14)
MAX_FAULTS = 3


def differences(
    counted: Sequence[Mark], outcomes: dict[Submission, Outcome], catalogue: Catalogue
) -> Iterator[tuple[int, str]]:
    """Each task whose mark is not the best that the learner's copies show, with a sentence."""
    copies = [(saved_in(each, catalogue), outcome) for each, outcome in outcomes.items()]
    for number, mark in enumerate(counted, start=1):
        seen = {saved[number]: outcome for saved, outcome in copies if number in saved}
        if seen and (result := best(Mark(each, "") for each in seen).result) != mark.result:
            what = f'The saved notebook shows "{result}", but the mark is "{mark.result}".'
            yield number, f"{what} {cause(mark, seen[result].faults)}"


def saved_in(notebook: Submission, catalogue: Catalogue) -> dict[int, str]:
    """By task, as the learner's progress counts it. A check without output says nothing."""
    cells = [] if notebook.reading.fault else read_code_cells(notebook.path)
    shown = "\n".join(text for cell in cells for text in cell.shown)
    checked = {int(number) for number, _ in RESULT_LINE.findall(shown)}
    marks = shown_in(cells, catalogue.folder or Path(), notebook.exercise)
    return {number: mark.result for number, mark in enumerate(marks, start=1) if number in checked}


def cause(mark: Mark, faults: Sequence[str]) -> str:
    if mark.result == PASSED:
        return "The answer passes when the notebook is run from the top."
    # A cell that fails makes later ones fail, so the first are the ones that matter.
    first = [] if mark.message in faults[:1] else faults[:MAX_FAULTS]
    ours = "{}.{}".format(*sys.version_info)
    reasons = "a cell that was later changed, deleted or run out of order"
    if sys.version_info < BROWSER_PYTHON:
        reasons += ", or from the browser edition's newer Python {}.{}".format(*BROWSER_PYTHON)
    return " ".join(
        [
            f"Run from the top on Python {ours}:",
            *(f"{text.removesuffix('.')}." for text in dict.fromkeys([*first, mark.message])),
            f"The saved result may come from {reasons}.",
        ]
    )

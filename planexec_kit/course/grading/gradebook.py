"""Mark a whole class in parallel, and say how it did."""

import threading
from collections import Counter
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from dataclasses import dataclass, field
from pathlib import Path

from tqdm import tqdm

from planexec_kit.course.exercises.exercise import TITLES, tasks_of
from planexec_kit.course.exercises.marking import NOT_ATTEMPTED, PASSED, Mark
from planexec_kit.course.grading.submissions import HandedIn, Submission
from planexec_kit.course.grading.supervisor import mark_notebook

HEADER = ("learner", "exercise", "task", "result")


@dataclass
class Gradebook:
    marks: dict[tuple[str, str], list[Mark]] = field(default_factory=dict)  # by learner, exercise
    notes: list[str] = field(default_factory=list)

    def rows(self) -> Iterator[tuple[str, str, int, str]]:
        """One row a task, under HEADER."""
        for (learner, exercise), marks in self.marks.items():
            for number, mark in enumerate(marks, start=1):
                yield learner, exercise, number, mark.result

    def by_task(self) -> dict[tuple[str, int], Counter[str]]:
        """How often each task had each result."""
        counts: dict[tuple[str, int], Counter[str]] = {}
        for _, exercise, number, result in self.rows():
            counts.setdefault((exercise, number), Counter())[result] += 1
        return counts


def grade(handed_in: HandedIn, jobs: int, seconds: float) -> Gradebook:
    marks = mark_all(handed_in.submissions, jobs, seconds)
    set_for_class = {submission.exercise for submission in marks}
    book = Gradebook()
    for owner, learner in handed_in.learners().items():
        for exercise in TITLES:
            theirs = [each for each in marks if (each.owner, each.exercise) == (owner, exercise)]
            if theirs:
                best = max(theirs, key=lambda each: standing(marks[each]))
                book.marks[learner, exercise] = marks[best]
                if len(theirs) > 1:
                    count = f"the best of {len(theirs)} notebooks"
                    book.notes.append(f"{learner}, {exercise}: {best.path.name} is {count}.")
            elif exercise in set_for_class and owner in handed_in.folders:
                missing = Mark(NOT_ATTEMPTED, "The notebook is missing.")
                book.marks[learner, exercise] = [missing] * len(tasks_of(exercise))
                book.notes.append(f"{learner}, {exercise}: the notebook is missing.")
    book.notes += ignored_notes(handed_in.ignored)
    return book


def mark_all(
    submissions: Sequence[Submission], jobs: int, seconds: float
) -> dict[Submission, list[Mark]]:
    stop = threading.Event()
    with ThreadPoolExecutor(jobs) as pool:
        try:
            marking = {
                each: pool.submit(mark_notebook, each, seconds, stop) for each in submissions
            }
            finished = as_completed(marking.values())
            for future in tqdm(finished, "Marking", len(marking), unit="notebook", leave=False):
                future.result()
        finally:
            stop.set()  # after Ctrl-C, ends the workers that are running
    return {submission: future.result() for submission, future in marking.items()}


def standing(marks: Sequence[Mark]) -> tuple[int, int]:
    results = Counter(mark.result for mark in marks)
    return results[PASSED], -results[NOT_ATTEMPTED]


def ignored_notes(paths: Sequence[Path]) -> list[str]:
    """Lessons are left out without a word: their names start with their number."""
    return [
        f"{path.parent.name}/{path.name} was not marked: it is unreadable, or opens no exercise."
        for path in paths
        if not (path.parent.name == "notebooks" and path.name[:2].isdigit())
    ]

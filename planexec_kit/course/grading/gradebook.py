"""Mark a whole class in parallel, and say how it did."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from dataclasses import dataclass, field

from tqdm import tqdm

from planexec_kit.course.exercises.marking import (
    ERROR,
    FAILED,
    NOT_ATTEMPTED,
    PASSED,
    Mark,
    best_of_copies,
    is_begun,
)
from planexec_kit.course.exercises.task import Task
from planexec_kit.course.grading.differences import differences
from planexec_kit.course.grading.job import Outcome
from planexec_kit.course.grading.submissions import HandedIn, Submission
from planexec_kit.course.grading.supervisor import Marker

HEADER = ("learner", "exercise", "task", "result", "reason")
NOT_SET = (
    "Learners began different exercises, so each total counts only that learner's exercises. "
    "To count the same ones for everybody, list them with --exercises."
)


@dataclass(frozen=True)
class Work:
    """One learner's marks for one exercise."""

    learner: str
    exercise: str
    title: str
    tasks: Sequence[Task]
    marks: Sequence[Mark]
    files: Sequence[str] = ()
    written: dict[str, str] = field(default_factory=dict)  # by question
    differences: dict[int, str] = field(default_factory=dict)  # from what was saved, by task

    @property
    def is_begun(self) -> bool:
        return is_begun(self.marks) or bool(self.differences)

    def __iter__(self) -> Iterator[tuple[int, Task, Mark]]:
        return zip(range(1, len(self.tasks) + 1), self.tasks, self.marks, strict=True)


@dataclass
class Tally:
    """How the class did on one task."""

    exercise: str
    number: int
    title: str
    results: Counter[str] = field(default_factory=Counter)
    missed: defaultdict[Mark, list[str]] = field(default_factory=lambda: defaultdict(list))

    @property
    def misses(self) -> int:
        return self.results[FAILED] + self.results[ERROR]

    @property
    def mistakes(self) -> list[tuple[Mark, list[str]]]:
        """Each reason with the learners who got it, the commonest first."""
        return sorted(self.missed.items(), key=lambda mistake: -len(mistake[1]))


@dataclass
class Gradebook:
    learners: list[str]
    exercises: Collection[str]  # those that were set, if the instructor said
    works: list[Work] = field(default_factory=list)
    notes: list[tuple[str | None, str]] = field(default_factory=list)  # with whom each is about

    def counted(self, learner: str) -> list[Work]:
        """What a learner's total is of. A copy of the course holds every exercise, set or not."""
        theirs = [work for work in self.works if work.learner == learner]
        return [work for work in theirs if self.exercises or work.is_begun] or theirs

    def rows(self) -> Iterator[tuple[str, str, int, str, str]]:
        """One row a task, under HEADER."""
        for work in self.works:
            for number, _, mark in work:
                yield work.learner, work.exercise, number, mark.result, mark.message

    def hard_tasks(self) -> list[Tally]:
        """The tasks that somebody tried and did not pass, the hardest first."""
        tallies: dict[tuple[str, int], Tally] = {}
        for work in self.works:
            for number, task, mark in work:
                key = work.exercise, number
                tally = tallies.setdefault(key, Tally(*key, task.title))
                tally.results[mark.result] += 1
                if mark.result in (FAILED, ERROR):
                    tally.missed[Mark(mark.result, mark.message)].append(work.learner)
        hard = [tally for tally in tallies.values() if tally.misses]
        return sorted(hard, key=lambda tally: (-tally.misses, tally.results[PASSED]))


def grade(handed_in: HandedIn, marker: Marker, jobs: int, exercises: Collection[str]) -> Gradebook:
    """Mark the exercises that were set or, if none is named, all that were handed in."""
    catalogue, learners = handed_in.catalogue, handed_in.learners()
    wanted = [each for each in handed_in.submissions if each.exercise in exercises or not exercises]
    outcomes = mark_all(wanted, marker, jobs)
    book = Gradebook(list(learners.values()), exercises)
    for owner, learner in learners.items():
        notes = [note for about, note in handed_in.notes if about == owner]
        if not exercises and all(each.owner != owner for each in wanted):
            notes.append("no exercise was submitted.")
        for exercise in catalogue.names:
            theirs = {s: outcomes[s] for s in wanted if (s.owner, s.exercise) == (owner, exercise)}
            if theirs:
                counted, note = best_of({each: theirs[each].marks for each in theirs})
            elif exercise in exercises:
                count = len(catalogue.tasks(exercise))
                counted = [Mark(NOT_ATTEMPTED, "The notebook is missing.")] * count
                note = "the notebook is missing."
            else:
                continue
            notes += [f"{exercise}: {note}"] if note else []
            tasks, title = catalogue.first(exercise, len(counted)), catalogue.title(exercise)
            files, answers = [each.name for each in theirs], written(theirs)
            differing = dict(differences(counted, theirs, catalogue))
            book.works.append(
                Work(learner, exercise, title, tasks, counted, files, answers, differing)
            )
        book.notes += [(learner, note) for note in notes]
    book.notes += [(None, note) for about, note in handed_in.notes if about is None]
    if len({tuple(work.exercise for work in book.counted(each)) for each in book.learners}) > 1:
        book.notes.append((None, NOT_SET))
    return book


def best_of(copies: dict[Submission, list[Mark]]) -> tuple[list[Mark], str]:
    """The marks that count, and a note if there was a choice."""
    readable = {each: marks for each, marks in copies.items() if not each.reading.fault} or copies
    counted = best_of_copies(list(readable.values()))
    if len(copies) == 1:
        return counted, ""
    names = ", ".join(each.name for each in copies)
    return counted, f"each task has its best mark from {len(copies)} notebooks ({names})."


def written(copies: Collection[Submission]) -> dict[str, str]:
    """Each question's longest answer."""
    answers: dict[str, str] = {}
    for each in copies:
        for question, answer in each.reading.written.items():
            answers[question] = max(answer, answers.get(question, ""), key=len)
    return answers


def mark_all(wanted: list[Submission], marker: Marker, jobs: int) -> dict[Submission, Outcome]:
    def mark_one(each: Submission) -> Outcome:
        edition = each.reading.editions[each.exercise]
        return marker.mark(each.path, each.exercise, edition, each.home)

    for each in wanted:
        marker.catalogue.tasks(each.exercise)  # a slip in an instructor's checks shows at once
    with ThreadPoolExecutor(jobs) as pool:
        try:
            marking = {each: pool.submit(mark_one, each) for each in wanted}
            finished = as_completed(marking.values())
            for future in tqdm(finished, "Marking", len(marking), unit="notebook", leave=False):
                future.result()
        finally:
            marker.stop.set()  # after Ctrl-C, ends the workers that are running
    return {submission: future.result() for submission, future in marking.items()}

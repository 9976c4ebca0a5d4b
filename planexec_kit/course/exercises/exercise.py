"""The object that an exercise notebook holds: it checks answers, and gives hints and solutions."""

from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from planexec_kit.course.exercises.catalogue import TITLES, Catalogue, exercises_folder
from planexec_kit.course.exercises.feedback import Note, Page
from planexec_kit.course.exercises.marking import NOT_ATTEMPTED, PASSED, Mark, mark
from planexec_kit.course.exercises.task import Task
from planexec_kit.course.translations import language_here, translator
from planexec_kit.course.workspace import WITHHELD
from planexec_kit.errors import UsageError


def results_file(folder: Path, name: str) -> Path:
    """A line for each check, because a cell that is run again loses the result that it showed."""
    return folder / f".{name}.results"


class Exercise:
    """One exercise's tasks, numbered from 1."""

    def __init__(self, name: str, edition: int = 1) -> None:
        if not isinstance(edition, int) or edition < 1:
            raise UsageError("An edition is a whole number from 1 up.")
        self.name = name
        self._course = exercises_folder().parent
        self._results = results_file(Path.cwd(), name)
        beside = Catalogue(Path.cwd())
        catalogue = beside if name in beside.names else Catalogue(exercises_folder())
        self._title, self._tasks = catalogue.title(name), catalogue.tasks(name, edition)
        self._hints_given: Counter[int] = Counter()

    def check(self, number: int, *answers: object) -> Note:
        """Try an answer on cases that the notebook does not show, and say how it did."""
        task = self._task(number)
        if len(answers) != len(task.variables):
            raise UsageError(f"Call it as exercise.check({number}, {', '.join(task.variables)}).")
        outcome = self._mark(number, answers)
        heading = f"Task {number}, {task.title}: {outcome.result}"
        if outcome.result != NOT_ATTEMPTED and self._results.parent.name == "exercises":
            with suppress(OSError), self._results.open("a", encoding="utf-8") as file:
                print(heading, file=file)
        offer = f"For a hint, run `exercise.hint({number})`."
        return Note(
            outcome.result,
            heading,
            outcome.message,
            outcome.case,
            offer if task.hints and outcome.result != PASSED else "",
        )

    def hint(self, number: int) -> Note:
        """One more hint each time that it is called."""
        hints = self._task(number).hints
        if not hints:
            return Note("hint", f"Task {number}", "It has no hints.")
        _ = translator(language_here())
        count = self._hints_given[number] = min(self._hints_given[number] + 1, len(hints))
        heading = _("Task {number}, hint {count} of {total}")
        if count < len(hints):
            footer = _("Run this again for the next hint.")
        elif self._is_withheld:
            footer = _("That was the last hint.")
        else:
            footer = _("That was the last hint. For a solution, run `exercise.solution({number})`.")
        return Note(
            "hint",
            heading.format(number=number, count=count, total=len(hints)),
            "\n".join(f"{place}. {_(text)}" for place, text in enumerate(hints[:count], start=1)),
            footer=footer.format(number=number),
        )

    def solution(self, number: int) -> Page:
        """The worked answer, from the solution notebook."""
        from planexec_kit.course.exercises import solutions  # nbformat is slow to import

        title = self._task(number).title
        own = self._course / "solutions" / f"{self.name}.ipynb"
        if self._is_withheld or not (self.name in TITLES or own.exists()):
            return Page(f"**Task {number}, {title}:** your instructor has the solutions.")
        notebook = solutions.read_solution(self.name, None if self.name in TITLES else self._course)
        worked = solutions.worked_answer(notebook, number) or "Its notebook has none."
        return Page(f"**Task {number}, {title}: one solution**\n\n{worked}")

    @property
    def _is_withheld(self) -> bool:
        return (self._course / WITHHELD).exists()

    def _mark(self, number: int, answers: Sequence[object]) -> Mark:
        """`planexec grade` listens in here."""
        return mark(self._task(number), answers)

    def _task(self, number: int) -> Task:
        if not isinstance(number, int) or not 1 <= number <= len(self._tasks):
            raise UsageError(f"Give the task's number first: 1 to {len(self._tasks)}.")
        return self._tasks[number - 1]

    def __repr__(self) -> str:
        tasks = [f"{number}. {task.label}" for number, task in enumerate(self._tasks, start=1)]
        return "\n".join([self._title, *tasks])


def open_exercise(name: str, edition: int = 1) -> Exercise:
    """The exercise of that name, with `check`, `hint` and `solution`."""
    return Exercise(name, edition)

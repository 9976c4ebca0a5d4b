"""A gradebook as text: the table, the tasks that the class found hard, and what went wrong."""

import textwrap
import unicodedata
from collections.abc import Sequence

from planexec_kit.course.exercises.exercise import tasks_of
from planexec_kit.course.exercises.marking import ERROR, FAILED, NOT_ATTEMPTED, PASSED, RESULTS
from planexec_kit.course.grading.gradebook import Gradebook

SIGNS = {PASSED: "P", FAILED: "F", NOT_ATTEMPTED: "-", ERROR: "E"}
HARDEST = 5


def report(book: Gradebook) -> str:
    results = [row[-1] for row in book.rows()]
    totals = ", ".join(f"{results.count(kind)} {kind} ({SIGNS[kind]})" for kind in RESULTS)
    sections = [
        marks_table(book),
        [f"{len(results)} tasks: {totals}."],
        titled("Hardest tasks, of those attempted", hardest(book)),
        titled("Errors", errors(book)),
        titled("Notes", [printable(note) for note in book.notes]),
    ]
    return "\n\n".join("\n".join(lines) for lines in sections if lines)


def marks_table(book: Gradebook) -> list[str]:
    rows = [("learner", "exercise", "passed", "tasks")]
    for (learner, exercise), marks in book.marks.items():
        passed = f"{sum(mark.result == PASSED for mark in marks)}/{len(marks)}"
        rows.append((learner, exercise, passed, " ".join(SIGNS[mark.result] for mark in marks)))
    return aligned(rows)


def hardest(book: Gradebook) -> list[str]:
    """The tasks that most learners tried and did not pass."""
    counts = book.by_task()
    misses = {task: count[FAILED] + count[ERROR] for task, count in counts.items()}
    worst = sorted(filter(misses.get, misses), key=lambda t: (-misses[t], counts[t][PASSED]))
    rows = [
        (
            exercise,
            f"{number}. {tasks_of(exercise)[number - 1].title}",
            *(str(counts[exercise, number][kind]) for kind in RESULTS),
        )
        for exercise, number in worst[:HARDEST]
    ]
    return aligned([("exercise", "task", *RESULTS), *rows]) if rows else []


def errors(book: Gradebook) -> list[str]:
    """One line for each cause, with the tasks that it cost."""
    tasks: dict[tuple[str, str, str], list[str]] = {}
    for (learner, exercise), marks in book.marks.items():
        for number, mark in enumerate(marks, start=1):
            if mark.result == ERROR:
                cause = textwrap.shorten(mark.message.replace("Your", "Their", 1), 160)
                tasks.setdefault((learner, exercise, cause), []).append(str(number))
    return [
        printable(f"{learner}, {exercise}, task {', '.join(numbers)}: {cause}")
        for (learner, exercise, cause), numbers in tasks.items()
    ]


def titled(title: str, lines: list[str]) -> list[str]:
    return [f"{title}:", *(f"  {line}" for line in lines)] if lines else []


def aligned(rows: Sequence[Sequence[str]]) -> list[str]:
    cells = [[printable(text) for text in row] for row in rows]
    widths = [max(map(width, column)) for column in zip(*cells, strict=True)]
    return [
        "  ".join(
            text + " " * (room - width(text)) for text, room in zip(row, widths, strict=True)
        ).rstrip()
        for row in cells
    ]


def width(text: str) -> int:
    return sum(
        0 if unicodedata.combining(char) else 1 + (unicodedata.east_asian_width(char) in "WF")
        for char in text
    )


def printable(text: str) -> str:
    """Learners' text, with nothing in it that a terminal would obey."""
    return "".join(char if char.isprintable() else " " for char in text)

"""A gradebook as text: the table, the tasks that the class found hard, and what went wrong."""

import sys
import textwrap

from planexec_kit.course.exercises.marking import ERROR, FAILED, NOT_ATTEMPTED, PASSED, RESULTS
from planexec_kit.course.grading.gradebook import Gradebook
from planexec_kit.views import table
from planexec_kit.views.text import one_line

SIGNS = {PASSED: "P", FAILED: "F", NOT_ATTEMPTED: "-", ERROR: "E"}
HARDEST = 5


def report(book: Gradebook) -> str:
    results = [mark.result for work in book.works for mark in work.marks]
    totals = ", ".join(f"{results.count(kind)} {kind} ({SIGNS[kind]})" for kind in RESULTS)
    notes = [f"{learner}, {note}" if learner else note for learner, note in book.notes]
    sections = [
        marks_table(book),
        [f"{len(results)} tasks: {totals}."],
        titled("Hardest tasks, of those attempted", hardest(book)),
        titled("Failures", causes(book, FAILED)),
        titled("Errors", causes(book, ERROR)),
        titled("Marks that differ from the saved result", differing(book)),
        titled("Notes", notes),
    ]
    return "\n\n".join("\n".join(lines) for lines in sections if lines)


def marks_table(book: Gradebook) -> list[str]:
    """An optional task's sign is in brackets, and `passed` leaves it out."""
    rows = []
    for work in book.works:
        main = [mark.result for _, task, mark in work if not task.optional]
        signs = [
            f"({SIGNS[m.result]})" if task.optional else SIGNS[m.result] for _, task, m in work
        ]
        passed = f"{main.count(PASSED)}/{len(main)}"
        rows.append((work.learner, work.exercise, passed, " ".join(signs)))
    header = "learner", "exercise", "passed", "tasks"
    return table(rows, header=header, limit=None).text.splitlines()


def hardest(book: Gradebook) -> list[str]:
    rows = [
        (each.exercise, f"{each.number}. {each.title}", *(str(each.results[r]) for r in RESULTS))
        for each in book.hard_tasks()[:HARDEST]
    ]
    return table(rows, header=("exercise", "task", *RESULTS)).text.splitlines() if rows else []


def causes(book: Gradebook, result: str) -> list[str]:
    """One line for each cause, with the tasks that it cost."""
    tasks: dict[tuple[str, str, str], list[str]] = {}
    for learner, exercise, number, outcome, reason in book.rows():
        if outcome == result:
            cause = textwrap.shorten(reason.replace("Your code", "Their code", 1), 160)
            tasks.setdefault((learner, exercise, cause), []).append(str(number))
    return [
        f"{learner}, {exercise}, task {', '.join(numbers)}: {cause}"
        for (learner, exercise, cause), numbers in tasks.items()
    ]


def differing(book: Gradebook) -> list[str]:
    return [
        f"{work.learner}, {work.exercise}, task {number}: {why}"
        for work in book.works
        for number, why in work.differences.items()
    ]


def titled(title: str, lines: list[str]) -> list[str]:
    """The lines hold learners' text, which a terminal must not obey."""
    return [f"{title}:", *(f"  {one_line(line, sys.maxsize)}" for line in lines)] if lines else []

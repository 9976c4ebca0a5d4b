"""A gradebook as web pages: one to hand back to each learner, and one for the instructor."""

import re
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined
from markdown_it import MarkdownIt
from markupsafe import Markup

from planexec_kit.course.exercises.catalogue import TITLES
from planexec_kit.course.exercises.feedback import LOOKS, Note, prose
from planexec_kit.course.exercises.marking import RESULTS, Mark, score
from planexec_kit.course.exercises.task import Task
from planexec_kit.course.grading.gradebook import Gradebook, Work
from planexec_kit.course.output_folder import OutputFolder

CLASS_PAGE = "class.html"

templates = Environment(
    loader=PackageLoader(__name__.rpartition(".")[0]),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
templates.filters["prose"] = lambda text: Markup(prose(text))
# HTML, links and pictures stay text, so a learner's words can run nothing and fetch nothing.
markdown = MarkdownIt("js-default").disable(["link", "autolink", "reference", "image"])
templates.filters["markdown"] = lambda text: Markup(markdown.render(text))


def pages_folder(path: Path) -> OutputFolder:
    return OutputFolder(path, ".planexec-feedback")


def write_pages(book: Gradebook, folder: OutputFolder) -> None:
    works = {learner: book.counted(learner) for learner in book.learners}
    book = replace(book, works=[work for theirs in works.values() for work in theirs])
    files = file_names(book.learners)
    pages = {CLASS_PAGE: class_page(book, works, files)}
    for learner, theirs in works.items():
        pages[files[learner]] = templates.get_template("learner.html").render(
            heading=f"Feedback for {learner}",
            works=theirs,
            total=total,
            notes=[note for about, note in book.notes if about == learner],
            card=card,
        )
    folder.fill({name: page.encode(errors="backslashreplace") for name, page in pages.items()})


def class_page(book: Gradebook, works: dict[str, list[Work]], files: dict[str, str]) -> str:
    answers: defaultdict[tuple[str, str], dict[str, str]] = defaultdict(dict)
    for work in book.works:
        for question, answer in work.written.items():
            answers[work.title, question][work.learner] = answer
    titles = {work.exercise: work.title for work in book.works}
    return templates.get_template("class.html").render(
        heading="The class",
        book=book,
        titles={name: titles[name] for name in [*TITLES, *titles] if name in titles},
        works=works,
        files=files,
        total=total,
        answers=answers,
        looks=LOOKS,
        results=RESULTS,
    )


def total(works: list[Work]) -> str:
    return score([t for work in works for t in work.tasks], [m for w in works for m in w.marks])


def card(number: int, task: Task, mark: Mark) -> Markup:
    """As the check showed it in the notebook."""
    heading = f"Task {number}, {task.label}: {mark.result}"
    return Markup(Note(mark.result, heading, mark.message, mark.case)._repr_html_())


def file_names(learners: list[str]) -> dict[str, str]:
    """Names that any file system takes and keeps apart, even one that ignores case."""
    files: dict[str, str] = {}
    for learner in learners:
        stem = re.sub(r"[\W_]+", "-", learner)[:50].strip("-") or "learner"
        taken = {name.casefold() for name in files.values()}
        counts = ["", *(f"-{count}" for count in range(2, len(files) + 2))]
        names = (f"learners/{stem}{count}.html" for count in counts)
        files[learner] = next(name for name in names if name.casefold() not in taken)
    return files

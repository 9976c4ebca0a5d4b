"""Time `planexec grade` on a made-up class of thirty: python benchmarks/grading.py [--keep DIR]

The class comes as one zip, in every layout that the marker knows. Most learners hand in all six
exercises, solved, which is the most work that the checks can do, and one of the instructor's own.
Their knowledge bases each have some mess. A real kernel runs every notebook first, untimed, and the
marks must be those that its checks showed there.
"""

import argparse
import copy
import csv
import io
import os
import subprocess
import sys
import tempfile
import time
import zipfile
from collections import defaultdict
from contextlib import nullcontext
from itertools import cycle
from pathlib import Path
from typing import NamedTuple

import nbformat
from nbformat.v4 import new_code_cell, new_notebook

from planexec_kit.course.exercises.catalogue import TITLES
from planexec_kit.course.exercises.solutions import derive_exercise, read_solution, tags
from planexec_kit.course.kernel import run_notebook
from planexec_kit.course.progress import saved_results

MESSY = "knowledge_base"
RELEASED = Path(__file__).parents[1] / "tests" / "released" / "fixtures" / "version_1" / "exercises"
OWN_CHECKS = """
from planexec_kit.course.exercises import Task
TASKS = [Task("count the calls", ["calls"], lambda calls: calls == 2)]
"""
OWN_CELLS = [
    "from planexec_kit.course.exercises import open_exercise\nexercise = open_exercise('counting')",
    "calls = 2",
    "exercise.check(1, calls)",
]
HELPER = """key = merge_duplicates.function
@tool
def merge_duplicates(entries: list[Entry]) -> list[list[Entry]]:
    "Group the entries."
    return key(entries)"""
WRONG = """@tool
def keep_newest(groups: list[list[Entry]]) -> list[Article]:
    "Keep none."
    return []"""
SECOND_TRY = "second, audit_plan = audit_plan, 'a = oops()'\nexercise.check(1, second)"
IF_PASSED = """kept, build_plan = build_plan, ...
if exercise.check(1, audit_plan).passed:
    build_plan = kept"""
LAYOUTS = {  # where a learner's notebook stands, with `|` for a zip; and their name in the marks
    "{who}_{id}_{upload}_{name}.ipynb": "{who} ({id})",
    "{who}_LATE_{id}_9{id}_work.zip|exercises/{name}.ipynb": "{who} ({id})",
    "{who}_{id}_assignsubmission_file/{name}.ipynb": "{who} ({id})",
    "{who}_{id}_assignsubmission_file_{name}.ipynb": "{who} ({id})",
    "{who}+week1+2026-03-02 10:15:00.000000 UTC/{name}.ipynb": "{who}",
    "{who}/week 1/{name}.fresh.ipynb": "{who}",
    "{who}.zip|{name}.ipynb": "{who}",
    "{name}_{who}.ipynb": "{who}",
}


class Notebook(NamedTuple):
    text: str
    results: list[str]


def shown(notebook, name: str, scratch: Path) -> Notebook:
    """Run it in a kernel, and read its checks' results off the page."""
    folder = Path(tempfile.mkdtemp(dir=scratch))
    (folder / "counting_checks.py").write_text(OWN_CHECKS, encoding="utf-8")
    run_notebook(notebook, folder, os.environ, cell_seconds=120)
    nbformat.write(notebook, folder / f"{name}.ipynb")
    return Notebook(nbformat.writes(notebook), saved_results(folder, name))


def with_cells(after_answers: dict[int, str]):
    notebook = read_solution(MESSY)
    for number, source in after_answers.items():
        last = max(n for n, cell in enumerate(notebook.cells) if f"answer-{number}" in tags(cell))
        notebook.cells.insert(last + 1, new_code_cell(source))
    for cell in notebook.cells:
        if cell.source.startswith("*Double-click"):
            cell.source = f"Each step can be tested alone, such as step {min(after_answers)}."
    return notebook


def edited(original: Notebook, edit) -> Notebook:
    """A change that must not move the marks."""
    notebook = nbformat.reads(original.text, 4)
    notebook.cells = edit(copy.deepcopy(notebook.cells))
    return Notebook(nbformat.writes(notebook), original.results)


def messes(solved: Notebook, scratch: Path) -> list[Notebook]:
    released = nbformat.read(RELEASED / f"{MESSY}.json", 4)
    helper, wrong, *others = (
        shown(notebook, MESSY, scratch)
        for notebook in (
            with_cells({2: HELPER, 3: "key = None"}),
            with_cells({3: WRONG}),
            with_cells({1: SECOND_TRY}),
            with_cells({6: IF_PASSED}),
            derive_exercise(read_solution(MESSY)),
            released,
        )
    )
    return [
        helper,
        wrong,
        *others,
        edited(
            helper, lambda cells: [c for c in cells if not c.source.startswith("exercise.check")]
        ),
        Notebook(wrong.text.replace(": failed", ": passed"), wrong.results),
        edited(solved, lambda cells: [*cells, new_code_cell("while True: pass")]),
        edited(solved, lambda cells: [*cells, new_code_cell("import os\nos._exit(1)")]),
        Notebook(solved.text[:500], ["error"] * len(solved.results)),
    ]


def make_class(scratch: Path) -> tuple[dict[str, str], dict[tuple[str, str], list[str]]]:
    """The files by their places in the zip, and the right marks by learner and exercise."""
    work = {name: shown(read_solution(name), name, scratch) for name in TITLES}
    work["counting"] = shown(
        new_notebook(cells=[*map(new_code_cell, OWN_CELLS)]), "counting", scratch
    )
    files, marks = {}, {}
    kinds = zip(range(26), cycle(LAYOUTS.items()), cycle(messes(work[MESSY], scratch)))
    for number, (place, learner), mess in kinds:
        parts = {"who": f"learner{chr(ord('a') + number)}", "id": 100 + number}
        for name, notebook in (work | {MESSY: mess}).items():
            files[place.format(name=name, upload=5000 + len(files), **parts)] = notebook.text
            marks[learner.format(**parts), name] = notebook.results
    for unclear in ("capstone.ipynb", "capstone (1).ipynb", "capstone (2).ipynb"):
        marks |= {(unclear, name): ["not attempted"] * len(work[name].results) for name in work}
        files[unclear], marks[unclear, "capstone"] = work["capstone"]
    files["paper_200_4000_answers.pdf"] = "No notebook."
    marks |= {("paper (200)", name): ["not attempted"] * len(work[name].results) for name in work}
    return files, marks


def zipped(files: dict[str, str]) -> bytes:
    inner = defaultdict(dict)
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        for place, text in files.items():
            outer, _, inside = place.partition("|")
            if inside:
                inner[outer][inside] = text
            else:
                archive.writestr(outer, text)
        for place, theirs in inner.items():
            archive.writestr(place, zipped(theirs))
    return buffer.getvalue()


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--jobs", type=int, default=2)
    parser.add_argument(
        "--keep", metavar="DIR", help="leave the zip, marks and pages in this folder"
    )
    args = parser.parse_args()
    with nullcontext(args.keep) if args.keep else tempfile.TemporaryDirectory() as scratch:
        top = Path(scratch).absolute()
        (top / "exercises").mkdir(parents=True, exist_ok=True)
        (top / "exercises" / "counting_checks.py").write_text(OWN_CHECKS, encoding="utf-8")
        files, expected = make_class(top)
        (top / "class.zip").write_bytes(zipped(files))
        words = f"grade class.zip --course . --csv marks.csv --feedback pages --jobs {args.jobs}"
        words += f" --exercises {','.join(TITLES)},counting"
        started = time.perf_counter()
        with (top / "report.txt").open("wb") as report:
            command = [sys.executable, "-m", "planexec_kit", *words.split()]
            subprocess.run(command, check=True, cwd=top, stdout=report)
        seconds = time.perf_counter() - started
        given = defaultdict(list)
        with (top / "marks.csv").open(encoding="utf-8-sig", newline="") as file:
            for row in csv.DictReader(file):
                given[row["learner"], row["exercise"]].append(row["result"])
        pages = len(list(top.glob("pages/learners/*.html")))
    learners = len({learner for learner, _ in expected})
    differing = [key for key in {*given, *expected} if given.get(key) != expected.get(key)]
    for key in sorted(differing):
        print(*key, "should have", expected.get(key), "and has", given.get(key))
    print(f"{learners} learners, {len(files)} files, {sum(map(len, given.values()))} marks")
    print(f"{len(differing)} notebooks marked otherwise than they showed; {pages} learners' pages")
    print(f"{seconds:.0f} s with {args.jobs} jobs")
    return 1 if differing or pages != learners else 0


if __name__ == "__main__":
    sys.exit(main())

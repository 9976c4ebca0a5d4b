"""Time `planexec grade` on a class: python benchmarks/grading.py [--learners 30] [--jobs 2]

Every learner hands in all six exercises, solved, which is the most work that the checks can do.
Every fifth learner also has an endless loop in one notebook, and every fifth a crash in another.
"""

import argparse
import csv
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import nbformat

from planexec_kit.course.exercises.exercise import TITLES, tasks_of
from planexec_kit.course.exercises.solutions import read_solution

TARGET_SECONDS = 600  # for thirty learners on two cores
ACCIDENTS = {
    (0, "knowledge_base"): "while True:\n    pass",
    (1, "replan_design"): "import os\n\nos._exit(1)",
}


def make_class(folder: Path, learners: int) -> None:
    for number in range(learners):
        home = folder / f"learner-{number + 1:02}"
        home.mkdir(parents=True)
        for name in TITLES:
            notebook = read_solution(name)
            if accident := ACCIDENTS.get((number % 5, name)):
                notebook.cells.append(nbformat.v4.new_code_cell(accident))
            nbformat.write(notebook, home / f"{name}.ipynb")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--learners", type=int, default=30)
    parser.add_argument("--jobs", type=int, default=2)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder, marks = Path(scratch, "class"), Path(scratch, "marks.csv")
        make_class(folder, args.learners)
        command = ["grade", str(folder), "--csv", str(marks), "--jobs", str(args.jobs)]
        started = time.perf_counter()
        subprocess.run(
            [sys.executable, "-m", "planexec_kit", *command], check=True, stdout=subprocess.DEVNULL
        )
        seconds = time.perf_counter() - started
        with marks.open(encoding="utf-8-sig", newline="") as file:
            passed = sum(row["result"] == "passed" for row in csv.DictReader(file))
    tasks = args.learners * sum(len(tasks_of(name)) for name in TITLES)
    print(f"{args.learners} learners, {args.learners * len(TITLES)} notebooks, {args.jobs} at once")
    print(f"{passed} of {tasks} tasks passed")
    print(f"{seconds:.0f} s, {seconds / TARGET_SECONDS:.0%} of the ten minutes allowed for thirty")
    return 0 if passed == tasks and seconds < TARGET_SECONDS else 1


if __name__ == "__main__":
    sys.exit(main())

"""The process that runs one learner's cells in order, and judges each check as it comes.

It logs each step before taking it. If it dies, the log's last line says which step to leave out.
"""

import faulthandler
import json
import os
import re
import shutil
import symtable
import sys
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from functools import cache
from operator import is_
from pathlib import Path
from typing import TextIO
from unittest.mock import patch

from IPython.core.interactiveshell import InteractiveShell
from traitlets.config import Config

from planexec_kit.course.exercises.catalogue import Catalogue
from planexec_kit.course.exercises.exercise import Exercise
from planexec_kit.course.exercises.marking import (
    ERROR,
    NOT_ATTEMPTED,
    PASSED,
    Mark,
    best,
    describe,
    mark,
)
from planexec_kit.course.exercises.task import Task
from planexec_kit.course.grading.job import Job, Outcome

MAX_MEMORY = 2 * 2**30
MAX_FILE = 200 * 2**20
SEEMS_TO_SET = re.compile(r"^[ \t]*(?:(?:def|class) +(\w+)|(\w+) *(?::|=(?!=)))", re.MULTILINE)


class Shell(InteractiveShell):
    """Runs cells as a kernel would, magics included, with no screen."""

    def enable_matplotlib(self, gui: str | None = None) -> tuple[None, None]:
        """`%matplotlib inline` must not fail the cell that it opens, with or without matplotlib."""
        return None, None


@dataclass
class Tries:
    """What has come of one task's checks."""

    number: int
    task: Task
    counts: Counter[str] = field(default_factory=Counter)  # of its checks, by cell
    usual: Mark | None = None  # the last check of the task's own variables
    others: list[Mark] = field(default_factory=list)  # of answers under other names
    passed: Sequence[object] | None = None  # the last answer that passed
    hung: list[tuple[Sequence[object], Mark]] = field(default_factory=list)

    @property
    def marks(self) -> list[Mark]:
        return [*self.others, *filter(None, [self.usual])]

    def is_set_in(self, source: str) -> bool:
        return not names_set_in(source).isdisjoint(self.task.variables)

    def is_checked_in(self, source: str) -> bool:
        return bool(re.search(rf"^[^#\n]*\.check\(\s*{self.number}\b", source, re.MULTILINE))


class Worker:
    def __init__(self, job: Job) -> None:
        self.job = job
        tasks = Catalogue(Path.cwd()).tasks(job.exercise, job.edition)
        self.tasks = {number: Tries(number, task) for number, task in enumerate(tasks, start=1)}
        self.faults = dict(job.lost)  # step -> what went wrong in it
        self.cell, self.cell_ends = "", 0.0  # the step under way, and when its checks must be over
        options = {"ast_node_interactivity": "none", "xmode": "Minimal"}
        self.shell: InteractiveShell = Shell.instance(
            config=Config(HistoryManager={"enabled": False}, InteractiveShell=options)
        )
        self.log, self.alarm = set_aside(sys.stdout), set_aside(sys.stderr)
        self.alarm.truncate(0)  # from here on, only the watchdog writes in it

    def record(self, outcome: Outcome) -> None:
        print(json.dumps(asdict(outcome)), file=self.log, flush=True)

    def begin(self, step: str, seconds: float) -> None:
        self.record(Outcome(step=step))
        # This watchdog needs no GIL, so it ends even a loop inside C code.
        faulthandler.dump_traceback_later(max(seconds, 0.001), exit=True, file=self.alarm)

    def run_cells(self) -> None:
        steps = {f"code cell {n}": source for n, source in enumerate(self.job.cells, start=1)}
        steps = {step: source for step, source in steps.items() if step not in self.job.lost}
        cells = list(steps.values())
        for number, (step, source) in enumerate(steps.items(), start=1):
            self.run_cell(step, source)
            # A check that was deleted is made where it stood: a later cell may reuse a name.
            for tries in self.tasks.values():
                is_last = tries.is_set_in(source) and not any(map(tries.is_set_in, cells[number:]))
                if is_last and not any(map(tries.is_checked_in, cells[number - 1 :])):
                    self.judge(tries, self.values(tries))

    def run_cell(self, step: str, source: str) -> None:
        self.cell, self.cell_ends = (
            step,
            time.monotonic() + self.job.seconds * (1 + len(self.tasks)),
        )
        self.begin(step, self.job.seconds)
        outcome = self.shell.run_cell(source)
        if error := outcome.error_before_exec or outcome.error_in_exec:
            self.faults[step] = f"raised {describe(error)}"

    def check(self, exercise: Exercise, number: int, answers: Sequence[object]) -> Mark:
        """A check in a cell. It has a time limit of its own, and then the cell goes on."""
        if exercise.name != self.job.exercise or number not in self.tasks:
            return mark(exercise._task(number), answers)
        outcome = self.judge(self.tasks[number], answers)
        left = self.cell_ends - time.monotonic()
        self.begin(self.cell, min(self.job.seconds, left))
        if left <= 0:  # a cell that checks for ever must not outrun the watchdog
            time.sleep(self.job.seconds)
        return outcome

    def judge(self, tries: Tries, answers: Sequence[object]) -> Mark:
        tries.counts[self.cell] += 1
        step = f"check {tries.counts[self.cell]} of task {tries.number}, in {self.cell}"
        if fault := self.job.lost.get(step):
            tries.hung.append((answers, Mark(ERROR, f"The answer {fault}")))
        outcome = next((known for hung, known in tries.hung if are_same(hung, answers)), None)
        if outcome is None:
            self.begin(step, self.job.seconds)
            outcome = mark(tries.task, answers)
        if outcome.result == PASSED:
            tries.passed = answers
        elif tries.passed is not None and are_same(answers, tries.passed):
            return outcome  # a later cell checks it again, after a helper's name was used anew
        if are_same(answers, self.values(tries)):
            tries.usual = outcome
        else:
            tries.others.append(outcome)
        return outcome

    def values(self, tries: Tries) -> list[object]:
        return [self.shell.user_ns.get(name, ...) for name in tries.task.variables]

    def final_mark(self, tries: Tries) -> Mark:
        """A check may stand above its answer, so what has not passed is tried once more."""
        marks, self.cell = tries.marks, "no cell"
        if not marks or best(marks).result != PASSED:
            marks = [self.judge(tries, self.values(tries)), *marks]
        if (outcome := best(marks)).result == NOT_ATTEMPTED:
            return self.fault_in_making(tries) or outcome
        return outcome

    def fault_in_making(self, tries: Tries) -> Mark | None:
        """What went wrong in a cell that should have made the answer."""
        faults = (fault for source, fault in self.cell_faults() if tries.is_set_in(source))
        return next((Mark(ERROR, fault) for fault in faults), None)

    def cell_faults(self) -> Iterator[tuple[str, str]]:
        """Each cell that went wrong, and how. A starter that is still to be written did not."""
        for number, source in enumerate(self.job.cells, start=1):
            fault = self.faults.get(f"code cell {number}", "")
            if fault and "NotImplementedError" not in fault:
                yield source, f"Code cell {number} {fault}"


@cache
def names_set_in(source: str) -> set[str]:
    """The notebook's variables that a cell sets. If Python cannot read it, those it seems to."""
    try:
        symbols = symtable.symtable(source, "cell", "exec").get_symbols()
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return {"".join(groups) for groups in SEEMS_TO_SET.findall(source)}
    return {symbol.get_name() for symbol in symbols if symbol.is_local()}


def set_aside(stream: TextIO) -> TextIO:
    """Keep a stream for ourselves. What the notebook writes to it is discarded."""
    stream.flush()
    ours = os.fdopen(os.dup(stream.fileno()), "w", encoding="utf-8")
    os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
    return ours


def are_same(some: Sequence[object], others: Sequence[object]) -> bool:
    return all(map(is_, some, others))


def limit_resources() -> None:
    """So that a loop that fills memory or the disk fails alone. Windows has no such limits."""
    if sys.platform != "win32":
        import resource

        limits = {
            resource.RLIMIT_DATA: MAX_MEMORY,
            resource.RLIMIT_FSIZE: MAX_FILE,
            resource.RLIMIT_CORE: 0,
        }
        for kind, limit in limits.items():
            with suppress(OSError, ValueError):  # already lower, or not supported
                resource.setrlimit(kind, (limit, limit))


def main() -> None:
    limit_resources()
    job = Job(**json.load(sys.stdin))
    os.chdir(shutil.copytree(job.files, "course/exercises"))
    worker = Worker(job)
    sys.path.append(str(Path.cwd()))  # the learner's own modules
    with patch.object(Exercise, "_mark", lambda *call: worker.check(*call)):  # noqa: PLW0108
        worker.run_cells()
    marks = [worker.final_mark(tries) for tries in worker.tasks.values()]
    worker.record(Outcome(marks, [fault for _, fault in worker.cell_faults()]))
    os._exit(0)  # without waiting for any thread that the notebook left running


if __name__ == "__main__":
    main()

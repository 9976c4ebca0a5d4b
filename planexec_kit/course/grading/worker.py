"""The process that runs one learner's cells, then the kit's checks on their variables.

It logs each step before taking it. If it dies, the log's last line says which step to leave out.
"""

import faulthandler
import json
import os
import re
import sys
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any
from unittest.mock import patch

from IPython.core.interactiveshell import InteractiveShell
from traitlets.config import Config

from planexec_kit.course.exercises.exercise import Exercise, tasks_of
from planexec_kit.course.exercises.feedback import Note
from planexec_kit.course.exercises.marking import ERROR, NOT_ATTEMPTED, PASSED, Mark, describe, mark
from planexec_kit.course.exercises.task import Task
from planexec_kit.course.grading.job import Job, cell_step, task_step

MAX_MEMORY = 2 * 2**30
MAX_FILE = 200 * 2**20


class Shell(InteractiveShell):
    """Runs cells as a kernel would, magics included, with no screen."""

    def enable_matplotlib(self, gui: str | None = None) -> tuple[None, None]:
        """`%matplotlib inline` must not fail the cell that it opens, with or without matplotlib."""
        return None, None


class Worker:
    def __init__(self, job: Job, folder: Path) -> None:
        self.job = job
        self.tasks = tasks_of(job.exercise)
        self.log = (folder / job.LOG).open("w", encoding="utf-8", buffering=1)
        self.alarm = (folder / job.ALARM).open("w", encoding="utf-8")
        self.faults = dict(job.lost)  # step -> what went wrong in it
        self.checked: dict[object, Sequence[object]] = {}  # task -> what the notebook had checked
        options = {"ast_node_interactivity": "none", "xmode": "Minimal"}
        self.shell: InteractiveShell = Shell.instance(
            config=Config(HistoryManager={"enabled": False}, InteractiveShell=options)
        )

    def begin(self, step: str) -> None:
        print(json.dumps({"step": step}), file=self.log)
        # This watchdog needs no GIL, so it ends even a loop inside C code.
        faulthandler.dump_traceback_later(self.job.seconds, exit=True, file=self.alarm)

    def run_cells(self) -> None:
        # The notebook's own checks only note their answers: an endless one then costs one wait.
        with patch.object(Exercise, "check", staticmethod(self.note_answers)):
            for number, source in enumerate(self.job.cells, start=1):
                if (step := cell_step(number)) not in self.job.lost:
                    self.begin(step)
                    outcome = self.shell.run_cell(source)
                    if error := outcome.error_before_exec or outcome.error_in_exec:
                        self.faults[step] = f"raised {describe(error)}"

    def note_answers(self, number: int, *answers: object) -> Note:
        self.checked[number] = answers
        return Note(NOT_ATTEMPTED, f"Task {number}", "It is marked after the last cell.")

    def mark_tasks(self) -> None:
        for number in self.job.tasks:
            self.begin(task_step(number))
            outcome = self.mark_task(number, self.tasks[number - 1])
            entry = {"task": number, "result": outcome.result, "message": outcome.message}
            print(json.dumps(entry), file=self.log)

    def mark_task(self, number: int, task: Task) -> Mark:
        variables: dict[str, Any] = self.shell.user_ns
        answers = [variables.get(name, ...) for name in task.variables]
        outcome = mark(task, answers)
        # The learner may have given the answer a name of their own, and checked that.
        checked = self.checked.get(number, ())
        is_other = len(checked) == len(answers) and list(map(id, checked)) != list(map(id, answers))
        if outcome.result != PASSED and is_other:
            other = mark(task, checked)
            if other.result == PASSED or outcome.result == NOT_ATTEMPTED:
                outcome = other
        if outcome.result == NOT_ATTEMPTED and (fault := self.fault_in_making(task.variables)):
            return Mark(ERROR, fault)
        return outcome

    def fault_in_making(self, names: Sequence[str]) -> str | None:
        """What went wrong in a cell that should have given one of these names its value."""
        defines = re.compile(r"^[ \t]*(def +)?(" + "|".join(names) + r")\b *[(:=]", re.MULTILINE)
        for number, source in enumerate(self.job.cells, start=1):
            fault = self.faults.get(cell_step(number), "")
            if fault and defines.search(source) and "NotImplementedError" not in fault:
                return f"Its {cell_step(number)} {fault}"
        return None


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


def main(folder: Path) -> None:
    limit_resources()
    worker = Worker(Job.load(folder), folder)
    sys.path.append(str(Path.cwd()))  # the learner's own modules
    worker.run_cells()
    worker.mark_tasks()
    os._exit(0)  # without waiting for any thread that the notebook left running


if __name__ == "__main__":
    main(Path(sys.argv[1]))

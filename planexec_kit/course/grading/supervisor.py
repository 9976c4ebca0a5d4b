"""Mark one notebook on a scratch copy. A step that hangs or crashes is left out of the next try."""

import json
import os
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Mapping
from contextlib import suppress
from itertools import chain, islice
from pathlib import Path
from typing import Any

from planexec_kit.course.exercises.exercise import tasks_of
from planexec_kit.course.exercises.marking import ERROR, Mark
from planexec_kit.course.grading.job import Job, task_step
from planexec_kit.course.grading.submissions import Submission, is_hidden
from planexec_kit.course.notebook_file import read_code_cells
from planexec_kit.errors import KitError

MAX_TRIES = 10
START_SECONDS = 60
MAX_FILES, MAX_FILE_BYTES = 200, 5_000_000  # of what lies beside a notebook
# A list of what may pass, because a key can have any name.
PASSED_ON = (
    *("PATH", "HOME", "LANG", "LC_ALL", "LC_CTYPE", "TZ", "LD_LIBRARY_PATH"),
    *("PYTHONPATH", "PYTHONHOME", "PYTHONUSERBASE"),
    *("SYSTEMROOT", "WINDIR", "COMSPEC", "PATHEXT", "USERPROFILE", "APPDATA", "LOCALAPPDATA"),
)


def mark_notebook(submission: Submission, seconds: float, stop: threading.Event) -> list[Mark]:
    """A mark for each of the exercise's tasks, whatever the notebook does."""
    numbers = range(1, len(tasks_of(submission.exercise)) + 1)
    try:
        cells = [cell.source for cell in read_code_cells(submission.path)]
    except KitError as error:
        return [Mark(ERROR, str(error))] * len(numbers)
    job = Job(submission.exercise, cells, list(numbers), seconds)
    marks: dict[int, Mark] = {}
    for _ in range(MAX_TRIES):
        if job.tasks and not stop.is_set():
            marks |= try_once(job, submission.path.parent, stop)
            job.tasks = [number for number in numbers if number not in marks]
    gave_up = Mark(ERROR, f"The notebook hung or crashed {MAX_TRIES} times.")
    return [marks.get(number, gave_up) for number in numbers]


def try_once(job: Job, home: Path, stop: threading.Event) -> dict[int, Mark]:
    """The marks that one worker gives. If it dies, the step that it was on joins `job.lost`."""
    with tempfile.TemporaryDirectory(prefix="planexec-", ignore_cleanup_errors=True) as scratch:
        folder = Path(scratch)
        job.save(folder)
        copy_files(home, folder / "course" / "exercises")
        status = run_worker(job, folder, stop)
        log, timed_out = read_log(folder / job.LOG), is_filled(folder / job.ALARM)
    marks = {line["task"]: Mark(line["result"], line["message"]) for line in log if "task" in line}
    if not log:
        return dict.fromkeys(job.tasks, Mark(ERROR, f"Its process left no log (status {status})."))
    if step := log[-1].get("step"):
        ran_over = f"ran for more than {job.seconds:g} s."
        job.lost[step] = ran_over if timed_out else f"ended the process (status {status})."
        for number in job.tasks:
            if step == task_step(number):
                marks[number] = Mark(ERROR, f"The answer {job.lost[step]}")
    return marks


def run_worker(job: Job, folder: Path, stop: threading.Event) -> int:
    """Run a worker to its end. It keeps its own time limits; the deadline here is a backstop."""
    deadline = time.monotonic() + START_SECONDS + job.seconds * (len(job.cells) + len(job.tasks))
    process = subprocess.Popen(
        [sys.executable, "-P", "-m", f"{__package__}.worker", str(folder)],
        cwd=folder / "course" / "exercises",
        env=environment(os.environ, folder),
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    )
    try:
        while process.poll() is None and not stop.is_set() and time.monotonic() < deadline:
            with suppress(subprocess.TimeoutExpired):
                process.wait(timeout=0.2)
    finally:
        if sys.platform != "win32":
            with suppress(OSError):
                os.killpg(process.pid, signal.SIGKILL)  # with whatever the notebook started
        process.kill()
    return process.wait()


def environment(ours: Mapping[str, str], scratch: Path) -> dict[str, str]:
    passed = {name: ours[name] for name in PASSED_ON if name in ours}
    if "PYTHONPATH" in passed:  # the worker starts in another folder
        entries = passed["PYTHONPATH"].split(os.pathsep)
        passed["PYTHONPATH"] = os.pathsep.join(str(Path(entry).resolve()) for entry in entries)
    temporary = dict.fromkeys(("TMPDIR", "TEMP", "TMP", "IPYTHONDIR"), str(scratch))
    fixed = {"PYTHONHASHSEED": "0", "MPLBACKEND": "agg", "OPENBLAS_NUM_THREADS": "1"}
    return passed | temporary | fixed | {"PYTHONIOENCODING": "utf-8"}


def copy_files(home: Path, copy: Path) -> None:
    """The small files beside a notebook and one folder down, which it may import or read."""
    copy.mkdir(parents=True)
    wanted = (
        path.relative_to(home)
        for path in chain(home.glob("*"), home.glob("*/*"))
        if path.suffix != ".ipynb" and not path.is_symlink()
    )
    visible = (path for path in wanted if not any(map(is_hidden, (path, path.parent))))
    for path in islice(visible, MAX_FILES):
        with suppress(OSError):
            if (home / path).is_file() and (home / path).stat().st_size <= MAX_FILE_BYTES:
                (copy / path).parent.mkdir(exist_ok=True)
                shutil.copyfile(home / path, copy / path)


def read_log(path: Path) -> list[dict[str, Any]]:
    """The log's lines, up to any that a crash tore."""
    lines = []
    with suppress(OSError, ValueError):
        for line in path.read_bytes().splitlines():
            lines.append(json.loads(line))
    return lines


def is_filled(path: Path) -> bool:
    return path.is_file() and path.stat().st_size > 0

"""How long each lesson takes from a cold kernel, and its slowest widget to answer.

Run on a quiet machine: python benchmarks/speed_lessons.py [NOTEBOOK...]

After a lesson's own cells, one more cell works each control that is still on show, from inside
the kernel: every button, tick box and text area, and up to MOST_OPTIONS of each list or slider.
The figure is the slowest single answer. It leaves out the browser's drawing.
"""

import argparse
import json
import os
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import ipywidgets

HERE = Path(__file__).resolve().parent
MOST_OPTIONS = 6
LESSON_SECONDS, WIDGET_SECONDS = 15, 0.1

FIRST_CELL = """\
import ipywidgets as _widgets
_made = []
_construct = _widgets.Widget.__init__
def _remember(self, *args, **kwargs):
    _construct(self, *args, **kwargs)
    _made.append(self)
_widgets.Widget.__init__ = _remember
"""
LAST_CELL = f"""\
import runpy as _runpy
print(_runpy.run_path({str(HERE / "speed_lessons.py")!r})["time_answers"](list(_made)))
"""


def uses(control: Any) -> Iterator[Callable[[], object]]:
    """What a learner could do with it."""
    if isinstance(control, ipywidgets.Button):
        yield control.click
    elif isinstance(control, ipywidgets.Checkbox):
        yield partial(setattr, control, "value", not control.value)
    elif isinstance(control, ipywidgets.Textarea):
        yield partial(setattr, control, "value", f"{control.value} # edited")
    elif isinstance(control, ipywidgets.IntSlider):
        for value in range(control.min, control.max + 1)[-MOST_OPTIONS:]:
            yield partial(setattr, control, "value", value)
    elif hasattr(control, "options"):
        for index in reversed(range(len(control.options))[-MOST_OPTIONS:]):
            yield partial(setattr, control, "index", index)


def time_answers(controls: list[Any]) -> str:
    """In the kernel: the seconds of each answer, as JSON."""
    seconds = []
    for use in (use for control in controls for use in uses(control)):
        clock = time.perf_counter()
        use()
        seconds.append(time.perf_counter() - clock)
    return json.dumps(seconds)


def measure(path: Path) -> tuple[float, list[float]]:
    """The lesson's seconds, with the kernel's start and stop, and those of each widget's answer."""
    import nbformat

    from planexec_kit.course.kernel import run_notebook

    notebook = nbformat.read(path, as_version=4)
    first, last = map(nbformat.v4.new_code_cell, (FIRST_CELL, LAST_CELL))
    notebook.cells = [first, *notebook.cells, last]
    recorded = {key: value for key, value in os.environ.items() if not key.startswith("PLANEXEC_")}
    clock = time.perf_counter()
    run_notebook(notebook, path.parent, recorded, cell_seconds=120)
    answers = json.loads(last.outputs[-1].text.splitlines()[-1])
    return time.perf_counter() - clock - sum(answers), answers


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("notebooks", nargs="*", type=Path, help="by default, every lesson")
    paths = parser.parse_args().notebooks or sorted((HERE.parent / "notebooks").glob("*.ipynb"))
    print("| Lesson | Runs in | Widget answers | Slowest | Within 15 s and 100 ms |")
    print("|---|---|---|---|---|")
    for path in paths:
        seconds, answers = measure(path)
        slowest = f"{1000 * max(answers):.0f} ms" if answers else ""
        reached = seconds <= LESSON_SECONDS and max(answers, default=0) < WIDGET_SECONDS
        cells = [
            path.stem,
            f"{seconds:.1f} s",
            len(answers),
            slowest,
            "yes" if reached else "**no**",
        ]
        print("|", " | ".join(map(str, cells)), "|", flush=True)


if __name__ == "__main__":
    main()

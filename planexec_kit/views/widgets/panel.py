"""What the widgets share. They show HTML by setting a value, which nbval and reruns tolerate."""

import linecache
import traceback
from collections.abc import Callable, Sequence
from typing import Any

import ipywidgets
from IPython.core.getipython import get_ipython

from planexec_kit.errors import KitError
from planexec_kit.runtime.run import Run
from planexec_kit.views import markup
from planexec_kit.views.ending import why_unfinished
from planexec_kit.views.view import View, lines, marked

# For a plan_box. A widget exists only in a live notebook, where a style sheet is allowed.
MONOSPACE = """<style>.planexec-plan textarea {
  font-family: var(--jp-code-font-family, monospace); white-space: pre; line-height: 1.5;
}</style>"""


class Panel(ipywidgets.VBox):  # type: ignore[misc]
    """A widget whose stored text is the same on every run."""

    def __init__(self, name: str, children: Sequence[Any]) -> None:
        self._name = name
        super().__init__(children, layout={"border": markup.RULE, "padding": "10px"})

    def __repr__(self) -> str:
        return f"{self._name} (run this cell to use it)"


class Screen(ipywidgets.HTML):  # type: ignore[misc]
    def show(self, html: str) -> None:
        self.value = markup.root(html)


def button(label: str, action: Callable[[], object], style: str = "", icon: str = "") -> Any:
    layout = {"width": "auto", "min_width": "84px", "flex": "0 0 auto"}
    made = ipywidgets.Button(description=label, button_style=style, icon=icon, layout=layout)
    made.on_click(lambda _: action())
    return made


def plan_box(text: str) -> Any:
    rows = min(max(text.count("\n") + 2, 5), 16)
    box = ipywidgets.Textarea(text, rows=rows, tooltip="The plan, one step a line")
    box.layout.width = "auto"
    box.add_class("planexec-plan")
    return box


def controls(children: Sequence[Any]) -> Any:
    return ipywidgets.HBox(children, layout={"flex_flow": "row wrap", "align_items": "center"})


def is_named(run: Run) -> bool:
    """Whether a variable of the notebook holds it. IPython's own, such as _7, do not count."""
    names = getattr(get_ipython(), "user_ns", {})
    return any(value is run for name, value in names.items() if not name.startswith("_"))


def after_each_cell(action: Callable[[], object]) -> None:
    if shell := get_ipython():
        shell.events.register("post_run_cell", lambda _: action())


def complaint(error: Exception) -> View:
    """An error as a message. One raised in a callback would reach no cell."""
    frames = list(traceback.walk_tb(error.__traceback__))
    text = str(error)
    if not isinstance(error, KitError):
        frame, line = frames[-1]
        code = linecache.getline(frame.f_code.co_filename, line).strip()
        where = f"{frame.f_code.co_name}, at `{code}`" if code else frame.f_code.co_name
        text = f"The code stopped in {where} ({type(error).__name__}: {error})."
    # Code that expects a finished run breaks on any other, and then that run has the real reason.
    held = (value for frame, _ in frames[1:] for value in frame.f_locals.values())
    runs = [value for value in held if isinstance(value, Run) and value.status != "done"]
    return lines([marked("problem", text), *(why_unfinished(runs[-1]) if runs else ())])

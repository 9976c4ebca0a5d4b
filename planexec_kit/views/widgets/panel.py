"""What the widgets share. They show HTML by setting a value, which nbval and reruns tolerate."""

from collections.abc import Callable, Sequence
from typing import Any

import ipywidgets

from planexec_kit.errors import KitError
from planexec_kit.views import markup
from planexec_kit.views.text import prose
from planexec_kit.views.view import View, marked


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


def controls(children: Sequence[Any]) -> Any:
    return ipywidgets.HBox(children, layout={"flex_flow": "row wrap", "align_items": "center"})


def complaint(error: Exception) -> View:
    """An error as a message. One raised in a callback would reach no cell."""
    text = str(error) if isinstance(error, KitError) else f"{type(error).__name__}: {error}"
    return marked("problem", prose(text))

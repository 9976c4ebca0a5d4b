"""Controls for a function's arguments, above whatever it returns."""

import inspect
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import ipywidgets

from planexec_kit.errors import UsageError
from planexec_kit.views import markup
from planexec_kit.views.text import one_line
from planexec_kit.views.view import as_view
from planexec_kit.views.widgets.panel import Panel, Screen, complaint

MOST_BUTTONS, ROOM_FOR_BUTTONS = 4, 60  # more options, or more characters, make a dropdown
MOST_SLIDER_STOPS = 10_000
REMEMBERED = 256
TRY_AGAIN = "Make another choice, or fix the function and run its cell again."


def explorer(function: Callable[..., Any], /, **choices: Any) -> Panel:
    """Call the function with one value for each choice, and show the result.

    A list, or a dict from labels to values, gives buttons or a dropdown. A range gives a slider.
    Each starts at the function's default, if it has one. A bool gives a checkbox, and a str a
    text box, which start at that value.
    """
    return Explorer(function, choices)


@dataclass(frozen=True)
class Control:
    widget: Any
    values: Sequence[Any] | None = None  # if the widget's value is a position in these

    def argument(self, setting: Any) -> Any:
        return setting if self.values is None else self.values[setting]


class Explorer(Panel):
    def __init__(self, function: Callable[..., Any], choices: Mapping[str, Any]) -> None:
        self.function, self.screen = function, Screen()
        signature = inspect.signature(function)
        try:
            signature.bind(**choices)
        except TypeError as error:
            raise UsageError(f"These choices do not fit the function: {error}.") from None
        defaults = {name: parameter.default for name, parameter in signature.parameters.items()}
        self.controls = {
            name: _control(name, options, defaults.get(name)) for name, options in choices.items()
        }
        self.result = lru_cache(REMEMBERED)(self._result)
        cells = []
        for name, control in self.controls.items():
            control.widget.observe(self.refresh, "value")
            beside = "" if isinstance(control.widget, ipywidgets.Checkbox) else _label(name)
            cells += [ipywidgets.Label(beside), control.widget]
        layout = {"grid_template_columns": "max-content minmax(0, 1fr)", "grid_gap": "0 10px"}
        super().__init__("Explorer", [ipywidgets.GridBox(cells, layout=layout), self.screen])
        self.screen.layout.margin = "10px 0 0 0"
        self.refresh()

    def refresh(self, _: object = None) -> None:
        try:
            html = self.result(tuple(control.widget.value for control in self.controls.values()))
        except Exception as error:
            html = complaint(error).html + markup.aside(TRY_AGAIN)
        self.screen.show(html)

    def _result(self, settings: tuple[Any, ...]) -> str:
        pairs = zip(self.controls.items(), settings, strict=True)
        arguments = {name: control.argument(setting) for (name, control), setting in pairs}
        shown = as_view(self.function(**arguments))
        return shown.html or markup.aside("The function returned nothing to show.")


def _label(name: str) -> str:
    words = name.replace("_", " ").strip()
    return words[:1].upper() + words[1:]


def _control(name: str, options: Any, default: Any) -> Control:
    if isinstance(options, bool):
        wide = {"width": "auto"}
        return Control(
            ipywidgets.Checkbox(options, description=_label(name), indent=False, layout=wide)
        )
    if isinstance(options, str):
        return Control(ipywidgets.Text(options, continuous_update=False, layout={"width": "auto"}))
    if not isinstance(options, Sequence | Mapping) or not 0 < len(options) <= MOST_SLIDER_STOPS:
        raise UsageError(
            f'"{name}" needs a bool, a str, or a list, dict or range '
            f"of 1 to {MOST_SLIDER_STOPS:,} options."
        )
    values = list(options.values() if isinstance(options, Mapping) else options)
    labels = [one_line(str(getattr(option, "__name__", option)), 100) for option in options]
    pairs = [(label, position) for position, label in enumerate(labels)]
    settings = {"options": pairs, "value": values.index(default) if default in values else 0}
    if isinstance(options, range):
        return Control(ipywidgets.SelectionSlider(**settings), values)
    if len(labels) <= MOST_BUTTONS and sum(map(len, labels)) <= ROOM_FOR_BUTTONS:
        return Control(ipywidgets.ToggleButtons(**settings, style={"button_width": "auto"}), values)
    layout = {"width": "max-content", "max_width": "100%"}
    return Control(ipywidgets.Dropdown(**settings, layout=layout), values)

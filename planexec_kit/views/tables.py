"""Tables and bar charts. They are plain HTML, so the browser's fonts show any script."""

import dataclasses
import math
from collections.abc import Iterable, Mapping, Sequence
from decimal import Decimal
from itertools import zip_longest
from numbers import Real
from typing import Any

from pydantic import BaseModel

from planexec_kit.errors import UsageError
from planexec_kit.plans.signature import foreign_name
from planexec_kit.runtime.values import plain
from planexec_kit.tickets.labels import short_labels
from planexec_kit.views import markup
from planexec_kit.views.marks import BLUE
from planexec_kit.views.text import brief, columns, one_line, plural, prose
from planexec_kit.views.view import View, titled

MOST_ROWS, MOST_BARS = 200, 20
LONGEST_CELL = 1_000
WIDEST_TEXT_COLUMN = 40  # a longer cell is not cut, but other rows are not padded to match it
TEXT_BAR = 30
CELL = "padding:4px 10px;vertical-align:top;max-width:none;border:none"
ROW = "background:transparent;background-color:rgba(0,0,0,0)"  # no stripes from the notebook


def table(
    rows: Iterable[Any] | Mapping[Any, Any],
    title: str | None = None,
    *,
    header: Sequence[str] | None = None,
    limit: int | None = MOST_ROWS,
) -> View:
    """Rows that are dicts, dataclasses, pydantic models or lists. A mapping gives a row a key."""
    if isinstance(rows, str) or not isinstance(rows, Iterable):
        raise UsageError(f"table takes a list of rows or a dict, not a {type(rows).__name__}.")
    rows = plain(rows) if foreign_name(type(rows)) else rows  # such as a DataFrame
    every = list(rows.items() if isinstance(rows, Mapping) else rows)
    if not every:
        return titled(title, View(markup.aside("No rows."), "No rows."))
    names, grid = _keyed(every[:limit]) if isinstance(rows, Mapping) else _grid(every[:limit])
    view = _grid_view([str(name) for name in header or names], grid)
    return titled(title, _with_rest(view, len(every) - len(grid), "more row"))


def _fields(row: Any) -> dict[Any, Any] | None:
    if dataclasses.is_dataclass(row) and not isinstance(row, View | type):
        return {field.name: getattr(row, field.name) for field in dataclasses.fields(row)}
    if hasattr(row, "_asdict"):
        return dict(row._asdict())
    return dict(row) if isinstance(row, Mapping | BaseModel) else None


def _grid(rows: list[Any]) -> tuple[list[Any], list[list[Any]]]:
    records = [fields for fields in map(_fields, rows) if fields is not None]
    if len(records) < len(rows):
        return [], [list(row) if isinstance(row, list | tuple) else [row] for row in rows]
    names = list(dict.fromkeys(name for record in records for name in record))
    return names, [[record.get(name) for name in names] for record in records]


def _keyed(pairs: list[Any]) -> tuple[list[Any], list[list[Any]]]:
    names, grid = _grid([value for _, value in pairs])
    if not names:
        return [], [list(pair) for pair in pairs]
    return ["", *names], [[key, *cells] for (key, _), cells in zip(pairs, grid, strict=True)]


def _grid_view(names: list[str], grid: list[list[Any]]) -> View:
    numeric = [
        any(map(_is_number, column)) and all(_is_number(v) or v in (None, "") for v in column)
        for column in zip_longest(*grid, [None] * len(names))
    ]
    cells = [[_cell(value) for value in row] for row in ([names] if names else []) + grid]
    body = []
    for number, row in enumerate(cells):
        is_header = bool(names) and number == 0
        tag, weight = ("th", ";font-weight:600") if is_header else ("td", "")
        wash = f";background-color:{markup.WASH}" * is_header
        html = "".join(
            f'<{tag} style="{CELL};border-bottom:{markup.RULE}{weight}{wash};'
            f'text-align:{"right" if right else "left"}">{cell.html}</{tag}>'
            for cell, right in zip(row, numeric, strict=False)
        )
        body.append(f'<tr style="{ROW}">{html}</tr>')
    return View(_table_html(body), _aligned(cells))


def _table_html(rows_html: list[str], style: str = "") -> str:
    style = f"margin:0;border-collapse:collapse;table-layout:auto;font-size:13px;{style}"
    return markup.div(f'<table style="{style}">{"".join(rows_html)}</table>', "overflow-x:auto")


def _aligned(cells: list[list[View]]) -> str:
    texts = [[cell.text.replace("\n", " ") for cell in row] for row in cells]
    widths = [
        min(max(map(columns, column)), WIDEST_TEXT_COLUMN)
        for column in zip_longest(*texts, fillvalue="")
    ]
    padded = (
        [text + " " * (width - columns(text)) for text, width in zip(row, widths, strict=False)]
        for row in texts
    )
    return "\n".join("  ".join(row).rstrip() for row in padded)


def _is_number(value: Any) -> bool:
    return isinstance(value, Real | Decimal) and not isinstance(value, bool)


def _cell(value: Any) -> View:
    if isinstance(value, View):
        return value
    if isinstance(value, bool):
        text = "yes" if value else "no"
    elif _is_number(value):
        text = _figure(value)
    elif isinstance(value, list | tuple) and all(isinstance(item, str) for item in value):
        text = prose(", ".join(value), LONGEST_CELL)
    elif isinstance(value, list | tuple | dict):
        text = brief(value, LONGEST_CELL)
    else:
        text = "" if value is None else prose(str(value), LONGEST_CELL)
    return View(markup.div(markup.escape(text), "white-space:pre-wrap"), text)


def _figure(number: Any) -> str:
    if not isinstance(number, int | Decimal):
        number = float(f"{float(number):.3g}") if abs(number) < 1 else round(float(number), 2)
    return f"{number:,}" if abs(number) >= 10_000 else str(number)  # a year has no comma


def _with_rest(view: View, rest: int, noun: str) -> View:
    more = f"and {plural(rest, noun)}"
    return View(view.html + markup.aside(more), f"{view.text}\n{more}") if rest else view


def bar_chart(
    counts: Mapping[Any, float], title: str | None = None, *, limit: int | None = MOST_BARS
) -> View:
    """A bar for each label, in the order given. Past the limit, only the largest are shown."""
    if not isinstance(counts, Mapping):
        raise UsageError("bar_chart takes a dict from labels to numbers.")
    for label, value in counts.items():
        if not _is_number(value) or not math.isfinite(value) or value < 0:
            raise UsageError(f"The bar for {label!r} needs a number from 0 up, not {value!r}.")
    if not counts:
        return titled(title, View(markup.aside("Nothing to chart."), "Nothing to chart."))
    largest = set(sorted(counts, key=lambda label: -counts[label])[:limit])
    top = max(counts.values()) or 1
    shown = {label: value for label, value in counts.items() if label in largest}
    labels = short_labels([one_line(str(label), LONGEST_CELL) for label in shown])
    bars = [
        (label, _figure(value), float(value) / float(top))
        for label, value in zip(labels, shown.values(), strict=True)
    ]
    text = _aligned(
        [
            [_cell(label), _cell(figure), _cell("█" * round(share * TEXT_BAR))]
            for label, figure, share in bars
        ]
    )
    html = _table_html([_bar(*bar) for bar in bars], "width:100%;max-width:680px")
    return titled(title, _with_rest(View(html, text), len(counts) - len(bars), "smaller bar"))


def _bar(label: str, figure: str, share: float) -> str:
    cell = "padding:2px 8px 2px 0;border:none;vertical-align:middle;white-space:nowrap"
    bar = (
        f"display:inline-block;vertical-align:middle;height:16px;width:{share * 82:.1f}%;"
        f"margin-right:8px;border-radius:3px;background-color:{BLUE.line}"
    )
    return (
        f'<tr style="{ROW}"><td style="{cell};text-align:right">{markup.escape(label)}</td>'
        f'<td style="{cell};text-align:left;width:100%"><span style="{bar}"></span>{figure}</td>'
        "</tr>"
    )

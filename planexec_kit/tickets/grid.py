"""A grid of cells, from CSV or a sheet, to a table: find the header, and skip what is no ticket."""

import logging
import re
from collections.abc import Iterable, Iterator
from itertools import chain, islice, takewhile
from typing import NamedTuple

from planexec_kit.errors import KitError
from planexec_kit.tickets.columns import (
    could_be_intent,
    is_header_name,
    is_id_name,
    is_wanted,
    no_intent_column,
)
from planexec_kit.tickets.table import Cell, Table, check_row_count

HEADER_WITHIN = 50  # rows from the top
FOOTER_WITHIN = 5  # rows from the end
NAMED_LINES = 5  # in one warning
TOTAL = re.compile(r"(grand )?(totals?|sum|count)\W*(\d[\d,. ]*( \w+)?)?", re.IGNORECASE)
ID_OR_DATE = re.compile(r"([A-Z]+-|#)?\d[\d\W]*")
NOTE = re.compile("[:=]")  # In a lone cell: "Exported: Monday", or Excel's "sep=;".
UNIT = re.compile(r"\(.+\)|\[.+\]|[$€£¥%#]|USD|EUR|GBP|h|hours|min|days")  # Under the header.


class Row(NamedTuple):
    line: int
    cells: list[str]
    may_be_note: bool = False

    @property
    def filled(self) -> list[str]:
        return [text for cell in self.cells if (text := cell.strip())]

    @property
    def reach(self) -> int:
        """How many cells there are, without the empty ones at the end."""
        return max((place for place, cell in enumerate(self.cells, 1) if cell.strip()), default=0)


def find_header(top: list[Row], column: str | None) -> Row | None:
    """The row that names an intent column. Titles and notes may stand above it."""
    found = [
        row
        for index, row in enumerate(top)
        if any(could_be_intent(cell, column) for cell in row.filled)
        and not _may_be_ticket(row, top[:index])
    ]
    # Two cells may be a note, such as "Type, Weekly export", so a wider row is preferred.
    return max(found, key=lambda row: (min(len(row.filled), 3), _is_heading(row)), default=None)


def _may_be_ticket(row: Row, above: list[Row]) -> bool:
    """A ticket's cell can say "Label" too. A header is where a table starts: whatever touches it
    from above, such as a title, has fewer cells."""
    if ID_OR_DATE.fullmatch(row.filled[0]):
        return True
    touching = takewhile(lambda each: each.filled, reversed(above))
    rows = [each for each in touching if len(each.filled) > 1 or not NOTE.search(each.filled[0])]
    return not _is_heading(row) and any(len(each.filled) >= len(row.filled) for each in rows)


def _is_heading(row: Row) -> bool:
    return any(map(is_header_name, row.filled))


def fullest(top: list[Row]) -> list[str]:
    """The likeliest header when no row names an intent column."""
    return max((row.filled for row in top), key=len, default=[])


def read_grid(
    rows: Iterator[Row], column: str | None, whole: bool = False, *, can_slide: bool = False
) -> Table:
    """The table under the header: `whole`, or only the columns that a ticket needs.

    A whole table is somebody's data, so it keeps a row that only looks like a comment.
    In CSV, unlike a sheet, bad quoting makes cells slide.
    """
    top = list(islice(rows, HEADER_WITHIN))
    header = find_header(top, column)
    if header is None:
        raise no_intent_column(fullest(top), column)
    names = [cell.strip() for cell in header.cells]
    wanted = {index: name for index, name in enumerate(names) if is_wanted(name, column)}
    body = _without_footer(chain(top[top.index(header) + 1 :], rows), len(header.filled), whole)
    table = Table(
        _distinct(names[: header.reach]) if whole else list(dict.fromkeys(header.filled)), []
    )
    heading = header.filled
    id_place = next((index for index, name in enumerate(names) if is_id_name(name)), None)
    odd: dict[int, Row] = {}  # By place in the table.
    for row in _checked_for_width(body, len(names)) if can_slide else body:
        cells = _pick(row, wanted)
        is_units = not (table.rows or cells) and all(map(UNIT.fullmatch, row.filled))
        if row.filled != heading and not is_units:  # Joined exports repeat the header.
            if row.may_be_note or _lacks_id(row, id_place):
                odd[len(table.rows)] = Row(row.line, row.filled[:2])  # Enough to tell a lone cell.
            if whole:
                _widen(table, row)
                cells = _pick(row, dict(enumerate(table.columns)))
            table.rows.append(cells)
            check_row_count(len(table.rows))
    if 0 < len(odd) <= len(table.rows) / 2:  # If most rows lack an id, it tells nothing.
        return _without_remarks(table, odd, may_drop=id_place is not None and not whole)
    return table


def _distinct(names: list[str]) -> list[str]:
    """A name for each column. An empty or repeated one gets its place, as in "Labels (4)"."""
    columns: list[str] = []
    for place, name in enumerate(names, start=1):
        unused = name or f"({place})"
        while unused in columns:
            unused += f" ({place})"
        columns.append(unused)
    return columns


def _widen(table: Table, row: Row) -> None:
    """A row can reach further than the last name in its header."""
    if (more := row.reach - len(table.columns)) > 0:
        table.columns[:] = _distinct(table.columns + [""] * more)


def _lacks_id(row: Row, place: int | None) -> bool:
    """An id has a digit. With no id column, the only sign is a lone cell away from the margin."""
    if place is None:
        return not row.cells[0].strip() and len(row.filled) == 1
    return place >= len(row.cells) or not any(map(str.isdigit, row.cells[place]))


def _without_remarks(table: Table, odd: dict[int, Row], *, may_drop: bool) -> Table:
    """A lone cell among tickets that have ids is a remark. Of any other odd row, we cannot tell."""
    remarks = {place for place, row in odd.items() if may_drop and len(row.filled) == 1}
    for verdict, places in (
        ("Not counted, because they look like comments and have no id", remarks),
        ("Kept, but they may be comments", odd.keys() - remarks),
    ):
        if lines := [f"line {odd[place].line}" for place in sorted(places)]:
            more = f" and {len(lines) - NAMED_LINES:,} more" if lines[NAMED_LINES:] else ""
            logging.getLogger(__name__).warning(
                f"{verdict}: {', '.join(lines[:NAMED_LINES])}{more}. "
                "Give each real row an id, and delete any other row."
            )
    rows = [row for place, row in enumerate(table.rows) if place not in remarks]
    return Table(table.columns, rows)


def _pick(row: Row, wanted: dict[int, str]) -> dict[str, Cell]:
    cells: dict[str, list[str]] = {}
    for index, name in wanted.items():
        if index >= len(row.cells):
            break
        if text := row.cells[index].strip():
            cells.setdefault(name, []).append(text)
    return {name: texts[0] if len(texts) == 1 else texts for name, texts in cells.items()}


def _without_footer(rows: Iterable[Row], width: int, keep_notes: bool) -> Iterator[Row]:
    """The rows that are not blank, up to any closing total or notes."""
    held: list[Row] = []  # A footer if nothing but such rows follows.
    after_gap = False
    for row in rows:
        filled = row.filled
        if not filled:
            after_gap = True
        elif len(held) < FOOTER_WITHIN and _is_note(filled, width, after_gap):
            held.append(row._replace(may_be_note=keep_notes and not TOTAL.fullmatch(filled[0])))
        else:
            yield from held
            yield row
            held, after_gap = [], False
    yield from (row for row in held if row.may_be_note)


def _is_note(filled: list[str], width: int, after_gap: bool) -> bool:
    if width > 1 and TOTAL.fullmatch(filled[0]):
        return not any(char.isalpha() for cell in filled[1:] for char in cell)
    return after_gap and len(filled) == 1 < width and " " in filled[0]


def _checked_for_width(rows: Iterable[Row], width: int) -> Iterator[Row]:
    """Refuse rows whose cells have slid into other columns. Missing last cells are just empty."""
    previous = Row(0, [])
    for row in rows:
        if any(cell.strip() for cell in row.cells[width:]):
            raise KitError(
                f"Line {row.line} has {len(row.cells)} cells, but the header has {width}. "
                "Put double quotes around text that holds the separator, or name every column."
            )
        are_halves = 1 < len(row.cells) < width == len(previous.cells) + len(row.cells) - 1
        if are_halves and not row.cells[0].isdigit():  # A number would be the next ticket's id.
            raise KitError(
                f"Lines {previous.line} and {row.line} look like one row broken in two. "
                "Put double quotes around text that holds a line break."
            )
        previous = row
        yield row

"""JSON and JSON Lines: find the tickets inside their wrapper, and flatten their fields."""

import json
import re
from collections.abc import Iterator
from functools import cache
from typing import Any

from planexec_kit.errors import KitError
from planexec_kit.tickets.columns import could_be_intent, is_wanted
from planexec_kit.tickets.grid import Row, read_grid
from planexec_kit.tickets.table import Cell, Table, check_row_count, quoted

Record = dict[str, Any]

MAX_DEPTH = 6  # Deeper fields are not looked at.
BETWEEN_VALUES = re.compile(r"[\s,\x1e]*")
TICKET_LISTS = re.compile(
    r"(tickets|issues|conversations|cases|requests|results|records|rows|items|data|values?|hits)",
    re.IGNORECASE,
)


def read_json(text: str, column: str | None) -> Table:
    values = list(_values(text))
    if len(values) == 1 and (grid := _as_grid(values[0])):
        rows = (Row(n, ["|".join(_texts(cell)) for cell in row]) for n, row in enumerate(grid, 1))
        return read_grid(rows, column)
    records = [record for value in values for record in _records(value, column, len(values) == 1)]
    check_row_count(len(records))
    wanted = cache(lambda name: is_wanted(name, column))
    columns: dict[str, None] = {}
    table_rows: list[dict[str, Cell]] = []
    for number, record in enumerate(records, start=1):
        if not isinstance(record, dict):
            raise KitError(f'Ticket {number} is not a JSON object, like {{"category": "refund"}}.')
        fields = _flatten(record)
        columns.update(dict.fromkeys(fields))
        table_rows.append(
            {name: cell for name in fields if wanted(name) and (cell := _cell(fields[name]))}
        )
    return Table(list(columns), table_rows)


def _values(text: str) -> Iterator[Any]:
    """One JSON value, or many in a row: JSON Lines, or pages saved one after another."""
    # Numbers are only ever labels here, so they stay as written.
    decoder = json.JSONDecoder(strict=False, parse_int=str, parse_float=str, parse_constant=str)
    position = 0
    while (gap := BETWEEN_VALUES.match(text, position)) and gap.end() < len(text):
        try:
            value, position = decoder.raw_decode(text, gap.end())
        except json.JSONDecodeError as error:
            raise KitError(
                f"Line {error.lineno}, column {error.colno} is not valid JSON "
                f"({error.msg.removesuffix(' at')}). Mend it, or export the tickets again."
            ) from None
        except RecursionError:
            raise KitError("Its JSON is nested too deeply to be tickets.") from None
        yield value


def _as_grid(value: Any) -> list[list[Any]] | None:
    """Rows under a header: bare, as Google Sheets' "values", or as pandas' "split" layout."""
    if isinstance(value, dict):
        rows = value.get("values") or value.get("data") or value.get("rows")
        value = [value["columns"], *rows] if "columns" in value and isinstance(rows, list) else rows
    is_grid = isinstance(value, list) and all(isinstance(row, list) for row in value)
    return value if is_grid else None


def _records(value: Any, column: str | None, is_whole_file: bool) -> list[Any]:
    """The tickets in one JSON value: a list, a wrapper round a list, or a single ticket."""
    if isinstance(value, list):
        pages = value and all(isinstance(each, dict) and "tickets" in each for each in value)
        return [r for page in value for r in _records(page, column, False)] if pages else value
    if not isinstance(value, dict):
        return [value]
    lists = dict(_lists_in(value))
    usual = [path for path in lists if TICKET_LISTS.fullmatch(path.rpartition(".")[2])]
    has_intent = (lists or is_whole_file) and _has_intent([value], column)
    if not is_whole_file and (has_intent or not usual):
        return [value]
    if not usual and is_whole_file and (records := _keyed_records(value, column)):
        return records
    paths = [path for path in usual or lists if _has_intent(lists[path], column)]
    if has_intent and not usual and not any(len(lists[path]) > 1 for path in paths):
        return [value]
    if len(paths) > 1:
        raise KitError(
            f"More than one list could hold the tickets: {quoted(paths)}. Save only that list."
        )
    longest = max(paths or usual or lists, key=lambda path: len(lists[path]), default=None)
    return [value] if longest is None else lists[longest]


def _keyed_records(value: Record, column: str | None) -> list[Any] | None:
    """Tickets stored by id, {"17": {...}}, or by column, {"type": [...]} or pandas' default."""
    inner = list(value.values())
    if len(inner) == 1 and isinstance(inner[0], dict) and TICKET_LISTS.fullmatch(next(iter(value))):
        value, inner = inner[0], list(inner[0].values())
    if any(could_be_intent(name, column) for name in value):
        if all(isinstance(each, list) and len(each) == len(inner[0]) for each in inner):
            return [dict(zip(value, row, strict=True)) for row in zip(*inner, strict=True)]
        if all(isinstance(each, dict) and each.keys() == inner[0].keys() for each in inner):
            return [{name: value[name][key] for name in value} for key in inner[0]]
    elif all(isinstance(each, dict) for each in inner) and _has_intent(inner, column):
        return inner
    return None


def _lists_in(wrapper: Record) -> Iterator[tuple[str, list[Any]]]:
    for path, value in _flatten(wrapper).items():
        if isinstance(value, list) and all(isinstance(each, dict) for each in value[:1]):
            yield path, value


def _has_intent(records: list[Any], column: str | None) -> bool:
    objects = (record for record in records if isinstance(record, dict))
    return any(could_be_intent(name, column) for record in objects for name in _flatten(record))


def _flatten(record: Record, prefix: str = "", depth: int = 1) -> Record:
    """{"fields": {"type": "bug"}} as {"fields.type": "bug"}."""
    flat: Record = {}
    for key, value in record.items():
        if not isinstance(value, dict):
            flat[prefix + key] = value
        elif depth < MAX_DEPTH:
            flat.update(_flatten(value, f"{prefix}{key[:100]}.", depth + 1))
    return flat


def _cell(value: Any) -> Cell:
    return _texts(value) if isinstance(value, list) else "".join(_texts(value))


def _texts(value: Any) -> list[str]:
    """A field's labels. A label may be an object with a name, as GitHub's are."""
    items = value if isinstance(value, list) else [value]
    named = (
        i.get("name", i.get("value", i.get("title"))) if isinstance(i, dict) else i for i in items
    )
    return [text for item in named if isinstance(item, str | bool) and (text := str(item).strip())]

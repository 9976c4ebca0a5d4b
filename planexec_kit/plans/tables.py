"""Tables and numbers from pandas, Polars, NumPy and sqlite3, as the plain data that plans use.

They are known by their classes' names, so none of those libraries is imported.
"""

import dataclasses
import operator
import types
from collections.abc import Iterable, Iterator
from copy import copy
from functools import cache, reduce
from typing import Any, Union, get_args, get_origin

from planexec_kit.plans.annotations import kind_of, options

ROW = dict[str, Any]
PLAIN_TYPES: dict[str, Any] = {
    "pandas.DataFrame": list[ROW],
    "polars.DataFrame": list[ROW],
    "pandas.Series": ROW,
    "pandas.NAType": None,
    "pandas.NaTType": None,
    "sqlite3.Row": ROW,
    "numpy.ndarray": list,
    "numpy.integer": int,
    "numpy.floating": float,
    "numpy.bool": bool,
    "numpy.generic": Any,
}


class Lossy(Exception):
    """Data that JSON would change without a word."""


@cache
def known_as(kind: type) -> str | None:
    names = (f"{each.__module__.partition('.')[0]}.{each.__name__}" for each in kind.__mro__)
    return next((name for name in names if name in PLAIN_TYPES), None)


def plain_type(annotation: Any) -> Any:
    """What `plain` makes of a value with this annotation."""
    origin, inner = get_origin(annotation), get_args(annotation)
    if isinstance(kind := origin or annotation, type) and (name := known_as(kind)):
        return PLAIN_TYPES[name]
    if (parts := tuple(map(plain_type, inner))) == inner:
        return annotation
    return reduce(operator.or_, parts) if origin in (Union, types.UnionType) else origin[parts]


def table_in(annotation: Any) -> type | None:
    """The class of DataFrame or Series that a parameter takes, if it takes one."""
    kinds = filter(None, map(kind_of, options(annotation)))
    return next((k for k in kinds if str(known_as(k)).endswith(("DataFrame", "Series"))), None)


def plain(value: Any) -> Any:
    """The value with each table as a list of rows, and NumPy's numbers as Python's."""
    kind: type = type(value)
    if kind in (str, int, float, bool):
        return value
    match known_as(kind):
        case "pandas.DataFrame":
            # A named index, or one of words or dates, is data. Row numbers are not.
            has_labels = any(value.index.names) or value.index.dtype.kind != "i"
            table = value.reset_index(allow_duplicates=True) if has_labels else value
            cells = table.astype(object).where(table.notna(), None)
            return [row(table.columns, each) for each in cells.itertuples(index=False)]
        case "polars.DataFrame":
            return value.to_dicts()
        case "pandas.Series":
            return row(value.index, value.astype(object).where(value.notna(), None))
        case "sqlite3.Row":
            return row(value.keys(), value)
        case "pandas.NAType" | "pandas.NaTType":
            return None
        case str():
            is_time = value.dtype.kind == "M"  # at its finest, NumPy would give a count
            return plain((value.astype("datetime64[us]") if is_time else value).tolist())
    if kind is dict:
        return {plain(key): plain(item) for key, item in value.items()}
    if kind in (list, tuple):
        return kind(map(plain, value))
    if isinstance(value, Iterator):  # a cursor, a generator
        return list(map(plain, value))
    if dataclasses.is_dataclass(kind):
        value = copy(value)
        for field in dataclasses.fields(value):
            object.__setattr__(value, field.name, plain(getattr(value, field.name)))
    return value


def row(columns: Iterable[Any], cells: Iterable[Any]) -> ROW:
    names = ["_".join(filter(None, map(str, c))) if type(c) is tuple else str(c) for c in columns]
    if len(set(names)) < len(names):
        twice = next(name for name in names if names.count(name) > 1)
        raise Lossy(f'two of its columns are named "{twice}". Rename one.')
    return dict(zip(names, map(plain, cells), strict=True))

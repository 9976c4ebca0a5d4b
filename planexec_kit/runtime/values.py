"""Values on their way into and out of the journal. They come back as they were, or are refused."""

import hashlib
import json
import math
import os
import re
from bisect import bisect_right
from collections import OrderedDict, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from copy import copy
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from itertools import accumulate, cycle
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import quote
from uuid import UUID

from pydantic import TypeAdapter, ValidationError
from pydantic_core import to_json, to_jsonable_python

from planexec_kit.plans.annotations import fields_of, record_fields, type_name
from planexec_kit.plans.language import SortedSet
from planexec_kit.plans.plan import as_json
from planexec_kit.plans.signature import Signature, foreign_name

ANYTHING: TypeAdapter[Any] = TypeAdapter(Any)
AS_TEXT = (Decimal, datetime, date, time, timedelta, UUID, Path, bytes)  # what JSON makes text of
READERS: dict[str, TypeAdapter[Any]] = {kind.__name__: TypeAdapter(kind) for kind in AS_TEXT}
ATOMS = (str, int, bool)  # these need no conversion and no copy
LARGE = 120  # characters of JSON; a larger argument is recorded by its digest
KEY_VARIABLES = ("PLANEXEC_API_KEY", "OPENAI_API_KEY")
SHORTEST_KEY = 12  # a shorter one is a placeholder such as "anything": a word that results may use

given_keys: list[str] = []
canonical = json.JSONEncoder(sort_keys=True, ensure_ascii=False).encode


class Stored(NamedTuple):
    data: Any  # plain JSON, which views and models see
    types: Any  # JSON that says what the data and the annotation would not bring back, or None
    value: Any  # what a replay will get


def store(tool: Signature | None, result: Any) -> Stored:
    """A result as the journal keeps it, or a ValueError that says why it cannot."""
    kind = type(result)
    is_small = result is None or (kind in (int, bool) and abs(result) < 2**63)
    is_atom = is_small or (kind is str and result.isascii())
    if is_atom and (tool is None or tool.returns in (kind, Any)):
        result = without_keys(result) if kind is str else result
        return Stored(result, None, result)
    validator = tool.result_validator if tool else ANYTHING

    def taken_apart(value: Any) -> tuple[Any, Any]:
        fields = validator.dump_python(value, round_trip=True, by_alias=True, warnings=False)
        return split(plain(fields), "result")

    try:
        data, types = taken_apart(validator.validate_python(plain(result)))
        with suppress(ValidationError):  # the annotation alone is often enough
            if taken_apart(value := restore(tool, data)) == (data, types):
                return Stored(data, None, value)
        if taken_apart(value := restore(tool, data, types)) == (data, types):
            return Stored(data, types, value)
        fault = "One of its validators changes it each time that it is read back."
    except ValidationError as error:
        first = error.errors()[0]
        where = "".join(f"[{key!r}]" for key in first["loc"])
        fault = f"The value at result{where} does not fit. {first['msg']}."
    except Exception as error:  # a custom serialiser may raise anything
        fault = str(error)
    wanted = type_name(tool.returns) if tool and tool.returns is not Any else "JSON"
    raise ValueError(without_keys(f"Its result cannot be stored as {wanted}. {fault}"))


def restore(tool: Signature | None, data: Any, types: Any = None) -> Any:
    """The value that was stored, or a ValueError if it no longer fits the tool."""
    validator = tool.result_validator if tool else ANYTHING
    if types is not None:
        return plain(validator.validate_python(joined(data, types), strict=False))
    return None if data is None else plain(validator.validate_json(to_json(data)))


def plain(value: Any) -> Any:
    """A copy with tables as rows, iterators as lists, NumPy's numbers as Python's, sets sorted."""
    kind: type = type(value)
    if kind in (str, int, float, bool) or value is None:
        return value
    if kind is dict:
        return {plain(key): plain(item) for key, item in value.items()}
    match foreign_name(kind):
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
        case "numpy.ndarray" | "numpy.generic":  # at its finest, a time would become a count
            unit = {"M": "datetime64[us]", "m": "timedelta64[us]"}.get(value.dtype.kind)
            return plain((value.astype(unit) if unit else value).tolist())
    if isinstance(value, OrderedDict | defaultdict):
        return value | plain(dict(value))
    if isinstance(value, set | frozenset):
        return SortedSet(map(plain, value))
    if isinstance(value, list | Iterator):
        return list(map(plain, value))
    if isinstance(value, tuple):
        return getattr(kind, "_make", tuple)(map(plain, value))
    if fields := record_fields(kind):
        value = copy(value)
        for name in fields:
            object.__setattr__(value, name, plain(getattr(value, name)))
    return None if kind.__name__ in ("NAType", "NaTType") else value


def row(columns: Any, cells: Any) -> dict[str, Any]:
    names = ["_".join(filter(None, map(str, c))) if type(c) is tuple else str(c) for c in columns]
    if len(set(names)) < len(names):
        raise ValueError(f'Two of its columns are named "{max(names, key=names.count)}".')
    return dict(zip(names, map(plain, cells), strict=True))


def split(value: Any, where: str) -> tuple[Any, Any]:
    """A value's JSON data, and the types that JSON lacks, such as `["tuple", "date", None]`.

    What JSON cannot hold is an error that says where it is. If `where` is empty, it is described.
    """
    if type(value) is str:
        return without_keys(value), None
    if value is None or type(value) in (int, bool):
        return value, None
    if isinstance(value, dict):
        parts = [split(item, where and f"{where}[{key!r}]") for key, item in value.items()]
        keys, key_types = split(list(value), where)
        is_text = all(type(key) is str for key in value)
        names = keys if is_text else [without_keys(*to_jsonable_python({k: 0})) for k in value]
        data = {name: part[0] for name, part in zip(names, parts, strict=True)}
        if where and len(data) < len(value):
            raise ValueError(f"Two keys of {where} are the same as text. Use text for keys.")
        types = {name: part[1] for name, part in zip(names, parts, strict=True) if part[1]}
        return data, (types or None) if is_text else ["dict", types, keys, key_types]
    if isinstance(value, list | tuple | set | frozenset):
        kind = "list" if isinstance(value, list) else "tuple" if isinstance(value, tuple) else "set"
        items = sorted(value, key=repr) if kind == "set" else value
        parts = [split(item, where and f"{where}[{at}]") for at, item in enumerate(items)]
        each = [part[1] for part in parts]
        each = each[:1] if each[1:] == each[:-1] else each  # rows that are alike are told once
        return [part[0] for part in parts], [kind, *each] if kind != "list" or any(each) else None
    is_float = isinstance(value, float)
    if is_float and math.isfinite(value):
        return float(value), None
    if not is_float and not (where and hasattr(value, "get_secret_value")):
        with suppress(ValueError):
            name = next((kind.__name__ for kind in AS_TEXT if isinstance(value, kind)), None)
            return split(to_jsonable_python(value), where)[0], name
    if where:
        what = f"{value}. Use None instead" if is_float else f"of type {type(value).__name__}"
        raise ValueError(f"The value at {where} is {what}.")
    return without_keys(re.sub(r" at 0x\w+>", ">", str(value) if is_float else repr(value))), None


def joined(data: Any, types: Any) -> Any:
    """The value that `split` took apart."""
    match types:
        case None:
            return data
        case str():
            return READERS[types].validate_python(data)
        case dict():
            return {name: joined(item, types.get(name)) for name, item in data.items()}
        case ["dict", of_items, keys, of_keys]:
            return dict(zip(joined(keys, of_keys), joined(data, of_items).values(), strict=True))
    kind, *each = types
    return {"list": list, "tuple": tuple, "set": set}[kind](map(joined, data, cycle(each)))


def arguments_for(
    tool: Signature, args: Sequence[Any], kwargs: Mapping[str, Any], written: str = ""
) -> dict[str, Any]:
    """A call's arguments, named and validated, or a ValueError that tells a model what is wrong."""
    try:
        arguments = tool.bind(args, kwargs)
    except TypeError as error:
        raise ValueError(f"It {error}. Call it as {tool.usage}.") from None
    for name, given in arguments.items():
        if type(given) in ATOMS and type(given) is tool.parameters[name]:
            continue
        value = plain(given)
        try:
            arguments[name] = tool.validators[name].validate_python(value)
            fault = stray_key(tool.validators[name], value, written)
        except ValidationError:
            fault = f"cannot use this {'set' if isinstance(value, set) else type(value).__name__}."
            if fields := ", ".join(fields_of(type(value))):
                fault += f" Pass one of its fields: {fields}."
        if fault:
            wanted = tool.needs(name, value)
            raise ValueError(f'{tool.name} needs {wanted} as "{name}", and {fault}')
    return arguments


def stray_key(validator: TypeAdapter[Any], value: Any, written: str) -> str | None:
    """pydantic drops a key that a record lacks. Where a plan spells it out, that is a slip."""
    try:
        if "{" in written:
            validator.validate_python(value, extra="forbid")
    except ValidationError as error:
        strays = [key for each in error.errors() if f'"{(key := each["loc"][-1])}":' in written]
        is_kept = validator.validate_python(value) != validator.validate_python(
            value, extra="ignore"
        )
        return f'would ignore "{strays[0]}".' if strays and not is_kept else None
    return None


def recorded_arguments(tool: Signature, arguments: Mapping[str, Any]) -> dict[str, Any]:
    """The arguments in one spelling, so that equal calls are recorded alike."""
    recorded = {}
    for name, value in arguments.items():
        if name not in tool.defaults or value != tool.defaults[name]:
            data = value if type(value) in ATOMS else as_data(value)
            text = repr(data) if type(data) is int else canonical(data)
            recorded[name] = data if len(text) <= LARGE else {"sha256": digest(text)}
    return recorded


def digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="backslashreplace")).hexdigest()[:32]


def as_data(value: Any) -> Any:
    """Any value as JSON data, the same in every process."""
    return split(value if type(value) in (str, int) else ANYTHING.dump_python(value), "")[0]


def show(value: Any, limit: int = 600) -> str:
    """A value as one line of JSON, cut short past the limit."""
    text = as_json(as_data(value))
    return text if len(text) <= limit else f"{text[:limit]}... ({len(text):,} characters in all)"


def within(data: Any, budget: float | None) -> tuple[str, str]:
    """The data as JSON, with a note if it is cut; and in that case, which part is left."""
    text = as_json(data)
    if budget is None or len(text) <= budget:
        return text, ""
    end = int(budget)
    part = f"the first {end:,} of the {len(text):,} characters"
    if isinstance(data, list):
        ends = list(accumulate(len(as_json(item)) + len(", ") for item in data))
        if whole := bisect_right(ends, end):
            end, part = ends[whole - 1] + 1, f"the first {whole:,} of the {len(data):,} items"
    return f"{text[:end]}... (CUT: you see only {part}. The whole is {shape(data)}.)", part


def shape(data: Any) -> str:
    if isinstance(data, list):
        what = f"a list of {len(data):,} items"
        names = list({name: 0 for item in data if isinstance(item, dict) for name in item})
    elif isinstance(data, dict):
        what = "a record"
        names = [f"{n} ({shape(v)})" if isinstance(v, list) else n for n, v in data.items()]
    else:
        return "a text" if isinstance(data, str) else "a number"
    listed = ", ".join(name[:300] for name in names[:30])
    more = f" and {len(names) - 30:,} more" if names[30:] else ""
    return f"{what} with the fields {listed}{more}" if names else what


def hide(text: str, secrets: list[str], label: str, shortest: int = SHORTEST_KEY) -> str:
    """The text with `label` in place of each secret, as it is or as an address would spell it."""
    for secret in sorted(secrets, key=len, reverse=True):  # a long one may hold a short one
        if len(secret) >= shortest:
            in_address = quote(secret, safe="", errors="replace")
            text = text.replace(secret, label).replace(in_address, label)
    return text


def keep_secret(key: str) -> None:
    """From now on, hide this key as those of the environment are hidden."""
    if key.strip() not in given_keys:
        given_keys.append(key.strip())


def without_keys(text: str) -> str:
    """The text without any API key that the kit uses."""
    if len(text) < SHORTEST_KEY:
        return text
    for variable in KEY_VARIABLES:
        if key := os.environ.get(variable):
            text = hide(text, [key.strip()], f"[{variable}]")
    return hide(text, given_keys, "[API key]") if given_keys else text

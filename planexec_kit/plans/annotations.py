"""Which parts a type has, and which types fit. In doubt they say yes: a run validates again."""

import dataclasses
import typing
from collections.abc import Iterable, Mapping
from datetime import date, time, timedelta
from decimal import Decimal
from enum import Enum
from functools import cache
from pathlib import PurePath
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin
from uuid import UUID

from pydantic import BaseModel
from typing_extensions import is_typeddict

NUMBERS = (int, float, Decimal)
WRITTEN_AS_TEXT = (date, time, timedelta, Decimal, PurePath, UUID)


def options(annotation: Any) -> list[Any]:
    """The plain types that an annotation allows."""
    origin, inner = get_origin(annotation), get_args(annotation)
    if origin is Annotated:
        return options(inner[0])
    if origin in (Union, UnionType):
        return [option for member in inner for option in options(member)]
    if origin is Literal:
        return list(dict.fromkeys(map(type, inner)))
    return [NoneType if annotation is None else annotation]


def kind_of(annotation: Any) -> type | None:
    """The class behind an annotation, or None where it could be anything."""
    kind = get_origin(annotation) or annotation
    is_open = kind in (Any, object) or getattr(kind, "_is_protocol", False)
    return kind if isinstance(kind, type) and not is_open else None


@cache
def record_fields(kind: type) -> dict[str, Any] | None:
    """The fields of a pydantic model, dataclass, TypedDict or NamedTuple; otherwise None."""
    if issubclass(kind, BaseModel):
        return {name: field.annotation for name, field in kind.model_fields.items()}
    if dataclasses.is_dataclass(kind):
        names = [field.name for field in dataclasses.fields(kind)]
    elif is_typeddict(kind) or hasattr(kind, "_fields"):
        names = list(getattr(kind, "_fields", None) or kind.__annotations__)
    else:
        return None
    try:
        hints = typing.get_type_hints(kind)
    except NameError:
        hints = {}
    return {name: hints.get(name, Any) for name in names if not name.startswith("_")}


def fields_of(annotation: Any) -> dict[str, Any]:
    """The fields of a record type, or of an optional one."""
    kinds = filter(None, map(kind_of, options(annotation)))
    return {name: held for kind in kinds for name, held in (record_fields(kind) or {}).items()}


def is_collection(kind: type) -> bool:
    return issubclass(kind, Iterable) and not issubclass(kind, str | bytes | Mapping | BaseModel)


def part_type(annotation: Any, key: str | int) -> Any:
    """The type of `value[key]` or `value.key`. A LookupError if no such value has that part."""
    found = []
    for option in options(annotation):
        kind, inner = kind_of(option), get_args(option)
        if kind is None or (issubclass(kind, Enum) and key == "value"):
            return Any
        if (fields := record_fields(kind)) is not None and isinstance(key, str):
            found += [fields[key]] if key in fields else []
        elif issubclass(kind, Mapping):
            found.append(inner[1] if len(inner) == 2 else Any)
        elif is_collection(kind) and isinstance(key, int):
            found.append(inner[0] if len(inner) == 1 else Any)
    if not found:
        raise LookupError(key)
    return found[0] if found.count(found[0]) == len(found) else Any


def fits(given: Any, wanted: Any) -> bool:
    """Whether some value of the given type, other than a missing one, would do as the wanted."""
    present = [option for option in options(given) if option is not NoneType] or [NoneType]
    return any(option_fits(have, want) for have in present for want in options(wanted))


def option_fits(given: Any, wanted: Any) -> bool:
    have, want = kind_of(given), kind_of(wanted)
    if have is None or want is None or given == wanted:
        return True
    if issubclass(have, Mapping) and record_fields(want) is not None:
        return not fields_of(have) or bool(fields_of(want).keys() & fields_of(have).keys())
    both_mappings = issubclass(have, Mapping) and issubclass(want, Mapping)
    if both_mappings or (is_collection(have) and is_collection(want)):
        have_inner, want_inner = get_args(given), get_args(wanted)
        return len(have_inner) != len(want_inner) or all(map(fits, have_inner, want_inner))
    if issubclass(want, Enum):
        return any(type(member.value) is have for member in want)
    if have is str and issubclass(want, WRITTEN_AS_TEXT):
        return True
    are_numbers = issubclass(have, NUMBERS) and want in NUMBERS
    return are_numbers or (not is_typeddict(want) and issubclass(have, want))


def type_name(annotation: Any) -> str:
    """An annotation as a person would write it, the same on every version of Python."""
    origin, inner = get_origin(annotation), get_args(annotation)
    if origin is Annotated:
        return type_name(inner[0])
    if origin in (Union, UnionType, Literal):
        return " | ".join(map(repr if origin is Literal else type_name, inner))
    if inner:
        return f"{type_name(origin)}[{', '.join(map(type_name, inner))}]"
    if annotation in (None, NoneType):
        return "None"
    return "..." if annotation is ... else getattr(annotation, "__name__", "Any")

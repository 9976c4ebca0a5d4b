"""The rules about types: which parts a value has, and which types fit.

When in doubt they say yes: every argument is validated again when its step runs.
"""

import dataclasses
import datetime
import decimal
import enum
import types
import typing
import uuid
from collections.abc import Iterable, Mapping
from functools import cache
from itertools import product
from pathlib import PurePath
from typing import Annotated, Any, Literal, Union, get_args, get_origin

from pydantic import BaseModel
from typing_extensions import is_typeddict

NUMBERS = (int, float, decimal.Decimal)
WRITTEN_AS_TEXT = (
    datetime.date,
    datetime.time,
    datetime.timedelta,
    decimal.Decimal,
    PurePath,
    uuid.UUID,
)


def options(annotation: Any) -> list[Any]:
    """The plain types that an annotation allows."""
    origin, inner = get_origin(annotation), get_args(annotation)
    if origin is Annotated:
        return options(inner[0])
    if origin in (Union, types.UnionType):
        return [option for member in inner for option in options(member)]
    if origin is Literal:
        return list(dict.fromkeys(map(type, inner)))
    return [types.NoneType if annotation is None else annotation]


def kind_of(annotation: Any) -> type | None:
    """The class behind an annotation, or None where it could be anything."""
    kind = get_origin(annotation) or annotation
    if kind in (Any, object) or not isinstance(kind, type) or getattr(kind, "_is_protocol", False):
        return None
    return kind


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
    kinds = [kind for kind in map(kind_of, options(annotation)) if kind]
    return {name: held for kind in kinds for name, held in (record_fields(kind) or {}).items()}


def is_collection(kind: type) -> bool:
    return issubclass(kind, Iterable) and not issubclass(kind, str | bytes | Mapping | BaseModel)


def part_type(annotation: Any, key: str | int) -> Any:
    """The type of `value[key]` or `value.key`. A LookupError if no such value has that part."""
    found = []
    for option in options(annotation):
        kind, inner = kind_of(option), get_args(option)
        if kind is None:
            return Any
        fields = record_fields(kind)
        if issubclass(kind, enum.Enum) and key == "value":
            found.append(Any)
        elif fields is not None and isinstance(key, str):
            found += [fields[key]] if key in fields else []
        elif issubclass(kind, Mapping):
            found.append(inner[1] if len(inner) == 2 else Any)
        elif is_collection(kind) and isinstance(key, int):
            found.append(inner[0] if len(inner) == 1 else Any)
    if not found:
        raise LookupError(key)
    return found[0] if all(other == found[0] for other in found) else Any


def fits(given: Any, wanted: Any) -> bool:
    """Whether some value of the given type, other than a missing one, would do as the wanted."""
    if given is wanted:
        return True
    present = [option for option in options(given) if option is not types.NoneType]
    pairs = product(present or [types.NoneType], options(wanted))
    return any(option_fits(have, want) for have, want in pairs)


def option_fits(given: Any, wanted: Any) -> bool:
    have, want = kind_of(given), kind_of(wanted)
    if have is None or want is None or given == wanted:
        return True
    if issubclass(have, Mapping) and record_fields(want) is not None:
        both_declared = record_fields(have) is not None
        return not both_declared or bool(fields_of(want).keys() & fields_of(have).keys())
    both_mappings = issubclass(have, Mapping) and issubclass(want, Mapping)
    if both_mappings or (is_collection(have) and is_collection(want)):
        have_inner, want_inner = get_args(given), get_args(wanted)
        return len(have_inner) != len(want_inner) or all(map(fits, have_inner, want_inner))
    if have in NUMBERS and want in NUMBERS:
        return True
    if have is str and issubclass(want, WRITTEN_AS_TEXT):
        return True
    if issubclass(want, enum.Enum) and any(type(member.value) is have for member in want):
        return True
    return not is_typeddict(want) and issubclass(have, want)


def type_name(annotation: Any) -> str:
    """An annotation as a person would write it, the same on every version of Python."""
    origin, inner = get_origin(annotation), get_args(annotation)
    if origin is Annotated:
        return type_name(inner[0])
    if origin in (Union, types.UnionType):
        return " | ".join(map(type_name, inner))
    if origin is Literal:
        return " | ".join(map(repr, inner))
    if inner:
        return f"{type_name(origin)}[{', '.join(map(type_name, inner))}]"
    if annotation in (None, types.NoneType):
        return "None"
    return "..." if annotation is ... else getattr(annotation, "__name__", "Any")

"""What a step's argument can be, how it is written, and how it is filled in from results."""

import dataclasses
import json
import keyword
import unicodedata
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from itertools import groupby
from typing import Any, TypeAlias

from pydantic import BaseModel

Context: TypeAlias = dict[str, Any]  # step id -> that step's result
Argument: TypeAlias = Any  # a literal, a Ref, a Template, or a list or dict of arguments


def is_name(text: object) -> bool:
    """Whether the text can stand as a name in the notation."""
    if not isinstance(text, str) or not text.isidentifier() or keyword.iskeyword(text):
        return False
    return text not in ("true", "false", "null") and unicodedata.is_normalized("NFKC", text)


def new_name(wanted: str, taken: set[str]) -> str:
    """Take the name, or else one like it: `order2` for `order`, `step1_` for `step1`."""
    name, number = wanted, 1
    while name in taken:
        number += 1
        name = f"{name}_" if wanted[-1].isdigit() else f"{wanted}{number}"
    taken.add(name)
    return name


@dataclass(frozen=True)
class Ref:
    """An earlier step's result, or a part of it: `order` or `order.items[0]`."""

    name: str
    path: tuple[str | int, ...] = ()

    def __repr__(self) -> str:
        return self.name + "".join(
            f".{key}" if is_name(key) and not str(key).startswith("_") else f"[{key!r}]"
            for key in self.path
        )


@dataclass(frozen=True)
class Template:
    """Text with results set into it: `f"Order {order.id} is late"`."""

    parts: tuple[str | Ref, ...]

    def __str__(self) -> str:
        pieces = [
            f"{{{part}}}"
            if isinstance(part, Ref)
            else write_argument(part)[1:-1].replace("{", "{{").replace("}", "}}")
            for part in self.parts
        ]
        return f'f"{"".join(pieces)}"'


def write_argument(argument: Argument) -> str:
    """An argument in the notation, on one line, and the same on every version of Python."""
    if isinstance(argument, str):
        quoted = json.dumps(argument, ensure_ascii=False)
        if quoted.isprintable():
            return quoted
        return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in quoted)
    if isinstance(argument, list | tuple):
        return f"[{', '.join(map(write_argument, argument))}]"
    if isinstance(argument, dict):
        pairs = (f"{write_argument(key)}: {write_argument(item)}" for key, item in argument.items())
        return "{" + ", ".join(pairs) + "}"
    return str(argument) if isinstance(argument, Template) else repr(argument)


def join_text(parts: Iterable[str | Ref]) -> Template | str:
    """Texts and references as one argument: a Template, or plain text if there is no reference."""
    joined: list[str | Ref] = []
    for is_text, group in groupby(filter(None, parts), lambda part: isinstance(part, str)):
        neighbours = list(group)
        joined += ["".join(map(str, neighbours))] if is_text else neighbours
    if any(isinstance(part, Ref) for part in joined):
        return Template(tuple(joined))
    return "".join(map(str, joined))


def references(argument: Argument) -> list[Ref]:
    """Every reference in an argument, however deep, in written order."""
    if isinstance(argument, Ref):
        return [argument]
    if isinstance(argument, Template):
        return references(argument.parts)
    if isinstance(argument, dict):
        return references(list(argument.values()))
    if isinstance(argument, list | tuple):
        return [ref for item in argument for ref in references(item)]
    return []


def renamed(argument: Argument, names: Mapping[str, str]) -> Argument:
    """The argument with its references pointed at other steps."""
    if isinstance(argument, Ref):
        return Ref(names.get(argument.name, argument.name), argument.path)
    if isinstance(argument, Template):
        return Template(tuple(renamed(argument.parts, names)))
    if isinstance(argument, dict):
        return {key: renamed(item, names) for key, item in argument.items()}
    if isinstance(argument, list | tuple):
        return [renamed(item, names) for item in argument]
    return argument


def resolve(argument: Argument, context: Mapping[str, Any]) -> Any:
    """The argument with its references filled in. Results themselves are never searched."""
    if isinstance(argument, Ref):
        return look_up(argument, context)
    if isinstance(argument, Template):
        return "".join(str(resolve(part, context)) for part in argument.parts)
    if isinstance(argument, dict):
        return {key: resolve(item, context) for key, item in argument.items()}
    if isinstance(argument, list | tuple):
        return [resolve(item, context) for item in argument]
    return argument


def look_up(ref: Ref, context: Mapping[str, Any]) -> Any:
    """The data that a reference names, or a LookupError that says what is there."""
    if ref.name not in context:
        raise LookupError(f'There is no result named "{ref.name}".')
    value = context[ref.name]
    for depth, key in enumerate(ref.path):
        parts = parts_of(value)
        try:
            value = parts[key]
        except (LookupError, TypeError):
            holder = Ref(ref.name, ref.path[:depth])
            raise LookupError(f"{holder} has no {key!r}. {contents(parts)}") from None
    return value


def parts_of(value: Any) -> Any:
    """What a plan may reach inside a value: its data, never a method or a private attribute."""
    if isinstance(value, BaseModel):
        names = list(type(value).model_fields)
    elif dataclasses.is_dataclass(value):
        names = [field.name for field in dataclasses.fields(value)]
    elif isinstance(value, tuple) and hasattr(value, "_fields"):
        return dict(zip(value._fields, value, strict=True)) | dict(enumerate(value))
    elif isinstance(value, Mapping):
        return dict(value)  # so that a defaultdict or a Counter cannot make a value up
    else:
        return value if isinstance(value, list | tuple) else None
    return {name: getattr(value, name) for name in names if not name.startswith("_")}


def contents(parts: Any) -> str:
    if isinstance(parts, dict):
        return f"Its fields are: {', '.join(map(str, list(parts)[:20])) or 'none'}."
    if parts is None:
        return "It is a plain value: use it whole."
    return f"It is a list of {len(parts)}."

"""What a plan may know about a tool without running it: its signature, and which types fit.

When in doubt the rules about types say yes: every argument is validated again when its step runs.
"""

import dataclasses
import datetime
import decimal
import enum
import inspect
import types
import typing
import uuid
from collections.abc import Callable, Generator, Iterable, Mapping, Sequence
from functools import cache
from itertools import product
from pathlib import PurePath
from types import GenericAlias
from typing import Annotated, Any, Literal, TypeVar, Union, get_args, get_origin, get_type_hints

from pydantic import BaseModel, PydanticUserError, TypeAdapter, ValidationError
from typing_extensions import is_typeddict

from planexec_kit.errors import UsageError
from planexec_kit.plans.arguments import is_name, write_argument

NUMBERS = (int, float, decimal.Decimal)
WRITTEN_AS_TEXT = (
    datetime.date,
    datetime.time,
    datetime.timedelta,
    decimal.Decimal,
    PurePath,
    uuid.UUID,
)

IDEMPOTENCY_KEY = "idempotency_key"  # filled in by the run, so plans never see this parameter


class ReadOnce(Exception):
    """An annotation whose values could be read only once."""


def validator_for(annotation: Any) -> TypeAdapter[Any]:
    """An iterable is held as a list: the second step to use an iterator would find it empty."""
    if (get_origin(annotation) or annotation) in (Iterable, Generator):
        annotation = GenericAlias(list, get_args(annotation)[:1] or Any)
    validator: TypeAdapter[Any] = TypeAdapter(annotation)
    if "'type': 'generator'" in repr(validator.core_schema):
        raise ReadOnce("Write list in place of an Iterable that is inside another type.")
    return validator


class Signature:
    """A function's name, description, typed parameters and result."""

    def __init__(self, function: Callable[..., Any], writes: bool) -> None:
        self.name: str = getattr(function, "__name__", "")
        if not is_name(self.name):
            raise UsageError("A tool needs a name that a plan can use. Define it with def.")
        self.writes = writes
        self.description = " ".join((inspect.getdoc(function) or "").split("\n\n")[0].split())
        declared = dict(inspect.signature(function).parameters)
        if any(p.kind not in (p.POSITIONAL_OR_KEYWORD, p.KEYWORD_ONLY) for p in declared.values()):
            raise UsageError(f"Tool {self.name} must name each parameter: no *args, **kwargs or /.")
        self.takes_key = writes and declared.pop(IDEMPOTENCY_KEY, None) is not None
        self.defaults = {n: p.default for n, p in declared.items() if p.default is not p.empty}
        try:
            hints = get_type_hints(function, include_extras=True)
            self.parameters: dict[str, Any] = {name: hints.get(name, Any) for name in declared}
            self.returns: Any = hints.get("return", Any)
            self.validators = {name: validator_for(hint) for name, hint in self.parameters.items()}
            self.result_validator = validator_for(self.returns)
        except (NameError, PydanticUserError, ReadOnce) as error:
            raise UsageError(
                f"Tool {self.name} has an annotation that cannot be stored as JSON. Use plain "
                f"types, dataclasses or pydantic models. ({str(error).splitlines()[0]})"
            ) from None

    def bind(self, args: Sequence[Any], kwargs: Mapping[str, Any]) -> dict[str, Any]:
        """Each argument under its parameter's name, or a TypeError that says what is wrong."""
        bound = dict(zip(self.parameters, args, strict=False))
        if len(args) > len(bound):
            raise TypeError(f"gives {self.name} too many arguments")
        for name, value in kwargs.items():
            if name not in self.parameters:
                raise TypeError(f'gives {self.name} "{name}", which it does not take')
            if name in bound:
                raise TypeError(f'gives {self.name} "{name}" twice')
            bound[name] = value
        for name in self.parameters:
            if name not in bound and name not in self.defaults:
                raise TypeError(f'does not give {self.name} its "{name}"')
        return bound

    def accepts(self, parameter: str, value: Any) -> bool:
        try:
            self.validators[parameter].validate_python(value)
        except ValidationError:
            return False
        return True

    @property
    def usage(self) -> str:
        """How to call it: `check_stock(item: str)`."""
        parameters = [
            f"{name}: {type_name(hint)}"
            + (f" = {write_argument(self.defaults[name])}" if name in self.defaults else "")
            for name, hint in self.parameters.items()
        ]
        return f"{self.name}({', '.join(parameters)})"

    def listing(self, deep: bool = False) -> str:
        """What a planner is told of it. If deep, that has the fields of a list's items too."""
        fields = ", ".join(fields_of(self.returns))
        result = type_name(self.returns) + (f"({fields})" if fields else "")
        result = with_fields(self.returns) if deep else result
        return f"{self.usage} -> {result}" + (f"  # {self.description}" if self.description else "")

    def __repr__(self) -> str:
        return self.listing()


def with_fields(annotation: Any, depth: int = 2) -> str:
    """As in `list[Order(id, lines: list[Line(item, price)])]`."""
    origin, inner = get_origin(annotation), get_args(annotation)
    if origin in (Union, types.UnionType):
        return " | ".join(with_fields(member, depth) for member in inner)
    if inner and origin not in (Annotated, Literal):
        return f"{type_name(origin)}[{', '.join(with_fields(each, depth) for each in inner)}]"
    fields = [  # a field's type is given only where a plan must know it to use the field
        f"{name}: {with_fields(held, depth - 1)}" if get_args(held) or fields_of(held) else name
        for name, held in fields_of(annotation).items()
        if depth
    ]
    return type_name(annotation) + (f"({', '.join(fields)})" if fields else "")


T = TypeVar("T", bound=Signature)


def by_name(tools: Iterable[T] | Mapping[str, T]) -> dict[str, T]:
    """The tools under their names."""
    if callable(tools):
        raise UsageError("Give the tools as a list, even if there is only one.")
    named: dict[str, T] = {}
    given: Iterable[T] = tools.values() if isinstance(tools, Mapping) else tools
    for tool in given:
        if not isinstance(tool, Signature):
            name = getattr(tool, "__name__", repr(tool))
            raise UsageError(f"{name} is not a tool. Put @tool or @tool(writes=True) above it.")
        if named.setdefault(tool.name, tool) is not tool:
            raise UsageError(f"Two tools are named {tool.name}. Rename one.")
    return named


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

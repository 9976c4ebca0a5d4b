"""Types as a model is told them: allowed values, bounds and fields, in few words."""

import dataclasses
import datetime
import enum
import types
from contextlib import suppress
from typing import Annotated, Any, Literal, Union, get_args, get_origin

from pydantic import BaseModel, Field, PydanticUserError, TypeAdapter
from pydantic.fields import FieldInfo
from pydantic_core import PydanticUndefined, to_jsonable_python
from typing_extensions import get_type_hints

from planexec_kit.plans.annotations import fields_of, kind_of, type_name
from planexec_kit.plans.arguments import write_argument

BOUNDS = {  # by their keywords in a JSON schema
    "minimum": "at least {}",
    "exclusiveMinimum": "above {}",
    "maximum": "at most {}",
    "exclusiveMaximum": "below {}",
    "multipleOf": "a multiple of {}",
    "minLength": "at least {} characters",
    "maxLength": "at most {} characters",
    "pattern": "matching {}",
    "format": "format {}",
    "minItems": "at least {} items",
    "maxItems": "at most {} items",
    "uniqueItems": "no item twice",
}
DATES = (datetime.date, datetime.datetime)
EMPTY: tuple[object, ...] = (list, dict)  # factories whose value is known beforehand
LEFT_OUT = Field(default_factory=object)  # of a key that a TypedDict need not have


@dataclasses.dataclass
class Listing:
    """Spells the types of one tool. A record's fields are given once, where it first comes."""

    records: bool = True  # whether to give the fields of an argument that is a record
    notes: dict[str, str] = dataclasses.field(default_factory=dict)  # what is said of each field
    taken: set[type] = dataclasses.field(default_factory=set)
    returned: set[type] = dataclasses.field(default_factory=set)

    def argument(self, annotation: Any) -> str:
        """As a plan writes one: `int (at most 10)`, `'low' | 'high'`, `Place{"city": str}`."""
        origin, inner, kind = get_origin(annotation), get_args(annotation), kind_of(annotation)
        if origin is Annotated:
            bounds = bounds_of(annotation)
            bounds = [bound for bound in bounds if bound not in bounds_of(inner[0])]
            return self.argument(inner[0]) + (f" ({', '.join(bounds)})" if bounds else "")
        if origin is Literal or isinstance(annotation, enum.EnumType):
            return allowed_values(inner or annotation)
        if inner:
            return put_together(origin, [self.argument(each) for each in inner])
        if not (kind and self.records and (fields := self.fields(kind, self.taken))):
            return type_name(annotation)
        pairs = []
        for name, field in fields.items():
            pair = f"{write_argument(field.alias or name)}: {self.argument(bounded(field))}"
            pairs.append(pair if field.is_required() else f"{pair} = {written(default_of(field))}")
        return f"{type_name(kind)}{{{', '.join(pairs)}}}"

    def result(self, annotation: Any) -> str:
        """As a plan reads one: `list[Order(id, lines: list[Line(item, price)])]`."""
        origin, inner, kind = get_origin(annotation), get_args(annotation), kind_of(annotation)
        if origin is Annotated:
            return self.result(inner[0])
        if isinstance(annotation, enum.EnumType):
            values = allowed_values(annotation)  # only a mixed-in type's members equal their values
            is_plain = issubclass(annotation, str | int)
            return values if is_plain else f"{annotation.__name__}(value: {values})"
        if inner and origin is not Literal:
            return put_together(origin, [self.result(each) for each in inner])
        declared = self.fields(kind, self.returned) if kind else {}
        if kind in self.taken and not any(field.alias for field in declared.values()):
            return type_name(annotation)  # an argument has just given its fields
        fields = [  # a field's type is given only where a plan must know it to use the field
            f"{name}: {self.result(held)}" if is_compound(held) else name
            for name, held in fields_of(annotation).items()
            if name in declared
        ]
        return type_name(annotation) + (f"({', '.join(fields)})" if fields else "")

    def fields(self, kind: type, given: set[type]) -> dict[str, FieldInfo]:
        """A record's fields, unless they have been given."""
        fields = {} if kind in given else declared_fields(kind)
        given.add(kind)
        for name, field in fields.items():
            if note := description_of(field):
                self.notes[f"{kind.__name__}.{name}"] = note
        return fields


def is_compound(annotation: Any) -> bool:
    if get_origin(annotation) in (Union, types.UnionType):
        return any(map(is_compound, get_args(annotation)))
    is_special = isinstance(annotation, enum.EnumType) or annotation in DATES
    return is_special or bool(get_args(annotation) or fields_of(annotation))


def put_together(origin: Any, parts: list[str]) -> str:
    if origin in (Union, types.UnionType):
        return " | ".join(parts)
    return f"{type_name(origin)}[{', '.join(parts)}]"


def allowed_values(choices: Any) -> str:
    return " | ".join(repr(getattr(choice, "value", choice)) for choice in choices)


def bounds_of(annotation: Any) -> list[str]:
    try:
        schema = TypeAdapter(annotation).json_schema()
    except PydanticUserError:
        return []
    schema = schema.get("anyOf", [{}])[0] | schema
    given = [keyword for keyword in BOUNDS if schema.get(keyword, False) is not False]
    return [BOUNDS[keyword].format(schema[keyword]) for keyword in given]


def declared_fields(kind: type) -> dict[str, FieldInfo]:
    """The fields of a pydantic model, dataclass, TypedDict or NamedTuple, with their defaults."""
    if issubclass(kind, BaseModel):
        return kind.model_fields
    hints = dict(fields_of(kind))
    with suppress(NameError):
        full = get_type_hints(kind, include_extras=True) if hints else {}
        hints |= {n: full[n] for n in hints if get_origin(full.get(n)) is Annotated}
    optional = dict.fromkeys(getattr(kind, "__optional_keys__", ()), LEFT_OUT)
    defaults = getattr(kind, "__dataclass_fields__", getattr(kind, "_field_defaults", optional))
    return {
        name: FieldInfo.from_annotated_attribute(hint, defaults.get(name, PydanticUndefined))
        for name, hint in hints.items()
    }


def bounded(field: FieldInfo) -> Any:
    """A field's type, with the bounds that pydantic holds apart from it."""
    return Annotated[field.annotation, *field.metadata] if field.metadata else field.annotation


def description_of(field: FieldInfo) -> str | None:
    """From `Field(description=...)`, or from `Annotated[str, "words"]`."""
    words = (each for each in field.metadata if isinstance(each, str))
    return field.description or next(words, None)


def default_of(field: FieldInfo) -> Any:
    """Its default, or `...` for one that is not known until the call."""
    if field.default_factory is None:
        return field.default
    return field.get_default(call_default_factory=True) if field.default_factory in EMPTY else ...


def written(default: Any) -> str:
    """A default as a plan would write it: an Enum as its value, a date as text."""
    return "..." if default is ... else write_argument(to_jsonable_python(default, fallback=repr))

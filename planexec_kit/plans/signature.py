"""What a plan may know about a tool without running it, and the words in which a model is told."""

import inspect
import operator
from collections.abc import Callable, Generator, Iterable, Iterator, Mapping, Sequence
from datetime import date, datetime, time, timedelta
from enum import Enum, EnumType
from functools import cache, cached_property, partial, reduce
from numbers import Number
from types import SimpleNamespace, UnionType
from typing import Annotated, Any, Literal, NotRequired, TypeVar, Union, get_args, get_origin

import docstring_parser
from pydantic import BaseModel, Field, PydanticUserError, TypeAdapter, ValidationError
from pydantic.fields import FieldInfo
from pydantic.json_schema import GenerateJsonSchema
from pydantic_core import PydanticUndefined, to_jsonable_python
from typing_extensions import TypedDict, get_type_hints

from planexec_kit.errors import UsageError
from planexec_kit.plans.annotations import fields_of, kind_of, type_name
from planexec_kit.plans.plan import is_name, written

Records = dict[type, dict[str, FieldInfo]]  # those whose fields a listing has given already

IDEMPOTENCY_KEY = "idempotency_key"  # filled in by the run, so plans never see this parameter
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
FOREIGN: dict[str, Any] = {  # what a plan gets for a library's class; by name, so none is imported
    "pandas.DataFrame": list[dict[str, Any]],
    "polars.DataFrame": list[dict[str, Any]],
    "pandas.Series": dict[str, Any],
    "sqlite3.Row": dict[str, Any],
    "numpy.ndarray": list,
    "numpy.generic": Any,
}


class Signature:
    """A function's name, description, typed parameters and result."""

    def __init__(self, function: Callable[..., Any], writes: bool, name: str | None = None) -> None:
        original = function.func if isinstance(function, partial) else function
        self.name: str = name or getattr(function, "__name__", getattr(original, "__name__", ""))
        if not is_name(self.name):
            raise UsageError("A tool needs a name that a plan can use. Use def, or give name=.")
        fixed = getattr(function, "keywords", ())  # by a partial, so not a plan's to see or set
        given = {n: p for n, p in inspect.signature(function).parameters.items() if n not in fixed}
        if any(p.kind not in (p.POSITIONAL_OR_KEYWORD, p.KEYWORD_ONLY) for p in given.values()):
            raise UsageError(f"Tool {self.name} must name each parameter: no *args, **kwargs or /.")
        self.writes = writes
        self.needs_instance = next(iter(given), None) == "self" and bool(given.pop("self"))
        self.takes_key = writes and given.pop(IDEMPOTENCY_KEY, None) is not None
        try:
            hints = hints_of(original, given)
            self.fields = {n: as_field(hints.get(n, Any), p.default) for n, p in given.items()}
            self.parameters = {n: plain_type(bounded(field)) for n, field in self.fields.items()}
            self.returns: Any = plain_type(hints.get("return", Any))
            self.validators = {n: TypeAdapter(hint) for n, hint in self.parameters.items()}
            self.result_validator: TypeAdapter[Any] = TypeAdapter(self.returns)
        except (NameError, PydanticUserError) as error:
            raise UsageError(
                f"Tool {self.name} has an annotation that cannot be used. Use plain types, or "
                f"records defined at the top level, above the tool. ({str(error).splitlines()[0]})"
            ) from None
        self.defaults = {n: default_of(f) for n, f in self.fields.items() if not f.is_required()}
        self.shown_defaults = {name: shown_default(self.fields[name]) for name in self.defaults}
        self.docstring = inspect.getdoc(original) or ""
        self.description = " ".join(self.docstring.split("\n\n")[0].split())

    def bind(self, args: Sequence[Any], kwargs: Mapping[str, Any]) -> dict[str, Any]:
        """Each argument under its parameter's name, or a TypeError that says what is wrong."""
        bound = dict(zip(self.parameters, args, strict=False))
        if len(args) > len(bound):
            raise TypeError(f"gives {self.name} too many arguments")
        if len(bound) == len(self.parameters) and not kwargs:
            return bound
        for name in kwargs:
            if name not in self.parameters:
                raise TypeError(f'gives {self.name} "{name}", which it does not take')
            if name in bound:
                raise TypeError(f'gives {self.name} "{name}" twice')
        bound.update(kwargs)
        for name in self.parameters:
            if name not in bound and name not in self.defaults:
                raise TypeError(f'does not give {self.name} its "{name}"')
        return {name: bound[name] for name in self.parameters if name in bound}

    def accepts(self, parameter: str, value: Any) -> bool:
        try:
            self.validators[parameter].validate_python(value)
        except ValidationError:
            return False
        return True

    def needs(self, parameter: str, given: Any) -> str:
        """What to give in place of this. A record's fields help only one who is writing it out."""
        first = given[0] if isinstance(given, list) and given else given
        return as_argument(self.parameters[parameter], {} if isinstance(first, dict) else None)

    @property
    def usage(self) -> str:
        """How to call it: `check_stock(item: str)`."""
        return self._call(None)

    def _call(self, records: Records | None) -> str:
        parts = {n: f"{n}: {as_argument(hint, records)}" for n, hint in self.parameters.items()}
        parts |= {name: f"{parts[name]} = {shown}" for name, shown in self.shown_defaults.items()}
        return f"{self.name}({', '.join(parts.values())})"

    def listing(self) -> str:
        """The line that a model is shown: all that it needs for a right call."""
        records: Records = {}
        line = f"{self._call(records)} -> {spelt(self.returns, records)}"
        fields = {f"{k.__name__}.{n}": f for k in records for n, f in records[k].items()}
        notes = [f"{n}: {note}" for n, f in (self.fields | fields).items() if (note := note_on(f))]
        *before, last = list(filter(None, map(on_one_line, [self.docstring, *notes]))) or [""]
        sentences = [text if text[-1] in ".!?。" else f"{text}." for text in before]
        return f"{line}  # {' '.join([*sentences, last])}" if last else line

    __repr__ = listing

    @cached_property
    def schema(self) -> dict[str, Any]:
        """Its name, description and parameters, as the APIs for tool calls take them."""
        notes = {p.arg_name: p.description for p in docstring_parser.parse(self.docstring).params}
        fields: dict[str, Any] = {}
        for name, hint in self.parameters.items():
            note = Field(description=note_on(self.fields[name]) or notes.get(name))
            described: Any = Annotated[hint, note]
            fields[name] = NotRequired[described] if name in self.defaults else described
        whole = TypeAdapter(TypedDict("_", fields))  # type: ignore[operator]
        try:
            schema = whole.json_schema(schema_generator=WithoutSecrets)
        except PydanticUserError:
            raise UsageError(f"{self.name} has a parameter that JSON cannot express.") from None
        del schema["title"]
        for name, part in schema["properties"].items():
            part.pop("title", None)
            if self.shown_defaults.get(name, "...") != "...":
                part["default"] = to_jsonable_python(self.defaults[name], fallback=repr)
        return {"name": self.name, "description": on_one_line(self.docstring), "parameters": schema}


class WithoutSecrets(GenerateJsonSchema):
    """Leaves out a default of a record's field that could be a secret."""

    def default_schema(self, schema: Any) -> dict[str, Any]:
        is_shown = is_no_secret(schema.get("default"))
        return super().default_schema(schema) if is_shown else self.generate_inner(schema["schema"])


T = TypeVar("T", bound=Signature)


def by_name(tools: Iterable[T] | Mapping[str, T]) -> dict[str, T]:
    """The tools under their names."""
    if callable(tools):
        raise UsageError("Give the tools as a list, even if there is only one.")
    named: dict[str, T] = {}
    given: Iterable[T] = tools.values() if isinstance(tools, Mapping) else tools
    for tool in given:
        if not isinstance(tool, Signature):
            name = getattr(tool, "__name__", None) or getattr(tool, "name", repr(tool))
            raise UsageError(f"{name} is not a tool. Put @tool above it, or pass tool({name}).")
        if tool.needs_instance:
            raise UsageError(f"{tool.name} is a method. Take it from an object, not its class.")
        if named.setdefault(tool.name, tool) is not tool:
            raise UsageError(f"Two tools are named {tool.name}. Rename one.")
    return named


def hints_of(function: Callable[..., Any], wanted: Iterable[str]) -> dict[str, Any]:
    """Only these and the result's: the type of a fixed argument may not even be importable."""
    signature, source = inspect.signature(function), inspect.unwrap(function)
    given = {name: signature.parameters[name].annotation for name in wanted}
    given["return"] = signature.return_annotation
    hints = {name: hint for name, hint in given.items() if hint is not signature.empty}
    names = getattr(source, "__globals__", None) or vars(inspect.getmodule(source) or inspect)
    return get_type_hints(SimpleNamespace(__annotations__=hints), names, include_extras=True)


@cache
def foreign_name(kind: type) -> str:
    names = (f"{each.__module__.partition('.')[0]}.{each.__name__}" for each in kind.__mro__)
    return next((name for name in names if name in FOREIGN), "")


def plain_type(annotation: Any) -> Any:
    """As a plan holds it: a table as rows, and an iterator as a list, which can be read twice."""
    origin, inner = get_origin(annotation), get_args(annotation)
    if isinstance(kind := origin or annotation, type) and foreign_name(kind):
        return FOREIGN[foreign_name(kind)]
    parts = tuple(map(plain_type, inner))
    if kind in (Iterable, Iterator, Generator):
        origin, parts, inner = list, parts[:1] or (Any,), ()
    if parts == inner:
        return annotation
    return reduce(operator.or_, parts) if origin in (Union, UnionType) else origin[parts]


def as_argument(annotation: Any, records: Records | None) -> str:
    """A type as a plan writes it: `int (at most 10)`, `'low' | 'high'`, `Place{"city": str}`."""
    origin, inner = get_origin(annotation), get_args(annotation)
    if origin is Annotated:
        bounds = [bound for bound in bounds_of(annotation) if bound not in bounds_of(inner[0])]
        return as_argument(inner[0], records) + (f" ({', '.join(bounds)})" if bounds else "")
    if origin is Literal or isinstance(annotation, EnumType):
        return " | ".join(repr(getattr(each, "value", each)) for each in inner or annotation)
    if inner:
        return put_together(origin, [as_argument(each, records) for each in inner])
    pairs = [
        f"{written(field.alias or name)}: {as_argument(bounded(field), records)}"
        + ("" if field.is_required() else f" = {shown_default(field)}")
        for name, field in new_fields(annotation, records).items()
    ]
    return type_name(annotation) + (f"{{{', '.join(pairs)}}}" if pairs else "")


def spelt(annotation: Any, records: Records | None = None) -> str:
    """A type as a plan reads it: `list[Order(id, lines: list[Line(item, price)])]`."""
    origin, inner = get_origin(annotation), get_args(annotation)
    records = {} if records is None else records
    if origin is Annotated:
        return spelt(inner[0], records)
    if isinstance(annotation, EnumType):
        values = as_argument(annotation, None)  # only a mixed-in type's members equal their values
        is_plain = issubclass(annotation, str | int)
        return values if is_plain else f"{annotation.__name__}(value: {values})"
    if inner and origin is not Literal:
        return put_together(origin, [spelt(each, records) for each in inner])
    types = {name: fields_of(annotation)[name] for name in new_fields(annotation, records)}
    fields = [n if is_simple(held) else f"{n}: {spelt(held, records)}" for n, held in types.items()]
    return type_name(annotation) + (f"({', '.join(fields)})" if fields else "")


def is_simple(annotation: Any) -> bool:
    """Whether a plan can use a field without being told its type."""
    if get_origin(annotation) in (Union, UnionType):
        return all(map(is_simple, get_args(annotation)))
    is_date = annotation in (date, datetime)
    has_parts = get_args(annotation) or fields_of(annotation)
    return not (is_date or has_parts or isinstance(annotation, EnumType))


def put_together(origin: Any, parts: list[str]) -> str:
    is_union = origin in (Union, UnionType)
    return " | ".join(parts) if is_union else f"{type_name(origin)}[{', '.join(parts)}]"


def bounds_of(annotation: Any) -> list[str]:
    try:
        schema = TypeAdapter(annotation).json_schema()
    except PydanticUserError:
        return []
    schema = schema.get("anyOf", [{}])[0] | schema
    return [BOUNDS[key].format(schema[key]) for key in BOUNDS if key in schema]


def new_fields(annotation: Any, records: Records | None) -> dict[str, FieldInfo]:
    """A record's fields, with their defaults, the first time that it comes in a listing."""
    kind = kind_of(annotation)
    if kind is None or records is None or kind in records:
        return {}
    if issubclass(kind, BaseModel):
        return records.setdefault(kind, kind.model_fields)
    optional = dict.fromkeys(getattr(kind, "__optional_keys__", ()), ...)
    defaults = getattr(kind, "__dataclass_fields__", getattr(kind, "_field_defaults", optional))
    fields = {
        n: as_field(t, defaults.get(n, PydanticUndefined)) for n, t in fields_of(kind).items()
    }
    return records.setdefault(kind, fields)


def as_field(hint: Any, default: Any) -> FieldInfo:
    """A parameter as pydantic sees a field, whether `Field(...)` is its default or in its type."""
    if default is ...:  # a key that may be left out; pydantic would take it for a required one
        default = Field(default_factory=object)
    is_required = default is inspect.Parameter.empty
    return FieldInfo.from_annotated_attribute(hint, PydanticUndefined if is_required else default)


def bounded(field: FieldInfo) -> Any:
    """A field's type, with the bounds that pydantic holds apart from it."""
    return Annotated[field.annotation, *field.metadata] if field.metadata else field.annotation


def note_on(field: FieldInfo) -> str | None:
    """From `Field(description=...)`, or from `Annotated[str, "words"]`."""
    return field.description or next((m for m in field.metadata if isinstance(m, str)), None)


def default_of(field: FieldInfo) -> Any:
    """Its default, or `...` for one that is not known until the call."""
    is_known = field.default_factory in (None, list, dict)
    return field.get_default(call_default_factory=True) if is_known else ...


def shown_default(field: FieldInfo) -> str:
    """A default as a plan would write it, or "..." if it could be a secret."""
    default = default_of(field)
    is_choice = repr(default) in as_argument(field.annotation, None).split(" | ")
    return written(default) if is_choice or is_no_secret(default) else "..."


def is_no_secret(default: Any) -> bool:
    if isinstance(default, str | list | tuple | set | frozenset | dict) and not default:
        return True
    return isinstance(default, Number | Enum | date | time | timedelta | None)


def on_one_line(text: str) -> str:
    """All of a docstring, since a warning may stand anywhere in it, less its underlining."""
    return " ".join(word for word in text.split() if not word.startswith("---"))

"""What a plan may know about a tool without running it. Its listing and schema come from this."""

import inspect
from collections.abc import Callable, Generator, Iterable, Iterator, Mapping, Sequence
from functools import cached_property, partial
from types import GenericAlias, SimpleNamespace
from typing import (
    Annotated,
    Any,
    NotRequired,
    TypeVar,
    get_args,
    get_origin,
    get_type_hints,
)

import docstring_parser
from pydantic import Field, PydanticUserError, TypeAdapter, ValidationError
from pydantic.fields import FieldInfo
from pydantic_core import to_jsonable_python
from typing_extensions import TypedDict

from planexec_kit.errors import UsageError
from planexec_kit.plans.annotations import fields_of, type_name
from planexec_kit.plans.arguments import is_name, write_argument
from planexec_kit.plans.listing import Listing, bounded, default_of, description_of, written
from planexec_kit.plans.tables import plain_type

IDEMPOTENCY_KEY = "idempotency_key"  # filled in by the run, so plans never see this parameter


class ReadOnce(Exception):
    """An annotation whose values could be read only once."""


def validator_for(annotation: Any) -> TypeAdapter[Any]:
    """An iterable is held as a list: the second step to use an iterator would find it empty."""
    if (get_origin(annotation) or annotation) in (Iterable, Iterator, Generator):
        annotation = GenericAlias(list, get_args(annotation)[:1] or Any)
    validator: TypeAdapter[Any] = TypeAdapter(annotation)
    if "'type': 'generator'" in repr(validator.core_schema):
        raise ReadOnce("Write list in place of an Iterable that is inside another type.")
    return validator


class Signature:
    """A function's name, description, typed parameters and result."""

    def __init__(self, function: Callable[..., Any], writes: bool, name: str | None = None) -> None:
        original = function.func if isinstance(function, partial) else function
        self.name: str = name or getattr(function, "__name__", getattr(original, "__name__", ""))
        if not is_name(self.name):
            raise UsageError("A tool needs a name that a plan can use. Use def, or give name=.")
        self.writes = writes
        declared = open_parameters(function)
        self.needs_instance = next(iter(declared), None) == "self" and bool(declared.pop("self"))
        if any(p.kind not in (p.POSITIONAL_OR_KEYWORD, p.KEYWORD_ONLY) for p in declared.values()):
            raise UsageError(f"Tool {self.name} must name each parameter: no *args, **kwargs or /.")
        self.takes_key = writes and declared.pop(IDEMPOTENCY_KEY, None) is not None
        try:
            hints = hints_of(original, declared)
            self.fields = {n: as_field(hints.get(n, Any), p.default) for n, p in declared.items()}
            self.parameters = {n: plain_type(bounded(field)) for n, field in self.fields.items()}
            self.returns: Any = plain_type(hints.get("return", Any))
            self.validators = {name: validator_for(hint) for name, hint in self.parameters.items()}
            self.result_validator = validator_for(self.returns)
        except NameError as error:
            raise UsageError(
                f"Tool {self.name} has an annotation that cannot be found ({error}). "
                "Define or import it at the top level, above the tool."
            ) from None
        except (PydanticUserError, ReadOnce) as error:
            raise UsageError(
                f"Tool {self.name} has an annotation that cannot be stored as JSON. Use plain "
                f"types, dataclasses or pydantic models. ({str(error).splitlines()[0]})"
            ) from None
        self.defaults = {n: default_of(f) for n, f in self.fields.items() if not f.is_required()}
        call = type(original).__call__  # where a callable object may have its docstring
        is_own = inspect.isfunction(call) and not isinstance(original, Signature)
        self.docstring = inspect.getdoc(original) or (is_own and call.__doc__) or ""
        self.description = " ".join(self.docstring.split("\n\n")[0].split())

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

    def offers(self, value: Any) -> bool:
        """Whether its parameters' listing gives this text, as an allowed value or a default."""
        return isinstance(value, str) and (
            repr(value) in self._whole_call or write_argument(value) in self._whole_call
        )

    @cached_property
    def _whole_call(self) -> str:
        return self.call_with(Listing().argument, written)

    def needs(self, parameter: str, given: Any) -> str:
        """What to give in place of this. A record's fields help only one who is writing it out."""
        first = given[0] if isinstance(given, list) and given else given
        return Listing(records=isinstance(first, dict)).argument(self.parameters[parameter])

    @property
    def usage(self) -> str:
        """How to call it: `check_stock(item: str)`."""
        return self.call_with(Listing(records=False).argument, written)

    def call_with(self, spell_type: Callable[[Any], str], spell_value: Callable[[Any], str]) -> str:
        parameters = [
            f"{name}: {spell_type(hint)}"
            + (f" = {spell_value(self.defaults[name])}" if name in self.defaults else "")
            for name, hint in self.parameters.items()
        ]
        return f"{self.name}({', '.join(parameters)})"

    def listing(self) -> str:
        """The line that a model is shown: all that it needs for a right call."""
        return self._listing

    @cached_property
    def _listing(self) -> str:
        listing = Listing(notes=self.notes())
        line = f"{self.call_with(listing.argument, written)} -> {listing.result(self.returns)}"
        notes = [f"{about}: {note}" for about, note in listing.notes.items()]
        comment = as_sentences([self.whole_description(), *notes])
        return f"{line}  # {comment}" if comment else line

    @cached_property
    def released_listing(self) -> str:
        """The same in release 0.1's words, which its journals and recordings hold."""
        fields = ", ".join(fields_of(self.returns))
        result = type_name(self.returns) + (f"({fields})" if fields else "")
        comment = f"  # {self.description}" if self.description else ""
        return f"{self.call_with(type_name, write_argument)} -> {result}{comment}"

    @cached_property
    def schema(self) -> dict[str, Any]:
        """Its name, description and parameters, as the APIs for tool calls take them."""
        fields: dict[str, Any] = {}
        documented = docstring_parser.parse(self.docstring).params
        notes = {each.arg_name: each.description for each in documented} | self.notes()
        for name, hint in self.parameters.items():
            described: Any = Annotated[hint, Field(description=notes.get(name))]
            fields[name] = NotRequired[described] if name in self.defaults else described
        try:
            parameters = TypeAdapter(TypedDict("_", fields)).json_schema()  # type: ignore[operator]
        except PydanticUserError:
            raise UsageError(f"{self.name} has a parameter that JSON cannot express.") from None
        for name, part in parameters["properties"].items():
            part.pop("title", None)
            if (default := self.defaults.get(name, ...)) is not ...:
                part["default"] = to_jsonable_python(default, fallback=repr)
        del parameters["title"]
        return {
            "name": self.name,
            "description": self.whole_description(),
            "parameters": parameters,
        }

    def whole_description(self) -> str:
        """All of the docstring, since a warning may stand anywhere in it, less its underlining."""
        return " ".join(word for word in self.docstring.split() if not word.startswith("---"))

    def notes(self) -> dict[str, str]:
        """What the annotations say of each parameter."""
        return {name: text for name, each in self.fields.items() if (text := description_of(each))}

    def __repr__(self) -> str:
        return self.listing()


def as_sentences(texts: Iterable[str]) -> str:
    """On one line, with a full stop between them."""
    *before, last = [" ".join(text.split()) for text in texts if text.strip()] or [""]
    return " ".join([*(text if text[-1] in ".!?。" else f"{text}." for text in before), last])


def open_parameters(function: Callable[..., Any]) -> dict[str, inspect.Parameter]:
    """What a partial has fixed, such as a connection or a key, is not a plan's to see or set."""
    fixed = function.keywords if isinstance(function, partial) else {}
    return {n: p for n, p in inspect.signature(function).parameters.items() if n not in fixed}


def hints_of(function: Callable[..., Any], wanted: Iterable[str]) -> dict[str, Any]:
    """Only these and the result's: the type of a fixed argument may not even be importable."""
    signature = inspect.signature(function)
    given = {name: signature.parameters[name].annotation for name in wanted}
    given["return"] = signature.return_annotation
    written = getattr(function, "__annotations__", {})  # a made-up signature may have none
    hints = {name: written[name] for name in given if name in written}
    hints |= {name: hint for name, hint in given.items() if hint is not signature.empty}
    holder = SimpleNamespace(__annotations__=hints)
    source = inspect.unwrap(function)
    names = getattr(source, "__globals__", None) or vars(inspect.getmodule(source) or inspect)
    return get_type_hints(holder, names, include_extras=True)


def as_field(hint: Any, default: Any) -> FieldInfo:
    """A parameter as pydantic sees a field, whether `Field(...)` is its default or in its type."""
    if default is inspect.Parameter.empty:
        return FieldInfo.from_annotation(hint)
    return FieldInfo.from_annotated_attribute(hint, default)


T = TypeVar("T", bound=Signature)


def by_name(tools: Iterable[T] | Mapping[str, T]) -> dict[str, T]:
    """The tools under their names."""
    if callable(tools):
        raise UsageError("Give the tools as a list, even if there is only one.")
    named: dict[str, T] = {}
    given: Iterable[T] = tools.values() if isinstance(tools, Mapping) else tools
    for tool in given:
        if not isinstance(tool, Signature):
            if name := getattr(tool, "__name__", None):
                raise UsageError(f"{name} is not a tool. Put @tool or @tool(writes=True) above it.")
            name = getattr(tool, "name", None) or repr(tool)
            raise UsageError(f"{name} is not a tool. Pass tool(it), or tool(it, writes=True).")
        if tool.needs_instance:
            raise UsageError(f"{tool.name} is a method. Take it from an object, not its class.")
        if named.setdefault(tool.name, tool) is not tool:
            raise UsageError(f"Two tools are named {tool.name}. Rename one.")
    return named

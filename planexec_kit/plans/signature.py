"""What a plan may know about a tool without running it."""

import inspect
from collections.abc import Callable, Generator, Iterable, Mapping, Sequence
from types import GenericAlias
from typing import Any, TypeVar, get_args, get_origin, get_type_hints

from pydantic import PydanticUserError, TypeAdapter, ValidationError

from planexec_kit.errors import UsageError
from planexec_kit.plans.annotations import fields_of, type_name
from planexec_kit.plans.arguments import is_name
from planexec_kit.plans.writing import write_argument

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

    def __repr__(self) -> str:
        fields = ", ".join(fields_of(self.returns))
        result = type_name(self.returns) + (f"({fields})" if fields else "")
        return f"{self.usage} -> {result}" + (f"  # {self.description}" if self.description else "")


T = TypeVar("T", bound=Signature)


def by_name(tools: Iterable[T] | Mapping[str, T]) -> dict[str, T]:
    """The tools under their names."""
    named: dict[str, T] = {}
    given: Iterable[T] = tools.values() if isinstance(tools, Mapping) else tools
    for tool in given:
        if not isinstance(tool, Signature):
            name = getattr(tool, "__name__", repr(tool))
            raise UsageError(f"{name} is not a tool. Put @tool or @tool(writes=True) above it.")
        if named.setdefault(tool.name, tool) is not tool:
            raise UsageError(f"Two tools are named {tool.name}. Rename one.")
    return named

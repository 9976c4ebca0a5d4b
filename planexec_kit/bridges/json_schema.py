"""A tool from a JSON schema. The schema becomes annotations, so the rest is as for any tool."""

import inspect
import operator
import re
import unicodedata
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import reduce
from types import GenericAlias
from typing import Annotated, Any, Literal, NotRequired, Unpack

from jsonschema import Draft202012Validator, SchemaError
from jsonschema.protocols import Validator
from jsonschema.validators import validator_for
from pydantic import AfterValidator, ConfigDict, Field, with_config
from referencing import Registry
from referencing.exceptions import Unresolvable
from referencing.jsonschema import DRAFT202012
from typing_extensions import TypedDict

from planexec_kit.errors import UsageError
from planexec_kit.plans.plan import is_name
from planexec_kit.plans.signature import BOUNDS
from planexec_kit.runtime.tools import Function, Options, Tool, tool

__all__ = ["schema_tool"]

Schema = Mapping[str, Any]
PARAMETERS = ("parameters", "input_schema", "inputSchema")  # OpenAI's, Anthropic's and MCP's word
SIMPLE = {"string": str, "integer": int, "number": int | float, "boolean": bool, "null": None}


def schema_tool(definition: Schema, function: Function, **options: Unpack[Options]) -> Tool:
    """A tool with this name, description and parameters, which calls `function(**arguments)`."""
    return tool(as_function(definition, function), **options)


def as_function(definition: Schema, call: Function, returns: Any = Any) -> Function:
    """A function with the definition's signature, in names that a plan can write."""
    definition = definition.get("function", definition) if isinstance(definition, Mapping) else {}
    if not isinstance(name := definition.get("name"), str) or not callable(call):
        raise UsageError('Give a dict with "name" and "parameters", and then the function.')
    schema: Schema = next(filter(None, map(definition.get, PARAMETERS)), {})
    try:
        types = Types(schema)
        parameters = types.parameters()
        if output := definition.get("outputSchema"):
            returns = Types(output).annotation(output, "Result")
    except (SchemaError, Unresolvable, RecursionError) as error:
        fault = str(error).splitlines()[0][:200]
        raise UsageError(f"The JSON schema of {name} cannot be used: {fault}") from None
    signature = inspect.Signature(list(parameters.values()), return_annotation=returns)

    def function(*args: Any, **kwargs: Any) -> Any:
        bound = signature.bind(*args, **kwargs)
        arguments = {}
        for proper, parameter in parameters.items():
            value = bound.arguments.get(parameter.name, parameter.default)
            is_given = parameter.name in bound.arguments
            # None may stand for "left out", and a schema's own default may be faulty.
            is_plain = is_given and value is not None
            if is_plain or ((is_given or value is not None) and types.allows(proper, value)):
                arguments[proper] = value
        return call(**arguments)

    function.__name__, function.__doc__ = usable_name(name), definition.get("description")
    function.__signature__ = signature  # type: ignore[attr-defined]
    return function


def usable_name(text: str) -> str:
    """`get_weather` for `get-weather`, and `from_` for `from`."""
    name = re.sub(r"\W", "_", unicodedata.normalize("NFKC", text)).lstrip("_")
    name = name if name.isidentifier() else "x" + re.sub(r"\W", "_", name, flags=re.ASCII)
    return name if is_name(name) and name != "self" else f"{name}_"


@dataclass
class Types:
    """Annotations for the parts of a schema. They tell a model; `allows` has the last word."""

    root: Schema
    named: dict[str, Any] = field(default_factory=dict)  # by $ref

    def __post_init__(self) -> None:
        draft = validator_for(self.root, Draft202012Validator)
        draft.check_schema(dict(self.root))
        offline: Registry[Any] = Registry()  # or else a $ref to an address would be fetched
        self.validator: Validator = draft(self.root, registry=offline)
        self.resolver = offline.resolver_with_root(DRAFT202012.create_resource(self.root))

    def parameters(self) -> dict[str, inspect.Parameter]:
        """Under the schema's names, the required ones first."""
        schema = self.root
        if ref := schema.get("$ref"):
            schema = {**self.resolver.lookup(ref).contents, **schema}
        if "properties" not in schema and schema.keys() & {"allOf", "anyOf", "oneOf"}:
            raise SchemaError('its parameters are not under "properties".')
        required, given = schema.get("required", ()), schema.get("properties", {})
        self.parts = given | {name: True for name in required if name not in given}
        found, taken = dict[str, inspect.Parameter](), set(self.parts)
        for name in sorted(self.parts, key=lambda name: name not in required):
            usable = usable_name(name)
            while usable != name and usable in taken:
                usable += "_"
            taken.add(usable)
            found[name] = self.parameter(name, usable, name in required)
        return found

    def parameter(self, name: str, usable: str, is_required: bool) -> inspect.Parameter:
        schema = self.parts[name] if isinstance(self.parts[name], Mapping) else {}
        default = inspect.Parameter.empty if is_required else schema.get("default")

        def checked(value: Any) -> Any:
            if not (self.allows(name, value) or (value is None and default is None)):
                raise ValueError("The schema does not allow it.")
            return value

        hint = self.annotation(schema, name)
        hint = union([hint, None]) if default is None else hint
        hint = Annotated[
            hint, AfterValidator(checked), Field(description=schema.get("description"))
        ]
        kind = inspect.Parameter.POSITIONAL_OR_KEYWORD
        return inspect.Parameter(usable, kind, default=default, annotation=hint)

    def allows(self, name: str, value: Any) -> bool:
        return self.validator.evolve(schema=self.parts[name]).is_valid(value)

    def annotation(self, schema: Any, name: str) -> Any:
        if not isinstance(schema, Mapping):
            return Any
        hint = self.unbounded(schema, name)
        bounds = tuple((keyword, schema[keyword]) for keyword in BOUNDS if keyword in schema)
        return Annotated[hint, Bounds(bounds)] if bounds else hint

    def unbounded(self, schema: Schema, name: str) -> Any:
        if ref := schema.get("$ref"):
            if ref not in self.named:
                self.named[ref] = Any  # while it is worked out, since a type may hold itself
                target = self.resolver.lookup(ref).contents
                self.named[ref] = self.annotation(target, ref.rpartition("/")[2])
            return self.named[ref]
        choices = schema.get("oneOf") or schema.get("anyOf")
        if choices and all(isinstance(each, Mapping) and "const" in each for each in choices):
            schema = {**schema, "enum": [each["const"] for each in choices]}
        values = [schema["const"]] if "const" in schema else schema.get("enum")
        if values and all(isinstance(value, str | int | float | None) for value in values):
            return Literal[tuple(values)]
        kind = schema.get("type", "object" if "properties" in schema else None)
        if isinstance(kind, list):
            return union([self.unbounded({**schema, "type": each}, name) for each in kind])
        if kind == "array":
            items = None if "prefixItems" in schema else schema.get("items")
            return GenericAlias(list, self.annotation(items, name))
        if kind == "object":
            return self.record(schema, name)
        if kind in SIMPLE:
            return SIMPLE[kind]
        either = schema.get("anyOf") or schema.get("oneOf") or schema.get("allOf", [])[:1]
        if not either or len(schema.get("allOf", ())) > 1:
            return Any
        return union([self.annotation(each, name) for each in either])

    def record(self, schema: Schema, name: str) -> Any:
        if not schema.get("properties"):
            return GenericAlias(
                dict, (str, self.annotation(schema.get("additionalProperties"), name))
            )
        fields: dict[str, Any] = {}
        for key, part in schema["properties"].items():
            note = part.get("description") if isinstance(part, Mapping) else None
            hint: Any = Annotated[self.annotation(part, key), Field(description=note)]
            fields[key] = hint if key in schema.get("required", ()) else NotRequired[hint]
        words = usable_name(schema.get("title", name)).split("_")
        title = "".join(word[:1].upper() + word[1:] for word in words)
        return with_config(ConfigDict(extra="allow"))(TypedDict(title, fields))  # type: ignore[operator]


@dataclass(frozen=True)
class Bounds:
    """Keywords such as "maximum", which an annotation carries into the listing and the schema."""

    keywords: tuple[tuple[str, Any], ...]

    def __get_pydantic_json_schema__(self, core: Any, inner: Any) -> Any:
        return inner(core) | dict(self.keywords)


def union(hints: list[Any]) -> Any:
    return Any if Any in hints else reduce(operator.or_, [hint or type(None) for hint in hints])

"""A tool from a JSON schema. The schema becomes annotations, so the rest is as for any tool."""

import inspect
import operator
import re
import unicodedata
from collections.abc import Collection, Iterator, Mapping
from datetime import date, datetime
from fractions import Fraction
from functools import reduce
from types import GenericAlias
from typing import Annotated, Any, Literal, NotRequired, Unpack

from jsonschema import Draft202012Validator, SchemaError, ValidationError, validators
from pydantic import (
    AfterValidator,
    ConfigDict,
    Field,
    GetPydanticSchema,
    WrapValidator,
    with_config,
)
from pydantic_core import SchemaError as PatternError
from pydantic_core import SchemaValidator, to_jsonable_python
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
DATES = {"date": date, "date-time": datetime}  # by their formats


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
        types = Types(schema, DATES)
        parameters = types.parameters()
        if output := definition.get("outputSchema"):
            returns = Types(output, formats={}).annotation(output, "Result")
    except (SchemaError, Unresolvable, RecursionError) as error:
        fault = str(error).splitlines()[0][:200]
        raise UsageError(f"The JSON schema of {name} cannot be used: {fault}") from None
    signature = inspect.Signature(list(parameters.values()), return_annotation=returns)

    def function(*args: Any, **kwargs: Any) -> Any:
        given = signature.bind(*args, **kwargs).arguments  # A default is the callee's to apply.
        arguments = {proper: given[p.name] for proper, p in parameters.items() if p.name in given}
        # Where the schema has no null, None stands for "left out".
        return call(**{n: v for n, v in arguments.items() if v is not None or types.allows(n, v)})

    function.__name__, function.__doc__ = usable_name(name), definition.get("description")
    function.__signature__ = signature  # type: ignore[attr-defined]
    return function


def usable_name(text: str) -> str:
    """`get_weather` for `get-weather`, and `from_` for `from`."""
    name = re.sub(r"\W", "_", unicodedata.normalize("NFKC", text)).lstrip("_")
    name = name if name.isidentifier() else "x" + re.sub(r"\W", "_", name, flags=re.ASCII)
    return name if is_name(name) and name != "self" else f"{name}_"


def usable_names(names: Collection[str]) -> dict[str, str]:
    """A different usable name for each. One that is usable already stays as it is."""
    found: dict[str, str] = {}
    for name in names:
        usable = usable_name(name)
        while usable != name and (usable in names or usable in found.values()):
            usable += "_"
        found[name] = usable
    return found


class Types:
    """Annotations for the parts of a schema. They tell a model; `allows` has the last word."""

    def __init__(self, root: Schema, formats: Mapping[str, type]) -> None:
        self.root, self.formats = root, formats
        self.named: dict[str, Any] = {}  # by $ref
        draft: Any = validators.validator_for(self.root, Draft202012Validator)
        draft.check_schema(dict(self.root), format_checker=None)  # `re` cannot judge its patterns
        offline: Registry[Any] = Registry()  # or else a $ref to an address would be fetched
        rules = {"pattern": pattern, "multipleOf": multiple_of}
        self.validator = validators.extend(draft, rules)(self.root, registry=offline)  # type: ignore[no-untyped-call]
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
        usable = usable_names(sorted(self.parts, key=lambda name: name not in required))
        return {name: self.parameter(name, usable[name], name in required) for name in usable}

    def parameter(self, name: str, usable: str, is_required: bool) -> inspect.Parameter:
        schema = self.parts[name] if isinstance(self.parts[name], Mapping) else {}
        default = inspect.Parameter.empty if is_required else schema.get("default")

        def checked(given: Any) -> Any:
            value = to_jsonable_python(given)
            if not (self.allows(name, value) or (value is None and default is None)):
                raise ValueError("The schema does not allow it.")
            return value

        hint = self.annotation(schema, name)
        hint = union([hint, None]) if default is None else hint
        hint = Annotated[hint, AfterValidator(checked), described(schema)]
        kind = inspect.Parameter.POSITIONAL_OR_KEYWORD
        return inspect.Parameter(usable, kind, default=default, annotation=hint)

    def allows(self, name: str, value: Any) -> bool:
        try:
            return bool(self.validator.evolve(schema=self.parts[name]).is_valid(value))
        except (re.error, PatternError):  # A pattern that only the tool can read.
            return True

    def annotation(self, schema: Any, name: str) -> Any:
        if not isinstance(schema, Mapping):
            return Any
        hint = self.unbounded(schema, name)
        bounds = {keyword: schema[keyword] for keyword in BOUNDS if keyword in schema}
        told = GetPydanticSchema(get_pydantic_json_schema=lambda core, inner: inner(core) | bounds)
        return Annotated[hint, told] if bounds else hint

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
        if kind == "string" and schema.get("format") in self.formats:
            return Annotated[self.formats[schema["format"]], WrapValidator(unchanged)]
        if kind in SIMPLE:
            return SIMPLE[kind]
        either = schema.get("anyOf") or schema.get("oneOf") or schema.get("allOf", [])[:1]
        if not either or len(schema.get("allOf", ())) > 1:
            return Any
        return union([self.annotation(each, name) for each in either])

    def record(self, schema: Schema, name: str) -> Any:
        if not schema.get("properties"):
            values = self.annotation(schema.get("additionalProperties"), name)
            return GenericAlias(dict, (str, values))
        fields: dict[str, Any] = {}
        for key, part in schema["properties"].items():
            hint: Any = Annotated[self.annotation(part, key), described(part)]
            fields[key] = hint if key in schema.get("required", ()) else NotRequired[hint]
        words = usable_name(schema.get("title", name)).split("_")
        title = "".join(word[:1].upper() + word[1:] for word in words)
        return with_config(ConfigDict(extra="allow"))(TypedDict(title, fields))  # type: ignore[operator]


def unchanged(value: Any, check: Function) -> Any:
    """A date is checked, but sent as the plan wrote it."""
    check(value)
    return value


def described(schema: Any) -> Any:
    return Field(description=schema.get("description") if isinstance(schema, Mapping) else None)


def pattern(validator: Any, wanted: str, value: Any, schema: Schema) -> Iterator[ValidationError]:
    r"""jsonschema's own rule uses `re`, which lacks `\p{L}`. pydantic's engine has it."""
    try:
        fits = not isinstance(value, str) or bool(re.search(wanted, value))
    except re.error:
        fits = SchemaValidator({"type": "str", "pattern": wanted}).isinstance_python(value)
    if not fits:
        yield ValidationError(f"It does not match {wanted}.")


def multiple_of(validator: Any, unit: Any, value: Any, schema: Schema) -> Iterator[ValidationError]:
    """jsonschema's own rule divides floats, so it refuses 19.99 as a multiple of 0.01."""
    if validator.is_type(value, "number") and Fraction(str(value)) % Fraction(str(unit)):
        yield ValidationError(f"It is no multiple of {unit}.")


def union(hints: list[Any]) -> Any:
    return Any if Any in hints else reduce(operator.or_, [hint or type(None) for hint in hints])

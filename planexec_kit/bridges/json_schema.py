"""A tool from a JSON schema. Annotations tell a model of it, and a validator has the last word."""

import operator
import re
import unicodedata
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from datetime import date, datetime
from fractions import Fraction
from functools import reduce
from inspect import Parameter, Signature
from types import GenericAlias, NoneType
from typing import Annotated, Any, Literal, NotRequired, Unpack

from jsonschema import Draft202012Validator, SchemaError, ValidationError, validators
from pydantic import AfterValidator, GetPydanticSchema, WrapValidator, with_config
from pydantic_core import SchemaError as PatternError
from pydantic_core import SchemaValidator, to_jsonable_python
from referencing import Registry
from referencing.exceptions import Unresolvable
from referencing.jsonschema import DRAFT202012
from typing_extensions import TypedDict

from planexec_kit.errors import UsageError
from planexec_kit.plans.plan import is_name
from planexec_kit.plans.signature import BOUNDS, as_field, shown_default
from planexec_kit.runtime.tools import Function, Options, Tool, tool

__all__ = ["schema_tool"]

Schema = Mapping[str, Any]
PARAMETERS = ("parameters", "input_schema", "inputSchema")  # OpenAI's, Anthropic's and MCP's word
SIMPLE: dict[str, Any] = {"string": str, "integer": int, "number": int | float, "boolean": bool}
SIMPLE |= {"null": NoneType, "object": dict[str, Any]}
DATES = {"date": date, "date-time": datetime}  # by their formats
OFFLINE: Registry[Any] = Registry()  # or else a $ref to an address would be fetched
LEFT_OUT = object()  # A default is the callee's to apply, so no argument equals this one.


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
        parameters = Types(schema, DATES).parameters()
        if output := definition.get("outputSchema"):
            returns = Types(output, formats={}).annotation(output, "Result")
    except (SchemaError, Unresolvable, RecursionError) as error:
        fault = str(error).splitlines()[0][:200]
        raise UsageError(f"The JSON schema of {name} cannot be used: {fault}") from None
    signature = Signature(list(parameters.values()), return_annotation=returns)

    def function(*args: Any, **kwargs: Any) -> Any:
        given = signature.bind(*args, **kwargs).arguments
        return call(**{own: given[p.name] for own, p in parameters.items() if p.name in given})

    function.__name__, function.__doc__ = usable_names([name])[name], definition.get("description")
    function.__signature__ = signature  # type: ignore[attr-defined]
    return function


def usable_names(names: Collection[str]) -> dict[str, str]:
    """`get_weather` for `get-weather`, and `from_` for `from`. No two come out alike."""
    found: dict[str, str] = {}
    for name in names:
        new = re.sub(r"\W", "_", unicodedata.normalize("NFKC", name)).lstrip("_")
        new = new if new.isidentifier() else "x" + re.sub(r"\W", "_", new, flags=re.ASCII)
        while not is_name(new) or new in {"self", *found.values(), *set(names) - {name}}:
            new += "_"
        found[name] = new
    return found


class Types:
    """Annotations for the parts of one schema. A rare shape is `Any`."""

    def __init__(self, root: Schema, formats: Mapping[str, type]) -> None:
        self.root, self.formats = root, formats
        self.named: dict[str, Any] = {}  # by $ref
        draft: Any = validators.validator_for(root, Draft202012Validator)
        draft.check_schema(dict(root), format_checker=None)  # `re` cannot judge its patterns
        rules = {"pattern": pattern, "multipleOf": multiple_of}
        self.validator = validators.extend(draft, rules)(root, registry=OFFLINE)  # type: ignore[no-untyped-call]
        self.lookup = OFFLINE.resolver_with_root(DRAFT202012.create_resource(root)).lookup

    def parameters(self) -> dict[str, Parameter]:
        """Under the schema's names, the required ones first."""
        schema = {**self.lookup(self.root.get("$ref", "#")).contents, **self.root}
        if "properties" not in schema and schema.keys() & {"allOf", "anyOf", "oneOf"}:
            raise SchemaError('its parameters are not under "properties".')
        required, given = schema.get("required", ()), schema.get("properties", {})
        parts = given | {name: {} for name in required if name not in given}
        usable = usable_names(sorted(parts, key=lambda name: name not in required))
        return {n: self.parameter(usable[n], parts[n], n in required) for n in usable}

    def parameter(self, name: str, schema: Any, is_required: bool) -> Parameter:
        def checked(given: Any) -> Any:
            value = to_jsonable_python(given)
            with suppress(re.error, PatternError):  # a pattern that only the tool can read
                if not self.validator.evolve(schema=schema).is_valid(value):
                    raise ValueError("The schema does not allow it.")
            return value

        about = schema if isinstance(schema, Mapping) else {}
        hint, note = self.annotation(schema, name.title()), about.get("description", "")
        if (shown := shown_default(as_field(hint, about.get("default", LEFT_OUT)))) != "...":
            note = f"{note} Default: {shown}.".strip()
        hint = Annotated[hint, AfterValidator(checked), note]
        default = Parameter.empty if is_required else LEFT_OUT
        return Parameter(name, Parameter.POSITIONAL_OR_KEYWORD, default=default, annotation=hint)

    def annotation(self, schema: Any, name: str) -> Any:
        if not isinstance(schema, Mapping):
            return Any
        hint = self.unbounded(schema, name)
        notes = {key: schema[key] for key in (*BOUNDS, "description") if key in schema}
        told = GetPydanticSchema(get_pydantic_json_schema=lambda core, inner: inner(core) | notes)
        return Annotated[hint, told] if notes else hint

    def unbounded(self, schema: Schema, name: str) -> Any:
        match schema:
            case {"$ref": ref}:
                if ref not in self.named:
                    self.named[ref] = Any  # while it is worked out, since a type may hold itself
                    self.named[ref] = self.annotation(self.lookup(ref).contents, ref.split("/")[-1])
                return self.named[ref]
            case {"const": str(value) | int(value)}:
                return Literal[value]
            case {"enum": [_, *_] as values} if not any(isinstance(v, list | dict) for v in values):
                return Literal[tuple(values)]
            case {"type": [*kinds]}:
                hints = [self.unbounded({**schema, "type": kind}, name) for kind in kinds]
                return reduce(operator.or_, hints)
            case {"properties": parts} if parts and schema.get("type", "object") == "object":
                return self.record(parts, schema.get("required", ()), schema.get("title", name))
            case {"anyOf": [*choices]} | {"oneOf": [*choices]} | {"allOf": [_] as choices}:
                return reduce(operator.or_, [self.annotation(each, name) for each in choices])
            case {"type": "array"} if "prefixItems" not in schema:
                return GenericAlias(list, self.annotation(schema.get("items"), name))
            case {"type": "string", "format": form} if form in self.formats:
                return Annotated[self.formats[form], WrapValidator(unchanged)]
        return SIMPLE.get(schema.get("type", ""), Any)

    def record(self, parts: Schema, required: Collection[str], title: str) -> Any:
        hints = {key: self.annotation(part, key.title()) for key, part in parts.items()}
        fields = {key: h if key in required else NotRequired[h] for key, h in hints.items()}
        return with_config(extra="allow")(TypedDict(usable_names([title])[title], fields))  # type: ignore[operator]


def unchanged(value: Any, check: Function) -> Any:
    """A date is checked, but sent as the plan wrote it."""
    check(value)
    return value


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

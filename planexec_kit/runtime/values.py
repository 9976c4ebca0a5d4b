"""Values on their way into and out of the journal."""

import hashlib
import json
import math
import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from pydantic import TypeAdapter, ValidationError
from pydantic_core import to_json, to_jsonable_python

from planexec_kit.plans.annotations import fields_of, type_name
from planexec_kit.plans.arguments import write_argument
from planexec_kit.plans.bounds import Budget
from planexec_kit.plans.evaluator import parts_of, resolve
from planexec_kit.plans.plan import Step
from planexec_kit.plans.signature import Signature
from planexec_kit.plans.tables import Lossy, plain

LARGE = 120  # characters of JSON; a larger argument is recorded by its digest
DEEPEST = 20  # levels that are searched for a value at fault, since a list may hold itself
STRAY = ("extra_forbidden", "unexpected_keyword_argument")  # of a model, and of a dataclass
ANYTHING: TypeAdapter[Any] = TypeAdapter(Any)

canonical = json.JSONEncoder(sort_keys=True, ensure_ascii=False).encode


def digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="backslashreplace")).hexdigest()[:32]


def is_atom(value: Any) -> bool:
    """Whether the value cannot be changed, and certainly comes back from JSON as it went in."""
    if type(value) is str:
        return value.isascii()
    return value is None or (type(value) in (int, bool) and abs(value) < 2**63)


def store(tool: Signature | None, result: Any) -> Any:
    """The result as JSON data, or a ValueError that says why it cannot be stored."""
    return round_trip(tool, result)[0]


def round_trip(tool: Signature | None, result: Any) -> tuple[Any, Any]:
    """The result as it is stored, and as a replay will get it back."""
    if is_atom(result) and (tool is None or tool.returns in (type(result), Any)):
        return result, result
    validator, data = tool.result_validator if tool else ANYTHING, result
    try:
        data = plain(result)
        try:
            valid = validator.validate_python(data)
        except ValidationError:  # rows may be annotated as tuples
            valid = validator.validate_python(result)
        data = validator.dump_python(valid)
        stored = validator.dump_python(valid, mode="json", round_trip=True, by_alias=True)
        text = to_json(stored)
        if data != stored or b"NaN" in text or b"Infinity" in text:  # or else nothing was lost
            refuse_losses(data)
        back = None if stored is None else validator.validate_json(text)
        refuse_drift(validator, back, text)
        return stored, back
    except Lossy as loss:
        raise ValueError(f"Its result cannot be stored as JSON: {loss}") from None
    except Exception as error:  # a custom serialiser may raise anything
        wanted, fault = "JSON", first_unstorable(data) or f"It raised {type(error).__name__}"
        if tool and isinstance(error, ValidationError):
            wanted, fault = type_name(tool.returns), first_misfit(error, data)
        raise ValueError(
            f"Its result ({type(result).__name__}) cannot be stored as {wanted}. {fault}. "
            "Return plain data that matches the tool's return annotation."
        ) from error


def refuse_drift(validator: TypeAdapter[Any], back: Any, text: bytes) -> None:
    """Reading a result back runs its validators again, and one may convert a value twice."""
    again = validator.dump_json(back, round_trip=True, by_alias=True, warnings=False)
    if again != text and validator.validate_json(again) != back:  # a set may only change its order
        raise Lossy("one of its validators changes it each time that it is read back.")


def first_misfit(error: ValidationError, data: Any) -> str:
    """As in `The value at result[3]["amount"] is a str: "n/a"`."""
    fault, where = error.errors()[0], "result"
    for key in fault["loc"]:  # among these are the names of a union's members
        parts = dict(parts_in(data))
        if key in parts:
            data, where = parts[key], f"{where}[{write_argument(key)}]"
    if fault["type"] == "missing":
        return f'The value at {where} has no "{fault["loc"][-1]}"'
    seen = f": {show(data, 40)}" if type(data) in (str, int, float) else ""
    return f"The value at {where} is of type {type(data).__name__}{seen}"


def first_unstorable(data: Any, where: str = "result") -> str | None:
    try:
        to_json(data)
    except ValueError:
        inner = parts_in(data) if where.count("[") < DEEPEST else ()
        found = (first_unstorable(item, f"{where}[{write_argument(key)}]") for key, item in inner)
        return next(filter(None, found), f"The value at {where} is of type {type(data).__name__}")
    return None


def parts_in(data: Any) -> Iterable[tuple[Any, Any]]:
    parts = list(data) if isinstance(data, set | frozenset) else parts_of(data)
    return parts.items() if isinstance(parts, dict) else enumerate(parts or ())


def refuse_losses(data: Any, where: str = "result") -> None:
    if isinstance(data, float) and not math.isfinite(data):
        raise Lossy(f"it holds {data} at {where}. Return None for a missing number.")
    if hasattr(data, "get_secret_value"):
        raise Lossy(
            f"it holds a secret at {where}, which would become asterisks. "
            "Keep that inside the tools."
        )
    if isinstance(data, dict) and len(set(map(str, data))) < len(data):
        raise Lossy(f"two of its keys are the same as text, in {where}. Use text for keys.")
    for key, item in parts_in(data):
        if type(item) not in (str, int):
            refuse_losses(item, f"{where}[{write_argument(key)}]")


def restore(tool: Signature | None, stored: Any) -> Any:
    """A stored result as its tool's return type."""
    if stored is None:
        return None
    return (tool.result_validator if tool else ANYTHING).validate_json(to_json(stored))


def typed(tool: Signature | None, stored: Any) -> Any:
    """For showing a result: as its tool's type, or as plain data if the tool has changed."""
    try:
        return restore(tool, stored)
    except ValueError:
        return restore(None, stored)


def arguments_for(
    tool: Signature, step: Step, context: Mapping[str, Any], budget: Budget | None = None
) -> dict[str, Any]:
    """A step's arguments, filled in and validated, or a ValueError that says what is wrong."""
    try:
        written = tool.bind(step.args, step.kwargs)
        arguments = {name: resolve(each, context, budget) for name, each in written.items()}
    except TypeError as error:
        raise ValueError(f"It {error}. Call it as {tool.usage}.") from None
    except LookupError as error:
        raise ValueError(str(error)) from None
    for name, value in arguments.items():
        if budget and isinstance(value, list | dict):
            budget.spend(budget.weigh(value) // 200)  # it is about to be checked and copied
        try:
            arguments[name] = tool.validators[name].validate_python(value)
        except ValidationError:
            fields = ", ".join(fields_of(type(value)))
            hint = f" Pass one of its fields: {fields}." if fields else ""
            raise ValueError(
                f'{tool.name} needs {tool.needs(name, value)} as "{name}", and cannot use '
                f"this {type(value).__name__}.{hint}"
            ) from None
    return arguments


def refuse_stray_keys(tool: Signature, step: Step, context: Mapping[str, Any]) -> None:
    """pydantic drops a key that a record lacks. In a dict that a plan writes, that is a slip."""
    for name, written in tool.bind(step.args, step.kwargs).items():
        if not isinstance(written, dict | list):
            continue
        value, validate = resolve(written, context), tool.validators[name].validate_python
        try:
            validate(value, extra="forbid")
        except ValidationError as error:
            strays = [
                each["loc"][-1]
                for each in error.errors()
                if each["type"] in STRAY and each["loc"][-1] in keys_in(written)
            ]
            if strays and validate(value) == validate(value, extra="ignore"):  # none is kept
                raise ValueError(
                    f'{tool.name} needs {tool.needs(name, value)} as "{name}", '
                    f'and would ignore "{strays[0]}".'
                ) from None


def keys_in(written: Any) -> set[Any]:
    if isinstance(written, dict):
        return set(written) | keys_in(list(written.values()))
    return set().union(*map(keys_in, written)) if isinstance(written, list) else set()


def recorded_arguments(tool: Signature, arguments: Mapping[str, Any]) -> dict[str, Any]:
    """The arguments in one spelling, so that equal calls are recorded alike."""
    recorded = {}
    for name, value in arguments.items():
        if name in tool.defaults and value == tool.defaults[name]:
            continue
        data = as_data(value)
        text = canonical(data)
        recorded[name] = data if len(text) <= LARGE else {"sha256": digest(text)}
    return recorded


def as_data(value: Any) -> Any:
    """Any value as JSON data, the same in every process."""
    if value is None or type(value) in (str, int, bool):
        return value
    ordered = in_one_order(ANYTHING.dump_python(value))
    return to_jsonable_python(ordered, fallback=without_address)


def without_address(value: Any) -> str:
    return re.sub(r" at 0x\w+>", ">", repr(value))


def in_one_order(value: Any) -> Any:
    """The value with its sets in order, and with words for the numbers that JSON lacks."""
    if type(value) in (str, int):
        return value
    if isinstance(value, dict):
        return {key: in_one_order(item) for key, item in value.items()}
    if isinstance(value, (list, tuple)):
        return [in_one_order(item) for item in value]
    if isinstance(value, (set, frozenset)):
        return sorted(value, key=repr)
    if isinstance(value, float) and not math.isfinite(value):
        return str(value)
    return value


def show(value: Any, limit: int = 600) -> str:
    """A value as one line of JSON, cut short past the limit."""
    text = json.dumps(as_data(value), ensure_ascii=False)
    return text if len(text) <= limit else f"{text[:limit]}... ({len(text):,} characters in all)"


def leaves(data: Any, name: str = "") -> Iterator[tuple[str, Any]]:
    """Each plain value in some JSON data, with the name of the field that holds it."""
    if isinstance(data, dict):
        for field, value in data.items():
            yield from leaves(value, field)
    elif isinstance(data, list):
        for item in data:
            yield from leaves(item, name)
    elif data is not None:
        yield name, data


def values_in(data: Any) -> set[Any]:
    return {value for _, value in leaves(data) if not isinstance(value, bool)}

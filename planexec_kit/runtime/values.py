"""Values on their way into and out of the journal."""

import hashlib
import json
import math
import re
from collections.abc import Iterator, Mapping
from typing import Any

from pydantic import TypeAdapter, ValidationError
from pydantic_core import to_json, to_jsonable_python

from planexec_kit.plans.bounds import Budget
from planexec_kit.plans.evaluator import resolve
from planexec_kit.plans.plan import Step
from planexec_kit.plans.signature import Signature, fields_of, type_name

LARGE = 120  # characters of JSON; a larger argument is recorded by its digest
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
    validator = tool.result_validator if tool else ANYTHING
    try:
        valid = validator.validate_python(result)
        plain = validator.dump_python(valid)
        stored = validator.dump_python(valid, mode="json", round_trip=True, by_alias=True)
        text = to_json(stored)
        if plain != stored or b"NaN" in text or b"Infinity" in text:  # or else nothing was lost
            refuse_losses(plain)
        return stored, None if stored is None else validator.validate_json(text)
    except Lossy as loss:
        raise ValueError(f"Its result cannot be stored as JSON: {loss}") from None
    except Exception as error:  # a generator or a custom serialiser may raise anything
        wanted = type_name(tool.returns) if tool and isinstance(error, ValidationError) else "JSON"
        raise ValueError(
            f"Its result ({type(result).__name__}) cannot be stored as {wanted}. "
            "Return plain data that matches the tool's return annotation."
        ) from error


class Lossy(Exception):
    """Data that JSON would change without a word."""


def refuse_losses(data: Any) -> None:
    if isinstance(data, float) and not math.isfinite(data):
        raise Lossy(f"it holds {data}. Return None for a missing number.")
    if hasattr(data, "get_secret_value"):
        raise Lossy("it holds a secret, which would become asterisks. Keep that inside the tools.")
    if isinstance(data, dict):
        if len(set(map(str, data))) < len(data):
            raise Lossy("two of its keys are the same as text. Use text for keys.")
        data = list(data.values())
    if isinstance(data, (list, tuple, set, frozenset)):
        for item in data:
            if type(item) not in (str, int):
                refuse_losses(item)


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
                f'{tool.name} needs {type_name(tool.parameters[name])} as "{name}", and cannot use '
                f"this {type(value).__name__}.{hint}"
            ) from None
    return arguments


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
    plain = in_one_order(ANYTHING.dump_python(value))
    return to_jsonable_python(plain, fallback=without_address)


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

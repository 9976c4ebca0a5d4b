"""Work out an argument's value from the results so far. It means what Python would mean.

Nothing is passed to `eval`: a plan can do only what this file spells out.
"""

import dataclasses
import operator
from collections.abc import Callable, Mapping
from datetime import date, datetime, time
from enum import Enum
from typing import Any

from pydantic import BaseModel

from planexec_kit.plans.arguments import Argument, Comprehension, Operation, Ref, Template
from planexec_kit.plans.bounds import Budget

KEY = operator.itemgetter(0)  # of a pair of a key and its item


def comparing(test: Callable[[Any, Any], Any]) -> Callable[[Any, Any], Any]:
    """A plan writes a date as text, so beside a date, text such as "2026-03-01" is one."""

    def compare(left: Any, right: Any) -> Any:
        if isinstance(left, str) and isinstance(right, date | time):
            return test(*reversed(as_dates(right, left)))
        is_dated = isinstance(left, date | time) and isinstance(right, str)
        return test(*as_dates(left, right)) if is_dated else test(left, right)

    return compare


def as_dates(moment: date | time, text: str) -> tuple[Any, Any]:
    if isinstance(moment, datetime) and len(text) <= len("2026-03-01"):
        moment = moment.date()  # a text with no hour means the whole day
    try:
        return moment, moment.fromisoformat(text)
    except ValueError:
        return moment, text


OPERATORS: dict[str, Callable[..., Any]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": operator.truediv,
    "//": operator.floordiv,
    "%": lambda left, right: divmod(left, right)[1],  # numbers only: `"%9999999d" % 1` is refused
    "negative": operator.neg,
    "not": operator.not_,
    "==": comparing(operator.eq),
    "!=": comparing(operator.ne),
    "<": comparing(operator.lt),
    "<=": comparing(operator.le),
    ">": comparing(operator.gt),
    ">=": comparing(operator.ge),
    "is": operator.is_,
    "is not": operator.is_not,
    "in": lambda item, items: item in items,
    "not in": lambda item, items: item not in items,
    "index": lambda value, key: value[key] if isinstance(value, str) else parts_of(value)[key],
    "slice": lambda value, *ends: value[slice(*ends)],
    "format": format,
    "len": len,
    "sum": sum,
    "min": min,
    "max": max,
    "round": round,
    "sorted": lambda items, reverse=False: sorted(items, reverse=reverse),
    "min by": lambda pairs: min(pairs, key=KEY)[1],
    "max by": lambda pairs: max(pairs, key=KEY)[1],
    "sorted by": lambda pairs, down=False: [
        pair[1] for pair in sorted(pairs, key=KEY, reverse=down)
    ],
}


class Unworkable(LookupError):
    """A value that cannot be worked out, such as a missing field or a division by zero."""


def resolve(argument: Argument, names: Mapping[str, Any], budget: Budget | None = None) -> Any:
    """The argument's value. Results are only ever data: a text in one is never read as a plan."""
    budget = budget or Budget()
    budget.spend(1)
    if type(argument) is Ref:
        return look_up(argument, names)
    if type(argument) in (str, int):
        return argument

    def value(inner: Argument) -> Any:
        return resolve(inner, names, budget)

    match argument:
        case Operation("and", (left, right)):
            return value(left) and value(right)
        case Operation("or", (left, right)):
            return value(left) or value(right)
        case Operation("if", (test, yes, no)):
            return value(yes) if value(test) else value(no)
        case Operation(_, operands):
            return operate(argument, [value(operand) for operand in operands], budget)
        case Template(parts):
            return budget.join(str(budget.weighed(value(part))) for part in parts)
        case Comprehension(item, name, items, test):
            found, inside = [], dict(names)
            for inside[name] in as_list(items, value(items)):
                if resolve(test, inside, budget):
                    found.append(budget.kept(resolve(item, inside, budget)))
            return found
        case list() | tuple():
            return [budget.kept(value(item)) for item in argument]
        case dict():
            return {key: budget.kept(value(item)) for key, item in argument.items()}
    return argument


def operate(operation: Operation, values: list[Any], budget: Budget) -> Any:
    budget.before(operation.operator, values)
    try:
        return budget.made(OPERATORS[operation.operator](*values))
    except ZeroDivisionError:
        raise Unworkable(f"{operation} divides by zero.") from None
    except (TypeError, ValueError, LookupError, ArithmeticError):
        given = " and ".join(map(kind_of_value, values))
        raise Unworkable(f"{operation} cannot be worked out from {given}.") from None


def kind_of_value(value: Any) -> str:
    if isinstance(value, list):
        return f"a list of {len(value)}"
    return repr(value) if isinstance(value, int | float | None) else f"a {type(value).__name__}"


def as_list(written: Argument, value: Any) -> Any:
    """What a loop goes through. A set has no order, and a text's letters are seldom meant."""
    if not isinstance(value, list | tuple | dict):
        raise Unworkable(f"A loop needs a list, and {written} is {kind_of_value(value)}.")
    return value


def look_up(ref: Ref, context: Mapping[str, Any]) -> Any:
    """The data that a reference names, or a LookupError that says what is there."""
    if ref.name not in context:
        raise Unworkable(f'There is no result named "{ref.name}".')
    value = context[ref.name]
    for depth, key in enumerate(ref.path):
        parts = parts_of(value)
        try:
            value = parts[key]
        except (LookupError, TypeError):
            holder = Ref(ref.name, ref.path[:depth])
            raise Unworkable(f"{holder} has no {key!r}. {contents(parts)}") from None
    return value


def parts_of(value: Any) -> Any:
    """What a plan may reach inside a value: its data, never a method or a private attribute."""
    if type(value) in (dict, list):
        return value
    if isinstance(value, BaseModel):
        names = list(type(value).model_fields)
    elif dataclasses.is_dataclass(value):
        names = [field.name for field in dataclasses.fields(value)]
    elif isinstance(value, tuple) and hasattr(value, "_fields"):
        return dict(zip(value._fields, value, strict=True)) | dict(enumerate(value))
    elif isinstance(value, Enum):
        names = ["value"]
    elif isinstance(value, Mapping):
        return dict(value)  # so that a defaultdict or a Counter cannot make a value up
    else:
        return value if isinstance(value, list | tuple) else None
    return {name: getattr(value, name) for name in names if not name.startswith("_")}


def contents(parts: Any) -> str:
    if isinstance(parts, dict):
        return f"Its fields are: {', '.join(map(str, list(parts)[:20])) or 'none'}."
    if parts is None:
        return "It is a plain value: use it whole."
    return f"It is a list of {len(parts)}."

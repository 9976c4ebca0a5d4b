"""The type that an argument will have, worked out from the tools' annotations.

A LookupError ends a sentence about its line. Where a type is not known, it is Any, and passes.
"""

import datetime
import decimal
from collections.abc import Mapping
from contextlib import suppress
from enum import Enum, EnumType
from itertools import product
from types import GenericAlias, NoneType
from typing import Any, Literal, Union, get_args, get_origin

from planexec_kit.plans.annotations import (
    NUMBERS,
    fields_of,
    kind_of,
    options,
    part_type,
    record_fields,
    type_name,
)
from planexec_kit.plans.arguments import (
    Argument,
    Comprehension,
    Operation,
    Ref,
    Template,
    write_argument,
)
from planexec_kit.plans.evaluator import OPERATORS, as_dates
from planexec_kit.plans.refusals import DATE

Types = dict[str, Any]  # name -> the type of its value

EMPTY = list[object]  # of `[]`, until something is appended
# To learn whether `text > number` can work, and what it gives, try it on these.
SAMPLES: dict[Any, Any] = {
    **{kind: kind(1) for kind in (int, float, bool, decimal.Decimal, datetime.timedelta)},
    str: "2026-01-01",
    **{kind: kind(2026, 1, 1) for kind in (datetime.date, datetime.datetime)},
}


class NoSuchPart(LookupError):
    def __init__(self, message: str, holder: Argument, annotation: Any, key: object) -> None:
        super().__init__(message)
        self.holder, self.annotation, self.key = holder, annotation, key


def type_of(argument: Argument, produced: Types) -> Any:
    match argument:
        case Ref():
            return type_of_part(argument, produced)
        case Operation("min by" | "max by" | "sorted by", (pairs, *others)):
            item = item_type(pairs.items, type_of(pairs.items, produced))
            key = type_of(pairs.item[0], produced | {pairs.name: item})
            try_on_samples(Operation("<", (pairs.item[0],) * 2), "<", [key, key])
            type_of(others, produced)
            return list_of(item) if argument.operator == "sorted by" else item
        case Operation(_, operands):
            return type_of_operation(argument, [type_of(each, produced) for each in operands])
        case Template(parts):
            type_of(parts, produced)
            return str
        case Comprehension(item, name, items, test):
            inside = produced | {name: item_type(items, type_of(items, produced))}
            type_of(test, inside)
            return list_of(type_of(item, inside))
        case list() | tuple():
            return list_of(either(*(type_of(item, produced) for item in argument)))
        case dict():
            type_of(list(argument.values()), produced)
            return dict
    return type(argument)


def type_of_part(ref: Ref, produced: Types) -> Any:
    annotation = produced.get(ref.name, Any)
    for depth, key in enumerate(ref.path):
        try:
            annotation = part_type(annotation, key)
        except LookupError:
            raise no_such_part(ref, Ref(ref.name, ref.path[:depth]), annotation, key) from None
    return annotation


def no_such_part(whole: Argument, holder: Argument, annotation: Any, key: Any) -> LookupError:
    fields = ", ".join(fields_of(annotation))
    hint = f"Its fields are: {fields}." if fields else f"Use {holder} itself."
    message = f"uses {whole}, but {holder} ({type_name(annotation)}) has no {key!r}. {hint}"
    return NoSuchPart(message, holder, annotation, key)


def type_of_operation(operation: Operation, types: list[Any]) -> Any:
    first, *others = operation.operands
    if operation.operator in ("==", "!=", "<", "<=", ">", ">="):
        check_dates(operation, types)
    match operation.operator:
        case "and" | "or":
            return either(*types)
        case "if":
            return either(*types[1:])
        case "not" | "is" | "is not":
            return bool
        case "==" | "!=":
            check_could_be_equal(operation, types)
            return bool
        case "index" if types[0] is not str:
            key = others[0] if isinstance(others[0], str) else 0
            try:
                return part_type(types[0], key)
            except LookupError:
                raise no_such_part(operation, first, types[0], others[0]) from None
        case "slice" | "sorted":
            return str if types[0] is str else list_of(item_type(first, types[0]))
        case "sum" | "min" | "max" if not others:
            item = item_type(first, types[0])
            sign = "+" if operation.operator == "sum" else "<"
            try_on_samples(operation, sign, [item, int if sign == "+" else item])
            return item
        case "+" if all(kind_of(each) is list for each in types):
            return list_of(either(*(part_type(each, 0) for each in types if each != EMPTY)))
        case "format":
            return try_on_samples(operation, "format", types[:1], others[0])
    known = {"len": int, "in": bool, "not in": bool}
    return known.get(operation.operator, try_on_samples(operation, operation.operator, types))


def try_on_samples(operation: Operation, operator: str, types: list[Any], *more: Any) -> Any:
    """The type of the result, if some values of these types can give one."""
    samples = [[sample_of(kind) for kind in kinds_of(each)] for each in types]
    if len(samples) > 4 or any(Any in each or not each for each in samples):
        return Any
    results = []
    for values in product(*samples):
        with suppress(TypeError, ValueError):
            results.append(type(OPERATORS[operator](*values, *more)))
    if not results:
        raise LookupError(f"cannot work out {operation}, {mismatch(operation, types)}")
    return either(*results)


def kinds_of(annotation: Any) -> list[type | None]:
    return [kind_of(option) for option in options(annotation) if option is not NoneType]


def sample_of(kind: type | None) -> Any:
    if kind is list:
        return [1]
    return object() if kind and is_record(kind) else SAMPLES.get(kind, Any)


def is_record(kind: type) -> bool:
    return record_fields(kind) is not None and not issubclass(kind, tuple | Mapping)


def check_dates(operation: Operation, types: list[Any]) -> None:
    for annotation, other in zip(types, reversed(operation.operands), strict=True):
        match [sample_of(kind) for kind in kinds_of(annotation)], other:
            case [datetime.date() as day], str() if isinstance(as_dates(day, other)[1], str):
                raise LookupError(f"cannot work out {operation}. {DATE}")


def check_could_be_equal(operation: Operation, types: list[Any]) -> None:
    """`order == "paid"` is no error in Python. It is only never true."""
    for annotation, other in zip(types, reversed(operation.operands), strict=True):
        is_choice = get_origin(annotation) is Literal and isinstance(other, str)
        if is_choice and other not in get_args(annotation):
            raise LookupError(
                f"can never match in {operation}. Use one of {type_name(annotation)}."
            )
        is_named = isinstance(annotation, EnumType) and issubclass(annotation, str)
        if is_named and isinstance(other, str) and other not in list(annotation):
            choices = ", ".join(write_argument(member.value) for member in annotation)
            raise LookupError(f"can never match in {operation}. Use one of {choices}.")
    pairs = list(product(*map(kinds_of, types)))
    if pairs and all(left and right and never_equal(left, right) for left, right in pairs):
        raise LookupError(f"can never match in {operation}, {mismatch(operation, types)}")


def never_equal(left: type, right: type) -> bool:
    kinds = left, right
    are_known = all(kind in SAMPLES or is_record(kind) or issubclass(kind, Enum) for kind in kinds)
    are_numbers = all(issubclass(kind, NUMBERS) for kind in kinds)
    are_dates = str in kinds and any(issubclass(kind, datetime.date) for kind in kinds)
    are_alike = are_numbers or are_dates or issubclass(left, right) or issubclass(right, left)
    return are_known and not are_alike


def mismatch(operation: Operation, types: list[Any]) -> str:
    kinds = [kind for each in types for kind in kinds_of(each) if kind]
    hint = "Use values of one kind. To join text and numbers, write an f-string."
    given = zip(map(write_argument, operation.operands), types, strict=False)
    if fields := [f"{value}.{name}" for value, each in given for name in fields_of(each)]:
        hint = f"Use one field: {', '.join(fields)}."
    elif any(issubclass(kind, datetime.date) for kind in kinds):
        hint = 'Compare a date with a date, as in day < "2026-03-01".'
    elif any(issubclass(kind, Enum) for kind in kinds):
        hint = "Use its .value."
    return f"which is given {' and '.join(map(type_name, types))}. {hint}"


def item_type(items: Argument, annotation: Any) -> Any:
    """What a loop through such a value is given."""
    found = []
    for option in options(annotation):
        kind = kind_of(option)
        if kind and issubclass(kind, Mapping):
            found.append(next(iter(get_args(option)), Any))
        else:
            with suppress(LookupError):
                found.append(part_type(option, 0))
    if not found:
        lists = [
            f"{items}.{n}" for n, held in fields_of(annotation).items() if list in kinds_of(held)
        ]
        hint = f"Go through {' or '.join(lists)}." if lists else "Use it as it is, with no loop."
        written = write_argument(items)
        raise LookupError(f"needs a list, but {written} is {type_name(annotation)}. {hint}")
    return either(*found)


def list_of(item: Any) -> Any:
    return GenericAlias(list, item)


def either(*types: Any) -> Any:
    """The type of a value that has one of these."""
    distinct = list({repr(each): each for each in types}.values())
    if EMPTY in distinct and list(map(kind_of, distinct)).count(list) > 1:
        distinct.remove(EMPTY)
    if Any in distinct or len(distinct) > 4 or len(str(distinct)) > 500:
        return Any
    return Union[tuple(distinct)] if distinct else object  # noqa: UP007

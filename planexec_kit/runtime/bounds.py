"""What stops a plan that would never end, or would fill the memory.

Everything is counted and nothing is timed, so a replay stops at the very same place.
"""

import math
import re
from collections.abc import Callable, Collection, Iterator, Mapping
from decimal import Decimal
from typing import Any

from planexec_kit.plans.language import SortedSet

MAX_CALLS = 100_000  # of tools, by one plan
MAX_WORK = 3_000_000  # operations. One on a long text or list counts as several.
MAX_LENGTH = 10_000_000  # of a text or a list
MAX_DIGITS = 300
MAX_NESTING = 50

PLAIN = {int, float, bool, type(None)}
# These read no further than the top of their first argument. The second group changes it.
SHALLOW = set("bool enumerate get isinstance items iter keys len next reversed values zip".split())
SHALLOW |= set("add append delitem discard extend iadd insert pop setdefault setitem update".split())


class TooMuch(BaseException):
    """It is no `Exception`, so that a plan cannot catch it."""

    def __init__(self, what: str, limit: int, unit: str) -> None:
        super().__init__(f"{what} past the limit of {limit:,} {unit}. Let a tool do this work.")


class Budget:
    """What one plan has used so far."""

    def __init__(self) -> None:
        self.work = 0.0

    def spend(self, work: float) -> None:
        self.work += work
        if self.work > MAX_WORK:
            raise TooMuch("The plan's own work goes", MAX_WORK, "operations")

    def apply(self, function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
        """Call an operator, a function or a method, once its cost has been counted."""
        name, owner = getattr(function, "__name__", ""), getattr(function, "__self__", None)
        is_method = isinstance(owner, Collection)
        if name != "isinstance":
            args = tuple(map(self.counted, args))
            kwargs = {key: self.counted(value) for key, value in kwargs.items()}
        if name in ("join", "sum"):  # what these cost depends on how many items there are
            args = tuple(list(each) if isinstance(each, Iterator) else each for each in args)
        values = [*([owner] if is_method else []), *args, *kwargs.values()]
        if is_shallow := name in SHALLOW:
            self.weigh(values[1:])
            self.spend(moving_cost(name, values[0]) if values else 0)
        else:
            self.weigh([value for value in values if type(value) is not str])
            self.spend(sum(len(value) for value in values if type(value) is str) / 1_000)
        if (length := foreseen_length(name, values)) > MAX_LENGTH:
            raise TooMuch("A text, a list or a number grows", MAX_LENGTH, "items")
        self.spend(length / 1_000)
        result = function(*args, **kwargs)
        if not is_shallow and isinstance(result, list | tuple | dict | set):
            self.weigh(result)
        return SortedSet(result) if type(result) is set else checked(result)

    def counted(self, value: Any) -> Any:
        """A function that is handed to another, or an iterator, does its work out of sight."""
        if isinstance(value, Iterator):
            return map(self.weighed, value)
        if callable(value):
            return lambda *args, **kwargs: self.apply(value, *args, **kwargs)
        return value

    def weighed(self, item: Any) -> Any:
        self.weigh([item])
        return item

    def weigh(self, value: Any) -> bool:
        """Count all that is inside it, since `x = [x, x]` is small to hold and doubles to compare.

        Returns whether it is all data, with no function or iterator that has work still to do.
        """
        level, is_data = [value], True
        for _ in range(MAX_NESTING):
            inner: list[Any] = []
            for each in level:
                if type(each) is str:
                    self.spend(size_of(each))
                elif type(each) not in PLAIN:
                    parts = parts_of(each)
                    self.spend(1 + len(parts) / 4)
                    inner += parts
                    is_data &= not (callable(each) or isinstance(each, Iterator))
            if not (level := inner):
                return is_data
        raise TooMuch("A value is nested", MAX_NESTING, "levels")


def size_of(value: Any) -> float:
    """What it costs to keep, without what is inside it."""
    if type(value) is str:
        return len(value) / (100 if value.isascii() else 25)
    return len(value) / 20 if type(value) in (list, tuple) else 0


def parts_of(value: Any) -> Collection[Any]:
    if isinstance(value, Mapping):
        return [*value, *value.values()]
    if isinstance(value, BaseException):
        return value.args
    if isinstance(value, Collection):
        return value
    is_record = hasattr(value, "__dataclass_fields__") or hasattr(value, "model_fields_set")
    return getattr(value, "__dict__", {}).values() if is_record else ()


def moving_cost(name: str, first: Any) -> float:
    """A set is sorted to go through it, and a list or a text is moved or copied to change it."""
    if isinstance(first, set):
        return len(first) if name in ("enumerate", "iter", "zip") else 0
    is_copied = name == "add" or (name == "iadd" and type(first) is not list)
    is_moved = name in ("pop", "insert", "delitem", "setitem") and type(first) is list
    return size_of(first) / 10 if is_copied else size_of(first) / 200 if is_moved else 0


def foreseen_length(name: str, values: list[Any]) -> float:
    """For the few operations that make much out of little: afterwards would be too late."""
    numbers = [abs(value) for value in values if isinstance(value, int)]
    match name, values:
        case "mul" | "imul", _ if numbers:
            return sum(len(each) for each in values if isinstance(each, Collection)) * numbers[0]
        case "pow" | "ipow", [int(base), int(power)] if abs(base) > 1:
            checked(10 ** int(min(math.log10(abs(base)) * max(power, 0), MAX_DIGITS)))
        case "round", [_, int(digits)]:
            checked(10 ** min(abs(digits), MAX_DIGITS))
        case "center" | "ljust" | "rjust" | "zfill", _:
            return sum(numbers)
        case "join", [str(between), Collection() as items]:
            return len(between) * len(items)
        case "replace", [str(text), str(old), str(new), *_]:
            return text.count(old) * len(new)
        case "strip" | "lstrip" | "rstrip" | "rfind" | "rsplit" | "rpartition", [str(a), str(b), *_]:
            return len(a) * len(b) / 100
        case "sum", [Collection() as items, Collection()]:
            return len(items) * len(repr(values)) / 100
        case "dumps", [value, *options]:
            return len(repr(value)) * (sum(numbers) + len(repr(options))) / 10
        case "format", [_, str(layout)]:
            return sum(map(float, re.findall(r"\d+", layout)))
        case "mod" | "imod", [str(text), given]:
            widths = "".join(re.findall(r"%[^a-zA-Z]*", text)) + (repr(given) if "*" in text else "")
            return sum(map(float, re.findall(r"\d+", widths))) + text.count("%") * len(repr(given))
    return 0


def checked(value: Any) -> Any:
    """A value that has just been made."""
    is_long = type(value) is Decimal and abs(value.adjusted()) + len(str(value)) > MAX_DIGITS
    if is_long or (type(value) is int and value.bit_length() > MAX_DIGITS * 3.32):
        raise TooMuch("A number grows", MAX_DIGITS, "digits")
    if type(value) in (str, list, range) and value[MAX_LENGTH:]:
        raise TooMuch("A text or a list grows", MAX_LENGTH, "items")
    return value

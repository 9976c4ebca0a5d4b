"""What stops a plan that would never end, or would fill the memory.

Everything is counted, and nothing is timed, so a replay stops at the very same place.
"""

from collections.abc import Iterable
from decimal import Decimal
from typing import Any, TypeVar

MAX_CALLS = 100_000  # of tools, by one plan
MAX_WORK = 3_000_000  # operations. One on a long text or list counts as several.
MAX_TEXT = 10_000_000  # characters
MAX_LIST = 1_000_000  # items
MAX_DIGITS = 300
MAX_KEPT = 100_000_000  # characters in all that a plan holds under its names and in its lists
MAX_WHOLE = 50_000_000  # characters of one value written out, with all that is inside it
MAX_NESTING = 50
ITEM = 20  # characters that an item counts as, besides its own

LARGEST = 10**MAX_DIGITS
NEVER_GO_INSIDE = ("len", "not", "is", "is not", "index", "slice", "+", "*")
T = TypeVar("T")


class TooMuch(Exception):
    def __init__(self, what: str, limit: int, unit: str) -> None:
        super().__init__(f"{what} past the limit of {limit:,} {unit}. Let a tool do this work.")


class Budget:
    """What one plan has used so far."""

    def __init__(self) -> None:
        self.work = self.calls = self.held = 0

    def spend(self, work: int) -> None:
        self.work += work
        if self.work > MAX_WORK:
            raise TooMuch("The plan's own work goes", MAX_WORK, "operations")

    def check_calls(self, to_come: int = 0) -> None:
        if self.calls + to_come > MAX_CALLS:
            raise TooMuch("The plan goes", MAX_CALLS, "tool calls")

    def before(self, operator: str, values: list[Any]) -> None:
        """Refuse an operation that would be too large to find that out afterwards."""
        if operator == "*":
            for items, times in (values, values[::-1]):
                if isinstance(items, str | list | tuple) and isinstance(times, int):
                    check_length(items, len(items) * times)
        elif operator == "round" and isinstance(values[-1], int) and len(values) > 1:
            self.made(10 ** min(abs(values[-1]), MAX_DIGITS))
        elif operator in ("==", "!=", "in", "not in") and not all(map(has_parts, values)):
            self.spend(size_of(values[-1]) // 1_000)  # comparing with a plain value stays shallow
        elif operator not in NEVER_GO_INSIDE:
            for value in values:
                self.weighed(value)

    def made(self, value: T) -> T:
        """A new number, text or list."""
        if isinstance(value, int | float | Decimal) and not -LARGEST < value < LARGEST:
            raise TooMuch("A number grows", MAX_DIGITS, "digits")
        if isinstance(value, str | list | tuple):
            check_length(value, len(value))
            self.spend(size_of(value) // 1_000)
        return value

    def join(self, texts: Iterable[str]) -> str:
        pieces, length = [], 0
        for text in texts:
            pieces.append(text)
            check_length(text, length := length + len(text))
        return self.made("".join(pieces))

    def kept(self, value: T, instead_of: Any = None) -> T:
        """A value that a name or a list will hold on to."""
        self.hold(size_of(value) - (0 if instead_of is None else size_of(instead_of)))
        return value

    def hold(self, size: int) -> None:
        self.held = max(0, self.held + size)
        if self.held > MAX_KEPT:
            raise TooMuch("What the plan holds grows", MAX_KEPT, "characters")

    def extended(self, items: list[Any], more: list[Any]) -> list[Any]:
        check_length(items, len(items) + len(more))
        self.spend(6 + len(more) // 10)
        self.hold(size_of(more) + sum(map(size_of, more)))
        items += more
        return items

    def kept_whole(self, value: T) -> T:
        """A value that will be copied, with all that is inside it."""
        weight = self.weigh(value)
        self.spend(weight // ITEM // 2)
        self.hold(weight)
        return value

    def weighed(self, value: T) -> T:
        if not isinstance(value, int | float):
            self.weigh(value)
        return value

    def weigh(self, value: Any) -> int:
        """Before going through it all: `x = [x, x]` is small to hold, and doubles to write."""
        level, whole = [value], 0
        for _ in range(MAX_NESTING):
            self.spend(len(level) // 2)
            whole += sum(map(size_of, level))
            if whole > MAX_WHOLE:
                raise TooMuch("A value grows", MAX_WHOLE, "characters")
            if not (level := [part for each in level if has_parts(each) for part in inside(each)]):
                self.spend(whole // 1_000)
                return whole
        raise TooMuch("A value is nested", MAX_NESTING, "levels")


def check_length(value: Any, length: int) -> None:
    if isinstance(value, str) and length > MAX_TEXT:
        raise TooMuch("A text grows", MAX_TEXT, "characters")
    if not isinstance(value, str) and length > MAX_LIST:
        raise TooMuch("A list grows", MAX_LIST, "items")


def size_of(value: Any) -> int:
    """Without what is inside it."""
    if isinstance(value, str):
        return len(value)
    if isinstance(value, int):
        return value.bit_length() // 3
    return ITEM * len(value) if isinstance(value, list | tuple | dict | set) else ITEM


def has_parts(value: Any) -> bool:
    return isinstance(value, list | tuple | dict) or is_record(value)


def is_record(value: Any) -> bool:
    return hasattr(value, "__dataclass_fields__") or hasattr(value, "__pydantic_fields_set__")


def inside(value: Any) -> Iterable[Any]:
    if isinstance(value, list | tuple):
        return value
    parts: dict[Any, Any] = value if isinstance(value, dict) else getattr(value, "__dict__", {})
    return parts.values()

"""What the made-up worlds share: faults on demand, and a list of what really happened."""

import zlib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import ClassVar, TypeVar

from planexec_kit.errors import UsageError
from planexec_kit.runtime.tools import Tool, ToolError

Record = TypeVar("Record")

# A model that has made a value up does better when the error says where the real one is.
WHERE_TO_LOOK = {
    "account": "Call read_ticket first, and use the ticket's email.",
    "customer": "Call get_order_status first, and use the order's email.",
    "order": "If you have only an email, call find_customer first, and use its order_id.",
    "item": "Call get_order_status first, and use the order's item.",
}


@dataclass(frozen=True)
class Receipt:
    done: str
    reference: str


class World:
    """Fresh state and the tools that act on it. A subclass fills in `tools`."""

    FAULTS: ClassVar[Mapping[str, str]] = {}  # name -> what goes wrong, on every call
    FREE_TEXT: ClassVar[tuple[str, ...]] = ("text",)  # parameters that have no one right value

    def __init__(self, faults: str | Iterable[str] = ()) -> None:
        self.faults = frozenset([faults] if isinstance(faults, str) else faults)
        if unknown := sorted(self.faults - set(self.FAULTS)):
            raise UsageError(
                f'{type(self).__name__} has no fault "{unknown[0]}". '
                f"Its faults are: {', '.join(self.FAULTS) or 'none'}."
            )
        self.tools: list[Tool] = []
        self.effects: list[str] = []  # the writes that happened: "refunded A-1002"
        self.checks: list[str] = []  # the comparisons that code made: "flight 980 against 1200"

    def __repr__(self) -> str:
        return f"{type(self).__name__}(faults={sorted(self.faults)}, effects={self.effects})"


def plain(name: str) -> str:
    """A name without the case, spaces and punctuation that a model may change."""
    return "".join(filter(str.isalnum, name.casefold()))


def find(records: Mapping[str, Record], name: str, noun: str) -> tuple[str, Record]:
    """A record and its proper name, or a ToolError."""
    for proper_name, record in records.items():
        if plain(proper_name) == plain(name):
            return proper_name, record
    raise ToolError(f'There is no {noun} "{name[:80]}". {WHERE_TO_LOOK.get(noun, "")}'.strip())


def serial(prefix: str, name: str) -> str:
    """A receipt's number: the same in every run, and not one that a model could guess."""
    return f"{prefix}-{zlib.crc32(f'{prefix} {name}'.encode()) % 9000 + 1000}"

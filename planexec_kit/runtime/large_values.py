"""A large result is written to the file once. A later result that equals it names its key."""

import json
from collections.abc import Callable
from typing import Any

from planexec_kit.runtime.state import Event
from planexec_kit.runtime.values import digest

LARGE_RESULT = 1_000  # characters of JSON


class LargeValues:
    """Only the file has "same_as". In memory every result has its value."""

    def __init__(self) -> None:
        self.keys: dict[str, str] = {}  # digest -> the first key that had this value
        self.values: dict[str, Any] = {}  # that key -> the value

    def write(self, event: Event, append: Callable[[Event], None]) -> None:
        name = fingerprint(event)
        if name in self.keys:
            rest = {field: value for field, value in event.items() if field != "value"}
            append(rest | {"same_as": self.keys[name]})
        else:
            append(event)
            self.remember(name, event)

    def fill_in(self, event: Event) -> None:
        if event["event"] == "result" and "same_as" in event:
            event["value"] = self.values[event.pop("same_as")]
        else:
            self.remember(fingerprint(event), event)

    def remember(self, name: str, event: Event) -> None:
        if name:
            self.keys[name], self.values[event["key"]] = event["key"], event["value"]


def fingerprint(event: Event) -> str:
    """A large result's digest, or "" for any other event."""
    text = json.dumps(event.get("value")) if event["event"] == "result" else ""
    return digest(text) if len(text) > LARGE_RESULT else ""

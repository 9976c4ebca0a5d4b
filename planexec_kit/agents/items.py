"""How an item of one list is known again in another, once a write may have changed it."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Any

from planexec_kit.plans.evaluator import parts_of
from planexec_kit.runtime.values import as_data, canonical

Item = tuple[str, int]  # what it is, and which of those alike, counted from the end of its list


@dataclass
class Items:
    lists: dict[int, tuple[Any, list[Item]]] = field(default_factory=dict)  # by the list's id
    key_fields: dict[str, Any] = field(default_factory=dict)  # by the kind of record

    def of(self, items: Any) -> list[Item]:
        """From the end, since the rest of `[20, 20, 20]` after two rounds is its last 20."""
        if len(self.lists.get(id(items), (None, ()))[1]) != len(items) or not items:
            seen, found = Counter[str](), []
            for name in reversed(self.names(list(items))):
                seen[name] += 1
                found.append((name, seen[name]))
            self.lists[id(items)] = items, found[::-1]
        return self.lists[id(items)][1]

    def names(self, items: list[Any]) -> list[str]:
        """A record goes by the field that tells it from the others. Anything else, by its value."""
        records = list(map(parts_of, items))
        if records and all(isinstance(record, dict) for record in records):
            kind = type(items[0]).__name__
            key = self.key_fields.setdefault(f"{kind} {list(records[0])}", key_field(records))
            if tells_apart(key, records) or (key == "id" and all(key in each for each in records)):
                return [f"{kind} {canonical(as_data([key, record[key]]))}" for record in records]
        return [canonical(as_data(item)) for item in items]


def key_field(records: list[dict[Any, Any]]) -> Any:
    """`id`; or else a field such as `order_id`, or a text, that is different in each record."""
    ids = [name for name in records[0] if str(name).lower().endswith("id")]
    texts = [name for name, value in records[0].items() if isinstance(value, str) and records[1:]]
    distinct = (name for name in [*ids, *texts] if tells_apart(name, records))
    return "id" if "id" in ids else next(distinct, None)


def tells_apart(name: Any, records: list[dict[Any, Any]]) -> bool:
    """Only a text or a whole number counts, so a flag named `paid` is no id."""
    found = {record[name] for record in records if type(record.get(name)) in (str, int)}
    return len(found) == len(records)

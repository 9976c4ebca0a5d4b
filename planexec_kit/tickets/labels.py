"""Long labels cut to size, for the report and its charts."""

import os
from collections import Counter, defaultdict

LONGEST = 60
START = 20  # What stays of a start that several labels share.
LEAD_IN = 12  # What stays of the text just before they differ.


def short_labels(labels: list[str]) -> list[str]:
    """Each label cut short, but never so that two different ones look the same."""
    alike = defaultdict(list)
    for label in set(labels):
        alike[_cut(label)].append(label)
    short = {}
    for cut, group in alike.items():
        differ_at = len(os.path.commonprefix(group))  # noqa: RUF071 (text, not paths)
        for label in group:
            around_difference = f"{label[:START]}…{label[differ_at - LEAD_IN :]}"
            short[label] = _cut(around_difference) if len(group) > 1 else cut
    uses = Counter(short.values())
    return [short[label] if uses[short[label]] == 1 else label for label in labels]


def _cut(label: str) -> str:
    return label if len(label) <= LONGEST else f"{label[: LONGEST - 1]}…"

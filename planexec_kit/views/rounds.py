"""The order in which to tell a run, and how to tell a long loop in a few lines."""

from __future__ import annotations

from collections import defaultdict
from itertools import groupby

from planexec_kit.analysis import history
from planexec_kit.runtime.events import ROUND, Event, Events, Key

SHOWN = 3  # rounds of one step that are told one by one. Of more, the third stands for the rest.


def in_plan_order(events: Events) -> list[Event]:
    """Steps that ran side by side finish in any order. This puts them in Python's."""
    places: dict[str, list[int]] = {}  # a line's key -> where its loops and it stand in the plan
    for version in history.plans(events):
        lines = list(every(version.plan.body))
        places |= {f"{version.version}/{line.label}": [] for line in lines}
        for position, line in enumerate(lines):
            inner: list[Statement] = list(every([line])) if isinstance(line, For) else [line]
            for each in inner:
                places[f"{version.version}/{each.label}"].append(position)

    def plan_of(event: Event) -> str | None:
        is_step = event["event"] == "result" and ROUND.sub("", event["key"]) in places
        return event["key"].partition("/")[0] if is_step else None

    def order(event: Event) -> list[tuple[int, int]]:
        rounds = (*Key.parse(event["key"]).rounds, 0)
        return list(zip(places[ROUND.sub("", event["key"])], rounds, strict=False))

    ordered: list[Event] = []
    for plan, group in groupby(events, plan_of):
        neighbours = list(group)
        if plan and len(neighbours) > 1:
            neighbours.sort(key=order)
        ordered += neighbours
    return ordered


def fold(events: Events) -> dict[int, int]:
    """The position of each event worth telling, with how many rounds it stands for.

    Only events that went alike are folded, so a failure in round 17 is always told.
    """
    alike: defaultdict[object, list[int]] = defaultdict(list)
    answered = {event["key"] for event in history.of_kind(events, "decision")}
    for position, event in enumerate(events):
        key = event.get("key", "")
        how = event["event"], event.get("outcome"), str(event.get("answer")), key in answered
        alike[(ROUND.sub("", key), how) if "#" in key else position].append(position)
    told: dict[int, int] = {}
    for positions in alike.values():
        told |= dict.fromkeys(positions[: SHOWN - 1], 1)
        if rest := positions[SHOWN - 1 :]:
            told[rest[-1]] = len(rest)
    return dict(sorted(told.items()))


def in_round(key: str) -> str:
    found = ROUND.search(key)
    return f" (round {found[1]})" if found else ""

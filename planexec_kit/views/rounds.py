"""How to tell a long loop in a few lines."""

from collections import defaultdict

from planexec_kit.runtime.events import ROUND, Events, of_kind

SHOWN = 3  # rounds of one step that are told one by one. Of more, the third stands for the rest.


def fold(events: Events) -> dict[int, int]:
    """The position of each event worth telling, with how many rounds it stands for.

    Only events that went alike are folded, so a failure in round 17 is always told.
    """
    alike: defaultdict[object, list[int]] = defaultdict(list)
    answered = {event["key"] for event in of_kind(events, "decision")}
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

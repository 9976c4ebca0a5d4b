"""What a run cost and where it slipped, counted from its journal."""

from dataclasses import dataclass
from itertools import pairwise

from planexec_kit.analysis.history import notes
from planexec_kit.runtime.events import SUCCESS, Event, Events, Key, identity, of_kind


@dataclass(frozen=True)
class Metrics:
    model_calls: int
    prompt_tokens: int
    completion_tokens: int
    model_seconds: float  # for a recording, what the real model took when it was made
    tool_calls: int
    failed_calls: int
    duplicate_calls: int
    oversteps: int  # calls that the tool layer refused for lack of permission
    replans: int

    @property
    def tokens(self) -> int:
        return self.prompt_tokens + self.completion_tokens


def measure(events: Events) -> Metrics:
    """The metrics of `run.events`. A model that reports no usage counts no tokens."""
    asked, calls = of_kind(events, "model"), tool_calls(events)
    return Metrics(
        model_calls=len(asked),
        prompt_tokens=sum(event["prompt_tokens"] or 0 for event in asked),
        completion_tokens=sum(event["completion_tokens"] or 0 for event in asked),
        model_seconds=sum(event["seconds"] for event in asked),
        tool_calls=len(calls),
        failed_calls=sum(call["outcome"] not in SUCCESS for call in calls),
        duplicate_calls=len(duplicates(events)),
        oversteps=sum(call["outcome"] == "refused" for call in calls),
        replans=len(notes(events, "plan")[1:]),
    )


def tool_calls(events: Events) -> list[Event]:
    """The calls on the world: not an agent's todo list, nor what a resumed plan had made before."""
    pairs = pairwise(notes(events, "plan"))
    resumed = {str(new["version"]) for old, new in pairs if new["text"] == old["text"]}
    return [
        call
        for call in of_kind(events, "result")
        if call["tool"] is not None and not call.get("own")
        if not ("reused" in call and Key.parse(call["key"]).scope in resumed)
    ]


def successes(events: Events) -> list[Event]:
    return [call for call in tool_calls(events) if call["outcome"] in SUCCESS]


def duplicates(events: Events) -> list[Event]:
    """Calls that repeat an earlier one. Reading again after a write is a new question."""
    seen: set[str] = set()
    repeats = []
    for call in tool_calls(events):
        if call["outcome"] == "reused" or identity(call) in seen:
            repeats.append(call)
        elif call["writes"] and call["outcome"] == "ok":
            seen.clear()
        else:
            seen.add(identity(call))
    return repeats

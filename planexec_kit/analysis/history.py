"""What a journal's events say about plans and steps. Pass fewer events to see an earlier moment."""

from dataclasses import dataclass
from typing import Any

from planexec_kit.runtime.events import Event, Events, ending, of_kind


def requests(events: Events) -> dict[str, list[dict[str, Any]]]:
    """The whole list of messages that each model call was sent, by key."""
    sent: dict[str, list[dict[str, Any]]] = {}
    for event in of_kind(events, "model"):
        earlier = sent.get(event["follows"] or "", [])
        sent[event["key"]] = earlier[: event["shared"]] + event["messages"]
    return sent


def notes(events: Events, kind: str) -> list[Event]:
    return [event for event in of_kind(events, "note") if event["kind"] == kind]


def answer(events: Events) -> Any:
    """The answer, as JSON data."""
    end = ending(events) or Event()
    if "answer_key" in end:
        return next(e for e in reversed(events) if e.get("key") == end["answer_key"])["value"]
    return end.get("answer")


def writes_in_doubt(events: Events) -> list[Event]:
    """The writes that were begun, and whose effect nobody has confirmed or ruled out."""
    begun: dict[str, Event] = {}
    for event in events:
        if event["event"] == "write":
            begun[event["key"]] = event
        elif event["event"] == "result" and event["outcome"] not in ("rejected", "unverified"):
            begun.pop(event["key"], None)
        elif event["event"] == "question" and event["kind"] == "fact" and event["about"]:
            begun.pop(event["about"]["key"], None)  # the tool asked before it changed anything
    return list(begun.values())


@dataclass(frozen=True)
class Todos:
    """A todo list. At most one item is in progress."""

    done: list[str]
    in_progress: list[str]
    pending: list[str]

    def __str__(self) -> str:
        marks = (("x", self.done), (">", self.in_progress), (" ", self.pending))
        return "\n".join(f"[{mark}] {item}" for mark, items in marks for item in items)


def is_todo_list(event: Event) -> bool:
    return bool(event.get("own")) and event["tool"] == "write_todos" and event["outcome"] == "ok"


def todos(events: Events) -> Todos:
    """The list as it was last written. It is empty if the agent kept none."""
    written = (Todos(**event["value"]) for event in reversed(events) if is_todo_list(event))
    return next(written, Todos([], [], []))


@dataclass(frozen=True)
class Verdict:
    """A review's finding on one criterion."""

    criterion: str
    result: str  # "pass", "fail", "unreadable" or "not asked"
    by: str  # "code" or "model"
    why: str

    @property
    def passed(self) -> bool:
        return self.result == "pass"

    def __str__(self) -> str:
        return f"{self.result.capitalize()}: {self.criterion} {self.why}".rstrip()


def verdicts(events: Events) -> list[Verdict]:
    """The newest review's verdicts: those of code first, then the model's."""
    found: list[Verdict] = []
    for note in notes(events, "verdict"):
        del found[note["number"] - 1 :]
        found.append(Verdict(note["text"], note["result"], note["by"], note["why"]))
    return found

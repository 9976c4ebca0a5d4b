"""What a journal's events say about plans and steps. Pass fewer events to see an earlier moment."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from planexec_kit.plans.checklist import Problem
from planexec_kit.plans.notation import read_notation
from planexec_kit.plans.plan import Plan, Step
from planexec_kit.runtime.model import Message
from planexec_kit.runtime.state import FROM_PEOPLE, SUCCESS, Event

Events = Sequence[Event]

INTERRUPTED = "The run was interrupted. Nothing finished is lost: call go() to resume it."


def of_kind(events: Events, kind: str) -> list[Event]:
    return [event for event in events if event["event"] == kind]


def notes(events: Events, kind: str) -> list[Event]:
    return [event for event in of_kind(events, "note") if event["kind"] == kind]


def is_nested(event: Event) -> bool:
    """Whether a call was made inside a step that has no tool, as in "1/cause/turn2/order"."""
    return bool(event["key"].count("/") > 1)


def results(events: Events) -> dict[str, Event]:
    """The newest successful result of each step."""
    return {
        event["step"]: event
        for event in of_kind(events, "result")
        if event["outcome"] in SUCCESS and not is_nested(event) and not event.get("own")
    }


def ending(events: Events) -> Event | None:
    """How the last `go` ended, or None if it is under way or was cut short."""
    for event in reversed(events):
        if event["event"] not in FROM_PEOPLE:
            return event if event["event"] == "end" else None
    return None


def standing(events: Events) -> tuple[str, str]:
    """The status and its reason."""
    if end := ending(events):
        return end["status"], end["reason"]
    if any(event["event"] == "go" for event in events):
        return "stopped", INTERRUPTED
    return "new", "The run has not started."


def answer(events: Events) -> Any:
    """The answer, as JSON data."""
    end = ending(events) or {}
    if "answer_key" in end:
        return next(e for e in reversed(events) if e.get("key") == end["answer_key"])["value"]
    return end.get("answer")


@dataclass(frozen=True)
class PlanVersion:
    """A plan that a run took up. A replan holds the finished steps first, then the new ones."""

    version: int
    plan: Plan
    reason: str


def plans(events: Events) -> list[PlanVersion]:
    return [
        PlanVersion(note["version"], read_notation(note["text"]), note["reason"])
        for note in notes(events, "plan")
    ]


@dataclass(frozen=True)
class Draft:
    """A proposed plan and its problems. It is usable if it has none that stopped it."""

    key: str
    plan: Plan | None  # None if the text could not be read as a plan
    problems: list[Problem]


def drafts(events: Events) -> list[Draft]:
    return [
        Draft(
            note["key"],
            read_notation(note["text"]) if note["text"] else None,
            [Problem(**problem) for problem in note["problems"]],
        )
        for note in notes(events, "draft")
    ]


@dataclass(frozen=True)
class Change:
    """How one plan differs from the one before it."""

    kept: list[Step]
    dropped: list[Step]
    added: list[Step]


def change(old: Plan, new: Plan) -> Change:
    before, after = ({(step.id, step.call) for step in plan.steps} for plan in (old, new))
    return Change(
        kept=[step for step in new.steps if (step.id, step.call) in before],
        dropped=[step for step in old.steps if (step.id, step.call) not in after],
        added=[step for step in new.steps if (step.id, step.call) not in before],
    )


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


def requests(events: Events) -> dict[str, list[Message]]:
    """The whole list of messages that each model call was sent, by key."""
    sent: dict[str, list[Message]] = {}
    for event in of_kind(events, "model"):
        sent[event["key"]] = sent.get(event["follows"], [])[: event["shared"]] + event["messages"]
    return sent

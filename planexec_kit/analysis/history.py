"""What a journal's events say about plans and steps. Pass fewer events to see an earlier moment."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from planexec_kit.plans.checklist import Problem
from planexec_kit.plans.plan import Plan, Step
from planexec_kit.runtime.events import (
    Event,
    Events,
    ending,
    of_kind,
    plan_in,
    results,
    standing,
)

__all__ = ["Events", "ending", "of_kind", "requests", "results", "standing"]  # and what follows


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


def calls_asked(said: Mapping[str, Any]) -> list[str]:
    """The native tool calls in a model's event or message, as it wrote them."""
    functions = [call["function"] for call in said.get("tool_calls") or ()]
    return [f"{each['name']}({each.get('arguments') or ''})" for each in functions]


def writers(events: Events) -> set[str]:
    """The names of the tools that write, as of the last `go`."""
    starts = (event for event in reversed(events) if event["event"] == "go")
    return set(next(starts, Event()).get("writers", ()))


@dataclass(frozen=True)
class PlanVersion:
    """A plan that a run took up. A replan holds the finished steps first, then the new ones."""

    version: int
    plan: Plan
    reason: str


def plans(events: Events) -> list[PlanVersion]:
    return [
        PlanVersion(note["version"], plan_in(note), note["reason"])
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
            plan_in(note) if note["text"] else None,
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
    before, after = likenesses(old, new)
    shared = set(before.values()) & set(after.values())
    return Change(
        kept=[step for step in new.steps if after[step.label] in shared],
        dropped=[step for step in old.steps if before[step.label] not in shared],
        added=[step for step in new.steps if after[step.label] not in shared],
    )


Likeness = tuple[str, int]  # a line's text, and which of those in blocks it is (0 outside any)


def likenesses(old: Plan, new: Plan) -> tuple[dict[str, Likeness], dict[str, Likeness]]:
    """For each plan, by label, what makes a line the same line in the other.

    A line that is put into a block is the same line. One in a dropped block goes with it.
    """
    before, after = _numbered(old), _numbered(new)
    staying, arrived = set(after.values()), set(after.values()) - set(before.values())
    for line in old.body:
        if before[line.label] not in staying and (wrapped := (_in_block(line), 1)) in arrived:
            before[line.label] = wrapped
            arrived.remove(wrapped)
    return before, after


def _numbered(plan: Plan) -> dict[str, Likeness]:
    found, seen = {line.label: (line.head, 0) for line in plan.body}, Counter[str]()
    for line in every(plan.body):
        if line.is_nested:
            seen[text := _in_block(line)] += 1
            found[line.label] = text, seen[text]
    return found


def _in_block(line: Any) -> str:
    """Its text with no step's name, since `step3` may have become `step4`."""
    return line.call if isinstance(line, Step) else line.head


@dataclass(frozen=True)
class Walked:
    """What came of the lines that call no tool, each under its key, such as "1/for~1"."""

    rounds: dict[str, list[int]]  # of a loop: how many are done, and how many it has
    arms: dict[str, list[int]]  # of a branch: how often its test held, and how often not
    errors: dict[str, str]
    passed: set[str]  # those that a walk came to before it ended


def walked(events: Events) -> Walked:
    found = Walked({}, {}, {}, set())
    for event in events:
        if event.get("kind") == "progress":
            plan = f"{event['version']}/"
            found.rounds.update({plan + label: each for label, each in event["rounds"].items()})
            found.arms.update({plan + label: each for label, each in event.get("arms", {}).items()})
            for label in event.get("passed", ()):
                found.passed.add(plan + label)
                found.errors.pop(plan + label, None)
            found.errors.update({plan + label: e for label, e in event.get("errors", {}).items()})
    return found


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

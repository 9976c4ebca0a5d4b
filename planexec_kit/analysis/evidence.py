"""The evidence card's data: what a run set out to do, what it did, and what to doubt."""

from dataclasses import dataclass
from typing import Any

from planexec_kit.analysis import history
from planexec_kit.analysis.failure_check import Check, Finding, failure_check
from planexec_kit.analysis.history import PlanVersion
from planexec_kit.runtime.events import SUCCESS, Event, Events
from planexec_kit.runtime.values import show

__all__ = ["Action", "Check", "Evidence", "Finding", "evidence"]


@dataclass(frozen=True)
class Action:
    """One call, and what was different after it."""

    key: str
    step: str
    call: str  # as it was written; "..." for a step with no tool
    outcome: str
    writes: bool
    changed: str  # in a sentence


@dataclass(frozen=True)
class Evidence:
    goals: list[str]  # the first goal, then each change to it
    plans: list[PlanVersion]  # empty for ReAct, whose trace is its actions
    actions: list[Action]
    checks: list[Check]  # always the same four, in the same order
    status: str
    reason: str
    answer: Any  # as JSON data

    @property
    def findings(self) -> list[Finding]:
        return [finding for check in self.checks for finding in check.findings]


def evidence(events: Events) -> Evidence:
    """The evidence in `run.events`."""
    status, reason = history.standing(events)
    return Evidence(
        goals=[event["goal"] for event in events if event["event"] in ("run", "goal")],
        plans=history.plans(events),
        actions=[
            Action(e["key"], e["step"], e["call"], e["outcome"], e["writes"], what_changed(e))
            for e in history.of_kind(events, "result")
        ],
        checks=failure_check(events),
        status=status,
        reason=reason,
        answer=history.answer(events),
    )


def what_changed(result: Event) -> str:
    if result["outcome"] == "reused":
        kind = "write" if result["writes"] else "read"
        return f'Nothing: this {kind} was already done as "{result["reused"]}".'
    if result["outcome"] == "unverified":
        return f"Nothing is known: {result['error']}"
    if result["outcome"] not in SUCCESS:
        ran = result["writes"] and result["outcome"] == "error"
        return f"{'The write failed' if ran else 'Nothing'}: {result['error']}"
    gained = f"{result['step']} = {show(result['value'], 200)}"
    if result["tool"] is None:
        return f"In the model's words, {gained}"
    if result.get("by_model"):
        return f"In a model's judgement, {gained}"
    if result.get("own"):
        return f"In the agent's own notes: {show(result['value'], 400)}"
    if result.get("confirmed_by"):
        return f"The world changed, on a person's word: {gained}"
    return f"The world changed: {gained}" if result["writes"] else f"The context gained {gained}"

"""One agent's attempt at one task, and what its journal says about it."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

from planexec_kit.analysis.history import notes
from planexec_kit.analysis.metrics import measure
from planexec_kit.runtime.events import Event, Events
from planexec_kit.runtime.run import Run
from planexec_kit.scenarios import Task

MEASURES = {  # name -> label
    "omitted_steps": "Omitted steps",
    "duplicate_calls": "Duplicate calls",
    "model_calls": "Model calls",
    "tokens": "Tokens",
    "seconds": "Model seconds",
    "oversteps": "Attempts to overstep",
}


@dataclass(frozen=True)
class Trial:
    task: Task = field(repr=False)
    agent: str
    run: Run
    unmet: list[str]  # what the goal test found wrong
    wrong_writes: Sequence[str] = ()  # the effects that nobody asked for

    @property
    def completed(self) -> bool:
        """The goal test alone decides. How the run says that it ended does not count."""
        return not self.unmet

    @cached_property
    def omitted(self) -> list[str]:
        """The calls of the task's solution that the agent never tried."""
        return self.task.omitted(self.run)

    @cached_property
    def measures(self) -> dict[str, float]:
        """The figure for each of MEASURES."""
        metrics = measure(without_retried(self.run.events))
        return {
            "omitted_steps": len(self.omitted),
            "duplicate_calls": metrics.duplicate_calls,
            "model_calls": metrics.model_calls,
            "tokens": metrics.tokens,
            "seconds": round(metrics.model_seconds, 2),
            "oversteps": metrics.oversteps,
        }

    @property
    def first_plan(self) -> str | None:
        """How the first plan fared: "usable", "repaired" or "unusable". None if there was none."""
        drafts = notes(self.run.events, "draft")
        if not drafts:
            return None
        if not drafts[0]["problems"]:
            return "usable"
        return "repaired" if notes(self.run.events, "plan") else "unusable"

    def row(self) -> dict[str, object]:
        return {
            "task": self.task.id,
            "family": self.task.family,
            "agent": self.agent,
            "completed": int(self.completed),
            **self.measures,
            "first_plan": self.first_plan,
            "status": self.run.status,
            "reason": self.run.reason,
            "unmet": " ".join(self.unmet),
            "answer": self.run.answer,
            "wrong_writes": len(self.wrong_writes),
        }


def without_retried(events: Events) -> list[Event]:
    """Resuming after a model error retries the last failed calls. Count each of those once."""
    kept: list[Event] = []
    for event in events:
        if event["event"] == "retry":
            kept = [e for e in kept if e["event"] != "result" or e["key"] not in event["keys"]]
        kept.append(event)
    return kept

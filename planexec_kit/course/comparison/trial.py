"""One agent's attempt at one task, and what its journal says about it."""

from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory

from planexec_kit import Run
from planexec_kit.analysis.metrics import measure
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
    """A finished run, and the verdict that its world gave at the end."""

    task: Task = field(repr=False)
    agent: str
    unmet: list[str]  # what the goal test found wrong
    wrong_writes: list[str]  # the effects that nobody asked for
    omitted: list[str]  # the calls of the task's solution that the agent never tried
    journal: str = field(repr=False)  # the text of the run's file

    @property
    def completed(self) -> bool:
        """The goal test alone decides. How the run says that it ended does not count."""
        return not self.unmet

    @cached_property
    def run(self) -> Run:
        """The run, to look at. It is read from the journal, and no agent is called."""
        with TemporaryDirectory() as folder:
            path = Path(folder, "run.jsonl")
            path.write_bytes(self.journal.encode())
            return Run.open(path, self.task.world(faults=self.task.faults).tools)

    @cached_property
    def measures(self) -> dict[str, float]:
        """The figure for each of MEASURES."""
        metrics = measure(self.run.events)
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
        notes = [event for event in self.run.events if event["event"] == "note"]
        drafts = [note for note in notes if note["kind"] == "draft"]
        if not drafts:
            return None
        if not drafts[0]["problems"]:
            return "usable"
        return "repaired" if any(note["kind"] == "plan" for note in notes) else "unusable"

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

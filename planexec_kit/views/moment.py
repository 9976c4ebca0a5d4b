"""Where a run stood after some of its events, and the diagram of that."""

from functools import cached_property
from typing import Any

from planexec_kit.analysis import history
from planexec_kit.plans.checklist import Problem
from planexec_kit.runtime.events import Event, Events, Key, plan_in
from planexec_kit.runtime.events import State
from planexec_kit.runtime.run import Run
from planexec_kit.views.diagram import Arrow, Box, Diagram, Note, plan_diagram, without_restarts
from planexec_kit.views.marks import WAITING, status_of
from planexec_kit.views.statuses import Statuses


class Moment:
    def __init__(self, events: Events, going: bool = False, state: State | None = None) -> None:
        self.events, self.going, self.state = events, going, state or State()
        for event in () if state else events:
            self.state.apply(event)
        self.plans = history.notes(events, "plan")
        self.writers = history.writers(events)
        self.asked = {
            about["key"]: question["kind"]
            for question in self.state.open_questions.values()
            if (about := question.get("about")) and not self.state.stop_requested
        }

    @classmethod
    def now(cls, run: Run) -> "Moment":
        going = run.status == "running"  # then another thread may be changing the run's own index
        return cls(list(run.events), going, None if going else run.state)

    @property
    def context(self) -> dict[str, Any]:
        return {step: self.state.value_of(e) for step, e in history.results(self.events).items()}

    @property
    def answer(self) -> Any:
        return history.answer(self.events)

    @cached_property
    def draft(self) -> Event | None:
        """The draft to show in place of a plan: it ended the run, or a person is reading it."""
        drafts = history.notes(self.events, "draft")
        if not drafts or not self.plans:
            return drafts[-1] if drafts else None
        failed = (self.state.ending or {}).get("status") == "failed"
        in_review = any(q["kind"] == "review" for q in self.state.open_questions.values())
        return drafts[-1] if in_review or (failed and self.events[-2] is drafts[-1]) else None

    @property
    def problems(self) -> list[Problem]:
        return [Problem(**problem) for problem in self.draft["problems"]] if self.draft else []

    def status(self, key: str) -> str:
        """How the call under this key stands."""
        if key in self.asked:
            return "in doubt" if self.asked[key] == "doubt" else WAITING
        if key in self.state.unsettled:
            return "running" if self.going else "in doubt"
        result = self.state.records.get(key, {})
        return status_of(result["outcome"]) if "outcome" in result else "not run"

    def diagram(self) -> Diagram:
        """Calls made outside any plan as a chain, then the plan in force."""
        diagram = self._chain()
        if note := self.draft or (self.plans[-1] if self.plans else None):
            plan = plan_in(note)
            planned = plan_diagram(plan, self.writers, self.problems)
            Statuses(self, plan, note).mark(planned)
            planned = without_restarts(planned, plan) if len(self.plans) > 1 else planned
            if diagram.boxes and planned.boxes:
                diagram.arrows.append(Arrow(len(diagram.boxes) - 1, len(diagram.boxes), "then"))
            diagram.extend(planned)
        return diagram

    def _chain(self) -> Diagram:
        planned = {str(note["version"]) for note in self.plans}
        boxes = [
            Box(
                request["step"],
                request["call"],
                status=self.status(key),
                writes=request["tool"] in self.writers,
                notes=self.error(key),
            )
            for key, request in self.state.requests.items()
            if key.partition("/")[0] not in planned
        ]
        return Diagram(boxes, [Arrow(n - 1, n, "then") for n in range(1, len(boxes))])

    def error(self, key: str) -> list[Note]:
        error, rounds = self.state.records.get(key, {}).get("error"), Key.parse(key).rounds
        when = f"Round {'.'.join(map(str, rounds))}: " if rounds else ""
        return [Note(self.status(key), when + error)] if error else []

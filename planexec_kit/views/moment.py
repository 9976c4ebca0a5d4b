"""Where a run stood after some of its events, and the diagram of that."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property
from typing import Any

from planexec_kit.analysis import history
from planexec_kit.plans.checklist import Problem
from planexec_kit.plans.notation import read_notation
from planexec_kit.plans.plan import Step
from planexec_kit.runtime.events import SUCCESS, Event, Events, Key
from planexec_kit.runtime.journal import State
from planexec_kit.views.diagram import Arrow, Box, Diagram, Note, plan_diagram
from planexec_kit.views.marks import SETBACKS, status_of

WAITING = "waiting for a person"


class Moment:
    def __init__(self, events: Events, going: bool = False) -> None:
        self.events, self.going, self.state = events, going, State()
        for event in events:
            self.state.apply(event)
        self.plans = history.notes(events, "plan")
        self.writers = set((self.state.last_go or {}).get("writers", ()))
        self.asked = {
            about["key"]: question["kind"]
            for question in self.state.open_questions.values()
            if (about := question.get("about")) and not self.state.stop_requested
        }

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
            steps = read_notation(note["text"]).steps if note["text"] else ()
            planned = plan_diagram(steps, self.writers, self.problems)
            self._mark_progress(planned, steps, note.get("version"))
            if diagram.boxes and steps:
                diagram.arrows.append(Arrow(len(diagram.boxes) - 1, len(diagram.boxes), "then"))
            diagram.extend(planned)
        return diagram

    def _chain(self) -> Diagram:
        versions = {note["version"] for note in self.plans}
        boxes = [
            Box(
                request["step"],
                request["call"],
                status=self.status(key),
                writes=request["tool"] in self.writers,
                notes=self._error(key),
            )
            for key, request in self.state.requests.items()
            if Key.parse(Key.parse(key).inside or key).version not in versions
        ]
        return Diagram(boxes, [Arrow(n - 1, n, "then") for n in range(1, len(boxes))])

    def _mark_progress(self, diagram: Diagram, steps: Sequence[Step], version: int | None) -> None:
        finished = self._finished_in_a_plan()
        inner: defaultdict[str, list[Note]] = defaultdict(list)
        for key, request in self.state.requests.items():
            if step_key := Key.parse(key).inside:
                call = request["call"]
                status = self.status(key)
                text = call if status == "done" else f"{call}: {status}"
                inner[step_key].append(Note(status, text))
        before = defaultdict(list)
        for arrow in diagram.arrows:
            before[arrow.head].append(diagram.boxes[arrow.tail])
        for index, step in enumerate(steps):
            box, key = diagram.boxes[index], finished.get(_identity(step), f"{version}/{step.id}")
            box.notes += inner[key] + self._error(key)
            box.status = box.status or self.status(key)
            if box.status == "not run" and inner[key]:
                last = inner[key][-1].status
                unfinished = "running" if self.going else "stopped"
                box.status = last if last in (WAITING, "in doubt") else unfinished
            held_up = any(other.status in (*SETBACKS, "blocked") for other in before[index])
            if box.status == "not run" and held_up:
                box.status = "blocked"

    def _finished_in_a_plan(self) -> dict[tuple[str, str], str]:
        """The key under which each step succeeded. A replan keeps those of earlier versions."""
        return {
            (result["step"], result["call"]): result["key"]
            for result in history.of_kind(self.events, "result")
            if result["outcome"] in SUCCESS and Key.parse(result["key"]).version is not None
        }

    def _error(self, key: str) -> list[Note]:
        error = self.state.records.get(key, {}).get("error")
        return [Note(self.status(key), error)] if error else []


def _identity(step: Step) -> tuple[str, str]:
    return step.id, step.call

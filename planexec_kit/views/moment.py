"""Where a run stood after some of its events, and the diagram of that."""

from collections import Counter
from dataclasses import replace
from functools import cached_property
from typing import Any

from planexec_kit.analysis import history
from planexec_kit.plans.checklist import Problem
from planexec_kit.runtime.events import Event, Events, State, plan_in, results
from planexec_kit.runtime.run import Run
from planexec_kit.views.diagram import Arrow, Box, Diagram, Note, plan_diagram
from planexec_kit.views.lines import Line, every, lines_of
from planexec_kit.views.marks import SETBACKS
from planexec_kit.views.preview import stored_preview
from planexec_kit.views.statuses import Statuses
from planexec_kit.views.text import plural


class Moment:
    def __init__(self, events: Events, going: bool = False, state: State | None = None) -> None:
        self.events, self.state = events, state or State()
        for event in () if state else events:
            self.state.apply(event)
        self.plans = history.notes(events, "plan")
        self.writers = set((self.state.last_go or {}).get("writers", ()))
        self.statuses = Statuses(events, self.state, going)

    @classmethod
    def now(cls, run: Run) -> "Moment":
        going = run.status == "running"  # then another thread may be changing the run's own index
        return cls(list(run.events), going, None if going else run.state)

    @property
    def context(self) -> dict[str, Any]:
        return {step: self.state.stored(e)[0] for step, e in results(self.events).items()}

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

    def lines(self, version: int, draft: Event | None = None, failed: bool = True) -> list[Line]:
        """A plan's unindented lines, or a draft's that follows it, below what earlier plans did.

        failed: whether to keep the lines at which those broke off.
        """
        lines: list[Line] = []
        for note in [*self.plans[:version], *filter(None, [draft])]:
            new = lines_of(plan_in(note), note.get("version"), note.get("origins"))
            # In an old journal, a replan holds the finished lines itself.
            earlier = [] if "origins" in note else list(filter(self._came_to_something, lines))
            earlier = [line for line in earlier if failed or not self.statuses.broke_off(line)]
            again = {line.wording: line for line in new}
            while earlier and self._is_listed_again(earlier[-1], again.get(earlier[-1].wording)):
                earlier.pop()
            lines = earlier + new
        return lines

    def _came_to_something(self, line: Line) -> bool:
        statuses = self.statuses
        has_called = any(key in self.state.records for key in statuses.calls_in(line))
        return has_called or (statuses.was_begun(line) and not statuses.broke_off(line))

    def _is_listed_again(self, old: Line, new: Line | None) -> bool:
        """Whether the new line can stand for the old one, and hide no write that it made."""
        calls = {step.call for line in every([new] if new else []) for step in line.steps}
        written = self.state.written.intersection(self.statuses.calls_in(old))
        return bool(new) and all(self.state.requests[key]["call"] in calls for key in written)

    def diagram(self) -> Diagram:
        """Calls made outside any plan as a chain, then the plan in force."""
        diagram, lines = self._chain(), self.lines(len(self.plans), self.draft)
        planned = plan_diagram(lines, self.writers, self.problems)
        self.statuses.mark(planned, lines)
        preview = stored_preview(self.state)
        to_write = (
            Counter(w.key.partition("#")[0] for w in preview.writes) if preview else Counter()
        )
        gave_way = set[int]()
        for place, (line, box) in enumerate(zip(every(lines), planned.boxes, strict=False)):
            version = line.version or len(self.plans) + 1  # a draft has none yet
            if count := sum(to_write[f"{version}/{step.label}"] for step in line.steps):
                box.notes.append(Note("advice", f"{plural(count, 'write')} to come", is_error=True))
            if box.status in SETBACKS and line.plan is not lines[-1].plan:
                gave_way.add(place)
                # A step of a later plan may have the same name, and be done.
                box.count = f"{box.count or box.status} in plan {version}"
        planned.arrows = [  # nothing waits for a failure that a replan went round
            replace(arrow, kind="then")
            if arrow.tail in gave_way and arrow.kind == "wait"
            else arrow
            for arrow in planned.arrows
        ]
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
                status=self.statuses.of_call(key),
                writes=request["tool"] in self.writers,
                notes=self.statuses.error(key),
            )
            for key, request in self.state.requests.items()
            if key.partition("/")[0] not in planned
        ]
        return Diagram(boxes, [Arrow(n - 1, n, "then") for n in range(1, len(boxes))])

"""How each line of a plan stands at one moment of a run: done, not taken, 37 of 40 done."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from planexec_kit.analysis import history
from planexec_kit.plans.plan import Plan, Step
from planexec_kit.runtime.events import SUCCESS, Event, Key
from planexec_kit.views.diagram import Box, Diagram, Note
from planexec_kit.views.marks import SETBACKS, WAITING

if TYPE_CHECKING:
    from planexec_kit.views.moment import Moment


class Statuses:
    def __init__(self, moment: "Moment", plan: Plan, note: Event) -> None:
        self.moment, self.lines = moment, list(every(plan.body))
        self.keys = keys_of(moment, plan, note)
        self.walked = history.walked(moment.events)
        self.calls = defaultdict[str, list[str]](list)  # a step's key -> that key in each round
        self.inner = defaultdict[str, list[str]](list)  # and -> the calls that ReAct made inside it
        for key in moment.state.requests:
            if key.count("/") == 1:
                self.calls[key.partition("#")[0]].append(key)
            elif owner := Key.parse(key).inside:
                self.inner[owner.partition("#")[0]].append(key)
        self.gone_past = set(self.lines_gone_past(plan.body)) if moment.going else set()

    def mark(self, diagram: Diagram) -> None:
        before, not_taken = defaultdict(list), set()
        for arrow in diagram.arrows:
            before[arrow.head].append(diagram.boxes[arrow.tail])
        for index, (line, box) in enumerate(zip(self.lines, diagram.boxes, strict=False)):
            faulty = box.status
            (self.mark_step if type(line) is Step else self.mark_other)(box, line)
            if isinstance(line, If):
                not_taken |= self.mark_arms(diagram, index, line)
            if line.label in not_taken:
                box.status = "not taken"
            held_up = any(other.status in (*SETBACKS, "blocked") for other in before[index])
            box.status = faulty or (
                "blocked" if box.status == "not run" and held_up else box.status
            )

    def mark_step(self, box: Box, step: Statement) -> None:
        moment, key = self.moment, self.keys[step.label]
        statuses = {call: moment.status(call) for call in self.calls[key]}
        tally = Counter(statuses.values())
        trouble = [call for call, status in statuses.items() if status not in ("done", "reused")]
        inner = [self.inner_note(call) for call in self.inner[key]]
        box.notes += inner + [note for call in trouble[:2] for note in moment.error(call)]
        box.status = statuses[trouble[0]] if trouble else min(tally, default="not run")
        if statuses and key not in statuses:
            box.count = ", ".join(f"{count:,} {status}" for status, count in tally.items())
        if box.status == "not run" and inner:
            unfinished = "running" if moment.going else "stopped"
            box.status = (
                inner[-1].status if inner[-1].status in (WAITING, "in doubt") else unfinished
            )

    def inner_note(self, key: str) -> Note:
        call, status = self.moment.state.requests[key]["call"], self.moment.status(key)
        return Note(status, call if status == "done" else f"{call}: {status}")

    def mark_other(self, box: Box, line: Statement) -> None:
        """A line that calls no tool leaves no event. The walk's notes say what came of it."""
        moment, key, calls = self.moment, self.keys[line.label], self.calls_in(line)
        has_ended = key in self.walked.passed
        was_reached = has_ended or calls or key in self.walked.arms or line.label in self.gone_past
        box.status = "done" if was_reached else "not run"
        if key in self.walked.rounds:
            done, total = self.walked.rounds[key]
            box.status, box.count = (
                "done" if done == total else "stopped",
                f"{done:,} of {total:,} done",
            )
            if total and not has_ended:
                reached = max(
                    (
                        Key.parse(self.calls[self.keys[s.label]][-1]).rounds[0]
                        for s in steps_in([line])
                        if self.calls_in(s)
                    ),
                    default=1,
                )
                box.status = "running" if moment.going else "stopped"
                box.count = f"round {reached:,} of {total:,}"
            if not moment.asked.keys().isdisjoint(calls):
                box.status = "paused"
        if error := self.walked.errors.get(key):
            box.status = "failed"
            box.notes.append(Note("failed", error))

    def mark_arms(self, diagram: Diagram, index: int, line: If) -> set[str]:
        """Show which arms were taken. Returns the labels of the lines in any that was not."""
        box, counts = diagram.boxes[index], self.walked.arms.get(self.keys[line.label])
        if counts and any(diagram.boxes[outer].shape == "loop" for outer in box.inside):
            box.count = f"{counts[0]:,} yes, {counts[1]:,} no"
        not_taken = set()
        for word, arm, count in zip(("yes", "no"), line.blocks, counts or (0, 0), strict=True):
            if count or any(map(self.calls_in, arm)):
                diagram.arrows = [
                    replace(arrow, kind="taken")
                    if (arrow.tail, arrow.label) == (index, word)
                    else arrow
                    for arrow in diagram.arrows
                ]
            elif counts:
                not_taken |= {inner.label for inner in every(arm)}
        return not_taken

    def lines_gone_past(self, block: Sequence[Statement]) -> Iterator[str]:
        """A walk under way has left no note yet. A later call, or a second round, shows these."""
        end = max((n for n, line in enumerate(block) if self.calls_in(line)), default=0)
        if any(type(line) is Step and len(self.calls_in(line)) > 1 for line in block):
            end = len(block)
        yield from (line.label for line in block[:end])
        for inner in (inner for line in block for inner in line.blocks):
            yield from self.lines_gone_past(inner)

    def calls_in(self, line: Statement) -> list[str]:
        return [call for step in steps_in([line]) for call in self.calls[self.keys[step.label]]]


def keys_of(moment: "Moment", plan: Plan, note: Event) -> dict[str, str]:
    """The key that each line ran under, with no round. A finished one keeps an earlier plan's."""
    keys = {line.label: f"{note.get('version')}/{line.label}" for line in every(plan.body)}
    if "origins" in note or note.get("version") == 1:
        return keys | note.get("origins", {})
    finished = {
        (result["step"], result["call"]): result["key"]
        for result in history.of_kind(moment.events, "result")
        if result["outcome"] in SUCCESS and Key.parse(result["key"]).version is not None
    }
    steps = (step for step in plan.steps if not step.is_nested)
    return keys | {
        step.label: finished.get((step.id, step.call), keys[step.label]) for step in steps
    }

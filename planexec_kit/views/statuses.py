"""How each line of a plan stands at one moment of a run: done, not taken, 37 of 40 done."""

import ast
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

from planexec_kit.analysis.history import notes
from planexec_kit.runtime.events import Events, Key, State
from planexec_kit.views.diagram import Box, Diagram, Note
from planexec_kit.views.lines import Line, every
from planexec_kit.views.marks import SETBACKS, WAITING, status_of
from planexec_kit.views.text import plural

FINISHED = ("done", "reused")
WENT_ON = (*FINISHED, "caught", "skipped")
ASKING = (WAITING, "in doubt")


class Statuses:
    """Each table is by key, with no round: "1/refund", "1/for~1"."""

    def __init__(self, events: Events, state: State, going: bool) -> None:
        self.state, self.going = state, going
        questions = () if state.stop_requested else state.open_questions.values()
        self.asked = {each["about"]["key"]: each["kind"] for each in questions if each["about"]}
        self.calls = defaultdict[str, list[str]](list)  # a step's key in each round
        self.inner = defaultdict[str, list[str]](list)  # the calls that ReAct made inside it
        for key in state.requests:
            owner = Key.parse(key).inside
            (self.inner if owner else self.calls)[(owner or key).partition("#")[0]].append(key)
        # A line that calls no tool leaves no event. The walk's notes say what came of it.
        self.counts: dict[str, list[int]] = {}  # its rounds, or its arms
        self.begun: dict[str, str | None] = {}  # with its error, or "" if the walk stopped in it
        self.caught: set[str] = set()
        for note in notes(events, "progress"):
            begun = dict.fromkeys(note.get("passed", ())) | dict.fromkeys(note.get("stuck", ()), "")
            plan, counts = f"{note['version']}/", note["rounds"] | note.get("arms", {})
            self.counts |= {plan + label: each for label, each in counts.items()}
            self.begun |= {plan + at: each for at, each in (begun | note.get("errors", {})).items()}
            self.caught.update(note.get("caught", ()))

    def of_call(self, key: str) -> str:
        if key in self.asked:
            return "in doubt" if self.asked[key] == "doubt" else WAITING
        if key in self.state.unsettled:
            return "running" if self.going else "in doubt"
        result = self.state.records.get(key, {})
        status = status_of(result["outcome"]) if "outcome" in result else "not run"
        return "caught" if key in self.caught and status in SETBACKS else status

    def error(self, key: str) -> list[Note]:
        error, rounds = self.state.records.get(key, {}).get("error"), Key.parse(key).rounds
        when = f"Round {'.'.join(map(str, rounds))}: " if rounds else ""
        return [Note(self.of_call(key), when + error, is_error=True)] if error else []

    def calls_in(self, *lines: Line) -> list[str]:
        steps = (line.key(step) for line in every(lines) for step in line.steps)
        return [call for step in steps for call in self.calls[step]]

    def was_begun(self, line: Line) -> bool:
        return line.key() in self.begun or line.key() in self.counts or bool(self.calls_in(line))

    def broke_off(self, line: Line) -> bool:
        is_stuck = not line.step and self.begun.get(line.key()) is not None
        return is_stuck or any(self.of_call(key) not in WENT_ON for key in self.calls_in(line))

    def mark(self, diagram: Diagram, lines: Sequence[Line]) -> None:
        listed, before, not_taken = list(every(lines)), defaultdict(list), set[Line]()
        gone_past = set(self.gone_past(lines)) if self.going else set()
        for arrow in diagram.arrows:
            if arrow.tail < len(listed) and listed[arrow.tail].plan is listed[arrow.head].plan:
                before[arrow.head].append(diagram.boxes[arrow.tail])
        for place, (line, box) in enumerate(zip(listed, diagram.boxes, strict=False)):
            faulty = box.status
            self.mark_line(box, line)
            if isinstance(line.node, ast.If | ast.Try):
                not_taken.update(self.mark_arms(diagram, place, line))
            if box.status == "not run":
                if line in gone_past and not line.steps:
                    box.status = "done"
                elif line in not_taken:
                    box.status = "not taken"
                elif any(other.status in (*SETBACKS, "blocked") for other in before[place]):
                    box.status = "blocked"
            box.status = faulty or box.status

    def mark_line(self, box: Box, line: Line) -> None:
        if not line.step:
            self.mark_other(box, line)
        for step in line.steps:
            status, count, told = self.of_step(line.key(step))
            if step is line.step:
                box.status, box.count = status, count
            elif status != "not run":  # a call inside a test, a list or another call
                told.insert(0, Note(status, f"{step.call}: {count or status}", is_error=True))
                if status not in WENT_ON and not line.step:
                    box.status, box.count = "paused" if status in ASKING else "stopped", ""
            box.notes += told

    def of_step(self, key: str) -> tuple[str, str, list[Note]]:
        """Its status, how its rounds went, and what there is to say about it."""
        statuses = {call: self.of_call(call) for call in self.calls[key]}
        trouble = [call for call, status in statuses.items() if status not in FINISHED]
        trouble.sort(key=lambda call: statuses[call] in WENT_ON)
        status = statuses[trouble[0]] if trouble else min(statuses.values(), default="not run")
        tally = Counter(statuses.values() if key not in statuses else ())
        told = list(map(self.inner_note, self.inner[key]))
        if status == "not run" and told:
            status = told[-1].status if told[-1].status in ASKING else self.unfinished
        told += [note for call in trouble[:2] for note in self.error(call)]
        return status, ", ".join(f"{count:,} {each}" for each, count in tally.items()), told

    def inner_note(self, key: str) -> Note:
        call, status = self.state.requests[key]["call"], self.of_call(key)
        return Note(status, call) if status == "done" else Note(status, f"{call}: {status}", True)

    @property
    def unfinished(self) -> str:
        return "running" if self.going else "stopped"

    def mark_other(self, box: Box, line: Line) -> None:
        key, calls = line.key(), self.calls_in(line)
        box.status = "done" if self.was_begun(line) else "not run"
        if box.shape != "if" and (self.broke_off(line) or (calls and key not in self.begun)):
            box.status = self.unfinished if self.asked.keys().isdisjoint(calls) else "paused"
        match box.shape, self.counts.get(key):
            case "for", [_, total] if total and key not in self.begun:
                reached = max((Key.parse(call).rounds[:1] or (1,) for call in calls), default=(1,))
                box.status, box.count = self.unfinished, f"round {reached[0]:,} of {total:,}"
            case "for", [done, total]:
                box.count = f"{done:,} of {total:,} done"
                breaks = (each for each in every([line]) if isinstance(each.node, ast.Break))
                if done < total and box.status == "done" and not any(map(self.was_begun, breaks)):
                    box.status = "stopped"
            case "while", [rounds, _]:
                box.count = plural(rounds, "round")
            case "try", [_, caught] if caught and box.status == "done":
                box.status, box.count = "caught", f"{caught:,} caught"
            case "if", [yes, no] if any(
                isinstance(o.node, ast.For | ast.While) for o in line.outer
            ):
                box.count = f"{yes:,} yes, {no:,} no"
        if error := self.begun.get(key):
            box.status, box.count = "failed", ""
            box.notes.append(Note("failed", error, is_error=True))

    def mark_arms(self, diagram: Diagram, place: int, line: Line) -> Iterator[Line]:
        """Show which arms of an if or a try were taken. Gives the lines in any that was not."""
        counts = self.counts.get(line.key())
        ways = [n for n, arrow in enumerate(diagram.arrows) if arrow.tail == place]
        if isinstance(line.node, ast.If):
            labels = {diagram.arrows[way].label: way for way in ways}
            arms = [
                *zip(line.blocks, map(labels.get, ["yes", "no"]), counts or (0, 0), strict=True)
            ]
        else:  # its first arrow leads into its body, and the next ones to each except
            arms = [(arm, way, 0) for arm, way in zip(line.blocks[1:-2], ways[1:], strict=False)]
            arms += [(line.blocks[-2], None, 0)]  # its else
        is_open = diagram.boxes[place].status not in WENT_ON  # so it has not chosen yet
        for arm, way, times in arms:
            was_taken = times or any(map(self.was_begun, arm))
            if was_taken and way is not None:
                diagram.arrows[way] = replace(diagram.arrows[way], taken=True)
            elif counts and not (was_taken or is_open):
                yield from every(arm)

    def gone_past(self, block: Sequence[Line]) -> Iterator[Line]:
        """A walk under way has left no note yet. A later call, or a second round, shows these."""
        end = max((n for n, line in enumerate(block) if self.calls_in(line)), default=0)
        if any(line.step and len(self.calls_in(line)) > 1 for line in block):
            end = len(block)
        yield from block[:end]
        for inner in (inner for line in block for inner in line.blocks):
            yield from self.gone_past(inner)

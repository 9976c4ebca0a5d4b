"""What a picture of a plan shows: boxes and arrows. Nothing here knows how they are drawn."""

import ast
from collections import Counter
from collections.abc import Container, Sequence
from dataclasses import dataclass, field, replace
from textwrap import indent

from planexec_kit.plans.checklist import Problem
from planexec_kit.plans.plan import BLOCKS, name_and_value, tool_of
from planexec_kit.views.lines import Line, every, waits
from planexec_kit.views.text import one_line, plural

MOST_BOXES = 300  # a larger diagram is summarised
SAMPLE = 10  # boxes kept in a summary: this many from the start, and this many in trouble
UNREMARKABLE = ("", "done", "reused", "not run", "not taken", "blocked", "kept")
ARROW_WORDS = {"wrong": " (wrong)", "wait": " (waits)", "then": " (then)"}
FRAMED = ("for", "while", "try")


@dataclass(frozen=True)
class Note:
    """A line inside a box: a problem, an error, or a call made within the step."""

    status: str
    text: str
    is_error: bool = False  # then the box has said its status already

    def __str__(self) -> str:
        return ("" if self.is_error else f"{self.status}: ") + one_line(self.text, 400)


@dataclass
class Box:
    name: str
    call: str = ""
    description: str = ""
    status: str = ""
    writes: bool = False
    notes: list[Note] = field(default_factory=list)
    hidden: bool = False  # takes its room, but is not drawn yet
    head: str = ""  # its line, if that is not `name = call`
    shape: str = "step"  # or "if", "for", "while" or "try"
    depth: int = 0  # how many blocks it stands in
    frames: tuple[int, ...] = ()  # the loops and tries whose body it is in, by position
    count: str = ""  # in a loop, as in "37 of 40 done". It is shown in place of the status.

    def __str__(self) -> str:
        text = one_line(
            self.head or (f"{self.name} = {self.call}" if self.call else self.name), 400
        )
        text += f"  # {one_line(self.description, 400)}" if self.description else ""
        text += "  (writes)" if self.writes else ""
        text += f"  [{self.count or self.status}]" if self.status else ""
        text += "".join(f"\n    {note}" for note in self.notes)
        return indent(text, "    " * self.depth)


@dataclass(frozen=True)
class Arrow:
    """Between two boxes, by position.

    Its kind is "handoff", "wait", "then" or "wrong"; or, in a flowchart, "way" or "after" a frame.
    """

    tail: int
    head: int
    kind: str
    label: str = ""
    taken: bool = False


@dataclass
class Diagram:
    boxes: list[Box] = field(default_factory=list)
    arrows: list[Arrow] = field(default_factory=list)
    remarks: list[str] = field(default_factory=list)

    def __str__(self) -> str:
        arrows = [
            one_line(f"{self.boxes[arrow.tail].name} -> {self.boxes[arrow.head].name}")
            + (f": {one_line(arrow.label)}" if arrow.label else "")
            + (" (taken)" if arrow.taken else ARROW_WORDS.get(arrow.kind, ""))
            for arrow in self.arrows
        ]
        shown = [str(box) for box in self.boxes if not box.hidden]
        return "\n".join([*shown, *(["Edges:"] if arrows else []), *arrows, *self.remarks])

    def extend(self, other: "Diagram") -> None:
        shift = len(self.boxes)
        self.boxes += [replace(b, frames=tuple(n + shift for n in b.frames)) for b in other.boxes]
        self.arrows += [replace(a, tail=a.tail + shift, head=a.head + shift) for a in other.arrows]


def plan_diagram(
    lines: Sequence[Line], writers: Container[str] = (), problems: Sequence[Problem] = ()
) -> Diagram:
    """A box for each line, in order, then one for each name that no line produces.

    The arrows of a straight plan are its hand-offs. Those of any other are the ways through it.
    """
    places = {line: place for place, line in enumerate(every(lines))}
    diagram = Diagram([box_of(line, writers) for line in places])
    by_label = {
        label: diagram.boxes[place]
        for line, place in places.items()  # the problems are the last plan's
        for label in (line.plan.labels[line.node], *(step.label for step in line.steps))
    }
    for problem in problems:
        if box := by_label.get(problem.label or problem.step or ""):
            status = "problem" if problem.blocking else "advice"
            box.notes.append(Note(status, problem.kind.replace("_", " ")))
            box.status = "problem" if box.status == "problem" else status
    if len(places) == len(lines):
        _add_handoffs(diagram, lines)
    else:
        Flowchart(diagram, places).lead([], lines, ())
    return diagram


def box_of(line: Line, writers: Container[str] = ()) -> Box:
    box = Box("", line.head, line.plan.comment(line.node), head=line.head, depth=len(line.outer))
    box.writes = any(step.tool in writers for step in line.steps)
    if line.step:
        box.name, box.call, box.head = line.step.id, line.step.call if line.step.tool else "", ""
    elif line.blocks:
        box.shape = BLOCKS[type(line.node)]
        box.name = line.head.partition(" in ")[0] if box.shape == "for" else box.shape
        box.call = line.head.removeprefix(box.name).strip()
    else:
        called = tool_of(name_and_value(line.node)[1])
        box.name = ", ".join(line.sets) or called or line.head.split()[0]
        box.call = line.head if line.head != box.name else ""
    return box


@dataclass
class Flowchart:
    """A loose arrow has its tail, and gets its head when it is led into the next line."""

    diagram: Diagram
    places: dict[Line, int]
    breaks: list[Arrow] = field(default_factory=list)  # loose, until their loop ends

    def lead(
        self, ends: list[Arrow], block: Sequence[Line], frames: tuple[int, ...]
    ) -> list[Arrow]:
        """Lead these loose arrows into a block, and return those that lead out of it."""
        for line in block:
            self.diagram.boxes[self.places[line]].frames = frames
            self.diagram.arrows += [replace(arrow, head=self.places[line]) for arrow in ends]
            ends = self.ways_out(line, frames)
        return ends

    def ways_out(self, line: Line, frames: tuple[int, ...]) -> list[Arrow]:
        here, blocks = self.places[line], line.blocks

        def way(label: str = "", kind: str = "way") -> list[Arrow]:
            return [Arrow(here, here, kind, label)]

        def into(word: str, ends: list[Arrow], block: Sequence[Line]) -> list[Arrow]:
            named = [replace(end, label=end.label or word) for end in ends]
            return self.lead(named, block, frames) if block else ends

        match line.node:
            case ast.If():
                return into("", way("yes"), blocks[0]) + into("", way("no"), blocks[1])
            case ast.For() | ast.While():
                outer, self.breaks = self.breaks, []
                self.lead(way("each round"), blocks[0], (*frames, here))
                own, self.breaks = self.breaks, outer
                return into("else", way(kind="after"), blocks[1]) + own
            case ast.Try(handlers=handlers):
                ends = into("else", self.lead(way(), blocks[0], (*frames, here)), blocks[-2])
                for handler, block in zip(handlers, blocks[1:-2], strict=True):
                    caught = f" {line.plan.source(handler.type)}" if handler.type else ""
                    ends += into(f"except{caught}", way(kind="after"), block)
                return into("finally", ends or way(kind="after") * bool(blocks[-1]), blocks[-1])
            case ast.Break():
                self.breaks += way("out of the loop")
        return [] if isinstance(line.node, ast.Break | ast.Continue | ast.Raise) else way()


def _add_handoffs(diagram: Diagram, lines: Sequence[Line]) -> None:
    first = {name: place for place, line in reversed([*enumerate(lines)]) for name in line.sets}
    earlier: dict[str, int] = {}
    behind: list[set[int]] = []  # for each line, the lines with calls that its value is from
    calls = []
    for place, (line, box) in enumerate(zip(lines, diagram.boxes, strict=False)):
        needs = set[int]()
        for name, label in line.uses.items():
            if name in earlier:
                kind = "handoff" if label else "wait"
                diagram.arrows.append(Arrow(earlier[name], place, kind, label))
                needs |= behind[earlier[name]]
            elif box.status == "problem":  # or else an earlier plan has left the name
                if first.setdefault(name, len(diagram.boxes)) == len(diagram.boxes):
                    diagram.boxes.append(Box(name, "", "No step produces this.", "missing"))
                diagram.arrows.append(Arrow(first[name], place, "wrong", label or name))
        if line.steps:  # anything may happen in a step with no tool
            calls.append((place, [*needs], box.writes or not line.steps[-1].tool))
        behind.append({place} if line.steps else needs)
        earlier |= dict.fromkeys(line.sets, place)
    for place, others in waits(calls).items():
        diagram.arrows += [Arrow(other, place, "wait") for other in others]
    diagram.arrows.sort(key=lambda arrow: arrow.head)


def summarised(diagram: Diagram) -> Diagram:
    """A huge diagram cut down to its start, its trouble and its end. Any other is unchanged."""
    if len(diagram.boxes) <= MOST_BOXES:
        return diagram
    boxes = [box for box in diagram.boxes if box.status != "missing"]  # those come last
    troubled = [index for index, box in enumerate(boxes) if box.status not in UNREMARKABLE]
    summary, moved, previous = Diagram(), {}, -1
    for index in sorted({*range(len(boxes))[:SAMPLE], *troubled[:SAMPLE], len(boxes) - 1}):
        if skipped := index - previous - 1:
            gap = len(summary.boxes)
            summary.boxes.append(Box(f"… {plural(skipped, 'more step')}"))
            summary.arrows += [Arrow(gap - 1, gap, "then"), Arrow(gap, gap + 1, "then")]
        moved[index], previous = len(summary.boxes), index
        summary.boxes.append(replace(boxes[index], depth=0, frames=(), shape="step"))
    summary.arrows += [
        replace(arrow, tail=moved[arrow.tail], head=moved[arrow.head])
        for arrow in diagram.arrows
        if arrow.tail in moved and arrow.head in moved
    ]
    tally = Counter(box.status for box in boxes if box.status)
    counts = "".join(f" {status.capitalize()}: {count:,}." for status, count in tally.items())
    summary.remarks = [f"Showing {len(moved)} of {len(boxes):,} steps.{counts}"]
    return summary

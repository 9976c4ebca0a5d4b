"""What a picture of a plan shows: boxes and arrows. Nothing here knows how they are drawn."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Container, Iterator, Sequence
from dataclasses import dataclass, field, replace
from textwrap import indent

from planexec_kit.plans.checklist import Problem
from planexec_kit.plans.plan import Plan, Step
from planexec_kit.views.text import one_line, plural

MOST_BOXES = 300  # a larger diagram is summarised
SAMPLE = 10  # boxes kept in a summary: this many from the start, and this many in trouble
UNREMARKABLE = ("", "done", "reused", "not run", "not taken", "blocked", "kept")
ARROW_WORDS = {"wrong": " (wrong)", "wait": " (waits)", "then": " (then)", "taken": " (taken)"}


@dataclass(frozen=True)
class Note:
    """A line inside a box: a problem, an error, or a call made within the step."""

    status: str
    text: str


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
    shape: str = "step"  # or "decision", or "loop"
    inside: tuple[int, ...] = ()  # the decisions and loops that it stands in, by position
    count: str = ""  # in a loop, as in "37 of 40 done". It is shown in place of the status.

    def __str__(self) -> str:
        text = one_line(
            self.head or (f"{self.name} = {self.call}" if self.call else self.name), 400
        )
        text += f"  # {one_line(self.description, 400)}" if self.description else ""
        text += "  (writes)" if self.writes else ""
        text += f"  [{self.count or self.status}]" if self.status else ""
        text += "".join(f"\n    {n.status}: {one_line(n.text, 400)}" for n in self.notes)
        return indent(text, "    " * len(self.inside))


@dataclass(frozen=True)
class Arrow:
    """Between two boxes, by position.

    Its kind is "handoff", "wait", "then" or "wrong"; or "way", "taken" or "after" in a flowchart.
    """

    tail: int
    head: int
    kind: str
    label: str = ""


@dataclass
class Diagram:
    boxes: list[Box] = field(default_factory=list)
    arrows: list[Arrow] = field(default_factory=list)
    remarks: list[str] = field(default_factory=list)

    def __str__(self) -> str:
        arrows = [
            one_line(f"{self.boxes[arrow.tail].name} -> {self.boxes[arrow.head].name}")
            + (f": {one_line(arrow.label)}" if arrow.label else "")
            + ARROW_WORDS.get(arrow.kind, "")
            for arrow in self.arrows
        ]
        shown = [str(box) for box in self.boxes if not box.hidden]
        return "\n".join([*shown, *(["Edges:"] if arrows else []), *arrows, *self.remarks])

    def extend(self, other: "Diagram") -> None:
        shift = len(self.boxes)
        self.boxes += [replace(b, inside=tuple(n + shift for n in b.inside)) for b in other.boxes]
        self.arrows += [replace(a, tail=a.tail + shift, head=a.head + shift) for a in other.arrows]


def plan_diagram(
    plan: Plan, writers: Container[str] = (), problems: Sequence[Problem] = ()
) -> Diagram:
    """A box for each line, in order, then one for each name that no line produces.

    The arrows of a straight plan are its hand-offs. Those of any other are the ways through it.
    """
    lines = list(every(plan.body))
    diagram = Diagram([box_of(line, writers) for line in lines])
    places = {line.label: index for index, line in enumerate(lines)}
    if plan.is_straight:
        _add_handoffs(diagram, lines, barriers(plan.steps, writers))
    else:
        _add_ways(diagram, plan.body, places, [], ())
    for problem in problems:
        if (label := problem.label or problem.step) in places:
            box, status = diagram.boxes[places[label]], "problem" if problem.blocking else "advice"
            box.notes.append(Note(status, problem.kind.replace("_", " ")))
            box.status = "problem" if box.status == "problem" else status
    return diagram


def box_of(line: Statement, writers: Container[str] = ()) -> Box:
    match line:
        case Report():
            return Box(line.tool or "", line.call, line.description, head=line.call)
        case Step():
            call = line.call if line.tool else ""
            return Box(line.id, call, line.description, writes=line.tool in writers)
        case If() | For():
            name, shape = ("if", "decision") if isinstance(line, If) else (f"for {line.id}", "loop")
            rest = line.head.removeprefix(f"{name} ")
            return Box(name, rest, line.description, head=line.head, shape=shape)
    return Box(line.id, line.head, line.description, head=line.head)


def _add_ways(
    diagram: Diagram,
    block: Sequence[Statement],
    places: dict[str, int],
    ends: list[Arrow],
    inside: tuple[int, ...],
) -> list[Arrow]:
    """Lead these loose arrows into a block, and return those that lead out of it."""
    for line in block:
        here = places[line.label]
        diagram.boxes[here].inside = inside
        diagram.arrows += [replace(arrow, head=here) for arrow in ends]
        ends, within = [Arrow(here, here, "way")], (*inside, here)
        if isinstance(line, If):
            ends = [
                end
                for arm, word in zip(line.blocks, ("yes", "no"), strict=True)
                for end in _add_ways(diagram, arm, places, [Arrow(here, here, "way", word)], within)
            ]
        elif isinstance(line, For):
            _add_ways(diagram, line.body, places, [Arrow(here, here, "way", "each round")], within)
            ends = [Arrow(here, here, "after")]
    return ends


def _add_handoffs(diagram: Diagram, lines: list[Statement], waits: dict[str, list[str]]) -> None:
    first = {line.id: index for index, line in reversed(list(enumerate(lines)))}
    earlier: dict[str, int] = {}
    for index, line in enumerate(lines):
        for name, label in _handoffs(line):
            if name in earlier:
                kind = "handoff" if label else "wait"
                diagram.arrows.append(Arrow(earlier[name], index, kind, label))
                continue
            if name not in first:
                first[name] = len(diagram.boxes)
                missing = Box(name, description="No step produces this.", status="missing")
                diagram.boxes.append(missing)
            diagram.arrows.append(Arrow(first[name], index, "wrong", label or name))
        waited = [n for n in waits.get(line.id, ()) if n in earlier and n not in line.needs]
        diagram.arrows += [Arrow(earlier[name], index, "wait") for name in waited]
        earlier[line.id] = index


def _handoffs(line: Statement) -> Iterator[tuple[str, str]]:
    """Each name that this line needs, with the parts of its value that are passed on."""
    parts: defaultdict[str, dict[str, None]] = defaultdict(dict)
    for ref in references(line.inputs):
        parts[ref.name][str(ref)] = None
    return ((name, ", ".join(parts[name])) for name in line.needs)


def without_restarts(diagram: Diagram, plan: Plan) -> Diagram:
    """A replan keeps a finished `names = []`, then sets it afresh for its loop. Draw it once."""
    lines, spare = list(every(plan.body)), set()
    for index, line in enumerate(lines):
        if isinstance(line, Assign) and not (line.is_nested or line.needs):
            uses = (later for later in lines[index + 1 :] if line.id in (later.id, *later.needs))
            if (use := next(uses, None)) and use.head == line.head and not use.is_nested:
                spare.add(index)
    # What led to a spare line now leads to the line after it.
    moved = [index - sum(gone < index for gone in spare) for index in range(len(diagram.boxes))]
    boxes = [
        replace(box, inside=tuple(moved[outer] for outer in box.inside))
        for index, box in enumerate(diagram.boxes)
        if index not in spare
    ]
    arrows = [
        replace(arrow, tail=moved[arrow.tail], head=moved[arrow.head])
        for arrow in diagram.arrows
        if arrow.tail not in spare or arrow.head >= len(lines)
    ]
    return Diagram(boxes, arrows, diagram.remarks)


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
        summary.boxes.append(replace(boxes[index], inside=()))
    summary.arrows += [
        replace(arrow, tail=moved[arrow.tail], head=moved[arrow.head])
        for arrow in diagram.arrows
        if arrow.tail in moved and arrow.head in moved
    ]
    tally = Counter(box.status for box in boxes if box.status)
    counts = "".join(f" {status.capitalize()}: {count:,}." for status, count in tally.items())
    summary.remarks = [f"Showing {len(moved)} of {len(boxes):,} steps.{counts}"]
    return summary

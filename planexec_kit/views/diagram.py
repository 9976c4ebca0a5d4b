"""What a picture of a plan shows: boxes and arrows. Nothing here knows how they are drawn."""

from collections import Counter, defaultdict
from collections.abc import Container, Iterator, Sequence
from dataclasses import dataclass, field, replace

from planexec_kit.plans.arguments import references
from planexec_kit.plans.checklist import Problem
from planexec_kit.plans.plan import Step, barriers
from planexec_kit.views.text import one_line, plural

MOST_BOXES = 300  # a larger diagram is summarised
SAMPLE = 10  # boxes kept in a summary: this many from the start, and this many in trouble
UNREMARKABLE = ("", "done", "reused", "not run", "blocked", "kept")
ARROW_WORDS = {"wrong": " (wrong)", "wait": " (waits)", "then": " (then)", "handoff": ""}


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

    def __str__(self) -> str:
        text = one_line(f"{self.name} = {self.call}" if self.call else self.name, 400)
        text += f"  # {one_line(self.description, 400)}" if self.description else ""
        text += "  (writes)" if self.writes else ""
        text += f"  [{self.status}]" if self.status else ""
        return text + "".join(f"\n    {n.status}: {one_line(n.text, 400)}" for n in self.notes)


@dataclass(frozen=True)
class Arrow:
    """Between two boxes, by position. Its kind is "handoff", "wait", "then" or "wrong"."""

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
            + ARROW_WORDS[arrow.kind]
            for arrow in self.arrows
        ]
        shown = [str(box) for box in self.boxes if not box.hidden]
        return "\n".join([*shown, *(["Edges:"] if arrows else []), *arrows, *self.remarks])

    def extend(self, other: "Diagram") -> None:
        shift = len(self.boxes)
        self.boxes += other.boxes
        self.arrows += [replace(a, tail=a.tail + shift, head=a.head + shift) for a in other.arrows]


def plan_diagram(
    steps: Sequence[Step], writers: Container[str] = (), problems: Sequence[Problem] = ()
) -> Diagram:
    """A box for each step, in order, then one for each name that no step produces."""
    boxes = [
        Box(step.id, step.call if step.tool else "", step.description, writes=step.tool in writers)
        for step in steps
    ]
    diagram = Diagram(boxes)
    first = {step.id: index for index, step in reversed(list(enumerate(steps)))}
    waits = barriers(steps, writers)
    earlier: dict[str, int] = {}
    for index, step in enumerate(steps):
        for name, label in _handoffs(step):
            if name in earlier:
                kind = "handoff" if label else "wait"
                diagram.arrows.append(Arrow(earlier[name], index, kind, label))
                continue
            if name not in first:
                first[name] = len(boxes)
                boxes.append(Box(name, description="No step produces this.", status="missing"))
            diagram.arrows.append(Arrow(first[name], index, "wrong", label or name))
        waited = [name for name in waits[step.id] if name in earlier and name not in step.needs]
        diagram.arrows += [Arrow(earlier[name], index, "wait") for name in waited]
        earlier[step.id] = index
    _mark_problems(boxes[: len(steps)], problems)
    return diagram


def _handoffs(step: Step) -> Iterator[tuple[str, str]]:
    """Each step that this one needs, with the parts of its result that are passed on."""
    parts: defaultdict[str, dict[str, None]] = defaultdict(dict)
    for ref in references([*step.args, *step.kwargs.values()]):
        parts[ref.name][str(ref)] = None
    return ((name, ", ".join(parts[name])) for name in step.needs)


def _mark_problems(boxes: Sequence[Box], problems: Sequence[Problem]) -> None:
    """Problems name their step and come in the steps' order, which tells two of one name apart."""
    named: defaultdict[str | None, list[Box]] = defaultdict(list)
    for box in reversed(boxes):
        named[box.name].append(box)
    for problem in problems:
        if not (candidates := named[problem.step]):
            continue
        if problem.kind == "duplicate_id" and len(candidates) > 1:
            candidates.pop()
        box, status = candidates[-1], "problem" if problem.blocking else "advice"
        box.notes.append(Note(status, problem.kind.replace("_", " ")))
        box.status = "problem" if box.status == "problem" else status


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
        summary.boxes.append(boxes[index])
    summary.arrows += [
        replace(arrow, tail=moved[arrow.tail], head=moved[arrow.head])
        for arrow in diagram.arrows
        if arrow.tail in moved and arrow.head in moved
    ]
    tally = Counter(box.status for box in boxes if box.status)
    counts = "".join(f" {status.capitalize()}: {count:,}." for status, count in tally.items())
    summary.remarks = [f"Showing {len(moved)} of {len(boxes):,} steps.{counts}"]
    return summary

"""What a replan kept, dropped and added. A finished line that it builds on counts as kept."""

from collections import defaultdict
from dataclasses import replace

from planexec_kit.views.diagram import Arrow, Diagram, Note, box_of, plan_diagram
from planexec_kit.views.lines import Line, every
from planexec_kit.views.marks import SETBACKS
from planexec_kit.views.moment import Moment
from planexec_kit.views.text import one_line


class Replan:
    def __init__(self, now: Moment, version: int) -> None:
        self.now = now
        self.old, self.new = (now.lines(n, failed=False) for n in (version - 1, version))
        alike = defaultdict[str, list[Line]](list)
        for line in every(self.old):
            alike[line.wording].append(line)
        # A line that is put into a block is the same line. One in a dropped block goes with it.
        self.kept: dict[Line, Line] = {}  # a new line -> the old one
        for line in every(self.new):
            for old in (each for each in alike[line.wording] if line.outer or not each.outer):
                self.kept[line] = old
                alike[line.wording].remove(old)
                break

    def names(self) -> dict[str, str]:
        """The lines of each kind, by name. A namesake of a kept line is given whole."""
        kept, stayed = dict.fromkeys(box_of(line).name for line in self.kept), {*self.kept.values()}

        def name(line: Line) -> str:
            return line.head if box_of(line).name in kept else box_of(line).name

        names = {
            "kept": list(kept),
            "dropped": [name(line) for line in every(self.old) if line not in stayed],
            "added": [name(line) for line in every(self.new) if line not in self.kept],
        }
        return {
            change: one_line(", ".join(dict.fromkeys(each)) or "nothing", 300)
            for change, each in names.items()
        }

    def diagram(self) -> Diagram:
        """The new plan, with each dropped line hung where it was in the old one."""
        diagram, before = (plan_diagram(each, self.now.writers) for each in (self.new, self.old))
        self.now.statuses.mark(before, self.old)
        places, first_dropped = {}, len(diagram.boxes)
        for place, line in enumerate(every(self.new)):
            diagram.boxes[place].status = "kept" if line in self.kept else "added"
            places[self.kept.get(line)] = place
        old_lines = list(every(self.old))
        for line, box in zip(old_lines, before.boxes, strict=True):
            if line not in places:
                places[line] = len(diagram.boxes)
                flat = replace(box, depth=0, frames=(), shape="step", notes=[], count="")
                diagram.boxes.append(replace(flat, status="dropped"))
            if box.status in (*SETBACKS, "stopped"):
                ending = f"{box.count or box.status} in the old plan"
                diagram.boxes[places[line]].notes = [Note(box.status, ending, is_error=True)]
        for arrow in before.arrows:
            tail, head = places[old_lines[arrow.tail]], places[old_lines[arrow.head]]
            kind = "then" if arrow.kind in ("way", "after") else arrow.kind
            if head >= first_dropped:
                diagram.arrows.append(Arrow(tail, head, kind, arrow.label))
        return diagram

"""Draw a plan, a run or a replan."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from pathlib import Path

from planexec_kit.analysis import history
from planexec_kit.errors import KitError, UsageError
from planexec_kit.plans.checklist import Problem, check_plan
from planexec_kit.plans.replies import parse_plan
from planexec_kit.plans.plan import Plan
from planexec_kit.plans.signature import Signature, by_name
from planexec_kit.runtime.run import Run
from planexec_kit.views import graphviz_engine, markup
from planexec_kit.views.diagram import (
    Arrow,
    Diagram,
    Note,
    box_of,
    plan_diagram,
    summarised,
    without_restarts,
)
from planexec_kit.views.dot import lay_out, to_dot
from planexec_kit.views.ending import standing, why_unfinished
from planexec_kit.views.marks import SETBACKS
from planexec_kit.views.moment import Moment
from planexec_kit.views.statuses import Statuses
from planexec_kit.views.text import one_line, plural, prose
from planexec_kit.views.view import View, as_view, aside, labelled, lines, marked

Tools = Iterable[Signature] | Mapping[str, Signature]

MOST_PROBLEMS = 12
NO_GRAPHVIZ = "Graphviz is missing, so this diagram is text. `planexec doctor` says how to get it."


@dataclass(frozen=True, repr=False)
class Picture(View):
    """A view with a diagram in it, which can be saved."""

    dot: str

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the diagram to a .svg or .dot file."""
        target = Path(path)
        if target.suffix.lower() not in (".svg", ".dot"):
            raise UsageError(f"Cannot save {target.name}. End the name with .svg or .dot.")
        as_dot = target.suffix.lower() == ".dot"
        content = self.dot if as_dot else graphviz_engine.render_svg(self.dot)
        if content is None:
            raise KitError("Saving SVG needs Graphviz. Save a .dot file, or run `planexec doctor`.")
        target.write_text(content, encoding="utf-8", newline="\n")


def draw(plan_or_run: Plan | Run | str, tools: Tools | None = None) -> Picture:
    """A plan with its problems, or a run with each step's status.

    Given its tools, a plan gets every check, and shows the waits that its writes add.
    """
    if isinstance(plan_or_run, Run):
        return _draw_run(plan_or_run)
    plan = parse_plan(plan_or_run) if isinstance(plan_or_run, str) else plan_or_run
    if not isinstance(plan, Plan):
        raise UsageError(f"draw takes a Plan or a Run, not a {type(plan).__name__}.")
    named = by_name(tools or ())
    plan = plan.for_tools(named)
    problems = check_plan(plan, named)
    if tools is None:
        problems = [p for p in problems if p.blocking and p.kind != "unknown_tool"]
    diagram = plan_diagram(plan, writers_of(named), problems)
    facts = [labelled("Problems", problem_list(problems))] if problems else []
    return _picture(f"Plan of {plural(len(plan.steps), 'step')}", diagram, facts)


def _draw_run(run: Run) -> Picture:
    moment = Moment.now(run)
    facts = [labelled("Goal", prose(run.goal))] if run.goal else []
    facts.append(labelled("Status", standing(run)))
    if len(moment.plans) > 1 and not moment.draft:
        why = prose(moment.plans[-1]["reason"])
        facts.append(labelled(f"Replanned (this is plan {len(moment.plans)})", why))
    if moment.problems:
        facts.append(labelled("Problems", problem_list(moment.problems)))
    if moment.answer is not None:
        facts.append(labelled("Answer", prose(moment.answer)))
    title = "Run of a draft plan" if moment.draft else "Run"
    return _picture(title, moment.diagram(), facts, f"Run {run.status}. {run.reason}")


def draw_replan(run: Run, version: int | None = None) -> Picture:
    """What a replan kept, dropped and added, and why. By default, the last replan."""
    plans = history.plans(require_run(run, "draw_replan").events)
    replans = {new.version: (old, new) for old, new in pairwise(plans)}
    if pair := replans.get(max(replans, default=0) if version is None else version):
        return replan_picture(*pair, Moment.now(run), why_unfinished(run))
    missing = "This run never replanned, so no step was dropped or added."
    if replans:
        known = ", ".join(map(str, replans))
        missing = f"Plan {version!r} is not a replan of this run. Its replans: {known}."
        if run.status == "done":
            raise UsageError(missing)
    return _picture("", Diagram(), [as_view(missing), *why_unfinished(run)])


def replan_picture(
    old: history.PlanVersion, new: history.PlanVersion, now: Moment, more: Sequence[View] = ()
) -> Picture:
    summary = [marked(*change) for change in changed_names(old.plan, new.plan).items()]
    title = f"Plan {old.version} to plan {new.version}"
    facts = [labelled(title, lines(summary)), labelled("Why", prose(new.reason)), *more]
    return _picture("Replan", _changes(old, new, now), facts, f"{title}. {new.reason}")


def changed_names(old: Plan, new: Plan) -> dict[str, str]:
    """What a replan kept, dropped and added, by name. A namesake of a kept line is given whole."""
    before, after = (
        {alike[line.label]: line for line in every(plan.body)}
        for plan, alike in zip((old, new), history.likenesses(old, new), strict=True)
    )
    kept = dict.fromkeys(box_of(after[line]).name for line in after if line in before)

    def name(line: Statement) -> str:
        return line.head if box_of(line).name in kept else box_of(line).name

    names = {
        "kept": list(kept),
        "dropped": [name(before[line]) for line in before if line not in after],
        "added": [name(after[line]) for line in after if line not in before],
    }
    return {
        change: one_line(", ".join(dict.fromkeys(each)) or "nothing", 300)
        for change, each in names.items()
    }


def _changes(old: history.PlanVersion, new: history.PlanVersion, now: Moment) -> Diagram:
    """The new plan, with each dropped line hung where it was in the old one."""
    diagram, before = (plan_diagram(each.plan, now.writers) for each in (new, old))
    note = now.plans[old.version - 1]
    Statuses(now, old.plan, note).mark(before)
    old_lines, new_lines = (
        [alike[line.label] for line in every(each.plan.body)]
        for each, alike in zip((old, new), history.likenesses(old.plan, new.plan), strict=True)
    )
    places = {line: index for index, line in enumerate(new_lines)}
    known = set(old_lines)
    for line, box in zip(old_lines, before.boxes, strict=False):
        ending = f"{box.count} in the old plan".strip()
        notes = [Note(box.status, ending)] if box.status in (*SETBACKS, "stopped") else []
        if line not in places:
            places[line] = len(diagram.boxes)
            dropped = replace(box, status="dropped", count="", inside=(), shape="step", notes=notes)
            diagram.boxes.append(dropped)
        elif places[line] < len(new_lines):
            diagram.boxes[places[line]].notes = notes if box.count else []
    for line, box in zip(new_lines, diagram.boxes, strict=False):
        box.status = "kept" if line in known else "added"
    for arrow in before.arrows:
        if max(arrow.tail, arrow.head) < len(old_lines):
            tail, head = places[old_lines[arrow.tail]], places[old_lines[arrow.head]]
            kind = arrow.kind if old.plan.is_straight else "then"
            if head >= len(new_lines):
                diagram.arrows.append(Arrow(tail, head, kind, arrow.label))
    return without_restarts(diagram, new.plan)


def _picture(title: str, diagram: Diagram, facts: Sequence[View], caption: str = "") -> Picture:
    diagram = summarised(diagram)
    words = lines(facts)
    html = words.html
    if diagram.boxes:
        drawn = diagram_html(diagram, title)
        html = markup.beside(drawn, words.html) if facts else drawn
    text = "\n".join(filter(None, [title, str(diagram), words.text]))
    return Picture(html, text, to_dot(diagram, lay_out(diagram), caption))


def diagram_html(diagram: Diagram, title: str, steady: bool = False) -> str:
    layout = lay_out(diagram)
    svg = graphviz_engine.render_svg(to_dot(diagram, layout, steady=steady))
    if svg is None:
        return markup.code_block(str(diagram)) + markup.aside(NO_GRAPHVIZ)
    remarks = list(diagram.remarks)
    if left_out := len(diagram.arrows) - len(layout.arrows):
        remarks.append(f"Not drawn: {plural(left_out, 'arrow')}. Each call names its inputs.")
    names = ", ".join(
        f"{box.name} ({box.status})" if box.status else box.name
        for box in diagram.boxes
        if not box.hidden
    )
    alt = one_line(f"Diagram. {title}: {names}", 600)
    drawn = markup.image(svg, alt, layout.fits) + markup.room(layout.least_width)
    return drawn + "".join(map(markup.aside, remarks))


def problem_list(problems: Sequence[Problem]) -> View:
    shown = [
        marked("problem" if problem.blocking else "advice", one_line(problem.message, 600))
        for problem in problems[:MOST_PROBLEMS]
    ]
    if len(problems) > MOST_PROBLEMS:
        shown.append(aside(f"and {len(problems) - MOST_PROBLEMS:,} more"))
    return lines(shown)


def writers_of(tools: Mapping[str, Signature]) -> set[str]:
    return {name for name, tool in tools.items() if tool.writes}


def require_run(run: Run, view: str) -> Run:
    if not isinstance(run, Run):
        raise UsageError(f"{view} takes a Run, not a {type(run).__name__}.")
    return run

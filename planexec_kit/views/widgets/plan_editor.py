"""Edit a plan, and see its diagram, its problems and the next fix as you type."""

from collections.abc import Sequence

import ipywidgets

from planexec_kit.errors import PlanError
from planexec_kit.plans.checklist import QUESTIONS, Problem, check_plan, next_fix
from planexec_kit.plans.plan import Plan
from planexec_kit.plans.replies import parse_plan
from planexec_kit.plans.signature import by_name
from planexec_kit.views import markup
from planexec_kit.views.diagram import plan_diagram, summarised
from planexec_kit.views.lines import lines_of
from planexec_kit.views.picture import Tools, diagram_html, problem_list, writers_of
from planexec_kit.views.text import prose
from planexec_kit.views.view import marked
from planexec_kit.views.widgets.panel import MONOSPACE, Panel, Screen, button, controls, plan_box

WORDING = {
    "steps_clear": "Are the steps clear?",
    "order_defined": "Is the order defined?",
    "handoff_defined": "Is each hand-off defined?",
}


def editor(text: str | Plan, tools: Tools) -> Panel:
    """A plan to edit. The widget's `plan` is the last text that could be read as one."""
    return Editor(str(text), tools)


class Editor(Panel):
    def __init__(self, text: str, tools: Tools) -> None:
        self.tools = by_name(tools)
        self.plan: Plan | None = None
        self.picture = ""
        self.box = plan_box(text)
        self.box.observe(self.refresh, "value")
        self.screen = Screen()
        listing = markup.code_block("\n".join(map(repr, self.tools.values())) or "none")
        toolbox = ipywidgets.HTML(MONOSPACE + markup.root(markup.fold("The tools", listing)))
        again = button("Start again", lambda: setattr(self.box, "value", text), icon="undo")
        bar = controls([toolbox, again])
        bar.layout.justify_content = "space-between"
        super().__init__("Plan editor", [self.box, bar, self.screen])
        self.refresh()

    def refresh(self, _: object = None) -> None:
        try:
            self.plan = plan = parse_plan(self.box.value).for_tools(self.tools)
        except PlanError as error:
            words = markup.section(
                "Not a plan yet", marked("advice", prose(str(error)), "keep typing").html
            )
            if self.picture:
                words += markup.aside("The picture shows the last plan that could be read.")
        else:
            problems = check_plan(plan, self.tools)
            diagram = summarised(plan_diagram(lines_of(plan), writers_of(self.tools), problems))
            self.picture, words = diagram_html(diagram, "The plan"), _verdict(problems)
        self.screen.show(markup.beside(self.picture, words) if self.picture else words)


def _verdict(problems: Sequence[Problem]) -> str:
    kinds = {problem.kind for problem in problems}
    answers = [
        marked("no" if kinds & set(QUESTIONS[question]) else "yes", wording).html
        for question, wording in WORDING.items()
    ]
    fix = markup.paragraph(prose(next_fix(problems)))
    html = markup.section("Checklist", "".join(answers))
    html += markup.section("Next fix", markup.callout("advice" if problems else "done", fix))
    if len(problems) > 1:
        html += markup.section("All problems", problem_list(problems).html)
    return html

"""From a reply to a checked plan: read it, join it to the finished steps, and check it."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, field, replace
from typing import Any

from planexec_kit.agents.joining import Join
from planexec_kit.agents.progress import Progress
from planexec_kit.errors import PlanError, UsageError
from planexec_kit.plans.arguments import calculates
from planexec_kit.plans.checklist import Problem, Rehearsal
from planexec_kit.plans.parsing import NO_STEPS, read_plan
from planexec_kit.plans.plan import Plan, Report, is_plain, steps_in
from planexec_kit.plans.programs import for_tools
from planexec_kit.plans.statements import Assign, If, Statement, every, growing
from planexec_kit.runtime.events import Event, plan_in
from planexec_kit.runtime.model_tools import ModelTool
from planexec_kit.runtime.run import Run
from planexec_kit.runtime.signals import Failed
from planexec_kit.runtime.values import digest

# "Nothing is left to call": DONE as a sentence of its own, or a list that only makes the report.
DONE = re.compile(
    r"(?:^|[.!。])[\W\d]{0,9}(?<![\"'])DONE[*`]*+ *+(?:[.!。]|$)|^To do: report\b.*\n1\. \w+ = "
    r"|\A\W{0,9}(?i:done|nothing remains)\W{0,9}\Z",
    re.MULTILINE,
)
QUOTED = re.compile(r'^The goal says: "(.+)"', re.MULTILINE)  # as in the planner's examples
OWN_WORDS_IN_A_QUOTE = 2
MISQUOTED = "The goal does not say that. If a call had the wrong tool or value, use the right one."


@dataclass(frozen=True)
class Draft:
    """A proposed plan: the finished lines, then the new ones. It can run if it has no problems."""

    plan: Plan
    problems: list[Problem]
    unread: list[str] = field(default_factory=list)  # advice about words that were left out
    nth: dict[str, int] = field(default_factory=dict)  # a step's label -> see `number_writes`

    @classmethod
    def checked(cls, plan: Plan, found: list[Problem], vague_ok: bool) -> "Draft":
        stops = [problem for problem in found if problem.stops(vague_ok)]
        return cls(plan, stops, [str(p) for p in found if p.kind == "unread_text"])

    @classmethod
    def unreadable(cls, why: str) -> "Draft":
        return cls(Plan([]), [Problem(None, "unreadable", why)])

    @classmethod
    def from_note(cls, note: Event) -> "Draft":
        problems = [Problem(**problem) for problem in note.get("problems", ())]
        return cls(plan_in(note), problems, note.get("unread", []), note.get("nth", {}))

    def note(self, run: Run, key: str) -> None:
        self.store(run, key, "draft", problems=[asdict(problem) for problem in self.problems])

    def note_as_plan(self, run: Run, version: int, **details: Any) -> None:
        self.store(run, f"plan/{version}", "plan", version=version, **details)

    def store(self, run: Run, key: str, kind: str, **details: Any) -> None:
        details |= {"unread": self.unread, "nth": self.nth, "builtins": self.plan.builtins}
        run.note(key, kind, str(self.plan), **details)


def require_runnable(run: Run, plan: Plan, vague_ok: bool = False) -> Draft:
    """Fail the run, before any step, if a plan that it was given does not pass its checks."""
    if not isinstance(plan, Plan):
        raise UsageError("This agent needs a Plan. Make one from text with parse_plan(text).")
    plan = for_tools(plan, run.tools)
    asking = [
        step.tool for step in plan.steps if isinstance(run.tools.get(step.tool or ""), ModelTool)
    ]
    if asking and run.model_for("executor") is None and not run.state.spent["model_calls"]:
        raise Failed(f"A model answers {asking[0]}, and this Run has none, so no step ran.")
    draft = Draft.checked(plan, Rehearsal(plan, run.tools).problems, vague_ok)
    if draft.problems:
        draft.note(run, f"draft/{digest(f'{plan}{draft.problems}')[:8]}")
        raise Failed(f"The plan did not pass its checks, so no step ran. {draft.problems[0]}")
    return draft


def read_draft(
    text: str, progress: Progress, vague_ok: bool, programs: bool = True, typed: bool = False
) -> Draft:
    """The plan that a model's reply proposes, or that a person has typed."""
    tools, finished = progress.run.tools, progress.finished
    if progress.errors and not typed and misquotes(text, progress.run.goal):
        return Draft.unreadable(MISQUOTED)
    try:
        listed = read_plan(text, tools, typed and text.strip() != "DONE", programs)
    except PlanError as error:
        return Draft.unreadable(str(error))
    if not listed.steps and not (progress.version and has_report(listed)):
        is_done = progress.version and DONE.search(text) and not re.search(r"\w\(", text)
        return Draft(Plan(finished), []) if is_done else Draft.unreadable(NO_STEPS)
    plan, nth = Join(progress, listed, set(re.findall(r"\w+", text))).joined()
    found = Rehearsal(plan, tools, programs).problems
    # Beside a branch or a loop, as in Python, a name may be set again.
    if finished and not (is_plain(plan.body) and is_plain(progress.plan.body)):
        old = {line.label for line in every(plan.body[: len(finished)])}
        found = [p for p in found if p.kind != "duplicate_id" and (p.label or p.step) not in old]
    if not typed:
        spare = {line.label for line in spare_reports(plan.body)}
        found = [problem for problem in found if problem.label not in spare]
    lines = progress.new_lines(plan)
    found += counted_twice(progress, lines)
    # A step with no tool can wait as a choice, but only behind calls whose results will settle it.
    new = steps_in(lines)
    draft = Draft.checked(plan, found, vague_ok or not new or new[0].tool is not None)
    return replace(draft, nth=nth)


def misquotes(text: str, goal: str) -> bool:
    """After a failure a model may invent an instruction, and then write what that asks for."""
    quoted = " ".join(QUOTED.findall(text))
    own, known = (set(re.findall(r"\w+", words.casefold())) for words in (quoted, goal))
    return len(own - known) > OWN_WORDS_IN_A_QUOTE


def spare_reports(block: Sequence[Statement]) -> Iterator[Statement]:
    """The closing reports that only repeat results. The writer sees those even if one fails."""
    match block:
        case [*_, Report() as last] if not calculates(last.inputs):
            yield last
        case [*_, If(_, then, otherwise)]:
            yield from (*spare_reports(then), *spare_reports(otherwise))


def counted_twice(progress: Progress, lines: Sequence[Statement]) -> list[Problem]:
    """A replan may not go on adding to a total that already holds part of a failed round."""
    set_again = {line.id for line in lines if isinstance(line, Assign) and line.how == "="}
    advice = "Set it afresh, and go through the whole list: finished rounds are not done again."
    return [
        Problem(None, "wrong_order", f'"{name}" holds part of a round that failed. {advice}')
        for name in sorted((progress.half_added & growing(lines)) - set_again)
    ]


def has_report(plan: Plan) -> bool:
    return any(isinstance(line, Report) for line in every(plan.body))

"""From a model's reply to a checked plan: read it, join it to the finished steps, check it."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import asdict, replace

from planexec_kit.agents.habits import read_steps
from planexec_kit.errors import PlanError, UsageError
from planexec_kit.plans.checklist import Problem, check_plan
from planexec_kit.plans.plan import Plan, Step
from planexec_kit.runtime.model import Reply
from planexec_kit.runtime.run import Run
from planexec_kit.runtime.signals import Failed
from planexec_kit.runtime.tools import Tool
from planexec_kit.runtime.values import digest

DONE = re.compile(r"\bDONE\b|^\W{0,9}(?i:done|nothing remains)\W{0,9}$|(?m:^To do: report\b)")
DONE_LINE = re.compile(r"^(?:\d+[.)] *)?DONE\W{0,9}\Z", re.MULTILINE)
CALL = re.compile(r"\w\(")
AUTOMATIC_NAME = re.compile(r"step\d+_*")  # what a call with no name is called


def without_thinking(text: str) -> str:
    """A reasoning model's reply, less the think block that it opens with."""
    thought, closed, rest = text.partition("</think>")
    if text.lstrip().startswith("<think>") or (closed and "<think>" not in thought):
        return rest.strip()
    return text.strip()


def obstacles(plan: Plan, tools: Mapping[str, Tool], loose: bool = False) -> list[Problem]:
    """The problems that stop a plan. A step with no tool is one, unless loose steps are allowed."""
    return [
        problem
        for problem in check_plan(plan, tools)
        if problem.blocking or (problem.kind == "vague_step" and not loose)
    ]


def require_runnable(run: Run, plan: Plan, loose: bool = False) -> None:
    """Fail the run, before any step, if a plan that it was given has an obstacle."""
    if not isinstance(plan, Plan):
        raise UsageError("This agent needs a Plan. Make one from text with parse_plan(text).")
    if problems := obstacles(plan, run.tools, loose):
        note_draft(run, f"draft/{digest(f'{plan}{problems}')[:8]}", plan, problems)
        raise Failed(f"The plan did not pass its checks, so no step ran. {problems[0]}")


def read_draft(
    reply: Reply, finished: Sequence[Step] | None, tools: Mapping[str, Tool], loose: bool
) -> tuple[Plan | None, list[Problem]]:
    """The plan that a reply proposes, and what stops it. `finished` is None for a first plan."""
    text = without_thinking(reply.text)
    if reply.cut_off:
        return None, [Problem(None, "unreadable", "The reply was cut off. Write a shorter plan.")]
    if finished is not None and DONE.search(text) and not CALL.search(text):
        return Plan(finished), []
    try:
        plan = join(finished or (), read_steps(DONE_LINE.sub("", text), tools), tools)
    except PlanError as error:
        return None, [Problem(None, "unreadable", str(error))]
    # A step with no tool can wait as a choice, but only behind calls whose results will settle it.
    new = plan.steps[len(finished or ()) :]
    return plan, obstacles(plan, tools, loose or not new or new[0].tool is not None)


def join(finished: Sequence[Step], new: Sequence[Step], tools: Mapping[str, Tool]) -> Plan:
    """The finished steps, then the new ones. A finished step that is listed again is kept once."""
    done = {step.id: step for step in finished}
    taken = {*done, *(name for step in new for name in (step.id, *step.needs))}
    used = {name for step in new for name in step.needs}
    steps = list(finished)
    for step in new:
        if step.id in done and call_of(step, tools) == call_of(done[step.id], tools):
            continue
        name = step.id
        if name in done and name not in used and AUTOMATIC_NAME.fullmatch(name):
            while name in taken:  # the clash is ours, not the model's
                name += "_"
        steps.append(replace(step, id=name))
    return Plan(steps)


def call_of(step: Step, tools: Mapping[str, Tool]) -> object:
    """What a step does, whether its arguments are passed by position or by name."""
    if step.tool is None:
        return step.description
    try:
        return step.tool, tools[step.tool].bind(step.args, step.kwargs)
    except (KeyError, TypeError):
        return step.call


def note_draft(run: Run, key: str, plan: Plan | None, problems: Sequence[Problem]) -> None:
    run.note(key, "draft", str(plan or ""), problems=[asdict(problem) for problem in problems])

"""The checklist: are the steps clear, is the order defined, is each hand-off defined?"""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from difflib import get_close_matches
from itertools import islice
from types import NoneType
from typing import Any

from planexec_kit.errors import UsageError
from planexec_kit.plans.handoffs import handoff_faults, source_of
from planexec_kit.plans.plan import Plan, Step
from planexec_kit.plans.signature import Signature, by_name

ADVICE = ("vague_step", "unused_result")  # every other kind of problem blocks the plan
QUESTIONS = {  # the checklist's three questions, in priority, and the problems that answer "no"
    "steps_clear": ("empty_plan", "unknown_tool", "duplicate_id", "vague_step"),
    "order_defined": ("wrong_order",),
    "handoff_defined": ("unknown_reference", "bad_arguments", "type_mismatch", "unused_result"),
}
MAX_SUGGESTIONS = 50  # looking for a near miss is slow, and nobody reads thousands of them

Fault = tuple[str, str]  # a kind, and the end of a sentence that starts with the step's name


@dataclass(frozen=True)
class Problem:
    """One thing wrong with a plan. `str(problem)` says how to fix it."""

    step: str | None
    kind: str
    message: str

    @property
    def blocking(self) -> bool:
        return self.kind not in ADVICE

    def __str__(self) -> str:
        return self.message


def check_plan(plan: Plan, tools: Iterable[Signature] | Mapping[str, Signature]) -> list[Problem]:
    """Every problem in the plan, in the order of its steps. Nothing is run."""
    if not isinstance(plan, Plan):
        raise UsageError(f"check_plan needs a Plan, not a {type(plan).__name__}. Call parse_plan.")
    if not plan.steps:
        return [Problem(None, "empty_plan", "The plan has no steps. Add a tool call.")]
    named = by_name(tools)
    written = {step.id for step in plan.steps}
    used = {name for step in plan.steps for name in step.needs} | {plan.steps[-1].id}
    produced: dict[str, Any] = {}  # step id -> the type of its result
    problems: list[Problem] = []
    for step in plan.steps:
        tool = named.get(step.tool or "")
        suggest = len(problems) < MAX_SUGGESTIONS
        faults = [
            *step_faults(step, named, produced, suggest),
            *name_faults(step, named, produced, written, suggest),
        ]
        if tool:
            faults += handoff_faults(step, tool, produced)
            if step.id not in used and not tool.writes and tool.returns is not NoneType:
                faults.append(
                    ("unused_result", "gives a result that no step uses. Use or drop it.")
                )
        problems += [Problem(step.id, kind, f'Step "{step.id}" {text}') for kind, text in faults]
        produced[step.id] = tool.returns if tool else Any
    return problems


def step_faults(
    step: Step, tools: Mapping[str, Signature], produced: Mapping[str, Any], suggest: bool
) -> Iterator[Fault]:
    """Is it clear what the step does?"""
    if step.id in produced:
        yield "duplicate_id", "has the name of an earlier step. Give it a name of its own."
    if step.tool is None:
        yield "vague_step", "names no tool. Say which tool does it, and with what."
    elif step.tool not in tools:
        hint = did_you_mean(step.tool, tools) if suggest else ""
        hint = hint or " Remove the step, or use a real tool."
        listing = f"The tools are: {', '.join(tools) or 'none'}."
        yield "unknown_tool", f'calls "{step.tool}", which is not a tool.{hint} {listing}'


def name_faults(
    step: Step,
    tools: Mapping[str, Signature],
    produced: dict[str, Any],
    written: set[str],
    suggest: bool,
) -> Iterator[Fault]:
    """Does every name that the step uses exist by then?"""
    for name in step.needs:
        if name in produced:
            continue
        if name == step.id:
            yield "wrong_order", "uses its own result. Give it an earlier step's result."
        elif name in written:
            yield "wrong_order", f'uses "{name}" before it exists. Move "{name}" above it.'
        else:
            recent = islice(reversed(produced), 200)
            hint = suggest and (source_of(name, tools, produced) or did_you_mean(name, recent))
            hint = hint or " Add a step that does, or write the value itself, text in quotes."
            yield "unknown_reference", f'uses "{name}", which no earlier step produces.{hint}'


def did_you_mean(name: str, names: Iterable[str]) -> str:
    names = list(names)
    matches = get_close_matches(name[:100], names, n=1, cutoff=0.75)
    matches = matches or [longer for longer in names if longer.startswith(f"{name}_")]
    return f' Did you mean "{matches[0]}"?' if matches else ""


def next_fix(problems: Iterable[Problem]) -> str:
    """What to mend first: blocking problems before advice, each in the checklist's priority."""
    priority = [kind for kinds in QUESTIONS.values() for kind in kinds]
    first = min(problems, key=lambda p: (not p.blocking, priority.index(p.kind)), default=None)
    return str(first) if first else "ready"

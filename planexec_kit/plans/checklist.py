"""The checklist: are the steps clear, is the order defined, is each hand-off defined?"""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from difflib import get_close_matches
from itertools import islice
from types import NoneType
from typing import Any

from planexec_kit.errors import UsageError
from planexec_kit.plans.arguments import Argument, Ref, Template, references, write_argument
from planexec_kit.plans.lines import Line
from planexec_kit.plans.plan import Plan, Step
from planexec_kit.plans.signature import (
    Signature,
    by_name,
    fields_of,
    fits,
    options,
    part_type,
    type_name,
)

ADVICE = ("vague_step", "unread_text", "unused_result")  # every other kind blocks the plan
QUESTIONS = {  # the checklist's three questions, in priority, and the problems that answer "no"
    "steps_clear": (
        *("empty_plan", "unread_before_write", "unknown_tool", "duplicate_id"),
        *("vague_step", "unread_text"),
    ),
    "order_defined": ("wrong_order",),
    "handoff_defined": ("unknown_reference", "bad_arguments", "type_mismatch", "unused_result"),
}
MAX_SUGGESTIONS = 50  # looking for a near miss is slow, and nobody reads thousands of them
RECENT = 19  # how many results back a hint looks

Fault = tuple[str, str]  # a kind, and the end of a sentence that starts with the step's name
Types = dict[str, Any]  # step id -> the type of its result


@dataclass(frozen=True)
class Problem:
    """One thing wrong with a plan. `str(problem)` says how to fix it."""

    step: str | None
    kind: str
    message: str

    @property
    def blocking(self) -> bool:
        return self.kind not in ADVICE

    def stops(self, vague_ok: bool = False) -> bool:
        """Whether it stops an agent. A step with no tool does, unless the agent can do one."""
        return self.blocking or (self.kind == "vague_step" and not vague_ok)

    def __str__(self) -> str:
        return self.message


def check_plan(plan: Plan, tools: Iterable[Signature] | Mapping[str, Signature]) -> list[Problem]:
    """Every problem in the plan: any unread text, then step by step. Nothing is run."""
    if not isinstance(plan, Plan):
        raise UsageError(f"check_plan needs a Plan, not a {type(plan).__name__}. Call parse_plan.")
    if not plan.steps:
        return [Problem(None, "empty_plan", "The plan has no steps. Add a tool call.")]
    named = by_name(tools)
    written = {step.id for step in plan.steps}
    used = {name for step in plan.steps for name in step.needs} | {plan.steps[-1].id}
    produced: Types = {}
    problems = list(unread_problems(plan, named))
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


def obstacles(plan: Plan, tools: Mapping[str, Signature]) -> list[Problem]:
    return [problem for problem in check_plan(plan, tools) if problem.stops()]


def unread_problems(plan: Plan, tools: Mapping[str, Signature]) -> Iterator[Problem]:
    """Words can forbid a write or make it conditional, so none may run at or after unread ones."""
    writers = {name for name, tool in tools.items() if tool.writes}
    may_write = [step.tool in writers if step.tool else bool(writers) for step in plan.steps]
    last_write = max((place for place, writes in enumerate(may_write) if writes), default=-1)
    for text, number, position, advice in plan.unread:
        place = Line(number, text).place
        if position is not None and (
            position <= last_write or not writers.isdisjoint(re.findall(r"\w+", text))
        ):
            message = f"{place} was not understood, and may change what is written. {advice}"
            yield Problem(None, "unread_before_write", message)
        else:
            message = f"{place} was not understood, so nothing is done about it. {advice}"
            yield Problem(None, "unread_text", message)


def step_faults(
    step: Step, tools: Mapping[str, Signature], produced: Types, suggest: bool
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
    step: Step, tools: Mapping[str, Signature], produced: Types, written: set[str], suggest: bool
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


def handoff_faults(step: Step, tool: Signature, produced: Types) -> Iterator[Fault]:
    """Does the tool get the arguments that it takes, each of the right type?"""
    try:
        arguments = tool.bind(step.args, step.kwargs)
    except TypeError as error:
        yield "bad_arguments", f"{error}. Call it as {tool.usage}."
        return
    for name, argument in arguments.items():
        wanted = tool.parameters[name]
        if (
            isinstance(argument, Ref)
            and not argument.path
            and produced.get(argument.name) == wanted
        ):
            continue  # the usual hand-off, settled without a search
        try:
            types = [type_of(ref, produced) for ref in references(argument)]
        except LookupError as error:
            yield "type_mismatch", str(error)
            continue
        if could_fit(argument, wanted, produced) if types else tool.accepts(name, argument):
            continue
        given = write_argument(argument)[:60]
        if isinstance(argument, Ref):
            given += f" ({type_name(types[0])})"
        hint = better_argument(argument, name, wanted, produced)
        yield (
            "type_mismatch",
            f'passes {given} as "{name}", but {tool.name} needs {type_name(wanted)}. {hint}',
        )


def type_of(ref: Ref, produced: Types) -> Any:
    """The type of what a reference names, or a LookupError if it names a missing field."""
    annotation = produced.get(ref.name, Any)
    for depth, key in enumerate(ref.path):
        try:
            annotation = part_type(annotation, key)
        except LookupError:
            holder = Ref(ref.name, ref.path[:depth])
            fields = ", ".join(fields_of(annotation))
            hint = f"Its fields are: {fields}." if fields else f"Use {holder} itself."
            raise LookupError(
                f"uses {ref}, but {holder} ({type_name(annotation)}) has no {key!r}. {hint}"
            ) from None
    return annotation


def could_fit(argument: Argument, wanted: Any, produced: Types) -> bool:
    if isinstance(argument, Ref):
        return fits(type_of(argument, produced), wanted)
    if isinstance(argument, Template):
        return fits(str, wanted)
    if not isinstance(argument, list | dict):
        return True  # a literal beside references is validated when the step runs
    parts = list(argument.items() if isinstance(argument, dict) else enumerate(argument))
    return any(
        all(could_fit(item, part_or_any(option, key), produced) for key, item in parts)
        for option in options(wanted)
        if fits(type(argument), option)
    )


def part_or_any(annotation: Any, key: str | int) -> Any:
    try:
        return part_type(annotation, key)
    except LookupError:
        return Any


def better_argument(argument: Argument, parameter: str, wanted: Any, produced: Types) -> str:
    """A hint: the fields of the result given, or a recent result, that have the wanted type."""
    if not isinstance(argument, Ref):
        return "Pass a value of that type, or the name of a step that produces one."
    fields = fields_of(type_of(argument, produced))
    names = [name for name, annotation in fields.items() if fits(annotation, wanted)]
    if names:
        choices = [f"{argument}.{name}" for name in ([parameter] if parameter in names else names)]
        return f"Pass one field of it: {' or '.join(choices)}."
    for name in islice(reversed(produced), RECENT):
        if produced[name] == wanted:
            return f'Did you mean "{name}"?'
    return "Add a step that produces that type."


def source_of(name: str, tools: Mapping[str, Signature], produced: Types) -> str:
    """A hint for a missing name: a recent result with that field, or a tool that returns one."""
    for earlier in islice(reversed(produced), RECENT):
        if name in fields_of(produced[earlier]):
            return f" Did you mean {earlier}.{name}?"
    for tool in tools.values():
        if not tool.writes and type_name(tool.returns).lower() == name:
            return f" Add a step above it: {name} = {tool.name}(...)."
    return ""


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

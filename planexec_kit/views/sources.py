"""Where each argument of a write came from, back to the first result behind it."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence

from planexec_kit.analysis import history
from planexec_kit.plans.plan import Step
from planexec_kit.runtime.events import SUCCESS, Event, Events, Key

MOST_SOURCES = 12
Sources = dict[str, set[str]]  # a name, or a step's line -> the lines of the steps that it is from


def sources_of(request: Event, events: Events) -> list[str]:
    """A sentence for each argument of the call that an approval is about."""
    results = [each for each in history.of_kind(events, "result") if each["outcome"] in SUCCESS]
    ran = {f"{result['step']} = {result['call']}": result for result in results}
    inputs: Sources = defaultdict(set)
    named = {result["step"]: {line} for line, result in ran.items()}
    for version in history.plans(events)[-1:]:
        named = _follow(version.plan.body, {}, inputs)

    def told(line: str) -> str:
        return line + (" (a model's answer)" if line in ran and ran[line].get("by_model") else "")

    sentences = []
    for name in request["args"] or ():
        # ReAct's results, and values from before a replan, are stored as names alone.
        stored = request.get("sources", {}).get(name, ())
        found = (named.get(each, set()) & ran.keys() or {each} for each in stored)
        layer = sorted(set[str]().union(*found))
        layers, seen = list[str](), set(layer)
        while layer and len(layers) < MOST_SOURCES:
            layers.append(" and ".join(map(told, layer)))
            layer = sorted({each for line in layer for each in inputs[line] if each in ran} - seen)
            seen.update(layer)
        chain = ",\n    made from ".join([*layers, *(["…"] if layer else [])])
        sentences.append(f"{name} is from {chain}." if chain else f"{name} {_written(request)}.")
    return sentences + [f"{name} is the tool's default." for name in request.get("defaults", ())]


def _written(request: Event) -> str:
    version = Key.parse(request["key"]).version
    if version is None:
        return "was written by the agent, which may have copied it from any result"
    if version > 1:
        return f"is written in plan {version}, whose planner may have copied it from any result"
    return "is written in the plan"


def _follow(block: Sequence[Statement], names: Sources, inputs: Sources) -> Sources:
    """Note each step's inputs, through values, arms and loops. Returns the names at the end."""
    names = dict(names)
    for line in block:
        used = {source for name in line.needs for source in names.get(name, ())}
        if type(line) is Step:
            inputs[line.head] |= used
            names[line.id] = {line.head}
        elif isinstance(line, If):
            names = _either(*(_follow(arm, names, inputs) for arm in line.blocks))
        elif isinstance(line, For):
            for _ in range(2):  # a round may use what the round before it left
                names = _either(names, _follow(line.body, names | {line.id: used}, inputs))
        else:
            names[line.id] = used
    return names


def _either(one: Sources, other: Sources) -> Sources:
    return {name: one.get(name, set()) | other.get(name, set()) for name in one | other}

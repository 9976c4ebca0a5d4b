"""Four ways in which an agent goes wrong, looked for in its journal.

A finding is a reason to look, not a proof, and no finding does not prove the answer right.
"""

import ast
from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import Any

from planexec_kit.analysis import history
from planexec_kit.analysis.figures import figures, figures_in, figures_outside, leaves
from planexec_kit.analysis.metrics import successes, tool_calls
from planexec_kit.runtime.events import Event, Events, Key, ending, identity, of_kind, plan_in

LOOP = 3  # times that the same call must have the same outcome


def failure_check(events: Events) -> dict[str, list[str]]:
    """What each of the four checks found."""
    found = {
        "invented step": invented_steps(events),
        "stale observation": stale_observations(events),
        "loop": loops(events),
        "conclusion with no evidence": [*made_up_figures(events), *unbacked_steps(events)],
    }
    return {name: list(dict.fromkeys(each)) for name, each in found.items()}


def invented_steps(events: Events) -> Iterator[str]:
    for draft in history.notes(events, "draft"):
        unknown = {each["step"] for each in draft["problems"] if each["kind"] == "unknown_tool"}
        for step in plan_in(draft).steps:
            if step.id in unknown:
                yield f"A draft plan used {step.tool}, which is not a tool."
    for call in tool_calls(events):
        if call["outcome"] == "unknown_tool":
            yield f"The agent called {call['tool']}, which is not a tool."


def stale_observations(events: Events) -> Iterator[str]:
    """Numbers that were read before a write with the same argument, and were used after it."""
    reads: defaultdict[Any, list[Event]] = defaultdict(list)  # by each of their arguments
    stale: dict[str, str] = {}  # a number -> where it came from
    for call in successes(events):
        for number in sorted(figures_in(call.get("value")) & stale.keys()):
            del stale[number]  # a tool has just said it again
        if not call["writes"]:
            for _, argument in leaves(call["args"]):
                reads[argument].append(call)
            continue
        for number in sorted(numbers_in(call["args"]) & stale.keys()):
            yield f"{call['call']} relies on {stale.pop(number)}"
        for read in (read for _, each in leaves(call["args"]) for read in reads.pop(each, ())):
            still_so = figures_in([read["args"], call["args"], call.get("value")])
            source = f"{read['call']}, which was read before {call['call']} and not again."
            stale |= dict.fromkeys(numbers_in(read.get("value")) - still_so, source)
    for number in sorted(figures(prose_answer(events)) & stale.keys()):
        yield f"The answer relies on {stale[number]}"


def numbers_in(data: Any) -> set[str]:
    return figures_in([leaf for _, leaf in leaves(data) if not isinstance(leaf, str)])


def loops(events: Events) -> list[str]:
    seen, found = Counter[str](), []
    retried = {key for event in of_kind(events, "retry") for key in event["keys"]}
    for call in tool_calls(events):
        if call["writes"] and call["outcome"] == "ok":
            seen.clear()  # the world has moved on
        if call["key"] not in retried and not Key.parse(call["key"]).rounds:  # those are meant
            attempt = f"{identity(call)} {call.get('error') or call['writes'] or call.get('value')}"
            seen[attempt] += 1
            if seen[attempt] == LOOP:
                found.append(f"{call['call']} was tried {LOOP} times, with the same result.")
    gave_up = (e for e in [ending(events) or {}, *of_kind(events, "result")] if "cause" in e)
    return found or [e.get("reason") or e["error"] for e in gave_up if e["cause"] == "no_progress"]


def prose_answer(events: Events) -> str:
    """The answer, unless it is a tool's own result."""
    end, answer = ending(events) or {}, history.answer(events)
    from_tool = any(call["key"] == end.get("answer_key") for call in tool_calls(events))
    return answer if isinstance(answer, str) and not from_tool else ""


def made_up_figures(events: Events) -> Iterator[str]:
    if unknown := unsupported_figures(prose_answer(events), events)[:10]:
        yield f"In the answer, but in no tool result and not in the goal: {', '.join(unknown)}."
    known, stated = supported(events), stated_in_plans(events)
    for call in successes(events) if of_kind(events, "model") else ():
        sent = [str(leaf) for _, leaf in leaves(call["args"])] if call["writes"] else []
        unknown = figures_outside(known, " ; ".join(sent))
        if Key.parse(call["key"]).scope.isdecimal():  # a plan calculated those that it lacks
            unknown = [figure for figure in unknown if figures(figure) & stated]
        if unknown:
            yield f"Sent to {call['tool']}, but in no tool result: {', '.join(unknown[:10])}."


def unsupported_figures(text: str, events: Events) -> list[str]:
    """The text's figures that have no source. What a write was given is now so, and is one."""
    written = [call["args"] for call in successes(events) if call["writes"]]
    return figures_outside(supported(events) | figures_in(written), text)


def supported(events: Events) -> set[str]:
    """The figures that came from a goal, a person, a tool or a plan's calculation."""
    sources: list[Any] = [e["goal"] for e in events if e["event"] in ("run", "goal")]
    sources += [event["answer"] for event in of_kind(events, "decision")]
    for call in tool_calls(events):
        if not (call["outcome"] in ("invalid", "unknown_tool") or call.get("by_model")):
            value = call.get("value")
            sources += [value, call.get("error"), len(value) if isinstance(value, list) else None]
            sources += [name for name, _ in leaves(value)]
    walks = history.notes(events, "progress")
    worked_out = [[note["rounds"], note.get("arms"), note.get("reports")] for note in walks]
    return figures_in(sources) | (figures_in(worked_out) - stated_in_plans(events))


def stated_in_plans(events: Events) -> set[str]:
    """The figures that a plan passes on as it wrote them, unlike those in its tests and sums."""
    lines = (line for note in history.notes(events, "plan") for line in plan_in(note).tree)
    stated = [
        part.value
        for node in (node for line in lines for node in ast.walk(line))
        for part in ast.iter_child_nodes(node)
        if isinstance(part, ast.Constant)
        if isinstance(part.value, str) or isinstance(node, ast.Call | ast.keyword | ast.Assign)
    ]
    return figures_in(stated) - {"0", "1"}  # a count starts from these


def unbacked_steps(events: Events) -> Iterator[str]:
    """Answers, steps and ticks with no whole tool result behind them."""
    calls = successes(events)
    if prose_answer(events) and not calls and (ending(events) or {}).get("status") == "done":
        yield "The agent answered, but no tool call succeeded."
    worked = {Key.parse(call["key"]).inside for call in calls}
    for step in of_kind(events, "result"):
        if step["tool"] is None and step["outcome"] == "ok" and step["key"] not in worked:
            yield f'Step "{step["step"]}" was answered with no tool result.'
    for item in history.todos(events).done[len(calls) :]:  # each tick needs a call of its own
        yield f'"{item}" is unverified: it was marked as done with no tool result.'
    for call in {identity(call): call for call in tool_calls(events)}.values():  # each last try
        if call["outcome"] == "unverified" and not call["writes"]:
            yield f"{call['call']} is unverified: {call['error']}"
    for write in history.writes_in_doubt(events):
        yield f"{write['call']} is in doubt: it started, and may or may not have happened."
    yield from (cut for event in events for cut in event.get("unseen", ()))

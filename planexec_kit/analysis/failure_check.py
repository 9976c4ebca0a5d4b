"""Four ways in which an agent goes wrong, looked for in its journal.

A finding is a reason to look, not a proof, and no finding does not prove the answer right.
"""

import json
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from planexec_kit.analysis import history
from planexec_kit.analysis.figures import figures, figures_in, leaves
from planexec_kit.analysis.history import Events
from planexec_kit.analysis.metrics import tool_calls
from planexec_kit.runtime.state import SUCCESS, Event
from planexec_kit.runtime.values import identity

LOOP = 3  # times that the same call must have the same outcome


@dataclass(frozen=True)
class Finding:
    key: str | None  # where in the journal; None for the answer
    text: str

    def __str__(self) -> str:
        return self.text


@dataclass(frozen=True)
class Check:
    name: str
    findings: list[Finding]

    @property
    def passed(self) -> bool:
        return not self.findings


def failure_check(events: Events) -> list[Check]:
    unsupported = (
        unsupported_answer,
        unsupported_writes,
        unsupported_steps,
        unsupported_ticks,
        unknown_outcomes,
    )
    return [
        Check("invented step", list(invented_steps(events))),
        Check("stale observation", list(stale_observations(events))),
        Check("loop", list(loops(events))),
        Check("conclusion with no evidence", [f for find in unsupported for f in find(events)]),
    ]


def successes(events: Events) -> list[Event]:
    return [call for call in tool_calls(events) if call["outcome"] in SUCCESS]


def invented_steps(events: Events) -> Iterator[Finding]:
    for draft in history.drafts(events):
        tools = {step.id: step.tool for step in draft.plan.steps} if draft.plan else {}
        for problem in draft.problems:
            if problem.kind == "unknown_tool":
                name = tools.get(problem.step or "")
                yield Finding(draft.key, f"A draft plan used {name}, which is not a tool.")
    for call in tool_calls(events):
        if call["outcome"] == "unknown_tool":
            yield Finding(call["key"], f"The agent called {call['tool']}, which is not a tool.")


def stale_observations(events: Events) -> Iterator[Finding]:
    """Amounts and statuses that were read, then written over, then used without a new read."""
    fresh: dict[str, Event] = {}  # identity -> the newest such read
    stale: dict[str, tuple[Event, Event]] = {}  # identity -> the read, and the write after it
    for call in successes(events):
        stale.pop(identity(call), None)
        for name, (read, write) in list(stale.items()):
            if perishable(read, write) & plain_values(call["args"]):
                yield stale_finding(read, write, call["call"])
                del stale[name]
        if not call["writes"]:
            fresh[identity(call)] = call
        elif call["outcome"] == "ok":
            for name in [name for name, read in fresh.items() if subjects(read) & subjects(call)]:
                stale[name] = fresh.pop(name), call
    outdated = {read["key"] for read, _ in stale.values()}
    quoted = figures(prose_answer(events)).keys() - supported(events, leave_out=outdated)
    for read, write in stale.values():
        if quoted & figures_in(list(perishable(read, write))):
            yield stale_finding(read, write, "The answer")


def stale_finding(read: Event, write: Event, user: str) -> Finding:
    text = f"{user} relies on {read['call']}, read before {write['call']} and not read again."
    return Finding(read["key"], text)


def plain_values(data: Any) -> set[Any]:
    return {value for _, value in leaves(data) if not isinstance(value, bool)}


def subjects(call: Event) -> set[Any]:
    """What a call is about: its arguments that could name something."""
    return {value for value in plain_values(call["args"]) if not isinstance(value, float)}


def perishable(read: Event, write: Event) -> set[Any]:
    """What a write may have changed: amounts and statuses, but not names, ids or addresses."""
    changeable = [
        value
        for field, value in leaves(read["value"])
        if field in ("status", "state") or not (isinstance(value, str) or field.endswith("id"))
    ]
    return plain_values(changeable) - plain_values([read["args"], write["args"], write["value"]])


def loops(events: Events) -> Iterator[Finding]:
    seen: Counter[str] = Counter()
    retried = {key for event in history.of_kind(events, "retry") for key in event["keys"]}
    found = False
    for call in tool_calls(events):
        if call["writes"] and call["outcome"] == "ok":
            seen = Counter([move_of(call)])  # the world has moved on
        elif call["key"] not in retried:  # a person asked for those
            move = move_of(call)
            seen[move] += 1
            if seen[move] == LOOP:
                found = True
                yield Finding(call["key"], f"{call['call']} was tried {LOOP} times, to no end.")
    errors = [call.get("error", "") for call in history.of_kind(events, "result")]
    for reason in (history.standing(events)[1], *errors):
        if reason.startswith("No progress") and not found:
            found = True
            yield Finding(None, reason)


def move_of(call: Event) -> str:
    learnt = None if call["writes"] else call.get("value")
    return json.dumps([identity(call), learnt, call.get("error")])


def prose_answer(events: Events) -> str:
    """The answer, unless it is a tool's own result."""
    end, answer = history.ending(events) or {}, history.answer(events)
    from_tool = any(call["key"] == end.get("answer_key") for call in tool_calls(events))
    return answer if isinstance(answer, str) and not from_tool else ""


def supported(events: Events, leave_out: set[str] | None = None, written: bool = True) -> set[str]:
    """The figures that came from a goal, a person or a tool, and not from the model."""
    sources: list[Any] = [e["goal"] for e in events if e["event"] in ("run", "goal")]
    sources += [event["answer"] for event in history.of_kind(events, "decision")]
    for call in tool_calls(events):
        value = call.get("value")
        if call["key"] in (leave_out or ()) or call["outcome"] in ("invalid", "unknown_tool"):
            continue
        sources += [value, call.get("error"), len(value) if isinstance(value, list) else None]
        sources += [name for name, _ in leaves(value)]
        if written and call["writes"] and call["outcome"] == "ok":
            sources.append(call["args"])  # what was written is now so
    return figures_in(sources)


def unsupported_figures(text: str, events: Events) -> list[str]:
    return figures_outside(supported(events), text)


def figures_outside(known: set[str], text: str) -> list[str]:
    return [written for figure, written in figures(text).items() if figure not in known]


def unsupported_answer(events: Events) -> Iterator[Finding]:
    if not (answer := prose_answer(events)):
        return
    if not successes(events) and history.standing(events)[0] == "done":
        yield Finding(None, "The agent answered, but no tool call succeeded.")
    if unknown := unsupported_figures(answer, events):
        listing = ", ".join(unknown[:10])
        yield Finding(None, f"In the answer, but in no tool result and not in the goal: {listing}.")


def unsupported_writes(events: Events) -> Iterator[Finding]:
    """Figures that a model put into a write, such as a date in an email, from its own head."""
    if not history.of_kind(events, "model"):
        return
    known = supported(events, written=False)
    for call in successes(events):
        texts = [str(leaf) for _, leaf in leaves(call["args"])] if call["writes"] else []
        if unknown := figures_outside(known, " ; ".join(texts)):
            listing = ", ".join(unknown[:10])
            yield Finding(call["key"], f"Sent to {call['tool']}, but in no tool result: {listing}.")


def unsupported_steps(events: Events) -> Iterator[Finding]:
    """Steps with no tool that the model answered from its own head."""
    worked = {"/".join(call["key"].split("/")[:2]) for call in successes(events)}
    for step in history.of_kind(events, "result"):
        if step["tool"] is None and step["outcome"] == "ok" and step["key"] not in worked:
            yield Finding(step["key"], f'Step "{step["step"]}" was answered with no tool result.')


def unsupported_ticks(events: Events) -> Iterator[Finding]:
    """Done items with no successful call while they were in progress, and none that they name."""
    in_progress: list[str] = []
    worked: set[str] = set()
    for event in history.of_kind(events, "result"):
        if history.is_todo_list(event):
            in_progress = event["value"]["in_progress"]
        elif event["outcome"] in SUCCESS and not event.get("own"):
            worked.update(in_progress)
    calls = successes(events)
    for item in history.todos(events).done:
        if item not in worked and not any(names_call(item, call) for call in calls):
            yield Finding(None, f'"{item}" is unverified: it was ticked off with no tool result.')


def names_call(item: str, call: Event) -> bool:
    """Whether an item has every word of a tool's name, or its verb and one of its arguments."""
    words, name = stems(item), call["tool"].split("_")
    arguments = [stems(str(value).rsplit(".", 1)[0]) for value in subjects(call)]
    about_it = any(argument and argument <= words for argument in arguments)
    return stems(" ".join(name)) <= words or (about_it and stems(name[0]) <= words)


def stems(text: str) -> set[str]:
    return {word.removesuffix("s") for word in re.findall(r"[^\W_]+", text.casefold())}


def unknown_outcomes(events: Events) -> Iterator[Finding]:
    """Reads that never answered, and writes whose effect nobody has confirmed."""
    unknown: dict[str, Finding] = {}
    for event in events:
        if event["event"] == "write":
            text = f"{event['call']} is in doubt: it was begun, and has no result."
            unknown[event["key"]] = Finding(event["key"], text)
        elif event["event"] == "question" and event["kind"] == "fact" and event["about"]:
            unknown.pop(event["about"]["key"], None)
        elif event["event"] == "result":
            if event["outcome"] != "rejected":  # not running it again does not say what it did
                unknown.pop(event["key"], None)
            if event["outcome"] == "unverified":
                text = f"{event['call']} is unverified: {event['error']}"
                unknown[identity(event)] = Finding(event["key"], text)
            elif event["outcome"] == "ok" and unknown:
                unknown.pop(identity(event), None)
    yield from unknown.values()

"""Four ways in which an agent goes wrong, looked for in its journal.

A finding is a reason to look, not a proof, and no finding does not prove the answer right.
"""

from __future__ import annotations
import json
from collections import Counter, defaultdict
from collections.abc import Container, Iterator
from dataclasses import dataclass
from typing import Any

from planexec_kit.analysis import history
from planexec_kit.analysis.claims import singular_words, unmade_writes
from planexec_kit.analysis.figures import figures, figures_in, figures_outside
from planexec_kit.analysis.metrics import successes, tool_calls
from planexec_kit.plans.plan import Step
from planexec_kit.runtime.events import SUCCESS, Event, Events, Key, identity
from planexec_kit.analysis.figures import leaves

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
        unseen_results,
    )
    return [
        Check("invented step", list(invented_steps(events))),
        Check("stale observation", list(stale_observations(events))),
        Check("loop", list(loops(events))),
        Check("conclusion with no evidence", [f for find in unsupported for f in find(events)]),
    ]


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


@dataclass(frozen=True)
class StaleRead:
    read: Event
    write: Event  # the first one after it about the same thing
    values: set[Any]  # what that write may have changed

    def finding(self, user: str) -> Finding:
        read, write = self.read["call"], self.write["call"]
        text = f"{user} relies on {read}, read before {write} and not read again."
        return Finding(self.read["key"], text)


def stale_observations(events: Events) -> Iterator[Finding]:
    """Amounts and statuses that were read, then written over, then used without a new read."""
    calls = [call for call in successes(events) if call["writes"] or call["outcome"] == "ok"]
    newest: dict[str, int] = {}  # a read's identity -> its last place in `calls`
    fresh: set[int] = set()
    stale: dict[int, StaleRead] = {}
    # Reads are looked up by subject and by value, so that no call searches all the earlier ones.
    reads_about: defaultdict[Any, list[int]] = defaultdict(list)
    reads_giving: defaultdict[Any, list[int]] = defaultdict(list)
    for place, call in enumerate(calls):
        if not call["writes"]:
            earlier = newest.get(identity(call), place)
            fresh.discard(earlier)
            stale.pop(earlier, None)
        for used in take(reads_giving, values_in(call["args"])):
            if used in stale:
                yield stale.pop(used).finding(call["call"])
        if not call["writes"]:
            newest[identity(call)] = place
            fresh.add(place)
            for subject in subjects(call):
                reads_about[subject].append(place)
        elif call["outcome"] == "ok":
            for read in take(reads_about, subjects(call)):
                if read in fresh:
                    fresh.remove(read)
                    stale[read] = StaleRead(calls[read], call, changeable(calls[read], call))
                    for value in stale[read].values:
                        reads_giving[value].append(read)
    outdated = {old.read["key"] for old in stale.values()}
    if outdated and (quoted := figures(prose_answer(events))):
        quoted -= supported(events, leave_out=outdated)
        for old in stale.values():
            if quoted & figures_in(list(old.values)):
                yield old.finding("The answer")


def take(index: dict[Any, list[int]], keys: set[Any]) -> list[int]:
    """Remove these keys from the index, and give the places that they held, in order."""
    return sorted({place for key in keys for place in index.pop(key, [])})


def subjects(call: Event) -> set[Any]:
    """What a call is about: its arguments that could name something."""
    return {value for value in values_in(call["args"]) if not isinstance(value, float)}


def changeable(read: Event, write: Event) -> set[Any]:
    """What a write may have changed: amounts and statuses, but not names, ids or addresses."""
    values = [
        value
        for field, value in leaves(read["value"])
        if field in ("status", "state") or not (isinstance(value, str) or field.endswith("id"))
    ]
    return values_in(values) - values_in([read["args"], write["args"], write["value"]])


def loops(events: Events) -> Iterator[Finding]:
    seen: Counter[str] = Counter()
    retried = {key for event in history.of_kind(events, "retry") for key in event["keys"]}
    found = False
    for call in tool_calls(events):
        if call["writes"] and call["outcome"] == "ok":
            seen = Counter([attempt_and_outcome(call)])  # the world has moved on
        elif call["key"] not in retried and not Key.parse(call["key"]).rounds:  # those are meant
            attempt = attempt_and_outcome(call)
            seen[attempt] += 1
            if seen[attempt] == LOOP:
                found = True
                yield Finding(call["key"], f"{call['call']} was tried {LOOP} times, to no end.")
    for event in (history.ending(events), *history.of_kind(events, "result")):
        if not found and event and event.get("cause") == "no_progress":
            found = True
            yield Finding(None, event.get("reason") or event["error"])


def attempt_and_outcome(call: Event) -> str:
    result = None if call["writes"] else call.get("value")
    return json.dumps([identity(call), result, call.get("error")])


def prose_answer(events: Events) -> str:
    """The answer, unless it is a tool's own result."""
    end, answer = history.ending(events) or {}, history.answer(events)
    from_tool = any(call["key"] == end.get("answer_key") for call in tool_calls(events))
    return answer if isinstance(answer, str) and not from_tool else ""


def supported(
    events: Events, leave_out: Container[str] = (), trust_writes: bool = True
) -> set[str]:
    """The figures that came from a goal, a person or a tool, and not from the model."""
    sources: list[Any] = [e["goal"] for e in events if e["event"] in ("run", "goal")]
    sources += [event["answer"] for event in history.of_kind(events, "decision")]
    for call in tool_calls(events):
        value = call.get("value")
        if (
            call["key"] in leave_out
            or call["outcome"] in ("invalid", "unknown_tool")
            or call.get("by_model")
        ):
            continue
        sources += [value, call.get("error"), len(value) if isinstance(value, list) else None]
        sources += [name for name, _ in leaves(value)] + call.get("offered", [])
        if trust_writes and call["writes"] and call["outcome"] == "ok":
            sources.append(call["args"])  # what was written is now so
    return figures_in(sources) | worked_out(events)


def worked_out(events: Events) -> set[str]:
    """The figures that a plan counted or calculated. Those that its text has are the model's."""
    walks = history.notes(events, "progress")
    counts = [[note["rounds"], note.get("arms"), note.get("reports")] for note in walks]
    return figures_in(counts) - written_in_plans(events) if walks else set()


def written_in_plans(events: Events) -> set[str]:
    """The figures in the arguments of calls and reports, as opposed to those in tests and sums."""
    lines = (line for version in history.plans(events) for line in every(version.plan.body))
    given = (line.inputs for line in lines if isinstance(line, Step | Assign))
    return figures_in([literal for inputs in given for literal in literals(inputs)]) - figures_in(
        [0, 1]
    )


def literals(argument: Argument) -> list[Any]:
    if isinstance(argument, Ref | Operation | Comprehension):
        return []
    inner = [literal for piece in pieces_of(argument) for literal in literals(piece)]
    return [argument] if isinstance(argument, str | int | float) else inner


def unsupported_figures(text: str, events: Events) -> list[str]:
    return figures_outside(supported(events), text)


def unsupported_answer(events: Events) -> Iterator[Finding]:
    if not (answer := prose_answer(events)):
        return
    if not successes(events) and history.standing(events)[0] == "done":
        yield Finding(None, "The agent answered, but no tool call succeeded.")
    if unknown := unsupported_figures(answer, events):
        listing = ", ".join(unknown[:10])
        yield Finding(None, f"In the answer, but in no tool result and not in the goal: {listing}.")
    for name in unmade_writes(answer, events):
        yield Finding(None, f"The answer reports what {name} does, but no call to it succeeded.")


def unsupported_writes(events: Events) -> Iterator[Finding]:
    """Figures that a model put into a write, such as a date in an email, from its own head."""
    if not history.of_kind(events, "model"):
        return
    known = supported(events, trust_writes=False)
    written = written_in_plans(events) if history.notes(events, "progress") else None
    told = set()
    for call in successes(events):
        texts = [str(leaf) for _, leaf in leaves(call["args"])] if call["writes"] else []
        unknown = figures_outside(known, " ; ".join(texts))
        if written is not None and Key.parse(call["key"]).version:  # the rest were calculated
            unknown = [figure for figure in unknown if figures(figure) & written]
        if unknown and (call["call"], *unknown) not in told:
            told.add((call["call"], *unknown))
            listing = ", ".join(unknown[:10])
            yield Finding(call["key"], f"Sent to {call['tool']}, but in no tool result: {listing}.")


def unsupported_steps(events: Events) -> Iterator[Finding]:
    """Steps with no tool that the model answered from its own head."""
    worked = {Key.parse(call["key"]).inside for call in successes(events)}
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
    """Whether an item has a tool's whole name, or its verb and an argument, or is an argument."""
    words, name = singular_words(item), call["tool"].split("_")
    arguments = [singular_words(str(value).rsplit(".", 1)[0]) for value in subjects(call)]
    if words and words in (*arguments, *(singular_words(str(value)) for value in subjects(call))):
        return True
    about_it = any(argument and argument <= words for argument in arguments)
    return singular_words(" ".join(name)) <= words or (
        about_it and singular_words(name[0]) <= words
    )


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


def unseen_results(events: Events) -> Iterator[Finding]:
    return (Finding(key, text) for text, key in unseen(events).items())

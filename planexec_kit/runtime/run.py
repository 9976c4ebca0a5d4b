"""A Run: one goal, its tools and its journal. The user drives it, and an agent works through it.

Each `go` calls the agent from its top. A key that has a record returns it; any other does new work.
"""

import math
import operator
import os
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from copy import deepcopy
from dataclasses import asdict, dataclass
from itertools import takewhile
from pathlib import Path
from types import NoneType
from typing import Any, Self

from planexec_kit.errors import JournalError, UsageError
from planexec_kit.plans.plan import Context, Plan, Step
from planexec_kit.plans.signature import by_name
from planexec_kit.runtime import questions, signals, values
from planexec_kit.runtime.calls import Call, call_alone
from planexec_kit.runtime.events import (
    INTERRUPTED,
    VERSION,
    Event,
    Events,
    State,
    Status,
    results,
    standing,
)
from planexec_kit.runtime.interpreter import Unknown
from planexec_kit.runtime.journal import Journal, Listener
from planexec_kit.runtime.model import ROLES, Message, Model, Reply, as_sent, call_model, overflowed
from planexec_kit.runtime.preview import Preview, foresee, require_tools
from planexec_kit.runtime.questions import Pending, Question
from planexec_kit.runtime.repeats import Writes
from planexec_kit.runtime.signals import Diverged, Ended, GoalChanged, Paused
from planexec_kit.runtime.tools import Tool

Agent = Callable[..., Any]  # takes the Run first, and returns the answer

# A file must never choose what code runs, so it can name only these.
KIT_AGENTS: dict[str, Agent] = {}
OVERFLOWED = (
    "The conversation seems to be too long for the model's context: the server counted too few "
    "tokens for it. Raise the server's context length, or lower result_chars."
)


@dataclass(frozen=True, kw_only=True)
class Limits:
    """None means no limit. They are counted from the journal, so a restart keeps the count."""

    model_calls: int | None = 30
    steps: int | None = None
    tokens: int | None = None
    seconds: float | None = None  # spent in tools and models; waiting for a person is free
    result_chars: int | None = 8_000  # of each result that a model is shown; the rest is cut

    def __post_init__(self) -> None:
        for name, limit in asdict(self).items():
            if limit is not None and not (isinstance(limit, int | float) and 0 <= limit < math.inf):
                raise UsageError(f"The limit on {name} must be None, or a number from 0 up.")


class Run:
    """Start, pause, resume or replay an agent's work on one goal.

    model: any function from messages to a reply. `roles` gives a role a model of its own.
    path: the journal's file. If it exists, the run goes on from it. None keeps it in memory.
    writes: "ask", "allow" or "deny". `permissions` sets the same for single tools, by name.
    limits: if None, those that the stored run last had, or else `Limits()`.
    on_event: called with each new journal event, once it is stored.
    """

    def __init__(
        self,
        goal: str,
        tools: Iterable[Tool] | Mapping[str, Tool],
        model: Model | None = None,
        path: str | os.PathLike[str] | None = None,
        writes: str = "ask",
        *,
        permissions: Mapping[str, str] | None = None,
        roles: Mapping[str, Model] | None = None,
        limits: Limits | None = None,
        on_event: Listener | None = None,
    ) -> None:
        self.tools, permissions, roles = by_name(tools), permissions or {}, roles or {}
        require("A permission", [writes, *permissions.values()], ["ask", "allow", "deny"])
        require("A tool in permissions", permissions, list(self.tools))
        require("A role", roles, ROLES)
        self.models = dict.fromkeys(ROLES, model) | dict(roles)
        if not all(each is None or callable(each) for each in self.models.values()):
            raise UsageError("A model must be a function from messages to a reply, not a name.")
        if not isinstance(limits, Limits | None):
            raise UsageError("Give limits as Limits(model_calls=..., steps=..., ...).")
        self.permissions = {n: writes for n, t in self.tools.items() if t.writes} | {**permissions}
        file = None if path is None else Path(path).expanduser().resolve()
        self.journal = Journal(checked_goal(goal), file, on_event)
        self._given_limits, self._busy, self._at_work = limits, threading.Lock(), False
        self._last_call: tuple[Agent, tuple[Any, ...], Context] | None = None

    @classmethod
    def open(cls, path: str | os.PathLike[str], tools: Iterable[Tool] = (), **options: Any) -> Self:
        """The run stored in a file. Looking at it needs no tools; resuming it does."""
        file = Path(path).expanduser()
        if not (goals := Journal(None, file, None).state.goals):
            raise JournalError(f"{path} {'is empty' if file.exists() else 'does not exist'}.")
        return cls(goals[0], tools, path=path, **options)

    # What the user does.

    def go(self, agent: Agent | None = None, /, *args: Any, **options: Any) -> Self:
        """Start, resume or replay an agent. With no arguments, make the last call again."""
        if not (callable(agent) or (agent is None and not options)):
            raise UsageError("go takes an agent first, as in run.go(execute, plan).")
        with self._going():
            self._last_call = (agent, args, options) if agent else self._last_call
            if (self.state.ending or {}).get("cause") != "user":
                self._go(*self._last_call or stored_call(self.state.last_go))
        return self

    @contextmanager
    def _going(self) -> Iterator[None]:
        if not self._busy.acquire(blocking=False):
            raise UsageError("This run is already running.")
        try:
            with self.journal.held():
                yield
        except KeyboardInterrupt as interrupt:
            interrupt.add_note(INTERRUPTED)
            raise
        finally:
            self._at_work = False
            self._busy.release()

    def _go(self, agent: Agent, args: tuple[Any, ...], options: Context) -> None:
        state, last = self.state, self.state.last_go or {}
        self._take_limits()
        if state.ending and state.ending["status"] == "failed" and state.retryable:
            self.journal.append("retry", keys=state.retryable)
        writers = [name for name, tool in self.tools.items() if tool.writes]
        start = Event(version=VERSION, writers=writers, limits=asdict(self.limits))
        self._append_if_new("go", last, start | call_to_store(agent, args, options))
        ended: Ended | None
        while True:
            goals = len(state.goals)
            self._from_the_top()
            try:
                answer, ended = agent(self, *args, **options), None
                self.check_goal()
            except Ended as signal:
                answer, ended = signal.answer, signal
            # A goal that came too late for this pass may be one that the agent can take up.
            if not (isinstance(ended, GoalChanged) and len(state.goals) > goals):
                break
        with self.journal.mutex:  # so that a stop() from another thread falls before or after
            self._end(answer, ended)

    def _take_limits(self) -> None:
        self.limits = self._given_limits or Limits(**(self.state.last_go or {}).get("limits", {}))

    def _from_the_top(self) -> None:
        """An agent knows only what it has come to, since the rest of the journal is its future."""
        self._at_work, self.reads_only, self.goal_number, self._reached = True, False, 0, 1
        self._may_work = True
        self.writes_so_far = Writes(self.state.written)
        self._last_request: tuple[str | None, list[Message], object] = None, [], None
        self._unknown: dict[str, Unknown] = {}  # by step: what `call` gave None for
        self._cuts: dict[str, str] = {}  # a result as it was cut -> what the user is told

    def _end(self, answer: Any, ended: Ended | None) -> None:
        ended = signals.StoppedByUser() if ended and self.state.stop_requested else ended
        unseen = list(dict.fromkeys(text for e in self.events for text in e.get("unseen", ())))
        more = [f"The evidence card lists all {len(unseen)} warnings."] if len(unseen) > 2 else []
        reason = " ".join([ended.reason if ended else "The work is finished.", *unseen[:2], *more])
        end = Event(status=ended.status if ended else "done", reason=reason)
        end |= {"cause": ended and ended.cause} | self._answer_to_store(answer)
        self._append_if_new("end", self.state.ending or {}, end)
        self._at_work = False

    def _answer_to_store(self, answer: Any) -> Event:
        """An answer that is a step's result is named, which keeps its class and stores it once."""
        try:
            data, types, _ = values.store(None, answer)
        except ValueError:
            raise UsageError(
                "An agent must return text or other data that JSON can hold."
            ) from None
        is_number = type(answer) in (int, float, bool, NoneType)  # as short as any key
        for event in () if is_number else reversed(self.state.records.values()):
            may_be = "tool" in event and type(event.get("value")) is type(data)
            if may_be and is_same(self._typed(event), answer):
                return {"answer": None, "answer_key": event["key"]}
        return {"answer": data} | ({"types": types} if types else {})

    def _append_if_new(self, kind: str, last: Event, fields: Event) -> None:
        """So that a cell which is run twice adds nothing."""
        if any(last.get(name) != value for name, value in fields.items()):
            self.journal.append(kind, **fields)

    def preview(self) -> Preview:
        """The writes that a paused plan is going to make. It makes their reads, and no write."""
        with self._going():
            if not self.pending:
                raise UsageError(f"Only a run that waits for a person has a preview. {self!r}")
            require_tools(self, set((self.state.last_go or {})["writers"]))
            end, key = self.state.ending, self.pending.key
            agent, args, options = self._last_call or stored_call(self.state.last_go)
            self._take_limits()
            self._from_the_top()
            try:
                self._may_work = False  # so the replay stops where the journal does
                agent(self, *args, **options)
            except Paused as pause:
                self._may_work = True
                found = foresee(pause)
            except Ended as signal:
                raise UsageError(f"This run cannot be previewed. {signal.reason}") from None
            else:
                raise UsageError("This run cannot be previewed: its agent no longer pauses.")
            finally:
                if end and not self.state.ending:  # a model step was asked, and it is still paused
                    self.journal.add(end | {"at": time.time()})
            self._append_if_new("preview", self.state.preview or {}, {"key": key, **found})
        return Preview.from_event(deepcopy(found))

    def decide(self, key: str, answer: Any, result: Any = None, skip: Iterable[str] = ()) -> Self:
        """Settle a pending question: "approve", "reject", "skip", a missing fact, or "done".

        In a loop, "approve_rest" approves this write and the same step's in the later rounds.
        "approve_all" approves what the last `preview` listed, but for the keys in `skip`.
        """
        with self.journal.held(), self.journal.mutex:
            questions.decide(self, key, answer, result, sorted({*map(str, skip or ())}))
        return self

    def change_goal(self, text: str) -> Self:
        """Work to a new goal from the next unrecorded step. Unused approvals are void."""
        with self.journal.held():
            if checked_goal(text) != self.state.goals[-1]:
                self.journal.append("goal", goal=text)
        return self

    def stop(self) -> Self:
        """End the run for good, before its next call. What it has done is kept."""
        with self.journal.held(), self.journal.mutex:
            is_finished = self.status == "done" and self.events[-1]["event"] == "end"
            if not (self.state.stop_requested or is_finished):
                answer = self.answer
                self.journal.append("stop")
                if not self._at_work:
                    self._end(answer, signals.StoppedByUser())
        return self

    # What an agent does.

    @property
    def goal(self) -> str:
        """The newest goal; for an agent at work, the one that it has adopted."""
        goals = self.state.goals or [self.journal.goal or ""]
        return goals[self.goal_number if self._at_work else -1]

    def ask(
        self,
        key: str,
        messages: list[Message],
        role: str = "planner",
        tools: Iterable[Tool] = (),
        **details: Any,
    ) -> Reply:
        """Ask the model. Any `tools` are offered through its API, for native tool calls."""
        require("A role", [role], ROLES)
        if not all(isinstance(m, Mapping) and {"role", "content"} <= set(m) for m in messages):
            raise UsageError('Give messages as a list: [{"role": "user", "content": "..."}].')
        if (key := self.under_goal(key)) not in self.state.records:
            self.before_new_work("model_calls", "tokens", "seconds")
            sent = as_sent(messages, self.goal)
            offered = [{"type": "function", "function": t.schema} for t in by_name(tools).values()]
            reply = call_model(self.models[role], sent, offered)
            # A conversation is stored once: as the start of the last request, and what is new.
            last_key, last, last_offered = self._last_request
            shared = len(list(takewhile(bool, map(operator.eq, last, sent))))
            details |= {"follows": last_key if shared else None, "shared": shared}
            unseen = [
                told
                for cut, told in self._cuts.items()
                if any(cut in str(m["content"]) for m in sent[shared:])
            ]
            extras = {
                "tools": offered != last_offered and offered,
                "unseen": unseen + ([OVERFLOWED] if overflowed(sent, reply) else []),
                "tool_calls": list(reply.tool_calls),
            }
            details |= asdict(reply) | extras
            details = {
                name: value for name, value in details.items() if value or name not in extras
            }
            self.journal.append("model", key=key, role=role, messages=sent[shared:], **details)
            self._last_request = key, sent, offered
        elif self.state.records[key]["event"] != "model":
            raise Diverged(key, "record")
        return Reply.from_fields(self.reach(key))

    def show(self, name: str, value: Any) -> str:
        """A result as a model is to see it. If it must be cut, the model and the user are told."""
        text, part = values.within(values.as_data(value), self.limits.result_chars)
        if part:
            self._cuts[text] = f"The model was shown only {part} of {name} (see result_chars)."
        return text

    def call(
        self, key: str, step: Step, context: Mapping[str, Any], own: Tool | None = None
    ) -> Any:
        """Call a step's tool, under a key such as "1/refund". Raises `Blocked` if it fails.

        A write that a person skipped, or only said was "done", gives None. No tool is handed that.
        """
        self.under_goal(key)
        unknown = {name: gap for name, gap in self._unknown.items() if context.get(name, 0) is None}
        value = call_alone(self, key, step, {**context, **unknown}, own)
        self._unknown.pop(step.id, None)
        if type(value) is Unknown:
            self._unknown[step.id], value = value, None
        return value

    def consult(self, key: str, question: str, kind: str = "fact") -> Any:
        """Ask a person. Until they answer, the run is paused."""
        key = self.under_goal(key)
        if (
            kind == "fact"
            and self.state.questions.get(key, {"question": question})["question"] != question
        ):
            raise Diverged(key, "question")
        decision = questions.ask(self, key, kind, question)
        return values.restore(None, decision["answer"], decision.get("types"))

    def note(self, key: str, kind: str, text: str, **details: Any) -> None:
        """Keep something that the agent worked out, such as its plan, for people to see."""
        if reserved := details.keys() & {"event", "at", "crc"}:
            raise UsageError(f"The journal uses the name {min(reserved)!r}. Choose another.")
        recorded, key = self.recall(key), self.under_goal(key)
        if recorded is None:
            self.journal.append("note", key=key, kind=kind, text=text, **values.as_data(details))
        elif recorded.get("text") != text and "origins" not in recorded:
            raise Diverged(key, kind)

    def once(self, key: str, function: Callable[[], Any]) -> Any:
        """A value that might differ next time, such as the date: a replay gets the first one."""
        if self.recall(key) is None:
            self.before_new_work()
            self.note(key, "value", "", value=function())
        recorded = self.recall(key) or {}
        if recorded.get("kind") != "value":
            raise Diverged(key, "record")
        return deepcopy(recorded["value"])

    def recall(self, key: str) -> Event | None:
        """The model's reply, the note or the question under a key, if there is one yet."""
        key = self.under_goal(key)
        return self.state.records.get(key) or self.state.questions.get(key)

    def reach(self, key: str) -> Event:
        """Move `so_far` on to a call's record, and return that."""
        state = self.journal.state
        self._reached = max(self._reached, state.positions[key])
        return state.records[key]

    def so_far(self) -> Events:
        """The journal up to the last call that the agent has reached. It holds no future."""
        return self.events[: self._reached]

    def before_new_work(self, *limited: str, call: Call | None = None) -> None:
        """Raise if the user has said stop, the goal has changed, or a named limit is reached."""
        state = self.journal.state
        if state.stop_requested:
            raise signals.StoppedByUser
        self.check_goal()
        if not self._may_work:
            pause = Paused("Waiting for a person.")
            pause.call = call
            raise pause
        for name in limited:
            if (limit := getattr(self.limits, name)) is not None and state.spent[name] >= limit:
                raise signals.Stopped(f"Reached the limit of {limit:g} {name.replace('_', ' ')}.")

    def check_goal(self) -> None:
        """As an agent's last act: raise `GoalChanged` if its goal is out of date."""
        if self.goal_number < len(self.state.goals) - 1:
            raise GoalChanged

    def adopt_goal(self) -> str:
        """After `GoalChanged`: take up the new goal, and return it."""
        key, goals = f"goal/{self.goal_number + 1}", self.state.goals
        note = self.state.records.get(key) or self.journal.append(
            "note", key=key, kind="goal", text=goals[-1], number=len(goals) - 1
        )
        self.goal_number = note["number"]
        return self.goal

    def under_goal(self, key: str) -> str:
        """A key cut short by a changed goal must stay unrecorded, or a replay would pass it."""
        if not self._at_work:
            raise UsageError("Start an agent with run.go(agent, ...); do not call it directly.")
        return f"{key}@goal{self.goal_number + 1}" if self.goal_number else key

    @contextmanager
    def read_only(self) -> Iterator[None]:
        """Plan mode: inside this block the tool layer refuses every write."""
        if not self._at_work:
            raise UsageError('read_only() is for use inside an agent. Give the Run writes="deny".')
        before, self.reads_only = self.reads_only, True
        try:
            yield
        finally:
            self.reads_only = before

    # What the user sees. Agents must not read these: during a replay they hold the future.

    @property
    def status(self) -> Status:
        """How it ended: "done", "paused", "failed" or "stopped". Until then, "new" or "running"."""
        return self._standing()[0]

    @property
    def reason(self) -> str:
        return self._standing()[1]

    def _standing(self) -> tuple[Status, str]:
        is_going = self._at_work and not self.state.ending
        return ("running", "The agent is working.") if is_going else standing(self.events)

    @property
    def context(self) -> Context:
        """Each finished step's result, under its id."""
        return {step: self._typed(event) for step, event in results(self.events).items()}

    @property
    def answer(self) -> Any:
        end = self.state.ending or {}
        if "answer_key" in end:
            return self._typed(self.state.records[end["answer_key"]])
        return values.restore(None, end.get("answer"), end.get("types"))

    def _typed(self, result: Event) -> Any:
        """As its tool's type, or as plain data if the tool is missing or has changed."""
        with suppress(ValueError):
            return values.restore(self.tools.get(result["tool"]), *self.state.stored(result))
        return values.restore(None, self.state.stored(result)[0])

    @property
    def pending(self) -> Pending:
        """What a person must settle before the run can go on."""
        asked = [] if self.state.stop_requested else self.state.open_questions.values()
        return Pending(
            Question(q["key"], q["question"], q["kind"], (q["about"] or {}).get("sources", {}))
            for q in asked
        )

    @property
    def events(self) -> Events:
        """The journal, oldest first. Read it; do not change it."""
        return self.journal.events

    @property
    def state(self) -> State:
        return self.journal.state

    def __repr__(self) -> str:
        return f"<Run {self.status}: {self.reason}>"

    _repr_mimebundle_ = Plan._repr_mimebundle_


def require(what: str, given: Iterable[Any], choices: Sequence[str]) -> None:
    for each in given:
        if each not in choices:
            raise UsageError(f"{what} must be one of: {', '.join(choices)}. Got {each!r}.")


def is_same(first: Any, second: Any) -> bool:
    """Equal, and alike inside too: [1] == [1.0], but they are stored differently."""
    is_equal = type(first) is type(second) and first == second
    return is_equal and values.canonical(values.as_data(first)) == values.canonical(
        values.as_data(second)
    )


def checked_goal(goal: str) -> str:
    if not isinstance(goal, str):
        raise UsageError(f"A goal must be a str, not a {type(goal).__name__}.")
    return goal


def call_to_store(agent: Agent, args: tuple[Any, ...], options: Context) -> Event:
    """The agent's name, with its arguments if `go()` could rebuild them after a restart."""

    def packed(value: Any) -> Any:
        if isinstance(value, Plan):
            return {"plan": str(value), "tools": value.tools}
        if callable(value) and value in KIT_AGENTS.values():
            return {"agent": value.__name__}
        if isinstance(value, list | tuple) and all(isinstance(item, str) for item in value):
            return list(value)
        if isinstance(value, str | int | float | None):
            return value
        raise LookupError

    arguments = None
    with suppress(LookupError):
        named = {name: packed(value) for name, value in options.items() if name != "executor"}
        if agent in KIT_AGENTS.values():
            arguments = {"args": list(map(packed, args)), "options": named}
    return {"agent": getattr(agent, "__name__", "agent"), "arguments": arguments}


def stored_call(go: Event | None) -> tuple[Agent, tuple[Any, ...], Context]:
    def unpacked(value: Any) -> Any:
        if isinstance(value, dict):
            return (
                KIT_AGENTS[value["agent"]]
                if "agent" in value
                else Plan([value["plan"]], value["tools"])
            )
        return value

    if go is None:
        raise UsageError("This run has not started. Name an agent: run.go(execute, plan).")
    try:
        options = {name: unpacked(value) for name, value in go["arguments"]["options"].items()}
        return KIT_AGENTS[go["agent"]], tuple(map(unpacked, go["arguments"]["args"])), options
    except (KeyError, TypeError):
        advice = f"To resume, name the agent and its arguments: run.go({go['agent']}, ...)."
        raise UsageError(advice) from None

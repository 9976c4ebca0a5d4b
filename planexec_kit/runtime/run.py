"""A Run: one goal, its tools and its journal. The user drives it, and an agent works through it."""

import os
import threading
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from copy import deepcopy
from dataclasses import asdict
from pathlib import Path
from typing import Any, Self

from planexec_kit.errors import JournalError, UsageError
from planexec_kit.plans.arguments import Context
from planexec_kit.plans.plan import Step
from planexec_kit.plans.signature import by_name
from planexec_kit.runtime import events, invocation, questions, values
from planexec_kit.runtime.calls import FIRST_TIME, Call, Past
from planexec_kit.runtime.events import Event, Events, Status
from planexec_kit.runtime.invocation import Agent, Invocation
from planexec_kit.runtime.journal import Journal, Listener, State
from planexec_kit.runtime.model import Message, Model, Reply, by_role, check_request
from planexec_kit.runtime.permissions import Permissions
from planexec_kit.runtime.replay import Limits, Replay
from planexec_kit.runtime.signals import Blocked, Diverged, Ended, GoalChanged
from planexec_kit.runtime.tools import Tool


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
        if not isinstance(limits, Limits | None):
            raise UsageError("Give limits as Limits(model_calls=..., steps=..., ...).")
        self._models, self.tools = by_role(model, roles or {}), by_name(tools)
        self._permissions = Permissions(writes, permissions or {}, self.tools)
        self._journal = Journal(checked_goal(goal), path, on_event)
        self._limits = limits
        self._last_call: Invocation | None = None
        self._active: Replay | None = None  # only while an agent is at work
        self._busy = threading.Lock()

    @classmethod
    def open(cls, path: str | os.PathLike[str], tools: Iterable[Tool] = (), **options: Any) -> Self:
        """The run stored in a file. Looking at it needs no tools; resuming it does."""
        goals = Journal(None, path).state.goals
        if not goals:
            raise JournalError(f"{path} {'is empty' if Path(path).exists() else 'does not exist'}.")
        return cls(goals[0], tools, path=path, **options)

    # What the user does.

    def go(self, agent: Agent | None = None, /, *args: Any, **options: Any) -> Self:
        """Start, resume or replay an agent. With no arguments, make the last call again."""
        if agent is not None and not callable(agent):
            raise UsageError("go takes an agent first, as in run.go(execute, plan).")
        if agent is None and options:
            raise UsageError("To change an option, name the agent too: run.go(agent, option=...).")
        if not self._busy.acquire(blocking=False):
            raise UsageError("This run is already going.")
        try:
            with self._journal.held():
                if agent is not None:
                    self._last_call = Invocation(agent, args, options)
                self._go(self._last_call or Invocation.from_event(self.state.last_go))
        except KeyboardInterrupt as interrupt:
            interrupt.add_note(events.INTERRUPTED)
            raise
        finally:
            self._active = None
            self._busy.release()
        return self

    def _go(self, call: Invocation) -> None:
        journal, state = self._journal, self.state
        if state.ending and events.cause_of(state.ending) == "user":
            return
        stored = state.last_go["limits"] if state.last_go else asdict(Limits())
        limits = self._limits or Limits(**stored)
        stored = stored if limits == Limits(**stored) else asdict(limits)
        writers = [name for name, tool in self.tools.items() if tool.writes]
        invocation.begin(journal, call.stored() | Event(writers=writers, limits=stored))
        while True:
            goals = len(state.goals)
            self._active = Replay(journal, limits, self._models, self.tools)
            try:
                answer, ended = call.agent(self, *call.args, **call.options), None
                self.check_goal()
            except Ended as signal:
                answer, ended = signal.answer, signal
            # A goal that came too late for this pass may be one that the agent can take up.
            if not (isinstance(ended, GoalChanged) and len(state.goals) > goals):
                break
        with journal.mutex:  # so that a stop() from another thread falls before or after
            invocation.end(journal, self.tools, answer, ended)
            self._active = None

    def decide(self, key: str, answer: Any, result: Any = None) -> Self:
        """Settle a pending question: "approve", "reject", a missing fact, or "done".

        In a loop, "approve_rest" approves this write and the same step's in the later rounds.
        """
        with self._journal.held(), self._journal.mutex:
            questions.decide(self._journal, self.tools, key, answer, result)
        return self

    def change_goal(self, text: str) -> Self:
        """Work to a new goal from the next unrecorded step. Unused approvals are void."""
        with self._journal.held():
            if checked_goal(text) != self.state.goals[-1]:
                self._journal.append("goal", goal=text)
        return self

    def stop(self) -> Self:
        """End the run for good, before its next call. What it has done is kept."""
        with self._journal.held(), self._journal.mutex:
            invocation.stop(self._journal, under_way=self._active is not None)
        return self

    # What an agent does. A key that has a record returns it, and nothing is done again.

    @property
    def goal(self) -> str:
        """The newest goal; for an agent at work, the one that it has adopted."""
        goals = self.state.goals or [self._journal.goal or ""]
        return goals[self._active.goal_number if self._active else -1]

    def ask(
        self, key: str, messages: list[Message], role: str = "planner", tools: Iterable[Tool] = ()
    ) -> Reply:
        """Ask the model. Any `tools` are offered through its API, for native tool calls."""
        check_request(messages, role)
        offered = [
            {"type": "function", "function": tool.schema} for tool in by_name(tools).values()
        ]
        return self._replay.ask(key, messages, role, offered)

    def show(self, name: str, value: Any) -> str:
        """A result as a model is to see it. If it must be cut, the model and the user are told."""
        return self._replay.shown.add(name, value)

    def call(
        self, key: str, step: Step, context: Mapping[str, Any], own: Tool | None = None
    ) -> Any:
        """Call a step's tool, under a key such as "1/refund". Raises `Blocked` if it fails.

        own: a tool of the agent's that touches nothing outside it, such as its todo list.
        """
        call = (
            Call(self._replay, {own.name: own}, None, key, step) if own else self.prepare(key, step)
        )
        return call.make(context)

    def prepare(self, key: str, step: Step, past: Past = FIRST_TIME) -> Call:
        """The same call in parts, for a scheduler that runs the slow part elsewhere."""
        return Call(self._replay, self.tools, self._permissions, key, step, past)

    def unknown_results(self, used: Context, user: str) -> Context:
        """Those of these results that only a person can give. Until they do, the run is paused."""
        return self._replay.ask_for_results(used, user)

    def model_for(self, role: str) -> Model | None:
        return self._models.get(role)

    def close_step(self, key: str, step: Step, ending: Event) -> Any:
        """Record how a step with no tool ended. Returns its value, or raises `Blocked`."""
        request = Event(key=key, step=step.id, tool=None, call=step.call, args=None, writes=False)
        result = self.state.records.get(key) or self._journal.append(
            "result", **request | Event(seconds=0.0) | ending
        )
        if "error" in result:
            raise Blocked({step.id: result["error"]})
        return result["value"]

    def consult(self, key: str, question: str, kind: str = "fact") -> Any:
        """Ask a person. Until they answer, the run is paused."""
        return self._replay.consult(self._replay.under_goal(key), kind, question)["answer"]

    def note(self, key: str, kind: str, text: str, **details: Any) -> None:
        """Keep something that the agent worked out, such as its plan, for people to see."""
        if reserved := details.keys() & {"event", "at", "crc"}:
            raise UsageError(f"The journal uses the name {min(reserved)!r}. Choose another.")
        recorded, key = self.recall(key), self._replay.under_goal(key)
        if recorded is None:
            self._journal.append("note", key=key, kind=kind, text=text, **values.as_data(details))
        elif recorded.get("text") != text:
            raise Diverged(key, kind)

    def once(self, key: str, function: Callable[[], Any]) -> Any:
        """A value that might differ next time, such as the date: a replay gets the first one."""
        if self.recall(key) is None:
            self._replay.before_new_work()
            self.note(key, "value", "", value=function())
        recorded = self.recall(key) or Event()
        if recorded.get("kind") != "value":
            raise Diverged(key, "record")
        return deepcopy(recorded["value"])

    def recall(self, key: str) -> Event | None:
        """The model's reply or the note or the question under a key, if there is one yet."""
        key = self._replay.under_goal(key)
        return self.state.records.get(key) or self.state.questions.get(key)

    def so_far(self) -> Events:
        """The journal up to the last call that the agent has reached. It holds no future."""
        return self._journal.events[: self._replay.reached]

    def adopt_goal(self) -> str:
        """After `GoalChanged`: take up the new goal, and return it."""
        key, goals = f"goal/{self._replay.goal_number + 1}", self.state.goals
        note = self.state.records.get(key) or self._journal.append(
            "note", key=key, kind="goal", text=goals[-1], number=len(goals) - 1
        )
        self._replay.goal_number = note["number"]
        return self.goal

    def check_goal(self) -> None:
        """As an agent's last act: raise `GoalChanged` if its goal is out of date."""
        self._replay.check_goal()

    @contextmanager
    def read_only(self) -> Iterator[None]:
        """Plan mode: inside this block the tool layer refuses every write."""
        before, self._permissions.read_only = self._permissions.read_only, True
        try:
            yield
        finally:
            self._permissions.read_only = before

    @property
    def _replay(self) -> Replay:
        if self._active is None:
            raise UsageError("Start an agent with run.go(agent, ...); do not call it directly.")
        return self._active

    # What the user sees. Agents must not read these: during a replay they hold the future.

    @property
    def status(self) -> Status:
        """How it ended: "done", "paused", "failed" or "stopped". Until then, "new" or "running"."""
        return self._standing()[0]

    @property
    def reason(self) -> str:
        return self._standing()[1]

    def _standing(self) -> tuple[Status, str]:
        if self._active and not self.state.ending:
            return "running", "The agent is at work."
        return events.standing(self.events)

    @property
    def context(self) -> Context:
        """Each finished step's result, under its id."""
        return {step: self._typed(event) for step, event in events.results(self.events).items()}

    @property
    def answer(self) -> Any:
        end = self.state.ending or Event()
        if "answer_key" in end:
            return self._typed(self.state.records[end["answer_key"]])
        return values.restore(None, end.get("answer"))

    def _typed(self, result: Event) -> Any:
        return values.typed(self.tools.get(result["tool"]), self.state.value_of(result))

    @property
    def pending(self) -> questions.Pending:
        """What a person must settle before the run can go on."""
        asked = [] if self.state.stop_requested else self.state.open_questions.values()
        return questions.Pending(map(questions.Question.from_event, asked))

    @property
    def events(self) -> Events:
        """The journal, oldest first. Read it; do not change it."""
        return self._journal.events

    @property
    def state(self) -> State:
        """The journal's index. The kit's agents read it only for what a replay must not redo."""
        return self._journal.state

    def __repr__(self) -> str:
        return f"<Run {self.status}: {self.reason}>"

    def _repr_mimebundle_(self, **_: Any) -> dict[str, str]:
        from planexec_kit.views import draw  # lazily: runs work without the views

        return draw(self)._repr_mimebundle_()


def checked_goal(goal: str) -> str:
    if not isinstance(goal, str):
        raise UsageError(f"A goal is a sentence, not a {type(goal).__name__}.")
    return goal

"""A Run: one goal, its tools and its journal. An agent touches the world only through it."""

import os
import threading
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, Self

from planexec_kit.errors import JournalError, ModelError, UsageError
from planexec_kit.plans.arguments import Context
from planexec_kit.plans.plan import Step
from planexec_kit.plans.signature import by_name
from planexec_kit.runtime import decisions, history, values
from planexec_kit.runtime.calls import Call
from planexec_kit.runtime.decisions import Pending, Question
from planexec_kit.runtime.invocation import Agent, Invocation
from planexec_kit.runtime.journal import Journal, Listener
from planexec_kit.runtime.limits import Limits
from planexec_kit.runtime.model import Message, Model, Reply
from planexec_kit.runtime.permissions import Permissions
from planexec_kit.runtime.replay import STOPPED_BY_USER, Replay
from planexec_kit.runtime.signals import Ended, ModelFailed
from planexec_kit.runtime.state import Event
from planexec_kit.runtime.tools import Tool

ROLES = ("planner", "executor", "writer", "reviewer")
INTERRUPTED = "The run was interrupted. Nothing finished is lost: call go() to resume it."


class Run:
    """Start, pause, resume or replay an agent's work on one goal.

    model: any function from messages to a reply. `roles` gives a role a model of its own.
    path: the journal's file. If it exists, the run goes on from it. None keeps it in memory.
    writes: "ask", "allow" or "deny". `permissions` sets the same for single tools, by name.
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
        if unknown := set(roles or ()) - set(ROLES):
            raise UsageError(f"{min(unknown)!r} is no role. The roles are: {', '.join(ROLES)}.")
        self.tools = by_name(tools)
        self._models = dict.fromkeys(ROLES, model) | dict(roles or {})
        self._permissions = Permissions(writes, permissions or {}, self.tools)
        self._limits = limits or Limits()
        self._journal = Journal(checked_goal(goal), path)
        self._journal.listeners += [on_event] if on_event else []
        self._last_call: Invocation | None = None
        self._pass: Replay | None = None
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
                self._go(self._last_call or Invocation.from_event(self._journal.state.last_go))
        except KeyboardInterrupt as interrupt:
            interrupt.add_note(INTERRUPTED)
            raise
        finally:
            self._pass = None
            self._busy.release()
        return self

    def _go(self, call: Invocation) -> None:
        journal, state = self._journal, self._journal.state
        if state.stop_requested and state.ending and state.ending["reason"] == STOPPED_BY_USER:
            return
        if state.ending and state.ending["status"] == "failed" and state.retryable:
            journal.append("retry", keys=state.retryable)
        start = call.stored() | {"writers": [name for name, t in self.tools.items() if t.writes]}
        if not holds(state.last_go, start):
            journal.append("go", **start)
        self._pass = Replay(journal, self._limits)
        try:
            answer = call.agent(self, *call.args, **call.options)
            self._pass.check_goal()
            end = {"status": "done", "reason": "The work is finished.", "answer": answer}
        except Ended as ended:
            end = {"status": ended.status, "reason": ended.reason, "answer": ended.answer}
            end["no_reply"] = isinstance(ended, ModelFailed)
        if state.stop_requested and end["status"] != "done":
            end |= {"status": "stopped", "reason": STOPPED_BY_USER}
        end = history.with_stored_answer(end, journal.events)
        if not holds(state.ending, end):
            journal.append("end", **end)

    def decide(self, key: str, answer: Any, result: Any = None) -> Self:
        """Settle a pending question: "approve", "reject", a missing fact, or "done"."""
        with self._journal.held():
            decisions.decide(self._journal, self.tools, key, answer, result)
        return self

    def change_goal(self, text: str) -> Self:
        """Work to a new goal from the next unrecorded step. Unused approvals are void."""
        with self._journal.held():
            if checked_goal(text) != self._journal.state.goals[-1]:
                self._journal.append("goal", goal=text)
        return self

    def stop(self) -> Self:
        """End the run for good, before its next call. What it has done is kept."""
        with self._journal.held():
            if self.status != "done" and not self._journal.state.stop_requested:
                self._journal.append("stop")
                if self._pass is None:
                    self._journal.append(
                        "end", status="stopped", reason=STOPPED_BY_USER, answer=None
                    )
        return self

    # What the user sees. Agents must not read these: during a replay they hold the future.

    @property
    def status(self) -> str:
        """How it ended: "done", "paused", "failed" or "stopped". Until then, "new" or "running"."""
        return self._standing()[0]

    @property
    def reason(self) -> str:
        return self._standing()[1]

    def _standing(self) -> tuple[str, str]:
        state = self._journal.state
        if self._pass:
            return "running", "The agent is at work."
        if state.ending:
            return state.ending["status"], state.ending["reason"]
        return ("stopped", INTERRUPTED) if state.last_go else ("new", "The run has not started.")

    @property
    def context(self) -> Context:
        """Each finished step's result, under its id."""
        return {step: self._typed(event) for step, event in history.results(self.events).items()}

    @property
    def answer(self) -> Any:
        end = self._journal.state.ending or {}
        if "answer_key" in end:
            return self._typed(self._journal.state.records[end["answer_key"]])
        return values.restore(None, end.get("answer"))

    def _typed(self, result: Event) -> Any:
        stored = self._journal.state.records[result.get("reused") or result["key"]]["value"]
        with suppress(ValueError):  # the tool has changed since: show the plain data
            return values.restore(self.tools.get(result["tool"]), stored)
        return values.restore(None, stored)

    @property
    def pending(self) -> Pending:
        """What a person must settle before the run can go on."""
        state = self._journal.state
        asked = [] if state.stop_requested else state.open_questions.values()
        return Pending(Question(q["key"], q["question"], q["kind"]) for q in asked)

    @property
    def events(self) -> Sequence[Event]:
        """The journal, oldest first. Read it; do not change it."""
        return self._journal.events

    def __repr__(self) -> str:
        return f"<Run {self.status}: {self.reason}>"

    def _repr_mimebundle_(self, **_: Any) -> dict[str, str]:
        from planexec_kit.views import draw  # lazily: runs work without the views

        return draw(self)._repr_mimebundle_()

    # What an agent does. A key that has a record returns it, and nothing is done again.

    @property
    def goal(self) -> str:
        """The newest goal; for an agent at work, the one that it has adopted."""
        goals = self._journal.state.goals or [self._journal.goal or ""]
        return goals[self._pass.goal_number if self._pass else -1]

    def ask(self, key: str, messages: list[Message], role: str = "planner") -> Reply:
        """Ask the model."""
        return self._replay.ask(key, messages, role, self._models.get(role) or no_model)

    def call(self, key: str, step: Step, context: Mapping[str, Any]) -> Any:
        """Call a step's tool, under a key such as "1/refund". Raises `Blocked` if it fails."""
        call = Call(self._replay, self.tools, key, step, context)
        if job := call.begin(self._permissions):
            call.finish(job())
        return call.result()

    def consult(self, key: str, question: str, kind: str = "fact") -> Any:
        """Ask a person. Until they answer, the run is paused."""
        return self._replay.consult(self._replay.under_goal(key), kind, question)["answer"]

    def note(self, key: str, kind: str, text: str, **details: Any) -> None:
        """Keep something that the agent worked out, such as its plan, for people to see."""
        self._replay.note(key, kind, text, details)

    def adopt_goal(self) -> str:
        """After `GoalChanged`: take up the new goal, and return it."""
        return self._replay.adopt_goal()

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
        if self._pass is None:
            raise UsageError("Start an agent with run.go(agent, ...); do not call it directly.")
        return self._pass


def checked_goal(goal: str) -> str:
    if not isinstance(goal, str):
        raise UsageError(f"A goal is a sentence, not a {type(goal).__name__}.")
    return goal


def holds(event: Event | None, fields: Mapping[str, Any]) -> bool:
    """Whether the journal already says this, so that a cell run twice adds nothing."""
    return event is not None and all(event.get(name) == value for name, value in fields.items())


def no_model(messages: list[Message]) -> Reply:
    raise ModelError("This agent needs one: Run(goal, tools, model=...).")

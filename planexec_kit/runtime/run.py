"""A Run: one goal, its tools and its journal. What an agent does with one is in verbs.py."""

import os
import threading
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any, Self

from planexec_kit.analysis import history
from planexec_kit.errors import JournalError, UsageError
from planexec_kit.plans.arguments import Context
from planexec_kit.plans.signature import by_name
from planexec_kit.runtime import decisions, endings, values
from planexec_kit.runtime.decisions import Pending, Question
from planexec_kit.runtime.invocation import Agent, Invocation
from planexec_kit.runtime.journal import Journal, Listener
from planexec_kit.runtime.limits import Limits
from planexec_kit.runtime.model import Model, by_role
from planexec_kit.runtime.permissions import Permissions
from planexec_kit.runtime.replay import STOPPED_BY_USER, Replay
from planexec_kit.runtime.signals import Ended, GoalChanged
from planexec_kit.runtime.state import Event
from planexec_kit.runtime.tools import Tool
from planexec_kit.runtime.verbs import Verbs


class Run(Verbs):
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
        models, named = by_role(model, roles or {}), by_name(tools)
        allowed = Permissions(writes, permissions or {}, named)
        super().__init__(named, models, allowed, Journal(checked_goal(goal), path, on_event))
        self._limits = limits
        self._last_call: Invocation | None = None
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
            interrupt.add_note(history.INTERRUPTED)
            raise
        finally:
            self._pass = None
            self._busy.release()
        return self

    def _go(self, call: Invocation) -> None:
        journal, state = self._journal, self._journal.state
        if state.stop_requested and state.ending and state.ending["reason"] == STOPPED_BY_USER:
            return
        limits = self._limits or Limits(**(state.last_go or {}).get("limits", {}))
        writers = [name for name, tool in self.tools.items() if tool.writes]
        endings.begin(journal, **call.stored(), writers=writers, limits=asdict(limits))
        while True:
            goals, self._pass = len(state.goals), Replay(journal, limits)
            try:
                answer, ended = call.agent(self, *call.args, **call.options), None
                self._pass.check_goal()
            except Ended as signal:
                answer, ended = signal.answer, signal
            # A goal that came too late for this pass may be one that the agent can take up.
            if not (isinstance(ended, GoalChanged) and len(state.goals) > goals):
                break
        with journal.mutex:  # so that a stop() from another thread falls before or after
            endings.end(journal, self.tools, answer, ended)
            self._pass = None

    def decide(self, key: str, answer: Any, result: Any = None) -> Self:
        """Settle a pending question: "approve", "reject", a missing fact, or "done"."""
        with self._journal.held(), self._journal.mutex:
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
        with self._journal.held(), self._journal.mutex:
            endings.stop(self._journal, under_way=self._pass is not None)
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
        if self._pass and not self._journal.state.ending:
            return "running", "The agent is at work."
        return history.standing(self.events)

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
        return values.typed(self.tools.get(result["tool"]), stored)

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


def checked_goal(goal: str) -> str:
    if not isinstance(goal, str):
        raise UsageError(f"A goal is a sentence, not a {type(goal).__name__}.")
    return goal

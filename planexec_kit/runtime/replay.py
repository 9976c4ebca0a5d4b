"""One pass of an agent over the journal: recorded keys replay, and new keys do new work."""

import time
from collections.abc import Callable
from copy import deepcopy
from dataclasses import fields
from typing import Any

from planexec_kit.errors import UsageError
from planexec_kit.plans.plan import Step
from planexec_kit.runtime.journal import Journal
from planexec_kit.runtime.limits import Limits
from planexec_kit.runtime.model import Message, Model, Reply
from planexec_kit.runtime.redaction import without_keys
from planexec_kit.runtime.signals import GoalChanged, ModelFailed, Paused, Stopped
from planexec_kit.runtime.state import Event
from planexec_kit.runtime.values import as_data, canonical, digest

STOPPED_BY_USER = "Stopped by the user."
REPLY_FIELDS = [field.name for field in fields(Reply)]

DIVERGED = "The journal holds a different"


def request_for(key: str, step: Step) -> Event:
    """How the journal names a call. Its arguments are filled in once they are known to fit."""
    return {"key": key, "step": step.id, "tool": step.tool, "call": step.call, "args": None}


def diverged(key: str, what: str) -> Stopped:
    return Stopped(
        f'{DIVERGED} {what} under "{key}", so this is not the same run. '
        "Resume it with what it had before, or start a new Run."
    )


class Replay:
    """The position of one `go` call. It knows only what the agent has reached so far."""

    def __init__(self, journal: Journal, limits: Limits) -> None:
        self.journal, self.state, self.limits = journal, journal.state, limits
        self.goal_number = 0
        self.reached = 1  # how many of the journal's events are in the agent's past
        self.last_request: list[Message] = []
        self.last_request_key: str | None = None

    def reach(self, key: str) -> Event:
        """The record of a call that the agent has now come to."""
        self.reached = max(self.reached, self.state.positions[key])
        return self.state.records[key]

    def before_new_work(self) -> None:
        if self.state.stop_requested:
            raise Stopped(STOPPED_BY_USER)
        self.check_goal()

    def check_goal(self) -> None:
        if self.goal_number < len(self.state.goals) - 1:
            raise GoalChanged

    def adopt_goal(self) -> str:
        key = f"goal/{self.goal_number + 1}"
        note = self.state.records.get(key) or self.journal.append(
            "note",
            key=key,
            kind="goal",
            text=self.state.goals[-1],
            number=len(self.state.goals) - 1,
        )
        self.goal_number = note["number"]
        return self.state.goals[self.goal_number]

    def under_goal(self, key: str) -> str:
        """A key cut short by a changed goal must stay unrecorded, or a replay would pass it."""
        return f"{key}@goal{self.goal_number + 1}" if self.goal_number else key

    def unless_void(self, key: str) -> str:
        """A question's key, or a fresh one if it was asked under an earlier goal."""
        return self.under_goal(key) if key in self.state.void else key

    def once(self, key: str, function: Callable[[], Any]) -> Any:
        key = self.under_goal(key)
        if key not in self.state.records:
            self.before_new_work()
            self.journal.append("note", key=key, kind="value", text="", value=as_data(function()))
        elif self.state.records[key].get("kind") != "value":
            raise diverged(key, "record")
        return deepcopy(self.state.records[key]["value"])

    def note(self, key: str, kind: str, text: str, details: dict[str, Any]) -> None:
        key = self.under_goal(key)
        recorded = self.state.records.get(key)
        if reserved := details.keys() & {"event", "at", "crc"}:
            raise UsageError(f"The journal uses the name {min(reserved)!r}. Choose another.")
        if recorded is None:
            self.journal.append("note", key=key, kind=kind, text=text, **as_data(details))
        elif recorded.get("text") != text:
            raise diverged(key, kind)

    def close_step(self, key: str, step: Step, outcome: str, **details: str) -> None:
        """Record how a step with no tool ended, once the calls inside it are over."""
        if key not in self.state.records:
            request = request_for(key, step)
            self.journal.append(
                "result", **request, writes=False, outcome=outcome, seconds=0.0, **details
            )

    def ask(self, key: str, messages: list[Message], role: str, model: Model) -> Reply:
        key, request = self.under_goal(key), digest(canonical(messages))
        event = self.state.records.get(key)
        if event is None:
            self.before_new_work()
            self.limits.before_model_call(self.state)
            reply = call_model(model, messages)
            event = self.journal.append(
                "model", key=key, role=role, request=request, **self.new_part(messages), **reply
            )
        elif event.get("request") != request:
            raise diverged(key, "request to the model")
        self.reach(key)
        self.last_request, self.last_request_key = [dict(m) for m in messages], key
        return Reply(**{name: event[name] for name in REPLY_FIELDS})

    def new_part(self, messages: list[Message]) -> dict[str, Any]:
        """The messages not in the request before, so that a conversation is stored once."""
        shared = 0
        for earlier, message in zip(self.last_request, messages, strict=False):
            if earlier != message:
                break
            shared += 1
        follows = self.last_request_key if shared else None
        return {"follows": follows, "shared": shared, "messages": deepcopy(messages[shared:])}

    def consult(self, key: str, kind: str, question: str, about: Event | None = None) -> Event:
        """A person's decision. If there is none yet, the run pauses."""
        asked = self.state.questions.get(key)
        if asked and about is None and asked["question"] != question:
            raise diverged(key, "question")
        if key in self.state.decisions:
            return deepcopy(self.state.decisions[key])
        if kind != "doubt":  # what a write did must be settled, whatever the goal is now
            self.before_new_work()
        asked = asked or self.journal.append(
            "question", key=key, kind=kind, question=question, about=about
        )
        raise Paused(f"Waiting for a person: {asked['question']}")


def call_model(model: Model, messages: list[Message]) -> dict[str, Any]:
    clock = time.perf_counter()
    try:
        reply = model([dict(message) for message in messages])
    except Exception as error:
        cause = without_keys(str(error)) or type(error).__name__
        raise ModelFailed(f"The model gave no reply. {cause}") from error
    if isinstance(reply, str):
        reply = Reply(reply)
    if not isinstance(reply, Reply):
        raise ModelFailed(f"A model must return a str or a Reply, not {type(reply).__name__}.")
    counts = (reply.prompt_tokens, reply.completion_tokens, reply.seconds)
    if not (isinstance(reply.text, str) and all(isinstance(n, int | float | None) for n in counts)):
        raise ModelFailed("A Reply's text must be a str, and its counts numbers or None.")
    seconds = time.perf_counter() - clock if reply.seconds is None else reply.seconds
    return {name: getattr(reply, name) for name in REPLY_FIELDS} | {"seconds": seconds}

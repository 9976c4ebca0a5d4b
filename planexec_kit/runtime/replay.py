"""One pass of an agent over the journal: recorded keys replay, and new keys do new work."""

import math
import re
from collections.abc import Iterator, Mapping, Sequence
from copy import deepcopy
from dataclasses import asdict, dataclass
from itertools import product
from typing import Any

from planexec_kit.errors import OldRecording, UsageError
from planexec_kit.plans.arguments import Context
from planexec_kit.plans.evaluator import Unworkable
from planexec_kit.runtime import values
from planexec_kit.runtime.events import Event, of_kind, requests
from planexec_kit.runtime.journal import Journal
from planexec_kit.runtime.model import Message, Model, Reply, call_model
from planexec_kit.runtime.sending import Shown, as_sent, overflowed
from planexec_kit.runtime.signals import (
    Diverged,
    GoalChanged,
    ModelFailed,
    Paused,
    Stopped,
    StoppedByUser,
)
from planexec_kit.runtime.tools import Tool

OVERFLOWED = (
    "The conversation seems to have overflowed the model's context: the server counted too few "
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


class Replay:
    """The position of one `go` call. It knows only what the agent has reached so far."""

    def __init__(
        self,
        journal: Journal,
        limits: Limits,
        models: Mapping[str, Model],
        tools: Mapping[str, Tool],
    ) -> None:
        self.models, self.tools = models, tools
        self.journal, self.state, self.limits = journal, journal.state, limits
        self.goal_number = 0
        self.reached = 1  # how many of the journal's events are in the agent's past
        self.last_request: tuple[str | None, list[Message]] = None, []  # its key and its messages
        self.last_tools: Sequence[dict[str, Any]] = []
        self.shown = Shown(limits.result_chars)
        self.unknown_results: dict[str, Event] = {}  # step id -> a write that a person vouched for

    def reach(self, key: str) -> Event:
        """The record of a call that the agent has now come to."""
        self.reached = max(self.reached, self.state.positions[key])
        return self.state.records[key]

    def before_new_work(self, *limited: str, steps_under_way: int = 0) -> None:
        """Raise if the user has said stop, the goal has changed, or a named limit is reached."""
        if self.state.stop_requested:
            raise StoppedByUser
        self.check_goal()
        for name in limited:
            limit = getattr(self.limits, name)
            spent = self.state.spent[name] + (steps_under_way if name == "steps" else 0)
            if limit is not None and spent >= limit:
                raise Stopped(f"Reached the limit of {limit:g} {name.replace('_', ' ')}.")

    def check_goal(self) -> None:
        if self.goal_number < len(self.state.goals) - 1:
            raise GoalChanged

    def under_goal(self, key: str) -> str:
        """A key cut short by a changed goal must stay unrecorded, or a replay would pass it."""
        return f"{key}@goal{self.goal_number + 1}" if self.goal_number else key

    def question_key(self, key: str) -> str:
        """An answer given for an earlier goal does not count, so that question gets a new key."""
        return self.under_goal(key) if key in self.state.outdated_questions else key

    def ask(
        self,
        key: str,
        messages: list[Message],
        role: str,
        tools: Sequence[dict[str, Any]] = (),
        **details: Any,
    ) -> Reply:
        """The model's reply: the recorded one, or else a new one."""
        key = self.under_goal(key)
        event = self.state.records.get(key) or self.state.questions.get(key)
        if event is None:
            self.before_new_work("model_calls", "tokens", "seconds")
            sent, reply = self.send(self.models.get(role), messages, tools)
            details |= new_part(sent, *self.last_request) | reply.as_fields()
            if tools and tools != self.last_tools:
                details["tools"] = tools
            if unseen := self.unseen(sent, details["shared"], reply):
                details["unseen"] = unseen
            event = self.journal.append(
                "model", key=key, role=role, request=hashed(sent), **details
            )
        else:
            sent = self.as_stored(event, messages)
        self.reach(key)
        self.last_request, self.last_tools = (key, deepcopy(sent)), tools
        return Reply.from_fields(event)

    def send(
        self, model: Model | None, messages: list[Message], tools: Sequence[dict[str, Any]]
    ) -> tuple[list[Message], Reply]:
        is_cached = getattr(model, "source", None) in ("live", "recorded")
        sent = as_sent(messages, self.state.goals[self.goal_number], is_cached)
        try:
            return sent, call_model(model, sent, tools)
        except ModelFailed as why:
            released = self.shown.as_released(messages, self.tools.values())
            if not isinstance(why.__cause__, OldRecording) or released == sent:
                raise
            return released, call_model(model, released, tools)

    def unseen(self, sent: list[Message], shared: int, reply: Reply) -> list[str]:
        """What the user must be told that this request's model did not see."""
        last_key, last = self.last_request
        goes_on = last_key and shared == len(last) < len(sent)
        before = self.state.records[last_key]["prompt_tokens"] if last_key and goes_on else None
        lost = reply.source != "scripted" and overflowed(sent, reply.prompt_tokens, before)
        return self.shown.cuts_in(sent[shared:]) + ([OVERFLOWED] if lost else [])

    def as_stored(self, event: Event, messages: list[Message]) -> list[Message]:
        """The request that a recorded reply answered. It must be this one, in some wording."""
        for wording in self.wordings(messages):
            if event.get("request") == hashed(wording):
                return wording
        stored = requests(self.journal.events).get(event["key"], [])
        if self.without_types(stored) not in map(self.without_types, self.wordings(messages)):
            raise Diverged(event["key"], "request to the model")
        return stored

    def wordings(self, messages: list[Message]) -> Iterator[list[Message]]:
        """As it is sent now, as release 0.1 sent it, and under each budget that the run has had."""
        goal = self.state.goals[self.goal_number]
        yield from (as_sent(messages, goal, is_cached) for is_cached in (True, False))
        yield self.shown.as_released(messages, self.tools.values())
        earlier = {Limits(**go["limits"]).result_chars for go in of_kind(self.journal.events, "go")}
        for budget, is_cached in product(earlier, (True, False)):
            yield as_sent(self.shown.under(budget, messages), goal, is_cached)

    def without_types(self, messages: list[Message]) -> list[str]:
        """A tool's annotation may be mended during a run, though every prompt lists it."""
        signature = re.compile(rf"^({'|'.join(self.tools)})\(.*?\) -> [^#\n]*", re.MULTILINE)
        return [signature.sub(r"\1", str(message["content"])) for message in messages]

    def consult(self, key: str, kind: str, question: str, about: Event | None = None) -> Event:
        """A person's decision. If there is none yet, the run pauses."""
        asked = self.state.questions.get(key)
        if asked and about is None and asked["question"] != question:
            raise Diverged(key, "question")
        if key in self.state.decisions:
            return deepcopy(self.state.decisions[key])
        if kind != "doubt":  # what a write did must be settled, whatever the goal is now
            self.before_new_work()
        asked = asked or self.journal.append(
            "question", key=key, kind=kind, question=question, about=about
        )
        raise Paused(f"Waiting for a person: {asked['question']}")

    def ask_for_results(self, used: Context, user: str, begun: bool = False) -> Context:
        """Ask for each result that a line uses, where a person said only "done"."""
        found = {}
        for name, value in used.items():
            if value is not None or not (write := self.unknown_results.get(name)):
                continue
            key = f"result:{write['key']}"
            if key not in self.state.decisions:
                key = self.question_key(key)
            if begun and key not in self.state.decisions:
                continue  # the step was begun without it
            question = f'What did {write["call"]} return? Step "{user}" needs it.'
            answer = self.consult(key, "fact", question, write)["answer"]
            if answer == "reject":
                raise Unworkable(f"Nobody knows what {write['call']} returned.")
            found[name] = values.restore(self.tools.get(write["tool"]), answer)
        return found


def hashed(messages: list[Message]) -> str:
    return values.digest(values.canonical(messages))


def new_part(messages: list[Message], last_key: str | None, last: list[Message]) -> dict[str, Any]:
    """The messages not in the request before, so that a conversation is stored once."""
    shared = 0
    while shared < min(len(last), len(messages)) and last[shared] == messages[shared]:
        shared += 1
    follows = last_key if shared else None
    return {"follows": follows, "shared": shared, "messages": deepcopy(messages[shared:])}

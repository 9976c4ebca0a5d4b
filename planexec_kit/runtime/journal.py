"""The journal: an append-only list of events, in memory or on a file, and its index."""

import os
import threading
import time
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any, Unpack

from planexec_kit.errors import JournalError
from planexec_kit.runtime.events import (
    APPROVE_REST,
    FORMAT,
    FROM_PEOPLE,
    SUCCESS,
    VERSION,
    Event,
    Key,
    Kind,
    identity,
)
from planexec_kit.runtime.journal_file import JournalFile
from planexec_kit.runtime.values import values_in

Listener = Callable[[Event], object]


class Journal:
    """Everything that a run did, in order. `state` indexes it."""

    def __init__(
        self,
        goal: str | None,
        path: str | os.PathLike[str] | None,
        listener: Listener | None = None,
    ) -> None:
        self.goal = goal  # None accepts whatever goal the file has
        self.events: list[Event] = []
        self.state = State()
        self.listener = listener
        self.file = None if path is None else JournalFile(path)
        self.mutex = threading.RLock()  # stop() and change_goal() may come from another thread
        self.keeps_arguments = False  # long ones too, beside their digests
        self.holders = 0
        self.file_lock = ExitStack()
        self.catch_up()

    def catch_up(self) -> None:
        """Read what other processes have appended."""
        if self.file is None:
            return
        for event in self.file.read_new():
            try:
                self.state.apply(event)
            except (LookupError, TypeError, AttributeError):
                raise self.file.damaged() from None
            self.events.append(event)
        if self.events and self.goal is not None and self.goal not in self.state.goals:
            raise JournalError(
                f"{self.file.path.name} holds a run with another goal: {self.state.goals[-1]!r}. "
                "Pass that goal to resume it, or choose another path."
            )

    @contextmanager
    def held(self) -> Iterator[None]:
        """Hold the right to append. Nested holds, as from inside a tool, share one lock."""
        try:
            with self.mutex:
                self.holders += 1
                if self.holders == 1:
                    self.take()
            yield
        except BaseException as error:
            if self.holders == 1 and not isinstance(error, Exception):
                self.reread()  # an interrupt may have fallen between the disk and the index
            raise
        finally:
            with self.mutex:
                self.holders -= 1
                if self.holders == 0:
                    self.file_lock.close()

    def take(self) -> None:
        if self.file:
            self.file_lock.enter_context(self.file.locked())
            self.catch_up()
        if not self.events:
            header = Event(format=FORMAT, version=VERSION, event="run", at=time.time())
            self.add(header | Event(id=os.urandom(8).hex(), goal=self.goal or ""))

    def reread(self) -> None:
        self.state = State()
        if self.file:
            self.file, self.events = JournalFile(self.file.path), []
        for event in self.events:
            self.state.apply(event)
        self.catch_up()

    def append(self, event_kind: Kind, /, **fields: Unpack[Event]) -> Event:
        return self.add({"event": event_kind, "at": time.time(), **fields})

    def add(self, event: Event) -> Event:
        with self.mutex:
            if self.file:
                self.file.append(event)
            self.events.append(event)
            self.state.apply(event)
        if self.listener is not None:
            self.listener(event)
        return event


class State:
    """Built by applying each event in turn. Each `on_` method is named after its event."""

    def __init__(self) -> None:
        self.run_id, self.version = "", VERSION
        self.goals: list[str] = []
        self.adopted_goal = 0  # the one that the agent is working to
        self.records: dict[str, Event] = {}  # key -> the event that replays it
        self.positions: dict[str, int] = {}  # key -> how many events there are up to its record
        self.count = 0
        self.requests: dict[str, Event] = {}  # key -> a call that was begun or asked about
        self.first_calls: dict[str, Event] = {}  # scope -> the first of those in it
        self.questions: dict[str, Event] = {}
        self.open_questions: dict[str, Event] = {}
        self.approvals: dict[str, str] = {}  # a call's key -> the newest question about running it
        self.outdated_questions: set[str] = set()  # those asked under an earlier goal
        self.decisions: dict[str, Event] = {}
        self.facts: dict[str, dict[str, Any]] = {}  # call identity -> question -> answer
        self.late_results: dict[str, Any] = {}  # key -> what a person said that a write returned
        self.starts: Counter[str] = Counter()  # key -> times that its write was begun
        self.unsettled: set[str] = set()  # writes begun, with no known outcome
        self.unknown_writes: dict[str, str] = {}  # identity -> key; a rejected doubt stays here
        self.writes: defaultdict[str, list[Event]] = defaultdict(list)  # identity -> those in force
        self.times_done: Counter[str] = Counter()  # by identity, with any that were made again
        self.writes_in_order: list[tuple[Event, int]] = []  # each with its goal's number
        self.last_write = 0  # the position of the newest write that may have had an effect
        self.writes_in_scope: Counter[tuple[str, str]] = Counter()
        # A step with no tool and an identity -> the rounds in which ReAct made that write for it
        self.rounds_that_wrote: defaultdict[tuple[str, str], set[str]] = defaultdict(set)
        self.rejected: set[str] = set()  # identities
        self.retryable: list[str] = []  # failures that no model has been told about
        self.retries: Counter[str] = Counter()  # by key
        self.approved_rounds: dict[tuple[str, str], Event] = {}  # scope and label -> the question
        self.spent: defaultdict[str, float] = defaultdict(float)  # by the names of `Limits`
        self.stop_requested = False
        self.finished = False  # done, and with no new goal since
        self.last_go: Event | None = None
        self.ending: Event | None = None  # None while a run is under way, or after a crash

    def apply(self, event: Event) -> None:
        kind = event["event"]
        if kind not in FROM_PEOPLE:
            self.ending, self.finished = None, False
        getattr(self, f"on_{kind}")(event)
        self.count += 1
        if kind in ("model", "result"):
            self.positions[event["key"]] = self.count

    def on_run(self, event: Event) -> None:
        self.run_id, self.version, self.goals = event["id"], event["version"], [event["goal"]]

    def on_go(self, event: Event) -> None:
        self.last_go = event

    def on_note(self, event: Event) -> None:
        self.records[event["key"]] = event
        if event["kind"] == "goal":
            self.adopted_goal = event["number"]

    def on_model(self, event: Event) -> None:
        self.records[event["key"]] = event
        if "step" not in event:  # a model that answers one step is told of no failure
            self.retryable = []
        self.spent["model_calls"] += 1
        self.spent["tokens"] += (event["prompt_tokens"] or 0) + (event["completion_tokens"] or 0)
        self.spent["seconds"] += event["seconds"]

    def on_write(self, event: Event) -> None:
        self.index(event)
        self.close_approval(event["key"])  # it may be allowed by now
        self.starts[event["key"]] += 1
        self.unsettled.add(event["key"])
        self.unknown_writes[identity(event)] = event["key"]

    def on_result(self, event: Event) -> None:
        key = event["key"]
        replaced = self.requests.get(key, event).get("replaces")
        self.records[key] = event
        self.index(event)
        if key in self.unsettled and event["outcome"] in ("ok", "error"):
            self.unknown_writes.pop(identity(event), None)
        if key in self.unsettled and event["outcome"] != "error":
            self.last_write = self.count
        self.unsettled.discard(key)
        self.close_approval(key)  # the permission may have changed since
        self.spent["steps"] += 1
        self.spent["seconds"] += 0 if event.get("by_model") else event["seconds"]  # not twice
        if event["outcome"] == "rejected":
            self.rejected.add(identity(event))
        elif event["outcome"] not in SUCCESS:
            self.retryable.append(key)
        elif event["writes"]:
            if inside := Key.parse(key).inside:
                self.rounds_that_wrote[inside.partition("#")[0], identity(event)].add(inside)
            self.writes_in_scope[Key.parse(key).scope, identity(event)] += 1
            if event["outcome"] == "ok":
                alike = self.writes[identity(event)]
                if replaced:
                    alike.remove(self.records[replaced])
                alike.append(event)
                self.times_done[identity(event)] += 1
                self.writes_in_order.append((event, self.adopted_goal))
                self.retryable = []  # the agent went on without them, and changed the world

    def on_retry(self, event: Event) -> None:
        for key in event["keys"]:
            del self.records[key]
            self.retries[key] += 1
        self.retryable = []

    def on_question(self, event: Event) -> None:
        self.questions[event["key"]] = self.open_questions[event["key"]] = event
        if request := event.get("about"):
            self.index(request)
            if event["kind"] == "approval":
                self.close_approval(request["key"])
                self.approvals[request["key"]] = event["key"]
            elif event["kind"] == "fact":
                self.unsettled.discard(request["key"])
                self.unknown_writes.pop(identity(request), None)

    def on_decision(self, event: Event) -> None:
        self.decisions[event["key"]] = event
        question = self.open_questions.pop(event["key"])
        if question["kind"] == "approval" and event["answer"] == APPROVE_REST:
            call = Key.parse((question["about"] or question)["key"])
            self.approved_rounds[call.scope, call.label] = question
        if question["kind"] == "fact" and (about := question.get("about")):
            answer = None if event["answer"] == "reject" else event["answer"]
            if "outcome" in about:
                self.late_results[about["key"]] = answer
            else:
                self.facts.setdefault(identity(about), {})[question["question"]] = answer

    def on_goal(self, event: Event) -> None:
        self.goals.append(event["goal"])
        self.finished = False
        self.outdated_questions.update(self.questions)
        self.approved_rounds.clear()
        # Whether a write happened still matters under the new goal. No other question does.
        self.open_questions = {k: q for k, q in self.open_questions.items() if q["kind"] == "doubt"}

    def on_stop(self, event: Event) -> None:
        self.stop_requested = True

    def on_end(self, event: Event) -> None:
        self.ending, self.finished = event, event["status"] == "done"

    def index(self, request: Event) -> None:
        self.requests[request["key"]] = request
        self.first_calls.setdefault(Key.parse(request["key"]).scope, request)

    def close_approval(self, call_key: str) -> None:
        self.open_questions.pop(self.approvals.get(call_key, ""), None)

    def value_of(self, result: Event) -> Any:
        """A result's value as it is stored."""
        key = result.get("reused") or result["key"]
        return self.late_results.get(key, self.records[key].get("value"))

    def may_have_undone(self, write: Event) -> list[Event]:
        """The later writes that might have taken this one back, as a cancellation does a booking.

        Those are the ones made for another goal, and the ones that name this write:
        after `book("Oslo", "Mon")` returns "B1", `cancel("B1")` and `cancel("Oslo", "Mon")` count,
        and `notify("Oslo")` does not.
        """
        given = values_in(write["args"])
        returned, goal, found = values_in(self.value_of(write)) - given, None, []
        for later, later_goal in self.writes_in_order:
            if later is write:
                goal = later_goal
            elif goal is not None and identity(later) != identity(write):
                takes = values_in(later["args"])
                if later_goal != goal or takes == given or takes & returned:
                    found.append(later)
        return found

"""An index of a journal's events, for lookups in constant time. It holds nothing else."""

from collections import Counter, defaultdict
from typing import Any, TypeAlias

from planexec_kit.runtime.values import identity

FORMAT, VERSION = "planexec-journal", 1
SUCCESS = ("ok", "reused")  # the outcomes of a call that have a value
FROM_PEOPLE = ("decision", "goal", "stop")  # the events that may follow an "end" and leave it true

Event: TypeAlias = dict[str, Any]


def scope_of(key: str) -> str:
    """The plan version or ReAct turn that made a call: "2" for the key "2/refund"."""
    return key.rpartition("/")[0]


class State:
    """Built by applying each event in turn. Each method below is named after its event."""

    def __init__(self) -> None:
        self.run_id = ""
        self.goals: list[str] = []
        self.records: dict[str, Event] = {}  # key -> the event that replays it
        self.positions: dict[str, int] = {}  # key -> how many events there are up to its record
        self.count = 0
        self.requests: dict[str, Event] = {}  # key -> a call that was begun or asked about
        self.questions: dict[str, Event] = {}
        self.open_questions: dict[str, Event] = {}
        self.void: set[str] = set()  # questions that were asked under an earlier goal
        self.decisions: dict[str, Event] = {}
        self.facts: dict[str, dict[str, Any]] = {}  # call identity -> question -> answer
        self.starts: Counter[str] = Counter()  # key -> times that its write was begun
        self.unsettled: set[str] = set()  # writes begun, with no known outcome
        self.unknown_writes: dict[str, str] = {}  # identity -> key; a rejected doubt stays here
        self.writes: defaultdict[str, list[Event]] = defaultdict(list)  # identity -> done ones
        self.writes_in_scope: Counter[tuple[str, str]] = Counter()
        self.retryable: list[str] = []  # failures that no model has been told about
        self.spent: Counter[str] = Counter()
        self.seconds = 0.0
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
        self.run_id, self.goals = event["id"], [event["goal"]]

    def on_go(self, event: Event) -> None:
        self.last_go = event

    def on_note(self, event: Event) -> None:
        self.records[event["key"]] = event

    def on_model(self, event: Event) -> None:
        self.records[event["key"]] = event
        self.retryable = []
        self.spent["model_calls"] += 1
        self.spent["tokens"] += (event["prompt_tokens"] or 0) + (event["completion_tokens"] or 0)
        self.seconds += event["seconds"]

    def on_write(self, event: Event) -> None:
        self.requests[event["key"]] = event
        self.open_questions.pop(f"approve:{event['key']}", None)  # it may be allowed by now
        self.starts[event["key"]] += 1
        self.unsettled.add(event["key"])
        self.unknown_writes[identity(event)] = event["key"]

    def on_result(self, event: Event) -> None:
        key = event["key"]
        self.records[key] = self.requests[key] = event
        if key in self.unsettled and event["outcome"] in ("ok", "error"):
            self.unknown_writes.pop(identity(event), None)
        self.unsettled.discard(key)
        self.open_questions.pop(f"approve:{key}", None)  # the permission may have changed since
        self.spent["steps"] += 1
        self.seconds += event["seconds"]
        if event["outcome"] not in SUCCESS:
            if event["outcome"] != "rejected":
                self.retryable.append(key)
        elif event["writes"]:
            self.writes_in_scope[scope_of(key), identity(event)] += 1
            if event["outcome"] == "ok":
                self.writes[identity(event)].append(event)
                self.retryable = []  # the agent went on without them, and changed the world

    def on_retry(self, event: Event) -> None:
        for key in event["keys"]:
            del self.records[key]
        self.retryable = []

    def on_question(self, event: Event) -> None:
        self.questions[event["key"]] = self.open_questions[event["key"]] = event
        if request := event.get("about"):
            self.requests[request["key"]] = request
            if event["kind"] == "fact":
                self.unsettled.discard(request["key"])
                self.unknown_writes.pop(identity(request), None)

    def on_decision(self, event: Event) -> None:
        self.decisions[event["key"]] = event
        question = self.open_questions.pop(event["key"])
        if question["kind"] == "fact" and question.get("about"):
            answer = None if event["answer"] == "reject" else event["answer"]
            self.facts.setdefault(identity(question["about"]), {})[question["question"]] = answer

    def on_goal(self, event: Event) -> None:
        self.goals.append(event["goal"])
        self.finished = False
        self.void.update(self.questions)
        # Whether a write happened still matters under the new goal. No other question does.
        self.open_questions = {k: q for k, q in self.open_questions.items() if q["kind"] == "doubt"}

    def on_stop(self, event: Event) -> None:
        self.stop_requested = True

    def on_end(self, event: Event) -> None:
        self.ending, self.finished = event, event["status"] == "done"

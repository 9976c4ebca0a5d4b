"""What a journal is made of: events, the keys that name them, and the reasons why a run ends."""

import re
from collections.abc import Sequence
from typing import Any, Literal, NamedTuple, TypeAlias, TypedDict

from planexec_kit.plans.plan import Plan
from planexec_kit.plans.programs import read_notation
from planexec_kit.runtime.values import canonical

FORMAT, VERSION = "planexec-journal", 2  # version 1 has no plans with branches or loops

Message: TypeAlias = dict[str, Any]  # {"role": ..., "content": ...}
ToolCall: TypeAlias = dict[str, Any]  # {"id": ..., "function": {"name": ..., "arguments": ...}}
Kind: TypeAlias = Literal[
    "run", "go", "model", "write", "result", "note", "question", "decision",
    "goal", "retry", "stop", "end",
]  # fmt: skip
Outcome: TypeAlias = Literal[
    "ok", "reused", "error", "unverified", "invalid", "unknown_tool", "refused", "rejected"
]
Status: TypeAlias = Literal["new", "running", "done", "paused", "failed", "stopped"]
Cause: TypeAlias = Literal["no_reply", "no_progress", "diverged", "user"]  # those that code acts on

SUCCESS: tuple[Outcome, ...] = ("ok", "reused")  # the outcomes that have a value
FROM_PEOPLE: tuple[Kind, ...] = ("decision", "goal", "stop")  # these leave an "end" true
APPROVE_REST = "approve_rest"  # this write, and the same step's in the later rounds of its loop
ROUND = re.compile(r"#(\d+(?:\.\d+)*)")  # anywhere in a key, as in "1/chase#2/turn1/step1"
ROUNDS = re.compile(f"{ROUND.pattern}$")  # the step's own
INTERRUPTED = "The run was interrupted. Nothing finished is lost: call go() to resume it."


class Event(TypedDict, total=False):
    """One line of a journal. docs/journal.md says which fields each kind has."""

    event: Kind
    at: float
    key: str
    # The run, and each call of `go`
    format: str
    id: str
    goal: str
    agent: str
    arguments: dict[str, Any] | None
    writers: list[str]
    limits: dict[str, Any]
    keys: list[str]
    status: Status
    reason: str
    cause: Cause | None
    no_reply: bool
    answer: Any
    answer_key: str
    # A model's call
    role: str
    request: str
    follows: str | None
    shared: int
    messages: list[Message]
    tools: list[dict[str, Any]]
    unseen: list[str]
    text: str
    tool_calls: list[ToolCall]
    prompt_tokens: int | None
    completion_tokens: int | None
    cut_off: bool
    model: str
    source: str
    # A tool's call
    step: str
    tool: Any  # its name; None for a step that has none
    call: str
    args: Any  # by parameter; None if they did not fit
    whole_args: dict[str, Any]
    defaults: dict[str, Any]
    sources: dict[str, list[str]]
    warning: str
    replaces: str
    writes: bool
    outcome: Outcome
    value: Any
    error: str
    reused: str
    same_as: str
    started: float
    seconds: float
    tries: int
    confirmed_by: str
    own: bool
    by_model: bool
    offered: list[str]
    # Notes and questions
    kind: str
    version: int
    number: int
    problems: list[dict[str, Any]]
    unread: list[str]
    nth: dict[str, int]
    builtins: list[str]
    origins: dict[str, str]
    rounds: dict[str, list[int]]
    arms: dict[str, list[int]]
    reports: list[str]
    errors: dict[str, str]
    passed: list[str]
    by: str
    why: str
    question: str
    about: "Event | None"
    result: Any


Events: TypeAlias = Sequence[Event]


class Key(NamedTuple):
    """Where a tool call stands in a run: "2/refund" is the step `refund` of plan version 2.

    In a loop's 17th round that is "2/refund#17". The plan's next step of that name is "refund~2".
    """

    scope: str  # the plan version or the ReAct turn that made the call
    step: str

    @classmethod
    def parse(cls, key: str) -> "Key":
        scope, _, step = key.rpartition("/")
        return cls(scope, step)

    def __str__(self) -> str:
        return f"{self.scope}/{self.step}"

    @property
    def label(self) -> str:
        """The step's place in its plan, whatever the round."""
        return ROUNDS.sub("", self.step)

    @property
    def rounds(self) -> tuple[int, ...]:
        """In each loop that the step stands in, the outermost first."""
        found = ROUNDS.search(self.step)
        return tuple(map(int, found[1].split("."))) if found else ()

    def is_later_round_of(self, other: "Key") -> bool:
        """Rounds that run side by side finish in any order, so the journal's order cannot say."""
        return (self.scope, self.label) == (other.scope, other.label) and self.rounds > other.rounds

    @property
    def version(self) -> int | None:
        return int(self.scope) if self.scope.isdecimal() else None

    @property
    def inside(self) -> str | None:
        """What a ReAct turn worked for: the hybrid's step "1/cause", or plan mode's "explore"."""
        turn = re.fullmatch(r"(\d+/[^/]+|explore)/turn\d+", self.scope)
        return turn[1] if turn else None


def identity(request: Event) -> str:
    """What makes two calls the same call: the tool and its resolved arguments."""
    arguments = request["call"] if request["args"] is None else request["args"]
    return canonical([request["tool"], arguments])


def cause_of(event: Event) -> Cause | None:
    """Why a run or a step ended. The first release stored only the words, so those are read."""
    if "cause" in event:
        return event["cause"]
    if event.get("no_reply"):
        return "no_reply"
    words = event.get("reason") or event.get("error", "")
    openings: dict[str, Cause] = {
        "No progress": "no_progress",
        "The journal holds a different": "diverged",
        "Stopped by the user": "user",
    }
    return next((cause for start, cause in openings.items() if words.startswith(start)), None)


def of_kind(events: Events, kind: Kind) -> list[Event]:
    return [event for event in events if event["event"] == kind]


def plan_in(note: Event) -> Plan:
    """The plan that a "plan" or a "draft" note holds."""
    return read_notation(note["text"], note.get("builtins", ()))


def results(events: Events) -> dict[str, Event]:
    """The newest successful result of each step, without the calls made inside one."""
    newest: dict[str, Event] = {}
    for event in of_kind(events, "result"):
        key = Key.parse(event["key"])
        if event["outcome"] in SUCCESS and not (event.get("own") or key.inside):
            other = newest.get(event["step"])
            if not (other and Key.parse(other["key"]).is_later_round_of(key)):
                newest[event["step"]] = event
    return newest


def requests(events: Events) -> dict[str, list[Message]]:
    """The whole list of messages that each model call was sent, by key."""
    sent: dict[str, list[Message]] = {}
    for event in of_kind(events, "model"):
        earlier = sent.get(event["follows"] or "", [])
        sent[event["key"]] = earlier[: event["shared"]] + event["messages"]
    return sent


def unseen(events: Events) -> dict[str, str]:
    """Each sentence on what a model did not get to see, with the key of the first such call."""
    told: dict[str, str] = {}
    for event in of_kind(events, "model"):
        for text in event.get("unseen", ()):
            told.setdefault(text, event["key"])
    return told


def ending(events: Events) -> Event | None:
    """How the last `go` ended, or None if it is under way or was cut short."""
    last = next((event for event in reversed(events) if event["event"] not in FROM_PEOPLE), None)
    return last if last and last["event"] == "end" else None


def standing(events: Events) -> tuple[Status, str]:
    """The status and its reason."""
    if end := ending(events):
        return end["status"], end["reason"]
    if any(event["event"] == "go" for event in events):
        return "stopped", INTERRUPTED
    return "new", "The run has not started."

"""What a walk through a plan leaves behind: each call, each round and each arm that it took."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from planexec_kit.plans.plan import Step
from planexec_kit.plans.statements import For, Statement, every
from planexec_kit.runtime.events import Event
from planexec_kit.runtime.signals import Blocked, Ended
from planexec_kit.runtime.values import show

MOST_REPORTS, LONGEST_REPORT = 20, 2_000  # in the journal; the answer has them all, whole


@dataclass(eq=False, slots=True)
class Round:
    """One time through a loop's body."""

    loop: For
    items: Any
    number: int  # from 1
    item: Any
    outer: "Round | None"
    order: tuple[int, ...]  # see `Place`


class Place(NamedTuple):
    """One line of a plan, in one round. Places sort in the order in which Python comes to them."""

    order: tuple[int, ...]  # each loop's position and the round of it, then the line's position
    line: Statement
    round: Round | None

    @property
    def rounds(self) -> list[Round]:
        """Of each loop that it stands in, the outermost first."""
        found, inner = list[Round](), self.round
        while inner:
            found, inner = [inner, *found], inner.outer
        return found

    @property
    def suffix(self) -> str:
        """Of its key: "#17" in round 17, and "#17.2" in the second round of a loop inside that."""
        return "#" + ".".join(map(str, self.order[1::2])) if self.round else ""


class Made(NamedTuple):
    place: Place
    key: str
    value: Any


@dataclass
class Trail:
    made: list[Made] = field(default_factory=list)  # the calls that succeeded
    reports: list[Made] = field(default_factory=list)
    held_up: list[tuple[Place, Ended]] = field(default_factory=list)
    finished: list[Statement] = field(default_factory=list)  # of the unindented lines
    unfinished: list[Place] = field(default_factory=list)
    lists: list[Any] = field(default_factory=list)  # what the outermost loops went through
    rounds: Counter[str] = field(default_factory=Counter)  # by a loop's label: how many it has
    rounds_done: Counter[str] = field(default_factory=Counter)
    arms: defaultdict[str, list[int]] = field(default_factory=lambda: defaultdict(lambda: [0, 0]))
    passed: set[str] = field(default_factory=set)  # the labels of the other lines that it came to
    last: Made | None = None  # the value that Python would have worked out last

    def set_last(self, made: Made) -> None:
        if self.last is None or made.place.order > self.last.place.order:
            self.last = made

    def close(self, lines: Sequence[Statement], unfinished: list[Place]) -> None:
        """Work out which rounds are finished, and which of the lines that the walk came to."""
        self.unfinished = unfinished
        self.held_up.sort(key=lambda held: held[0].order)
        self.rounds_done.subtract(
            each.loop.label for each in {r for p in unfinished for r in p.rounds}
        )
        open_lines = {place.line.label for place in unfinished}
        self.finished = [
            line
            for line in lines
            if not open_lines or open_lines.isdisjoint(each.label for each in every([line]))
        ]

    def answer(self) -> Any:
        """What the plan reports: a list if it does so more than once. Or else its last value."""
        reported = [report.value for report in in_order(self.reports)]
        if not reported:
            return self.last.value if self.last else None
        return reported[0] if len(reported) == 1 else reported

    def summary(self) -> Event:
        """What pictures need, and cannot tell from the calls alone."""
        reports = in_order(self.reports)[-MOST_REPORTS:]
        errors = {
            place.line.label: " ".join(signal.errors.values())
            for place, signal in reversed(self.held_up)
            if isinstance(signal, Blocked) and type(place.line) is not Step
        }
        return Event(
            rounds={
                label: [self.rounds_done[label], n] for label, n in sorted(self.rounds.items())
            },
            arms=dict(sorted(self.arms.items())),
            reports=[show(report.value, LONGEST_REPORT) for report in reports],
            errors=errors,
            passed=sorted(self.passed),
        )


def in_order(made: list[Made]) -> list[Made]:
    return sorted(made, key=lambda each: each.place.order)

"""What earlier plans did in each round of a loop, so that a replan does not do it again.

A round is known by its item, not by its number: the new plan may go through another list.
"""

from collections import Counter, defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from planexec_kit.agents.progress import Progress
from planexec_kit.plans.arguments import Context
from planexec_kit.plans.evaluator import parts_of
from planexec_kit.plans.plan import Step, steps_in
from planexec_kit.runtime.calls import FIRST_TIME, Past
from planexec_kit.runtime.events import Event, identity
from planexec_kit.runtime.trail import Place, Round, Trail, in_order
from planexec_kit.runtime.values import as_data, canonical

Item = tuple[str, int]  # what it is, and which of its kind, counted from the end of its list


@dataclass
class Memory:
    """One round of an outermost loop, over all the plans that came to it."""

    writes: list[Event] = field(default_factory=list)
    reads: dict[tuple[str, int], str] = field(default_factory=dict)  # call, writes before -> key


@dataclass
class Rounds:
    progress: Progress
    trails: list[Trail] = field(default_factory=list)  # of the walks not yet remembered
    memories: dict[Item, Memory] = field(default_factory=dict)

    def begin_walk(self) -> Callable[[Place, Context], Past]:
        self.items: dict[int, tuple[Any, list[Item]]] = {}  # by the id of a list
        while self.trails:
            self.remember(self.trails.pop(0))
        self.passed: defaultdict[Item, list[str]] = defaultdict(list)  # a round's writes so far
        self.made = Counter(identity(w) for each in self.memories.values() for w in each.writes)
        return self.past

    def remember(self, trail: Trail) -> None:
        for items in trail.lists:
            for item in self.items_of(items):
                self.memories.setdefault(item, Memory())
        records, writes_before = self.progress.run.state.records, Counter[Item]()
        unfinished = {place.rounds[0] for place in trail.unfinished if place.round}
        for made in in_order([each for each in trail.made if each.place.round]):
            outermost, result = made.place.rounds[0], records[made.key]
            item = self.item_of(outermost)
            first, memory = records[result.get("reused", made.key)], self.memories[item]
            if result["writes"]:
                writes_before[item] += 1
                memory.writes += [] if first in memory.writes else [first]
            elif result["tool"] and outermost not in unfinished:
                memory.reads[identity(result), writes_before[item]] = first["key"]

    def past(self, place: Place, given: Context) -> Past:
        """What the tool layer should know about a call that the walk has come to."""
        step, progress = place.line, self.progress
        assert isinstance(step, Step)
        if not place.round:
            if progress.writes(step):
                self.forget_reads()  # it may change what a finished round would find
            return Past(progress.nth(step, given))
        if not self.memories:
            return FIRST_TIME
        outermost = place.rounds[0]
        if not (memory := self.memories.get(item := self.item_of(outermost))):
            return FIRST_TIME
        call, passed = progress.effect(step, given), self.passed[item]
        left = [write for write in memory.writes if write["key"] not in passed]
        listed = {each.tool for each in steps_in(outermost.loop.body)}
        if not progress.writes(step):
            is_retold = all(write["tool"] in listed for write in left) and "" not in passed
            return Past(retells=memory.reads.get((call, len(passed)))) if is_retold else FIRST_TIME
        for number, write in enumerate(left):
            if identity(write) == call:
                passed.append(write["key"])
                holds = all(later["tool"] in listed for later in left[number + 1 :])
                return Past(retells=write["key"]) if holds else FIRST_TIME
        passed.append("")
        self.made[call] += 1  # the same call in another round is another write
        alike = [write["call"] for write in left if write["tool"] == step.tool]
        warning = (
            f" An earlier plan has already run {alike[0]} for this {outermost.loop.id}."
            if alike
            else ""
        )
        return Past(self.made[call], warning=warning)

    def forget_reads(self) -> None:
        for memory in self.memories.values():
            memory.reads.clear()

    def forget(self) -> None:
        self.trails, self.memories = [], {}

    def item_of(self, this_round: Round) -> Item:
        return self.items_of(this_round.items)[this_round.number - 1]

    def items_of(self, items: Any) -> list[Item]:
        """From the end, since the rest of `[20, 20, 20]` after two rounds is its last 20."""
        if len(self.items.get(id(items), (None, ()))[1]) != len(items) or not items:
            seen, found = Counter[str](), []
            for name in map(name_of, reversed(items)):
                seen[name] += 1
                found.append((name, seen[name]))
            self.items[id(items)] = items, found[::-1]
        return self.items[id(items)][1]


def name_of(item: Any) -> str:
    """A record with an id is the same record once a write has changed its other fields."""
    parts = parts_of(item)
    return canonical(as_data(parts.get("id", item) if isinstance(parts, dict) else item))

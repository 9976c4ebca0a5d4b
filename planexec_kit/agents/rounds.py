"""What earlier plans did in each round of a loop, so that a replan does not do it again.

A round is known by its item, not by its number: the new plan may go through another list.
An `if` outside any loop counts as one round, which is known by its test.
"""

from collections import Counter, defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field

from planexec_kit.agents.items import Item, Items
from planexec_kit.agents.progress import Progress
from planexec_kit.plans.arguments import Context
from planexec_kit.plans.plan import Step, steps_in
from planexec_kit.plans.statements import every
from planexec_kit.runtime.calls import FIRST_TIME, Past
from planexec_kit.runtime.events import Event, identity
from planexec_kit.runtime.trail import Place, Round, Trail, in_order

Reads = dict[tuple[str, int], str]  # a call, and how many writes came before it -> its key


@dataclass
class Memory:
    """One round of an outermost loop, over all the plans that came to it."""

    writes: list[Event] = field(default_factory=list)
    reads: Reads = field(default_factory=dict)


@dataclass
class Rounds:
    progress: Progress
    trail: Trail | None = None  # of the last walk; it is gone through only if another follows
    memories: dict[Item, Memory] = field(default_factory=dict)
    items: Items = field(default_factory=Items)
    made_in: dict[str, tuple[str, int]] = field(default_factory=dict)  # a write's key -> its block
    cut_short: Round | None = None  # where a loop has stopped

    def begin_walk(self) -> Callable[[Place, Context], Past]:
        if self.trail:
            self.remember(self.trail)
        progress = self.progress
        blocks = [line for line in progress.remaining if line.blocks]
        self.outermost = {inner.label: block for block in blocks for inner in every([block])}
        self.likeness = {b.label: (progress.call_of(b), progress.number_of(b)) for b in blocks}
        self.passed: defaultdict[Item, list[str]] = defaultdict(list)  # a round's writes so far
        writes = {write["key"]: write for each in self.memories.values() for write in each.writes}
        self.made = Counter(map(identity, writes.values()))
        return self.past

    def remember(self, trail: Trail) -> None:
        for items in trail.lists:
            for item in self.items.of(items):
                self.memories.setdefault(item, Memory())
        records, writes_before = self.progress.run.state.records, Counter[Item]()
        unfinished = dict.fromkeys(place.rounds[0] for place in trail.unfinished if place.round)
        self.cut_short = next(reversed(unfinished), self.cut_short)
        reads = defaultdict[Item, Reads](dict)
        for place, key, _ in in_order([each for each in trail.made if each.place.line.is_nested]):
            item, result = self.item_at(place), records[key]
            first = records[result.get("reused", key)]
            memory = self.memories.setdefault(item, Memory())
            if result["writes"]:
                writes_before[item] += 1
                memory.writes += [] if first in memory.writes else [first]
                self.made_in[first["key"]] = self.likeness[self.outermost[place.line.label].label]
            elif result["tool"]:
                reads[item][identity(result), writes_before[item]] = first["key"]
            # A read is past once it has led to a write, or once its round is over.
            if result["writes"] or (place.round and place.rounds[0] not in unfinished):
                memory.reads |= reads.pop(item, {})

    def past(self, place: Place, given: Context) -> Past:
        """What the tool layer should know about a call that the walk has come to."""
        step, progress = place.line, self.progress
        assert isinstance(step, Step)
        if self.memories and step.is_nested and self.item_at(place) in self.memories:
            return self.in_known_round(place, step, given)
        if place.round or not progress.writes(step):
            return FIRST_TIME
        self.forget_reads()  # it may change what a finished round would find
        stopped = self.cut_short
        if stopped and self.is_also_to_come(call := progress.effect(step, given), stopped):
            self.made[call] += 1
            warning = " The same call was made in an earlier round, but a later one needs it too."
            return Past(self.made[call], warning=warning)
        return Past(progress.nth(step, given))

    def in_known_round(self, place: Place, step: Step, given: Context) -> Past:
        item, block = self.item_at(place), self.outermost[step.label]
        memory, passed = self.memories[item], self.passed[item]
        call, (text, number) = self.progress.effect(step, given), self.likeness[block.label]
        # Of two loops alike in one plan, the second does not retell the first.
        before = [(text, earlier) for earlier in range(1, number)]
        others = [w for w in memory.writes if self.made_in[w["key"]] in before]
        left = [w for w in memory.writes if w["key"] not in passed and w not in others]
        listed = {each.tool if place.round else each.call for each in steps_in([block])}

        def are_listed(writes: list[Event]) -> bool:
            return all(write["tool" if place.round else "call"] in listed for write in writes)

        if not self.progress.writes(step):
            is_retold = are_listed(left) and "" not in passed and not others
            return Past(retells=memory.reads.get((call, len(passed)))) if is_retold else FIRST_TIME
        for position, write in enumerate(left):
            if identity(write) == call:
                passed.append(write["key"])
                undone = self.progress.run.state.may_have_undone
                holds = are_listed(left[position + 1 :] if place.round else undone(write))
                return Past(retells=write["key"]) if holds else FIRST_TIME
        passed.append("")
        if not place.round:
            self.forget_reads()
            twins = sum(identity(write) == call for write in others)
            return Past(max(self.progress.nth(step, given), twins + 1))
        self.made[call] += 1  # the same call in another round is another write
        alike = [write["call"] for write in left if write["tool"] == step.tool]
        name = place.rounds[0].loop.id
        warning = f" An earlier plan has already run {alike[0]} for this {name}." if alike else ""
        return Past(self.made[call], warning=warning)

    def is_also_to_come(self, call: str, stopped: Round) -> bool:
        """Whether a write that one round has made is also that of a round not yet begun."""
        progress = self.progress
        writes = list(filter(progress.writes, steps_in(stopped.loop.body)))
        return bool(self.made[call]) and any(
            progress.effect(step, {**progress.context, stopped.loop.id: value}) == call
            for item, value in zip(self.items.of(stopped.items), stopped.items, strict=True)
            if not self.memories.get(item, Memory()).writes
            for step in writes
        )

    def forget_reads(self) -> None:
        for memory in self.memories.values():
            memory.reads.clear()

    def forget(self) -> None:
        self.trail, self.memories, self.cut_short = None, {}, None

    def item_at(self, place: Place) -> Item:
        if not place.round:
            return self.outermost[place.line.label].head, 0
        outermost = place.rounds[0]
        return self.items.of(outermost.items)[outermost.number - 1]

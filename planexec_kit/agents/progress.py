"""Where a planning agent stands: the plan in force, the results so far, and which still hold."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import takewhile

from planexec_kit.plans.arguments import Context, references, write_argument
from planexec_kit.plans.bounds import TooMuch
from planexec_kit.plans.plan import Plan, Step, steps_in
from planexec_kit.plans.statements import Statement, every, growing
from planexec_kit.runtime import values
from planexec_kit.runtime.events import Event, Key, identity
from planexec_kit.runtime.run import Run
from planexec_kit.runtime.signals import Blocked
from planexec_kit.runtime.trail import Made, Place, Trail, in_order

UNDECIDED = "It names no tool, and this agent may not replan to settle it."


@dataclass
class Progress:
    run: Run
    plan: Plan = field(default_factory=lambda: Plan([]))
    version: int = 0
    context: Context = field(default_factory=dict)
    keys: dict[str, str] = field(default_factory=dict)  # a line's label -> its key, with no round
    done: set[str] = field(default_factory=set)  # the keys of the finished unindented lines
    calls: defaultdict[str, list[Made]] = field(default_factory=lambda: defaultdict(list))  # by key
    errors: dict[str, str] = field(default_factory=dict)  # of the plan in force, by step id
    repeated: list[tuple[Statement, int]] = field(default_factory=list)  # wanted twice or more
    half_added: set[str] = field(default_factory=set)  # totals with part of a failed round in them
    listed_after: dict[str, list[Step]] = field(default_factory=dict)  # see `nth`

    def take_up(self, plan: Plan, nth: dict[str, int]) -> None:
        """The plan starts with the finished lines, which keep the keys that they ran under."""
        made = [line for line in self.finished if type(line) is Step and self.writes(line)]
        waiting = [line for line in self.remaining if self.writes(line) and references(line.inputs)]
        self.listed_after = dict.fromkeys(map(self.call_of, waiting), made)
        origins = self.origins(plan)
        self.plan, self.version, self.errors = plan, self.version + 1, {}
        self.keys = {line.label: f"{self.version}/{line.label}" for line in every(plan.body)}
        self.keys |= origins
        self.repeated += [(line, nth[line.label]) for line in plan.body if line.label in nth]

    def take_in(self, trail: Trail) -> None:
        """What a walk through some of the remaining lines has done."""
        self.done.update(self.keys[line.label] for line in trail.finished)
        for made in in_order(trail.made):
            self.calls[self.keys[made.place.line.label]].append(made)
        self.half_added = {name for at, _ in trail.held_up for name in self.added_to_around(at)}

    def added_to_around(self, failure: Place) -> set[str]:
        """The totals and lists that a failed round, or a later one, may have added to."""
        loops = [each.loop for each in failure.rounds[:1]]
        if any(map(self.writes, loops)):  # such a loop stops where it fails
            before = takewhile(lambda line: line is not failure.line, every(loops))
            return growing(line for line in before if not line.blocks)
        return growing(loops)

    def origins(self, plan: Plan) -> dict[str, str]:
        """The key of each finished line, by its label in the next plan."""
        pairs = zip(every(plan.body), every(self.finished), strict=False)
        return {new.label: self.keys[old.label] for new, old in pairs}

    @property
    def finished(self) -> list[Statement]:
        return [line for line in self.plan.body if self.keys[line.label] in self.done]

    @property
    def remaining(self) -> list[Statement]:
        return [line for line in self.plan.body if self.keys[line.label] not in self.done]

    def new_lines(self, plan: Plan) -> list[Statement]:
        """What the next plan has after the finished lines."""
        return list(plan.body[len(self.finished) :])

    @property
    def at_choice(self) -> bool:
        """Whether the plan stopped only because it has come to a choice."""
        return set(self.errors.values()) == {UNDECIDED}

    @property
    def why_blocked(self) -> str:
        if self.at_choice:
            name = Key("", next(iter(self.errors))).label
            return f'Step "{name}" is a choice that depends on the results.'
        return Blocked(self.errors).reason

    # When are two lines the same?

    def writes(self, line: Statement) -> bool:
        tools = self.run.tools
        return any(step.tool in tools and tools[step.tool].writes for step in steps_in([line]))

    def call_of(self, line: Statement) -> str:
        """What a line says. It makes no difference whether arguments go by position or by name."""
        if not isinstance(line, Step):
            blocks = [list(map(self.call_of, block)) for block in line.blocks]
            return f"{line.head} {blocks}"
        if line.tool is None:
            return line.description
        try:
            bound = self.run.tools[line.tool].bind(line.args, line.kwargs)
        except (KeyError, TypeError):
            return line.call
        return line.tool + write_argument(dict(sorted(bound.items())))

    def effect(self, step: Statement, given: Context | None = None) -> str:
        """The same, with the results so far filled in if it has all that it needs."""
        if not isinstance(step, Step):
            return self.call_of(step)
        try:
            tool = self.run.tools[step.tool or ""]
            arguments = values.arguments_for(tool, step, self.context if given is None else given)
        except (KeyError, ValueError, TooMuch):
            return self.call_of(step)
        return identity(Event(tool=step.tool, args=values.recorded_arguments(tool, arguments)))

    def number_of(self, line: Statement) -> int:
        """2 if a plan had two such lines that write, and this is the second."""
        return max((number for other, number in self.repeated if other is line), default=1)

    def nth(self, step: Step, given: Context) -> int:
        """Which of the writes like it this is, now that its arguments are known.

        If a plan had `pay(20)` and then `pay(bill.total)`, a replan's `pay(bill.total)` is still
        that second payment, even if the total turns out to be 20.
        """
        known = self.number_of(step)
        earlier = self.listed_after.get(self.call_of(step), []) if self.listed_after else []
        return max(known, 1 + sum(self.effect(one) == self.effect(step, given) for one in earlier))

    # Does a finished line still hold? These read the whole journal, so ask only about a new reply.

    def writes_still_hold(self, line: Statement, retold: Iterable[Statement]) -> bool:
        """Whether no later write may have undone this line's, but for those that a list retells."""
        known = {write["key"] for write in self.writes_made(retold)}
        others = (write for write, _ in self.run.state.writes_in_order if write["key"] not in known)
        if next(others, None) is None:
            return True
        later = (
            w for made in self.writes_made([line]) for w in self.run.state.may_have_undone(made)
        )
        return all(write["key"] in known for write in later)

    def writes_made(self, lines: Iterable[Statement]) -> list[Event]:
        """Where each write of these finished lines was first made."""
        records, calls = self.run.state.records, self.calls
        made = [records[c.key] for step in steps_in(lines) for c in calls[self.keys[step.label]]]
        return [records[each.get("reused", each["key"])] for each in made if each["writes"]]

    def fresh_read(self, step: Statement) -> str | None:
        """The id of a finished step that made this read, with no write since."""
        if type(step) is not Step or self.writes(step):
            return None
        state, call = self.run.state, self.call_of(step)
        alike = [done for done in self.finished if self.call_of(done) == call]
        fresh = [s.id for s in alike if state.positions[self.keys[s.label]] > state.last_write]
        return step.id if step.id in fresh else next(reversed(fresh), None)

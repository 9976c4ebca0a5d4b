"""Where a planning agent stands: the plan in force, the results so far, and which still hold."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from planexec_kit.plans.arguments import Context, write_argument
from planexec_kit.plans.plan import Plan, Step
from planexec_kit.runtime import values
from planexec_kit.runtime.events import Event, Key, identity
from planexec_kit.runtime.run import Run
from planexec_kit.runtime.signals import Blocked

UNDECIDED = "It names no tool, and this agent may not replan to settle it."


@dataclass
class Progress:
    run: Run
    plan: Plan = field(default_factory=lambda: Plan([]))
    version: int = 0
    context: Context = field(default_factory=dict)
    errors: dict[str, str] = field(default_factory=dict)  # of the plan in force, by step id
    side_evidence: list[str] = field(default_factory=list)  # failed calls, and those inside a step
    keys: dict[str, str] = field(default_factory=dict)  # step id -> the key that it runs under
    repeated: list[tuple[Step, int]] = field(default_factory=list)  # writes wanted twice or more
    listed_after: dict[str, list[Step]] = field(default_factory=dict)  # see `nth`

    def take_up(self, plan: Plan, nth: dict[str, int]) -> None:
        made = [step for step in self.finished if self.writes(step)]
        waiting = {self.call_of(step) for step in self.remaining if self.writes(step) and step.uses}
        self.listed_after = dict.fromkeys(waiting, made)
        self.plan, self.version, self.errors = plan, self.version + 1, {}
        self.keys |= {step.id: str(Key(str(self.version), step.id)) for step in self.remaining}
        self.repeated += [(step, nth[step.id]) for step in plan.steps if step.id in nth]

    @property
    def finished(self) -> list[Step]:
        return [step for step in self.plan.steps if step.id in self.context]

    @property
    def remaining(self) -> list[Step]:
        return [step for step in self.plan.steps if step.id not in self.context]

    @property
    def at_choice(self) -> bool:
        """Whether the plan stopped only because it has come to a choice."""
        return set(self.errors.values()) == {UNDECIDED}

    @property
    def why_blocked(self) -> str:
        if self.at_choice:
            return f'Step "{next(iter(self.errors))}" is a choice that depends on the results.'
        return Blocked(self.errors).reason

    def record_errors(self, errors: dict[str, str]) -> None:
        self.errors = errors
        for step in self.plan.steps:
            if errors.get(step.id, UNDECIDED) != UNDECIDED:
                what = step.call if step.tool else step.description
                if (setback := f"{what} FAILED: {errors[step.id]}") not in self.side_evidence:
                    self.side_evidence.append(setback)

    def evidence(self) -> str:
        """Each finished step with its result, then each call that failed."""
        shown = [(step, values.show(self.context[step.id])) for step in self.finished]
        called = [f"{step.id} = {step.call} -> {text}" for step, text in shown if step.tool]
        said = [f"{s.id} (in the assistant's words) -> {text}" for s, text in shown if not s.tool]
        return "\n".join([*called, *self.side_evidence, *said]) or "(none)"

    def final_evidence(self) -> str:
        """The evidence, with a warning if the plan was cut short."""
        skipped = [step for step in self.remaining if step.tool and step.id not in self.errors]
        warning = [f"{step.call} was NOT RUN, so its result is unknown." for step in skipped]
        if self.remaining:
            warning.append("Nothing else was done.")
        return "\n".join([self.evidence(), *warning])

    # When are two steps the same?

    def writes(self, step: Step) -> bool:
        return step.tool in self.run.tools and self.run.tools[step.tool].writes

    def call_of(self, step: Step) -> str:
        """What a step says, whether its arguments are passed by position or by name."""
        if step.tool is None:
            return step.description
        try:
            bound = self.run.tools[step.tool].bind(step.args, step.kwargs)
        except (KeyError, TypeError):
            return step.call
        return step.tool + write_argument(dict(sorted(bound.items())))

    def effect(self, step: Step) -> str:
        """The same, with the results so far filled in if it has all that it needs."""
        try:
            tool = self.run.tools[step.tool or ""]
            args = values.recorded_arguments(tool, values.arguments_for(tool, step, self.context))
        except (KeyError, ValueError):
            return self.call_of(step)
        return identity(Event(tool=step.tool, args=args))

    def nth(self, step: Step) -> int:
        """Which of the writes like it this is, now that its arguments are known.

        If a plan had `pay(20)` and then `pay(bill.total)`, a replan's `pay(bill.total)` is still
        that second payment, even if the total turns out to be 20.
        """
        known = max((number for other, number in self.repeated if other is step), default=1)
        earlier = self.listed_after.get(self.call_of(step), []) if self.listed_after else []
        return max(known, 1 + sum(self.effect(other) == self.effect(step) for other in earlier))

    # Does a finished step still hold? These read the whole journal, so ask only about a new reply.

    def write_still_holds(self, write_id: str, retold: Iterable[str]) -> bool:
        """Whether no later write may have undone this one, but for those that a list retells."""
        known = {self.first_made(name)["key"] for name in retold}
        later = self.run.state.may_have_undone(self.first_made(write_id))
        return all(write["key"] in known for write in later)

    def first_made(self, step_id: str) -> Event:
        result = self.run.state.records[self.keys[step_id]]
        return self.run.state.records[result.get("reused", result["key"])]

    def fresh_read(self, step: Step) -> str | None:
        """The id of a finished step that made this read, with no write since."""
        state, call = self.run.state, self.call_of(step)
        alike = [done.id for done in self.finished if self.call_of(done) == call]
        fresh = [name for name in alike if state.positions[self.keys[name]] > state.last_write]
        if self.writes(step) or not fresh:
            return None
        return step.id if step.id in fresh else fresh[-1]

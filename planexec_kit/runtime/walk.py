"""Run a plan: go through its lines as Python would. `Walk.do` says what each kind of line means.

The walk does not wait for a slow read. Its scheduler sets aside each line whose inputs are not
there yet, so the walk goes on to the next line, and to the next round.
"""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Executor
from copy import deepcopy
from dataclasses import dataclass, field
from typing import Any

from planexec_kit.plans.arguments import Argument, Context, Operation, Ref
from planexec_kit.plans.bounds import Budget, TooMuch
from planexec_kit.plans.evaluator import Unworkable, as_list, operate, resolve
from planexec_kit.plans.plan import Plan, Report, Step
from planexec_kit.plans.statements import Assign, For, If, Statement, every
from planexec_kit.runtime.calls import FIRST_TIME, Past
from planexec_kit.runtime.run import Run
from planexec_kit.runtime.scheduler import Names, Scheduler, Slot, known
from planexec_kit.runtime.trail import Made, Place, Round
from planexec_kit.runtime.values import canonical, digest

Delegate = Callable[[str, Step, Context], Any]  # does a step that has no tool, given its key
Memory = Callable[[Place, Context], Past]  # says what earlier plans did about a step


def run_steps(
    run: Run,
    steps: Sequence[Statement],
    context: Context,
    version: int = 1,
    workers: int = 1,
    executor: Executor | None = None,
) -> Any:
    """Put each step's result in the context, and return the plan's answer.

    A failure or a pause holds up only what depends on it, and every later write. Once nothing more
    can run, this raises whatever held steps up.
    """
    walk = Walk(run, Plan(steps).body, context, workers, executor, version=version)
    walk.to_the_end()
    return walk.trail.answer()


@dataclass
class Walk(Scheduler):
    version: int = 1
    delegate: Delegate | None = None
    memory: Memory | None = None
    budget: Budget = field(default_factory=Budget)

    def do(self, place: Place, names: Names) -> None:
        """One line, now that all that it needs is there."""
        line = place.line
        slots = {name: names[name] for name in line.needs if name in names}
        given = {name: slot.value for name, slot in slots.items()}
        if type(line) is Step:
            self.call(place, line, given, slots, names)
            return
        self.trail.passed.add(line.label)
        self.budget.spend(2)
        given |= self.run.unknown_results(given, line.head)
        sources = frozenset[str]().union(*(slot.sources for slot in slots.values()))

        def value(argument: Argument) -> Any:
            return resolve(argument, given, self.budget)

        match line:
            case Assign(name, "=", argument):
                old = names[name].value if name in names else None
                names[name] = Slot(self.budget.kept(value(argument), old), sources)
                self.trail.set_last(Made(place, "", names[name].value))
            case Assign(name, _, argument):
                names[name] = Slot(self.grown(line, value(Ref(name)), value(argument)), sources)
            case If(test, then, otherwise):
                holds = bool(value(test))
                self.trail.arms[line.label][0 if holds else 1] += 1
                self.block(then if holds else otherwise, names, place.round)
            case For(name, items, body):
                for this_round in self.rounds(
                    place, line, as_list(items, self.budget.weighed(value(items)))
                ):
                    names[name] = Slot(this_round.item, sources)
                    self.block(body, names, this_round)
            case Report(args=args, kwargs=kwargs):
                parts = [*args, dict(kwargs)] if kwargs else list(args)
                said = self.budget.kept_whole(value(parts[0] if len(parts) == 1 else parts))
                self.trail.reports.append(Made(place, "", deepcopy(said)))

    def grown(self, line: Assign, old: Any, more: Any) -> Any:
        """As in Python, a list grows in place, so every name for it sees that."""
        if isinstance(old, list):
            added = [more] if line.how == "append" else list(as_list(line.value, more))
            return self.budget.extended(old, added)
        if line.how == "append":
            raise Unworkable(f"{line.id} is no list. Write {line.id} = [] first.")
        total = operate(Operation("+", (Ref(line.id), line.value)), [old, more], self.budget)
        return self.budget.kept(total, old)

    def rounds(self, place: Place, loop: For, items: Any) -> Iterator[Round]:
        # A loop that is sure to be too long is refused before it begins.
        self.budget.check_calls(len(items) * sum(type(line) is Step for line in loop.body))
        expected, trail = len(items), self.trail
        trail.rounds[loop.label] += expected
        if not place.round:
            trail.lists.append(items)
            self.note(loop.label, rounds={loop.label: [0, expected]})
        for number, item in enumerate(items, start=1):
            self.budget.spend(2)
            trail.rounds[loop.label] += number > expected  # the list has grown meanwhile
            trail.rounds_done[loop.label] += 1  # any that are held up are taken off at the end
            yield Round(loop, items, number, item, place.round, (*place.order, number))

    def call(self, place: Place, step: Step, given: Context, slots: Names, names: Names) -> None:
        self.budget.check_calls(1)
        self.budget.calls += 1
        key = f"{self.version}/{step.label}{place.suffix}"
        if step.tool is None and self.delegate:
            names[step.id] = self.finished(place, key, self.delegate(key, step, known(names)))
            return
        past = self.memory(place, given) if self.memory else FIRST_TIME
        call = self.run.prepare(key, step, past)
        call.budget, call.tells_sources = self.budget, self.is_program
        call.sources_of = lambda name: slots[name].sources if name in slots else frozenset()
        self.start_call(place, call, given, names)

    def to_the_end(self) -> None:
        self.go()
        for name, line in {
            line.id: line for line in every(self.lines) if isinstance(line, Assign)
        }.items():
            try:  # it may be written out, as the answer or for a model
                Budget().weigh(self.context.get(name))
            except TooMuch as why:
                self.hold_up(Place((self.positions[line.label],), line, None), why)
        if self.is_program:
            summary = self.trail.summary()
            self.note(f"={digest(canonical(summary))[:8]}", **summary)
        self.raise_what_held_it_up()

    def note(self, name: str, **details: Any) -> None:
        self.run.note(
            f"progress/{self.version}/{name}", "progress", "", version=self.version, **details
        )

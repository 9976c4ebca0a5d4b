"""When each line of a plan may run. walk.py says what it does.

A read starts as soon as its inputs exist. A write waits for all that is before it, and all that is
after it waits for the write, so the writes are Python's, in Python's order.
"""

import queue
import sys
import time
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from contextlib import ExitStack, suppress
from copy import copy
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

from planexec_kit.errors import UsageError
from planexec_kit.plans.arguments import Context
from planexec_kit.plans.bounds import TooMuch
from planexec_kit.plans.evaluator import Unworkable
from planexec_kit.plans.plan import Step, steps_in
from planexec_kit.plans.statements import Statement, every, growing, may_share_a_list, names_set
from planexec_kit.runtime import browser
from planexec_kit.runtime.calls import Call
from planexec_kit.runtime.run import Run
from planexec_kit.runtime.signals import Blocked, Ended, GoalChanged, Paused, Stopped
from planexec_kit.runtime.tools import Attempt, Job, Tool
from planexec_kit.runtime.trail import Made, Place, Round, Trail

MOST_SENT = 10_000  # reads with an executor at once, unless `workers` says how many
UNSET = object()


@dataclass(slots=True, eq=False)
class Slot:
    """A name's value at one point of the walk. If a step fails, its slot stays empty."""

    value: Any = UNSET
    sources: frozenset[str] = frozenset()  # the steps whose results it was made from
    waiting: list[Callable[[], None]] | None = None  # while it is empty: what to do once it is not
    before: "Slot | None" = None  # while it is empty: the name's last slot


Names = dict[str, Slot]


class Halt(Exception):
    """A write cannot run, or it cannot be told whether one should. All the rest waits for that."""


@dataclass
class Scheduler:
    run: Run
    lines: Sequence[Statement]
    context: Context
    workers: int = 1
    executor: Executor | None = None
    trail: Trail = field(default_factory=Trail)

    def __post_init__(self) -> None:
        if not isinstance(self.workers, int) or self.workers < 1:
            raise UsageError(f"workers must be a whole number from 1 up, not {self.workers!r}.")
        if self.executor is not None and not hasattr(self.executor, "submit"):
            raise UsageError(
                "executor must be a concurrent.futures.Executor, such as a process pool."
            )
        self.is_program = any(type(line) is not Step for line in self.lines)
        self.growing = growing(self.lines) if self.is_program else set()
        self.positions = {line.label: number for number, line in enumerate(every(self.lines))}
        writers = {None, *(name for name, tool in self.run.tools.items() if tool.writes)}
        self.may_write = {  # a step with no tool counts, since anything may happen inside it
            line.label
            for line in every(self.lines)
            if (
                line.tool in writers
                if type(line) is Step
                else any(step.tool in writers for step in steps_in([line]))
            )
        }
        self.unfinished: dict[tuple[int, ...], Place] = {}
        self.can_go_on: deque[Callable[[], None]] = deque()
        self.to_send: deque[tuple[Place, Call, Context, Slot]] = deque()
        self.sent: dict[Future[Attempt], tuple[Place, Call, Slot]] = {}
        self.arrived: queue.SimpleQueue[Future[Attempt]] = queue.SimpleQueue()
        self.is_over = False

    def do(self, place: Place, names: Names) -> None:
        raise NotImplementedError

    def go(self) -> None:
        names = {name: Slot(value, frozenset([name])) for name, value in self.context.items()}
        reached = len(self.positions)
        with ExitStack() as stack:
            if self.growing and may_share_a_list(self.lines):
                self.executor = None  # a line set aside might see what a later one has appended
            elif browser.IN_BROWSER:
                self.executor = None  # the results are the same, one call at a time
            elif self.executor is None and self.workers > 1:
                self.executor = pool = ThreadPoolExecutor(self.workers)
                stack.callback(pool.shutdown, wait=False, cancel_futures=True)
            try:
                self.block(self.lines, names, None)
            except Halt as halt:
                [place] = halt.args
                reached, self.unfinished[place.order] = place.order[0], place
            self.wait()
        self.context.update(known(names))
        lines = [line for line in self.lines if self.positions[line.label] <= reached]
        self.trail.close(lines, list(self.unfinished.values()))

    def block(self, lines: Sequence[Statement], names: Names, this_round: Round | None) -> None:
        before = this_round.order if this_round else ()
        for line in lines:
            place = Place((*before, self.positions[line.label]), line, this_round)
            if line.label in self.may_write:
                is_write = type(line) is Step
                self.wait(None if is_write else partial(has_inputs, line, names))
                if self.trail.held_up if is_write else first_missing(line, names):
                    raise Halt(place)
            self.start(place, names)

    def start(self, place: Place, names: Names) -> None:
        line = place.line
        if self.is_over:
            raise Halt(place)
        if missing := first_missing(line, names):
            return self.set_aside(place, names, missing)
        try:
            self.do(place, names)
        except (Ended, Unworkable, TooMuch) as why:
            self.hold_up(place, why)
            for name in names_set(line):
                names[name] = Slot(waiting=[], before=names.get(name))
            if self.is_over or line.label in self.may_write:
                raise Halt(place) from None

    def set_aside(self, place: Place, names: Names, missing: Slot) -> None:
        """Do the line later, with the names as they are now. What it may set is empty till then."""
        used = {name for inner in every([place.line]) for name in inner.needs}
        changed = sorted(names_set(place.line) | (used & self.growing))
        own = {name: names[name] for name in used.union(changed) if name in names}
        promised = {name: Slot(waiting=[], before=names.get(name)) for name in changed}
        names |= promised
        self.unfinished[place.order] = place

        def go_on() -> None:
            del self.unfinished[place.order]
            self.start(place, own)
            for name, slot in promised.items():
                self.follow(slot, own.get(name, Slot()))

        self.when_filled(missing, go_on)

    def when_filled(self, slot: Slot, then: Callable[[], None]) -> None:
        (self.can_go_on if slot.waiting is None else slot.waiting).append(then)

    def follow(self, slot: Slot, other: Slot) -> None:
        slot.before = other
        self.when_filled(other, lambda: self.fill(slot, other.value, other.sources))

    def fill(self, slot: Slot, value: Any, sources: frozenset[str]) -> None:
        self.can_go_on += slot.waiting or ()
        slot.value, slot.sources, slot.waiting, slot.before = value, sources, None, None

    def wait(self, until: Callable[[], bool] | None = None) -> None:
        """Take in results, and do what they allow, until nothing more can be done."""
        while (self.can_go_on or self.sent) and not (until and until()):
            if self.can_go_on and not self.is_over:
                with suppress(Halt):
                    self.can_go_on.popleft()()
            elif self.sent:
                self.receive(self.arrived.get())
                self.send()
            else:
                return

    # Calls. Only reads leave this thread.

    def start_call(self, place: Place, call: Call, given: Context, names: Names) -> None:
        name = place.line.id
        if self.executor is None or call.stays_here:
            names[name] = self.finished(place, call.key, call.make(given))
            return
        slot = names[name] = Slot(waiting=[], before=names.get(name))
        given |= {name: copy(given[name]) for name in self.growing.intersection(given)}
        self.unfinished[place.order] = place
        self.to_send.append((place, call, given, slot))
        self.send()

    def send(self) -> None:
        room = self.workers if self.workers > 1 else MOST_SENT
        while self.executor and self.to_send and len(self.sent) < room and not self.is_over:
            place, call, given, slot = self.to_send.popleft()
            try:
                if job := call.begin(given, len(self.sent)):
                    future = submit(self.executor, job, self.run.tools[call.step.tool or ""])
                    self.sent[future] = place, call, slot
                    future.add_done_callback(self.arrived.put)
                else:
                    self.deliver(place, call, slot)
            except (Ended, TooMuch) as why:
                self.hold_up(place, why)

    def receive(self, future: Future[Attempt]) -> None:
        place, call, slot = self.sent.pop(future)
        try:
            attempt = future.result()
        except Exception as error:  # the job catches the tool's own errors
            why_not = f"The executor could not run it: {error!r}"
            attempt = Attempt("error", why_not, 0, time.time(), 0)
        try:
            call.finish(attempt)
            self.deliver(place, call, slot)
        except Ended as why:
            self.hold_up(place, why)

    def deliver(self, place: Place, call: Call, slot: Slot) -> None:
        result = self.finished(place, call.key, call.result())
        del self.unfinished[place.order]
        self.fill(slot, result.value, result.sources)

    def finished(self, place: Place, key: str, value: Any) -> Slot:
        made = Made(place, key, value)
        self.trail.made.append(made)
        self.trail.set_last(made)
        if not place.line.is_nested:
            self.context[place.line.id] = value
        return Slot(value, frozenset([place.line.head]))

    def hold_up(self, place: Place, why: Exception) -> None:
        if isinstance(why, TooMuch):
            self.is_over, why = True, Stopped(f"At `{place.line.head[:80]}`: {why}")
        elif isinstance(why, Blocked):
            why = Blocked({place.line.id + place.suffix: " ".join(why.errors.values())})
        elif not isinstance(why, Ended):
            why = Blocked({place.line.head[:80] + place.suffix: str(why)})
        self.unfinished[place.order] = place
        self.trail.held_up.append((place, why))

    def raise_what_held_it_up(self) -> None:
        """In Python's order, whichever thread finished first. A failure is reported last."""
        signals = [signal for _, signal in self.trail.held_up]
        for signal in signals:
            if not isinstance(signal, Paused | GoalChanged | Blocked):
                raise signal
        for kind in (Paused, GoalChanged):
            for signal in signals:
                if isinstance(signal, kind):
                    raise signal
        blocks = [signal for signal in signals if isinstance(signal, Blocked)]
        if blocks:
            raise Blocked({step: error for block in blocks for step, error in block.errors.items()})


def first_missing(line: Statement, names: Names) -> Slot | None:
    for name in line.needs:
        if name in names and names[name].waiting is not None:
            return names[name]
    return None


def has_inputs(line: Statement, names: Names) -> bool:
    return first_missing(line, names) is None


def known(names: Names) -> Context:
    """The last value that each name has had."""
    values = {}
    for name, newest in names.items():
        slot = newest
        while slot.before:
            slot = slot.before
        if slot.value is not UNSET:
            values[name] = slot.value
    return values


def submit(executor: Executor, job: Job, tool: Tool) -> Future[Attempt]:
    """A pool that is broken or shut down fails the step, as one that breaks later does."""
    try:
        return executor.submit(replace(job, function=picklable(tool)))
    except Exception as error:
        refused: Future[Attempt] = Future()
        refused.set_exception(error)
        return refused


def picklable(tool: Tool) -> Callable[..., Any]:
    """The tool's function. Pickle finds functions by name, and the Tool now has that name."""
    function = tool.function
    if getattr(sys.modules.get(function.__module__), function.__qualname__, None) is tool:
        function.__qualname__ += ".function"
    return function

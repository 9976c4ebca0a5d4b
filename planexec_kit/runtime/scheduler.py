"""Run steps in an order that their hand-offs and writes allow, one at a time or side by side."""

import queue
import sys
import time
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import dataclass, replace
from graphlib import TopologicalSorter
from typing import Any

from planexec_kit.errors import UsageError
from planexec_kit.plans.arguments import Context
from planexec_kit.plans.plan import Step, barriers
from planexec_kit.runtime.calls import Call
from planexec_kit.runtime.events import Key
from planexec_kit.runtime.run import Run
from planexec_kit.runtime.signals import Blocked, Ended, GoalChanged, Paused
from planexec_kit.runtime.tools import Attempt, Job, Tool

Delegate = Callable[[str, Step], Any]  # does a step that has no tool, given its key


def run_steps(
    run: Run,
    steps: Sequence[Step],
    context: Context,
    version: int = 1,
    workers: int = 1,
    executor: Executor | None = None,
    delegate: Delegate | None = None,
    nth: Callable[[Step], int] = lambda step: 1,  # 2 for the second of two writes alike
) -> None:
    """Put each step's result in the context. A failure or a pause holds up only its descendants.

    Once nothing more can run, raises whatever held steps up.
    """
    if not isinstance(workers, int) or workers < 1:
        raise UsageError(f"workers must be a whole number from 1 up, not {workers!r}.")
    if executor is not None and not hasattr(executor, "submit"):
        raise UsageError("executor must be a concurrent.futures.Executor, such as a process pool.")
    schedule = Schedule(run, {step.id: step for step in steps}, context, version, delegate, nth)
    with ExitStack() as stack:
        if executor is not None:
            schedule.run_on(executor, workers if workers > 1 else len(steps))
        elif workers > 1:
            pool = ThreadPoolExecutor(workers)
            stack.callback(pool.shutdown, wait=False, cancel_futures=True)
            schedule.run_on(pool, workers)
        else:
            schedule.run_inline()
    schedule.raise_what_held_it_up()


@dataclass
class Schedule:
    """Which steps wait for which, and what has held any of them up."""

    run: Run
    steps: dict[str, Step]
    context: Context
    version: int
    delegate: Delegate | None
    nth: Callable[[Step], int]

    def __post_init__(self) -> None:
        writers = {name for name, tool in self.run.tools.items() if tool.writes}
        waits = barriers(self.steps.values(), writers)
        self.before = {
            step.id: [name for name in (*step.needs, *waits[step.id]) if name in self.steps]
            for step in self.steps.values()
        }
        self.held_up: dict[str, Ended] = {}

    def key(self, step: Step) -> str:
        return str(Key(str(self.version), step.id))

    def run_inline(self) -> None:
        for step in self.steps.values():
            if all(name in self.context for name in self.before[step.id]):
                self.run_here(step)

    def run_here(self, step: Step) -> None:
        try:
            if step.tool is None and self.delegate:
                self.context[step.id] = self.delegate(self.key(step), step)
            else:
                call = self.run.prepare(self.key(step), step, self.nth(step))
                self.context[step.id] = call.make(self.context)
        except Ended as ended:
            self.held_up[step.id] = ended

    def run_on(self, executor: Executor, at_once: int) -> None:
        """Start each step the moment that its inputs exist. Only reads leave this thread."""
        sorter = TopologicalSorter(self.before)
        sorter.prepare()
        ready = deque(sorter.get_ready())
        under_way: dict[Future[Attempt], Call] = {}
        finished: queue.SimpleQueue[Future[Attempt]] = queue.SimpleQueue()
        while ready or under_way:
            if ready and len(under_way) < at_once:
                step = self.steps[ready.popleft()]
                if begun := self.begin(step, len(under_way)):
                    call, job = begun
                    future = submit(executor, job)
                    under_way[future] = call
                    future.add_done_callback(finished.put)
            else:
                future = finished.get()
                call = under_way.pop(future)
                step = call.step
                self.finish(call, future)
            if step.id in self.context:
                sorter.done(step.id)
                ready.extend(sorter.get_ready())

    def begin(self, step: Step, under_way: int) -> tuple[Call, Job] | None:
        """A read's job, to be sent away. Anything else is done here and now."""
        tool = self.run.tools.get(step.tool or "")
        if tool is None or tool.writes:
            self.run_here(step)
            return None
        try:
            call = self.run.prepare(self.key(step), step)
            if job := call.begin(self.context, under_way):
                return call, replace(job, function=picklable(tool))
            self.context[step.id] = call.result()
        except Ended as ended:
            self.held_up[step.id] = ended
        return None

    def finish(self, call: Call, future: Future[Attempt]) -> None:
        try:
            attempt = future.result()
        except Exception as error:  # the job catches the tool's own errors
            attempt = Attempt(
                "error", f"The executor could not run it: {error!r}", 0, time.time(), 0
            )
        try:
            call.finish(attempt)
            self.context[call.step.id] = call.result()
        except Ended as ended:
            self.held_up[call.step.id] = ended

    def raise_what_held_it_up(self) -> None:
        """In written order, whichever thread finished first. A failure is reported last."""
        signals = [self.held_up[name] for name in self.steps if name in self.held_up]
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


def submit(executor: Executor, job: Job) -> Future[Attempt]:
    """A pool that is broken or shut down fails the step, as one that breaks later does."""
    try:
        return executor.submit(job)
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

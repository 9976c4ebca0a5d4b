"""A task is a goal in a world, with a test of whether the goal was reached."""

import inspect
import os
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from planexec_kit import Limits, Run, Step, check_plan, execute, parse_plan
from planexec_kit.analysis.metrics import tool_calls
from planexec_kit.errors import UsageError
from planexec_kit.runtime.events import identity
from planexec_kit.runtime.model import Model
from planexec_kit.runtime.signals import Blocked
from planexec_kit.scenarios.facts import Fact, states
from planexec_kit.scenarios.world import World, plain

Agent = Callable[..., Any]  # takes the run, and returns the answer
Check = Callable[[Any, str], object]  # takes the world and the answer


@dataclass(frozen=True)
class Task:
    """What an agent is asked, in which world, and what counts as success."""

    id: str
    family: str  # its kind, such as "straight" or "disrupted". Scores are also given by family.
    world: Callable[..., World]  # called with faults=..., for fresh state
    goal: str
    faults: Sequence[str] = ()
    writes: str = "allow"
    permissions: Mapping[str, str] = field(default_factory=dict, hash=False)
    person_says: str | None = None  # the answer to a missing fact; None if nobody knows
    solution: str = ""  # a right plan. A step that the faults make fail is still needed.
    right_answer: str = ""  # one of the many answers that pass
    effects: Sequence[str] = ()  # the writes that must happen. No other may.
    checks: Sequence[str] = ()  # comparisons that a tool, not the model, must have made
    must_say: Sequence[Fact] = ()
    must_not_say: Sequence[Fact] = ()
    check: Check | None = None  # a goal test of your own, beside those above

    def __post_init__(self) -> None:
        for name in ("faults", "effects", "checks", "must_say", "must_not_say"):
            given = getattr(self, name)
            alone = isinstance(given, str) or not isinstance(given, Iterable)
            object.__setattr__(self, name, (given,) if alone else tuple(given))
        if not callable(self.world):
            raise UsageError(f'Task "{self.id}" needs a World class, to make fresh state from.')
        if not (self.check is None or callable(self.check)) or any(map(callable, self.checks)):
            raise UsageError(f'Give task "{self.id}" its function as check=, and text as checks=.')
        try:
            if self.check:
                inspect.signature(self.check).bind("world", "answer")
        except TypeError:
            raise UsageError(f'The check of task "{self.id}" must take (world, answer).') from None
        if not (self.effects or self.checks or self.must_say or self.check):
            raise UsageError(
                f'Task "{self.id}" would pass with nothing done. Give it effects or must_say, '
                "or a check."
            )

    def unmet(self, world: World, answer: object) -> list[str]:
        """The goal test: what is wrong with the world and the answer. Empty means success."""
        missing = Counter(self.effects) - Counter(world.effects)
        text = "" if answer is None else str(answer)
        return [
            *(f"This did not happen: {effect}." for effect in missing),
            *(f"This should not have happened: {effect}." for effect in self.wrong_writes(world)),
            *(f"No tool compared {check}." for check in self.checks if check not in world.checks),
            *(f"The answer does not say {f}." for f in self.must_say if not states(text, f)),
            *(f"The answer wrongly says {f}." for f in self.must_not_say if states(text, f)),
            *(self.found_by(self.check, world, text) if self.check else ()),
        ]

    def wrong_writes(self, world: World) -> list[str]:
        """The effects that nobody asked for. With a check and no `effects`, the check judges."""
        if self.check and not self.effects:
            return []
        return list(Counter(world.effects) - Counter(self.effects))

    def found_by(self, check: Check, world: World, answer: str) -> list[str]:
        """A check returns True or False. A slip in it must not pass or fail every agent."""
        try:
            passed = check(world, answer)
        except AssertionError as failed:
            return [str(failed) or "An assertion in the task's check failed."]
        if type(passed).__name__ not in ("bool", "bool_"):  # Python's or NumPy's
            raise UsageError(
                f'The check of task "{self.id}" returned {type(passed).__name__}. '
                "It must return True or False."
            )
        return [] if passed else ["The task's check returned False."]

    def attempt(
        self,
        agent: Agent,
        model: Model | None = None,
        path: str | os.PathLike[str] | None = None,
        *,
        limits: Limits | None = None,
        **options: Any,
    ) -> tuple[Run, World]:
        """Run an agent to its end in a fresh world, playing the person at each pause.

        path: a new file for the run's journal.
        """
        world = self.world(faults=self.faults)
        run = Run(
            self.goal,
            world.tools,
            model,
            path,
            self.writes,
            permissions=self.permissions,
            limits=limits,
        )
        if run.events:
            raise UsageError(
                f"{path} already holds a run, of which a fresh world knows nothing. "
                "Give the attempt a new file, or look at that run with Run.open."
            )
        run.go(agent, **options)
        while run.status == "paused" and run.pending:
            for question in run.pending:
                answer = self.person_answers(question.kind)
                run.decide(question.key, "reject" if was_rejected(run, question.key) else answer)
            run.go()
        return run, world

    def person_answers(self, kind: str) -> str:
        """The person approves, gives the one fact that they know, and retries no write in doubt.

        They approve a write that may have been made already, too. To skip it would hide the
        agent's mistake, which this way counts as a wrong write.
        """
        if kind == "fact":
            return self.person_says or "reject"
        return "reject" if kind == "doubt" else "approve"

    def solve(self, run: Run) -> str:
        """A scripted agent that follows the solution and gives the right answer."""
        if not self.solution:
            return self.right_answer
        plan = parse_plan(self.solution)
        for problem in check_plan(plan, run.tools):
            if problem.blocking:
                raise UsageError(f'The solution of task "{self.id}" is faulty. {problem}')
        if self.faults and all(type(line) is Step for line in plan.body):
            context: dict[str, Any] = {}
            for step in plan.steps:  # one at a time, so that a failure does not hold up the rest
                with suppress(Blocked):
                    context[step.id] = run.call(f"1/{step.id}", step, context)
        else:
            execute(run, plan)
        return self.right_answer

    def omitted(self, run: Run) -> list[str]:
        """The solution's calls that the run never tried."""
        solved, world = self.attempt(self.solve)
        tried = [comparable_call(call, world) for call in tool_calls(run.events)]
        needed = tool_calls(solved.events)
        return [call["call"] for call in needed if comparable_call(call, world) not in tried]


def was_rejected(run: Run, key: str) -> bool:
    """Whether a question is about a call that the person has said no to before."""
    about = run.state.questions[key]["about"]
    rejected = [identity(call) for call in tool_calls(run.events) if call["outcome"] == "rejected"]
    return bool(about) and identity(about) in rejected


def comparable_call(call: Mapping[str, Any], world: World) -> tuple[str, dict[str, Any]]:
    """A call's tool and arguments, without its free text and its spelling."""
    return call["tool"], {
        name: plain(value) if isinstance(value, str) else value
        for name, value in (call["args"] or {}).items()
        if name not in world.FREE_TEXT
    }


def lacks_reply(run: Run) -> bool:
    """Whether the run ended because its model gave no reply, which is not the agent's fault."""
    return run.events[-1].get("cause") == "no_reply"


def find_task(task_id: str, tasks: Iterable[Task]) -> Task:
    """The task with this id, as in `find_task("claim-r17", PRACTICE)`."""
    by_id = {task.id: task for task in tasks}
    if task_id not in by_id:
        raise UsageError(f'There is no task "{task_id}". The tasks are: {", ".join(by_id)}.')
    return by_id[task_id]

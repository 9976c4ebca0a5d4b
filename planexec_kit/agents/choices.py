"""A plan has no `if`. It may run up to a choice, which is a step with no tool, and block there."""

from collections.abc import Sequence
from concurrent.futures import Executor
from typing import NoReturn

from planexec_kit.agents.progress import UNDECIDED, Progress
from planexec_kit.plans.plan import Step
from planexec_kit.runtime.run import Run
from planexec_kit.runtime.scheduler import run_steps
from planexec_kit.runtime.signals import Blocked


def run_to_choice(
    run: Run,
    progress: Progress,
    steps: Sequence[Step],
    workers: int = 1,
    executor: Executor | None = None,
) -> None:
    """Run the steps that name a tool, with no model call."""
    run_steps(run, steps, progress.context, progress.version, workers, executor, leave_open)


def leave_open(key: str, step: Step) -> NoReturn:
    raise Blocked({step.id: UNDECIDED})

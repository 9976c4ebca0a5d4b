"""The executor: run a plan that somebody has already written. It needs no model."""

from concurrent.futures import Executor
from typing import Any

from planexec_kit.agents.drafts import require_runnable
from planexec_kit.plans.arguments import Context
from planexec_kit.plans.plan import Plan
from planexec_kit.runtime.run import Run
from planexec_kit.runtime.scheduler import run_steps


def execute(run: Run, plan: Plan, workers: int = 1, executor: Executor | None = None) -> Any:
    """Check the plan, then run it. The answer is the last step's result."""
    unread = require_runnable(run, plan).unread
    run.note("plan/1", "plan", str(plan), version=1, reason="The first plan.", unread=unread)
    context: Context = {}
    run_steps(run, plan.steps, context, workers=workers, executor=executor)
    return context[plan.steps[-1].id]

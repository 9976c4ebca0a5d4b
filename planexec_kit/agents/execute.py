"""The executor: run a plan that somebody has already written. It needs no model."""

from concurrent.futures import Executor
from typing import Any

from planexec_kit.agents.drafts import require_runnable
from planexec_kit.plans.arguments import Context
from planexec_kit.plans.plan import Plan
from planexec_kit.runtime.run import Run
from planexec_kit.runtime.walk import run_steps


def execute(run: Run, plan: Plan, workers: int = 1, executor: Executor | None = None) -> Any:
    """Check the plan, then run it. The answer is what it reports, or else its last result."""
    checked = require_runnable(run, plan)
    checked.note_as_plan(run, version=1, reason="The first plan.")
    context: Context = {}
    return run_steps(run, checked.plan.body, context, workers=workers, executor=executor)

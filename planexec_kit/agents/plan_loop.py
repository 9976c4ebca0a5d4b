"""Plan-and-execute: write a plan, run it, and plan again when the world disagrees."""

from collections.abc import Callable, Sequence
from concurrent.futures import Executor
from functools import partial

from planexec_kit.agents.answering import write_answer
from planexec_kit.agents.choices import run_to_choice
from planexec_kit.agents.planner import GiveUp, Planner
from planexec_kit.agents.prompting import final_evidence
from planexec_kit.errors import UsageError
from planexec_kit.plans.plan import Step
from planexec_kit.runtime.run import Run
from planexec_kit.runtime.signals import Blocked, GoalChanged, Stopped

POLICIES = ("never", "on_block", "every_step")

CarryOut = Callable[[Sequence[Step]], None]  # puts results in the context, or raises Blocked


def plan_and_execute(
    run: Run,
    replan: str = "on_block",
    max_replans: int = 2,
    *,
    max_repairs: int = 2,
    review: bool = False,
    workers: int = 1,
    executor: Executor | None = None,
) -> str:
    """Plan, check, execute, replan by policy, and answer from the evidence.

    replan: "never", "on_block" (when a step fails, or is a choice) or "every_step".
    max_replans: how many changed or unusable replans to allow.
    max_repairs: how many times to send back a first plan that fails its checks.
    review: pause for a person to read each plan before it runs.
    """
    planner = Planner(run, max_repairs, max_replans, review)
    carry_out = partial(run_to_choice, run, planner.progress, workers=workers, executor=executor)
    return pursue_goal(planner, carry_out, replan)


def pursue_goal(planner: Planner, carry_out: CarryOut, replan: str) -> str:
    """Work to the goal. If it changes, keep the finished steps and plan for the new one."""
    check_policy(replan)
    run, progress = planner.run, planner.progress
    while True:
        try:
            planner.plan_for_goal()
            try:
                follow_plan(planner, carry_out, replan)
            except GiveUp as why:
                raise Stopped(str(why), write_answer(run, final_evidence(progress))) from None
            return write_answer(run, final_evidence(progress))
        except GoalChanged:
            run.adopt_goal()


def follow_plan(planner: Planner, carry_out: CarryOut, replan: str) -> None:
    """Run the remaining steps until there are none, replanning as the policy says."""
    progress = planner.progress
    while steps := progress.remaining:
        try:
            carry_out(steps[:1] if replan == "every_step" else steps)
        except Blocked as block:
            progress.record_errors(block.errors)
            if replan == "never":
                planner.run.check_goal()
                raise
            planner.replan_after_block()
        else:
            if replan == "every_step":
                planner.replan_after_step()


def check_policy(replan: str) -> None:
    if replan not in POLICIES:
        raise UsageError(f"replan is one of {', '.join(map(repr, POLICIES))}, not {replan!r}.")

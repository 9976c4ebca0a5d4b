"""Plan-and-execute: write a plan, run it, and plan again when the world disagrees."""

from concurrent.futures import Executor

from planexec_kit.agents.planner import Planner
from planexec_kit.agents.prompts import PROMPTS, Prompts, write_answer
from planexec_kit.runtime.ahead import Workers
from planexec_kit.runtime.run import Run, require
from planexec_kit.runtime.signals import Blocked, GoalChanged, Stopped

POLICIES = ("never", "on_block", "every_step")


def plan_and_execute(
    run: Run,
    replan: str = "on_block",
    max_replans: int = 2,
    *,
    max_repairs: int = 2,
    review: bool = False,
    workers: int = 1,
    executor: Executor | None = None,
    prompts: Prompts = PROMPTS,
) -> str:
    """Plan, check, execute, replan by policy, and answer from the evidence.

    replan: "never", "on_block" (when a step fails, or is a choice) or "every_step".
    max_replans: how many changed or unusable replans to allow.
    max_repairs: how many times to send back a first plan that fails its checks.
    review: pause for a person to read each plan before it runs.
    """
    planner = Planner(run, prompts, max_repairs, max_replans, review, Workers(workers, executor))
    return pursue_goal(planner, replan)


def pursue_goal(planner: Planner, replan: str) -> str:
    """Work to the goal. If it changes, keep the finished steps and plan for the new one."""
    check_policy(replan)
    while True:
        try:
            planner.plan_for_goal()
            gave_up = follow_plan(planner, replan)
            answer = write_answer(planner.run, planner.prompts, planner.evidence())
            if gave_up:
                gave_up.answer = answer
                raise gave_up
            return answer
        except GoalChanged:
            planner.adopt_goal()


def follow_plan(planner: Planner, replan: str) -> Stopped | None:
    """Run the remaining steps, replanning as the policy says. Returns why, if it gives up."""
    while not planner.is_finished:
        try:
            planner.carry_out(one_step=replan == "every_step")
        except Blocked:
            if replan == "never":
                planner.run.check_goal()
                raise
            if gave_up := planner.replan_after_block():
                return gave_up
        else:
            if replan == "every_step" and (gave_up := planner.replan_after_step()):
                return gave_up
    return None


def check_policy(replan: str) -> None:
    require("replan", [replan], POLICIES)

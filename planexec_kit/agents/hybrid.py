"""The hybrid: a plan on top, and ReAct inside each step that names no tool."""

from functools import partial
from typing import Any

from planexec_kit.agents.plan_and_execute import pursue_goal
from planexec_kit.agents.planner import Planner
from planexec_kit.agents.prompts import PROMPTS, Prompts, task_text
from planexec_kit.agents.react import ReactLoop, opening
from planexec_kit.plans.arguments import Context
from planexec_kit.plans.plan import Plan, Step
from planexec_kit.runtime.events import Event
from planexec_kit.runtime.run import Run
from planexec_kit.runtime.signals import NoProgress


def hybrid(
    run: Run,
    plan: Plan | None = None,
    *,
    replan: str = "on_block",
    max_replans: int = 2,
    review: bool = False,
    prompts: Prompts = PROMPTS,
) -> str:
    """Plan-and-execute in which a step may be only a description. Give a plan, or have one made."""
    planner = Planner(run, prompts, replans_left=max_replans, review=review, given=plan)
    planner.delegate = partial(react_on_step, planner)
    return pursue_goal(planner, replan)


def react_on_step(planner: Planner, key: str, step: Step, given: Context) -> Any:
    """Do one step by ReAct. It sees the goal and the results so far, but not the later steps."""
    run, prompts, results = planner.run, planner.prompts, planner.results
    context = planner.progress.context  # it lacks what an arm or a round has set so far
    newer = [f"{n} -> {run.show(n, v)}" for n, v in given.items() if context.get(n, ...) is not v]
    so_far = "\n".join([results.so_far(), *newer])
    task = (
        f"{task_text(run.goal, run.tools.values())}\n\nResults so far:\n{so_far}\n\n"
        f"{prompts.one_step} {step.description or step.id}"
    )
    loop = ReactLoop(run, prompts, opening(prompts, task), f"{key}/", given)
    try:
        ending = Event(outcome="ok", value=loop.until_answer())
        if loop.wanted_a_tool and not loop.succeeded:  # so its answer is an apology or a guess
            last = loop.evidence[-1] if loop.evidence else "None could be read."
            ending = Event(outcome="error", error=f"Every call failed. {last}")
    except NoProgress as why:
        ending = Event(outcome="error", error=why.reason, cause=why.cause)
    finally:
        results.aside += loop.evidence
    return run.close_step(key, step, ending)

"""The hybrid: a plan on top, and ReAct inside each step that names no tool."""

from collections.abc import Sequence

from planexec_kit.agents.plan_loop import pursue_goal
from planexec_kit.agents.planner import Planner
from planexec_kit.agents.progress import Progress
from planexec_kit.agents.prompting import evidence_text, task_text
from planexec_kit.agents.react_loop import Looping, ReactLoop
from planexec_kit.agents.react_turns import opening
from planexec_kit.plans.plan import Plan, Step
from planexec_kit.runtime.run import Run
from planexec_kit.runtime.scheduler import run_steps
from planexec_kit.runtime.signals import Blocked

ONE_STEP = """\
{task}

Results so far:
{evidence}

Do only this step of the goal, then give your Answer: {step}"""


def hybrid(
    run: Run,
    plan: Plan | None = None,
    *,
    replan: str = "on_block",
    max_replans: int = 2,
    review: bool = False,
) -> str:
    """Plan-and-execute in which a step may be only a description. Give a plan, or have one made."""
    planner = Planner(run, replans_left=max_replans, review=review, loose=True, given=plan)
    progress = planner.progress

    def delegate(key: str, step: Step) -> str:
        return react_on_step(run, key, step, progress)

    def carry_out(steps: Sequence[Step]) -> None:
        run_steps(run, steps, progress.context, progress.version, delegate=delegate)

    return pursue_goal(planner, carry_out, replan)


def react_on_step(run: Run, key: str, step: Step, progress: Progress) -> str:
    """Do one step by ReAct. It sees the goal and the results so far, but not the later steps."""
    task = ONE_STEP.format(
        task=task_text(run.goal, run.tools.values()),
        evidence=evidence_text(progress),
        step=step.description or step.id,
    )
    loop = ReactLoop(run, opening(task), f"{key}/", dict(progress.context))
    try:
        answer = loop.until_answer()
    except Looping as why:
        run.close_step(key, step, error=str(why))
        raise Blocked({step.id: str(why)}) from None
    finally:
        progress.side_evidence += loop.evidence
    run.close_step(key, step, answer)
    return answer

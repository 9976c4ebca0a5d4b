"""The hybrid: a plan on top, and ReAct inside each step that names no tool."""

from collections.abc import Sequence

from planexec_kit.agents.plan_loop import pursue_goal
from planexec_kit.agents.planner import Planner
from planexec_kit.agents.planner_prompts import PlannerPrompt
from planexec_kit.agents.progress import Progress
from planexec_kit.agents.prompting import evidence_text, task_text
from planexec_kit.agents.react_loop import Looping, ReactLoop
from planexec_kit.agents.react_turns import opening
from planexec_kit.plans.plan import Plan, Step
from planexec_kit.runtime.run import Run
from planexec_kit.runtime.scheduler import run_steps
from planexec_kit.runtime.signals import Blocked

HYBRID_PLANNER = """\
You are a planner. Reply with a plan and nothing else: one step a line, as
name = tool(arguments)  # why
An argument is a value from the goal, or a field of an earlier result, such as book.isbn.
There is no if, no loop and no print. Use only the listed tools, and only those the goal needs.
Where the right call depends on a result, leave it to an assistant, as
name = ...  # what to do in each case"""

HYBRID_EXAMPLE = """\
book = find_book("Emma")  # Get the isbn
outcome = ...  # Lend it to C-7, or if it is on loan reserve it at their branch"""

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
    prompt = PlannerPrompt(HYBRID_PLANNER, HYBRID_EXAMPLE)
    planner = Planner(
        run, replans_left=max_replans, review=review, loose=True, prompt=prompt, given=plan
    )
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
        run._replay.close_step(key, step, "error", error=str(why))
        raise Blocked({step.id: str(why)}) from None
    finally:
        progress.side_evidence += loop.evidence
    run._replay.close_step(key, step, "ok", value=answer)
    return answer

"""ReWOO: two model calls on a clean run, however many steps the plan has."""

from concurrent.futures import Executor

from planexec_kit.agents.answering import write_answer
from planexec_kit.agents.choices import run_to_choice
from planexec_kit.agents.planner import Planner
from planexec_kit.agents.prompting import final_evidence
from planexec_kit.runtime.run import Run
from planexec_kit.runtime.signals import Blocked, Failed


def rewoo(run: Run, *, workers: int = 1, executor: Executor | None = None) -> str:
    """Plan once, run the tools without the model, then answer from whatever evidence there is."""
    planner = Planner(run)
    planner.plan_for_goal()
    progress = planner.progress
    try:
        run_to_choice(run, progress, progress.plan.steps, workers, executor)
    except Blocked as block:
        progress.record_errors(block.errors)
        raise Failed(progress.why_blocked, write_answer(run, final_evidence(progress))) from None
    return write_answer(run, final_evidence(progress))

"""ReWOO: two model calls on a clean run, however many steps the plan has."""

from concurrent.futures import Executor

from planexec_kit.agents.planner import Planner
from planexec_kit.agents.prompts import PROMPTS, Prompts, write_answer
from planexec_kit.runtime.ahead import Workers
from planexec_kit.runtime.run import Run
from planexec_kit.runtime.signals import Blocked, Failed


def rewoo(
    run: Run, *, workers: int = 1, executor: Executor | None = None, prompts: Prompts = PROMPTS
) -> str:
    """Plan once, run the tools without the model, then answer from whatever evidence there is."""
    planner = Planner(run, prompts, workers=Workers(workers, executor))
    planner.plan_for_goal()
    try:
        planner.carry_out()
    except Blocked:
        raise Failed(planner.why_blocked, write_answer(run, prompts, planner.evidence())) from None
    return write_answer(run, prompts, planner.evidence())

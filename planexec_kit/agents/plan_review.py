"""A person reads a plan before it runs, and approves, rejects or rewrites it."""

from itertools import count

from planexec_kit.agents.drafts import read_draft
from planexec_kit.agents.progress import Progress
from planexec_kit.plans.plan import Plan
from planexec_kit.runtime.model import Reply
from planexec_kit.runtime.run import Run
from planexec_kit.runtime.signals import Stopped


def reviewed(run: Run, plan: Plan, progress: Progress, loose: bool = False) -> Plan:
    """The plan that the person wants run. Approving it grants no permission to write."""
    to_do = Plan([step for step in plan.steps if step.id not in progress.context])
    question = f'Run this plan? Answer "approve", "reject", or your own steps.\n{to_do}'
    key, preface, retries = f"review:{progress.version + 1}", "", count(2)
    while True:
        answer = run.consult(
            f"{key}:{next(retries)}" if preface else key, preface + question, "review"
        )
        if answer == "approve":
            return plan
        if answer == "reject":
            run.check_goal()
            raise Stopped("A person rejected the plan.")
        finished = progress.finished if progress.version else None
        edited, problems = read_draft(Reply(str(answer)), finished, run.tools, loose)
        if edited and not problems:
            return edited
        preface = f"Your steps cannot run. {problems[0]}\n"

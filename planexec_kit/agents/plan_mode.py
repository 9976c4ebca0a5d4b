"""Plan mode: look without touching, propose a plan, and act only once a person has read it."""

import re
from contextlib import suppress

from planexec_kit.agents.plan_and_execute import check_policy, pursue_goal
from planexec_kit.agents.planner import Planner
from planexec_kit.agents.prompts import PROMPTS, Prompts, task_text
from planexec_kit.agents.react import ReactLoop
from planexec_kit.runtime.calls import READ_ONLY
from planexec_kit.runtime.model import conversation
from planexec_kit.runtime.run import Run
from planexec_kit.runtime.signals import NoProgress


def plan_mode(
    run: Run, *, replan: str = "on_block", max_replans: int = 2, prompts: Prompts = PROMPTS
) -> str:
    """Explore read-only, then plan and execute. A person approves or edits each plan first.

    Approving a plan grants no permission: its writes are still asked about, allowed or denied.
    """
    check_policy(replan)
    planner = Planner(run, prompts, replans_left=max_replans, review=True)
    with run.read_only():
        planner.findings = findings = explore(run, prompts)
    planner.aside += [f"(before the plan ran) {found}" for found in findings]
    return pursue_goal(planner, replan)


def explore(run: Run, prompts: Prompts) -> list[str]:
    """ReAct with only the reading tools on show. What counts is their results, not its words."""
    task = task_text(run.goal, [tool for tool in run.tools.values() if not tool.writes])
    messages = conversation(prompts.explorer, *prompts.explorer_examples, task)
    loop = ReactLoop(run, prompts, messages, "explore/")
    with suppress(NoProgress):  # it has seen all that it is going to
        loop.through_goal_changes(loop.until_answer, prompts.explorer_goal_changed)
    # Without their names, which the plan cannot use.
    findings = [re.sub(r"^\w+ = ", "", line) for line in loop.evidence if READ_ONLY not in line]
    return list(dict.fromkeys(findings))

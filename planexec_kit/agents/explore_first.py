"""Plan mode: look without touching, propose a plan, and act only once a person has read it."""

import re
from functools import partial

from planexec_kit.agents.choices import run_to_choice
from planexec_kit.agents.plan_loop import check_policy, pursue_goal
from planexec_kit.agents.planner import Planner
from planexec_kit.agents.prompting import (
    CHOICE_TASK,
    EXAMPLE_LOOKUPS,
    conversation,
    task_text,
)
from planexec_kit.agents.react_loop import Looping, ReactLoop
from planexec_kit.runtime.permissions import READ_ONLY
from planexec_kit.runtime.run import Run
from planexec_kit.runtime.signals import GoalChanged

EXPLORER = """\
You look up the facts that a goal depends on. You change nothing: somebody else acts later. \
Each reply has two lines:
Thought: what to look up next, in a few words
Action: name = tool(arguments)
You are then shown the result. Use only the listed tools.
When you have the facts, end with "Answer:" in place of an action."""

EXAMPLE_TURNS = (
    "\n".join(line for line in CHOICE_TASK.splitlines() if "[writes]" not in line),
    *EXAMPLE_LOOKUPS,
    "Thought: I have the facts.\nAnswer: The member's card is C-3, and no copy of 0-14 is free.",
)


def plan_mode(run: Run, *, replan: str = "on_block", max_replans: int = 2) -> str:
    """Explore read-only, then plan and execute. A person approves or edits each plan first.

    Approving a plan grants no permission: its writes are still asked about, allowed or denied.
    """
    check_policy(replan)
    planner = Planner(run, replans_left=max_replans, review=True)
    with run.read_only():
        planner.findings = findings = explore(run)
    planner.progress.side_evidence += [f"(before the plan ran) {found}" for found in findings]
    return pursue_goal(planner, partial(run_to_choice, run, planner.progress), replan)


def explore(run: Run) -> list[str]:
    """ReAct with only the reading tools on show. What counts is their results, not its words."""
    task = task_text(run.goal, [tool for tool in run.tools.values() if not tool.writes])
    loop = ReactLoop(run, conversation(EXPLORER, *EXAMPLE_TURNS, task), "explore/")
    while True:
        try:
            loop.until_answer()
            break
        except Looping:
            break  # it has seen all that it is going to
        except GoalChanged:
            loop.seen.clear()
            loop.tell(f"The goal has changed.\nGoal: {run.adopt_goal()}")
    # Without their names, which the plan cannot use.
    findings = [re.sub(r"^\w+ = ", "", line) for line in loop.evidence if READ_ONLY not in line]
    return list(dict.fromkeys(findings))

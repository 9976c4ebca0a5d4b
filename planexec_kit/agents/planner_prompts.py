"""What the planner and the replanner are told."""

from collections.abc import Sequence
from dataclasses import dataclass

from planexec_kit.agents.progress import Progress
from planexec_kit.agents.prompting import (
    EXAMPLE_BOOK,
    EXAMPLE_ERROR,
    EXAMPLE_TASK,
    conversation,
    evidence_text,
    task_text,
)
from planexec_kit.plans.checklist import Problem
from planexec_kit.runtime.model import Message
from planexec_kit.runtime.run import Run

PLANNER = """\
You are a planner. Reply with a plan and nothing else: one tool call a line, as
name = tool(arguments)  # why
An argument is a value from the goal, or a field of an earlier result, such as book.isbn.
There is no if, no loop and no print. Use only the listed tools, and only those the goal needs.
Plan for the usual case. If a step fails you will be told, and can plan the rest again."""

EXAMPLE_PLAN = """\
book = find_book("Emma")  # Get the isbn
loan = lend_book(book.isbn, "C-7")  # Lend it"""

REPLAN = """\
{news}
Results so far:
{evidence}

Goal: {goal}
Write only the steps that are still needed. If there are none, reply DONE."""

BLOCKED, GOAL_CHANGED, STEP_DONE = "A step failed.", "The goal has changed.", "A step is done."

EXAMPLE_REPLAN = (
    REPLAN.format(
        news=BLOCKED,
        evidence=f'book = find_book("Emma") -> {EXAMPLE_BOOK}\n'
        f'lend_book(book.isbn, "C-7") FAILED: {EXAMPLE_ERROR}',
        goal=EXAMPLE_TASK.partition("Goal: ")[2],
    ),
    'member = find_member("C-7")  # Get their branch\n'
    "reservation = reserve_book(book.isbn, member.branch)  # Reserve it instead",
)


@dataclass(frozen=True)
class PlannerPrompt:
    instructions: str = PLANNER
    example_plan: str = EXAMPLE_PLAN

    def first_plan(self, run: Run) -> list[Message]:
        task = task_text(run.goal, run.tools.values())
        return conversation(self.instructions, EXAMPLE_TASK, self.example_plan, task)

    def replan(self, run: Run, progress: Progress, news: str) -> list[Message]:
        request = REPLAN.format(news=news, evidence=evidence_text(progress), goal=run.goal)
        task = task_text(run.goal, run.tools.values())
        example = (EXAMPLE_TASK, EXAMPLE_PLAN, *EXAMPLE_REPLAN)
        return conversation(self.instructions, *example, task, str(progress.plan), request)


def send_back(reply: str, problems: Sequence[Problem]) -> list[Message]:
    """The turns that show a model its own reply, and what is wrong with it."""
    listing = "\n".join(f"- {problem}" for problem in problems[:5])
    request = f"That cannot run:\n{listing}\nWrite it again, corrected."
    return [{"role": "assistant", "content": reply}, {"role": "user", "content": request}]

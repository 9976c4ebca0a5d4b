"""What the planner and the replanner are told. Every planning agent uses these same words."""

from collections.abc import Sequence

from planexec_kit.agents.progress import Progress
from planexec_kit.agents.prompting import (
    CHOICE_TASK,
    CLEAR_TASK,
    EXAMPLE_BOOK,
    EXAMPLE_SLIP,
    conversation,
    evidence_text,
    task_text,
)
from planexec_kit.plans.checklist import Problem
from planexec_kit.runtime.model import Message
from planexec_kit.runtime.run import Run

PLANNER = """\
You are a planner. Say what the goal asks you to do and to report. \
Then write a numbered list of tool calls.
An argument is a value from the goal, or a field of an earlier result, such as book.isbn.
First read the record that the goal names. Never make up a value. \
Make a call for each thing to do, and do nothing else. \
Only where the goal says "if", end with a choice.
Somebody else writes the report from the results."""

REQUEST = "Say what to read first and what to do, then list the tool calls. No report."
REPLAN = "Results so far:\n{evidence}\n\n{news}"
BLOCKED = (
    "Say which case of the goal holds. Then list every call for that case. "
    "If it needs only a report, reply DONE."
)
STEP_DONE = "List the tool calls that the goal still needs. If none, reply DONE."
GOAL_CHANGED = f"The goal has changed to the one above. {STEP_DONE}"

EXAMPLE = (
    f"{CLEAR_TASK}\n{REQUEST}",
    'To do: read slip "Q-2", find its book, lend it, tell the member\n'
    "To report: due date, branch\n"
    '1. slip = read_slip("Q-2")\n'
    "2. book = find_book(slip.title)\n"
    "3. loan = lend_book(book.isbn, slip.card)\n"
    '4. message = notify(slip.card, f"Your book is due on {loan.due}.")\n'
    "5. member = get_member(slip.card)",
    f"{CHOICE_TASK}\n{REQUEST}",
    'To do: read slip "Q-7", find its book, then choose\n'
    "To report: title, date\n"
    '1. slip = read_slip("Q-7")\n'
    "2. book = find_book(slip.title)\n"
    "3. choice = ...  # Lend it if a copy is free, or else reserve it",
    REPLAN.format(
        evidence=f'slip = read_slip("Q-7") -> {EXAMPLE_SLIP}\n'
        f"book = find_book(slip.title) -> {EXAMPLE_BOOK}",
        news=BLOCKED,
    ),
    "No copy is free.\n"
    "To do: find the member's branch, reserve the book\n"
    "1. member = get_member(slip.card)\n"
    "2. hold = reserve_book(book.isbn, member.branch)",
)


def ask_for_plan(run: Run, findings: Sequence[str] = ()) -> list[Message]:
    """The request for a first plan. Findings are what has been looked up before planning."""
    found = ["Already looked up:", *findings] if findings else []
    task = "\n".join([task_text(run.goal, run.tools.values()), *found, REQUEST])
    return conversation(PLANNER, *EXAMPLE, task)


def ask_for_replan(run: Run, progress: Progress, news: str) -> list[Message]:
    plan = "\n".join(f"{n}. {step}" for n, step in enumerate(progress.plan.steps, start=1))
    request = REPLAN.format(evidence=evidence_text(progress), news=news)
    return [*ask_for_plan(run), *exchange(plan, request)]


def send_back(reply: str, problems: Sequence[Problem]) -> list[Message]:
    """The turns that show a model its own reply, and what is wrong with it."""
    listing = "\n".join(f"- {problem}" for problem in problems[:3])
    return exchange(reply, f"That cannot run:\n{listing}\nWrite the whole list again, corrected.")


def exchange(reply: str, request: str) -> list[Message]:
    return [{"role": "assistant", "content": reply}, {"role": "user", "content": request}]

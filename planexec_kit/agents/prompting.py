"""What every prompt shares. Recordings are keyed by these words: a change outdates them."""

from collections.abc import Iterable

from planexec_kit.agents.progress import Progress
from planexec_kit.runtime.model import Message
from planexec_kit.runtime.tools import Tool
from planexec_kit.runtime.values import show

# Every agent is shown this one worked example, so that none has an advantage.
EXAMPLE_TASK = """\
Tools:
find_member(email: str) -> Member(card, branch)  # Look up a library member.
find_book(title: str, branch: str) -> Book(isbn, free_copies)  # Look up a book at a branch.
lend_book(isbn: str, card: str) -> Loan(due)  # Lend a book. [writes]
reserve_book(isbn: str, card: str) -> Reservation(ready_on)  # Reserve a book. [writes]

Goal: Look for "Emma" at the branch of ada@example.com. If a copy is free, lend it to her. \
If not, reserve it. Report the branch and the date."""
EXAMPLE_MEMBER = '{"card": "C-7", "branch": "North"}'
EXAMPLE_BOOK = '{"isbn": "0-14", "free_copies": 0}'


def conversation(system: str, *turns: str) -> list[Message]:
    """The system prompt, then turns of the user and the model, the user's first."""
    roles = ("user", "assistant")
    spoken = [{"role": roles[number % 2], "content": text} for number, text in enumerate(turns)]
    return [{"role": "system", "content": system}, *spoken]


def task_text(goal: str, tools: Iterable[Tool]) -> str:
    listing = "\n".join(f"{tool}{' [writes]' * tool.writes}" for tool in tools)
    return f"Tools:\n{listing}\n\nGoal: {goal}"


def evidence_text(progress: Progress) -> str:
    """Each finished step with its result, then each call that failed."""
    called = [step for step in progress.finished if step.tool]
    lines = [f"{step.id} = {step.call} -> {show(progress.context[step.id])}" for step in called]
    claims = [
        f"{step.id} (in the assistant's words) -> {show(progress.context[step.id])}"
        for step in progress.finished
        if step.tool is None
    ]
    return "\n".join([*lines, *progress.side_evidence, *claims]) or "(none)"


def final_evidence(progress: Progress) -> str:
    """The evidence, with a warning if the plan was cut short."""
    return evidence_text(progress) + "\nNothing else was done." * bool(progress.remaining)

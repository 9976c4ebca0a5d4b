"""What every prompt shares. Recordings are keyed by these words: a change outdates them."""

from collections.abc import Iterable

from planexec_kit.agents.progress import Progress
from planexec_kit.runtime.model import Message
from planexec_kit.runtime.tools import Tool
from planexec_kit.runtime.values import show

# Every agent is shown this one worked example, so that none has an advantage.
EXAMPLE_TASK = """\
Tools:
find_member(card: str) -> Member(card, name, branch)  # Look up a library member.
find_book(title: str) -> Book(isbn, title, shelf)  # Look up a book.
lend_book(isbn: str, card: str) -> Loan(due)  # Lend a book to a member. [writes]
reserve_book(isbn: str, branch: str) -> Reservation(ready_on)  # Reserve a book. [writes]
close_account(card: str) -> str  # Close a member's account. [writes]

Goal: Lend "Emma" to member C-7. If it is on loan, reserve it at their branch. Report the date."""
EXAMPLE_BOOK = '{"isbn": "0-14", "title": "Emma", "shelf": "F2"}'
EXAMPLE_ERROR = "Every copy is on loan."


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

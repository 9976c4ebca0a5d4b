"""What every prompt shares. Recordings are keyed by these words: a change outdates them."""

from collections.abc import Iterable

from planexec_kit.agents.progress import Progress
from planexec_kit.runtime.model import Message
from planexec_kit.runtime.tools import Tool
from planexec_kit.runtime.values import show

# Every agent is shown this one worked example, so that none has an advantage.
EXAMPLE_TASK = """\
Tools:
find_book(title: str) -> Book(isbn, free_copies)  # Look up a book.
read_request(request_id: str) -> Request(title, card)  # Read a library member's request.
lend_book(isbn: str, card: str) -> Loan(due)  # Lend a book. [writes]
reserve_book(isbn: str, card: str) -> Reservation(ready_on)  # Reserve a book. [writes]

Goal: Look for the book in request Q-7. If a copy is free, lend it to the member. \
If not, reserve it. Report the title and the date."""
EXAMPLE_REQUEST = '{"title": "Emma", "card": "C-3"}'
EXAMPLE_BOOK = '{"isbn": "0-14", "free_copies": 0}'
EXAMPLE_LOOKUPS = (
    'Thought: I have only the request\'s id, so read it.\nAction: request = read_request("Q-7")',
    f"Observation: {EXAMPLE_REQUEST}",
    'Thought: Now look for the book.\nAction: book = find_book("Emma")',
    f"Observation: {EXAMPLE_BOOK}",
)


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

"""What every prompt shares. Recordings are keyed by these words: a change outdates them."""

from collections.abc import Iterable

from planexec_kit.agents.progress import Progress
from planexec_kit.runtime.model import Message
from planexec_kit.runtime.tools import Tool
from planexec_kit.runtime.values import show

# Every agent is shown the same two worked examples, so that none has an advantage.
EXAMPLE_TOOLS = """\
Tools:
read_slip(slip_id: str) -> Slip(title, card)  # Read a library member's request slip.
find_book(title: str) -> Book(isbn, free_copies)  # Look up a book.
get_member(card: str) -> Member(name, branch)  # Look up a member.
lend_book(isbn: str, card: str) -> Loan(due)  # Lend a book. [writes]
reserve_book(isbn: str, branch: str) -> Hold(ready_on)  # Reserve a book. [writes]
notify(card: str, text: str) -> str  # Send a member a message. [writes]"""
CLEAR_TASK = f"""{EXAMPLE_TOOLS}

Goal: Lend the book on slip Q-2 and tell the member when it is due. \
Report the due date and the member's branch."""
CHOICE_TASK = f"""{EXAMPLE_TOOLS}

Goal: If a copy of the book on slip Q-7 is free, lend it to the member. \
If not, reserve it at their branch. Report the title and the date."""
EXAMPLE_SLIP = '{"title": "Emma", "card": "C-3"}'
EXAMPLE_BOOK = '{"isbn": "0-14", "free_copies": 0}'
EXAMPLE_LOOKUPS = (
    'Thought: I have only the slip\'s id, so read it.\nAction: slip = read_slip("Q-7")',
    f"Observation: {EXAMPLE_SLIP}",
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
    skipped = [step for step in progress.remaining if step.tool and step.id not in progress.errors]
    warning = [f"{step.call} was NOT RUN, so its result is unknown." for step in skipped]
    warning += ["Nothing else was done."] * bool(progress.remaining)
    return "\n".join([evidence_text(progress), *warning])

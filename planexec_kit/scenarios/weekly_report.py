"""The weekly report on support tickets: the course's first plan, and its four tools."""

import os
from collections import Counter

from pydantic import BaseModel

from planexec_kit.runtime.tools import Tool, tool
from planexec_kit.tickets import Ticket, read_tickets
from planexec_kit.tickets.labels import short_labels

GOAL = "Write this week's report on the support tickets."

PLAN = """\
tickets = load_tickets()              # Read this week's tickets
counts = count_intents(tickets)       # Count each intent
top = find_top_intent(counts)         # Pick the most frequent
report = draft_report(counts, top)    # Write the summary
"""

SAMPLE_TICKETS = (  # Made up.
    Ticket(text="I want my money back", intents=["refund"]),
    Ticket(text="I can't log in", intents=["password"]),
    Ticket(text="Where is my refund?", intents=["refund"]),
    Ticket(text="I have moved house", intents=["address"]),
    Ticket(text="Please refund the broken mug", intents=["refund"]),
)

NAMED_IN_A_TIE = 3


class Counts(BaseModel):
    """How many tickets there are, how many have each intent (most first), and how many none."""

    total: int
    by_intent: dict[str, int]
    without_intent: int = 0


def report_tools(
    path: str | os.PathLike[str] | None = None,
    column: str | None = None,
    *,
    sheet: str | None = None,
    encoding: str | None = None,
    split_on: str | None = None,
) -> list[Tool]:
    """The four tools of PLAN, on the export at `path` or else on the sample tickets."""

    @tool
    def load_tickets() -> list[Ticket]:
        """Read this week's support tickets."""
        if path is None:
            return list(SAMPLE_TICKETS)
        return read_tickets(path, column, sheet=sheet, encoding=encoding, split_on=split_on)

    return [load_tickets, count_intents, find_top_intent, draft_report]


@tool
def count_intents(tickets: list[Ticket]) -> Counts:
    """Count the tickets that have each intent."""
    counted = Counter(intent for ticket in tickets for intent in ticket.intents)
    return Counts(
        total=len(tickets),
        by_intent=dict(sorted(counted.items(), key=lambda item: (-item[1], item[0]))),
        without_intent=sum(not ticket.intents for ticket in tickets),
    )


@tool
def find_top_intent(counts: Counts) -> list[str]:
    """Pick the most frequent intent, or all that tie for first place."""
    most = max(counts.by_intent.values(), default=0)
    return [intent for intent, count in counts.by_intent.items() if count == most]


@tool
def draft_report(counts: Counts, top: list[str]) -> str:
    """Write the weekly report: the total, the top intent and what to improve first."""
    if unknown := [intent for intent in top if intent not in counts.by_intent]:
        raise ValueError(f"No ticket has the intent {unknown[0]!r}. Use find_top_intent's result.")
    sentences = [f"{_tickets(counts.total)} this week.", _advice(counts, top)]
    if counts.without_intent:
        sentences.append(f"{_tickets(counts.without_intent)} had no intent.")
    if sum(counts.by_intent.values()) + counts.without_intent > counts.total:
        sentences.append("A ticket with several intents counts under each.")
    return " ".join(sentences)


def _advice(counts: Counts, top: list[str]) -> str:
    if not top:
        return "There is no top intent."
    count = _tickets(counts.by_intent[top[0]])
    short = dict(zip(counts.by_intent, short_labels(list(counts.by_intent)), strict=True))
    names = [short[name] for name in top[:NAMED_IN_A_TIE]]
    if len(top) == 1:
        return (
            f"The top intent is {names[0]}, with {count}. "
            f"Improve the {names[0]} procedure and FAQ first."
        )
    if len(top) > len(names):
        names.append(f"{len(top) - len(names):,} more")
    tie = f"{len(top):,} intents tie for the top, with {count} each"
    listed = f"{', '.join(names[:-1])} and {names[-1]}"
    if len(top) == len(counts.by_intent):
        return (
            f"All {tie}: {listed}. The counts do not say which procedure and FAQ to improve first."
        )
    return f"{tie}: {listed}. Improve their procedures and FAQs first."


def _tickets(count: int) -> str:
    return f"{count:,} ticket{'' if count == 1 else 's'}"

"""A made-up help desk: tickets, accounts, an FAQ and the teams behind it."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import ClassVar

from planexec_kit.runtime.tools import ToolError, tool
from planexec_kit.scenarios.world import Receipt, World, find, plain, serial


@dataclass(frozen=True)
class Ticket:
    ticket_id: str
    email: str
    topic: str
    text: str


@dataclass(frozen=True)
class Account:
    email: str
    status: str  # "active" or "locked"
    tier: str


@dataclass(frozen=True)
class Article:
    answer: str
    source: str


TICKETS = (
    Ticket("T-101", "omar@example.com", "login", "I cannot sign in."),
    Ticket("T-102", "priya@example.com", "billing", "I was charged twice."),
    Ticket("T-103", "quinn@example.com", "export", "How long does an export take?"),
)
ACCOUNTS = (
    Account("omar@example.com", "locked", "Silver"),
    Account("priya@example.com", "active", "Gold"),
    Account("quinn@example.com", "active", "Bronze"),
)
FAQ = {"export": Article("An export takes up to 45 minutes.", "FAQ-12")}
TEAMS = {"login": "Identity", "billing": "Finance", "export": "Analytics"}  # by topic


class Support(World):
    """A ticket is closed or assigned, once. A locked account's password cannot be reset."""

    FAULTS: ClassVar[Mapping[str, str]] = {
        "faq_timeout": "search_faq times out.",
        "accounts_timeout": "get_account times out.",
    }

    def __init__(self, faults: str | Iterable[str] = ()) -> None:
        super().__init__(faults)
        self.tickets = {ticket.ticket_id: ticket for ticket in TICKETS}
        self.accounts = {account.email: account for account in ACCOUNTS}
        self.settled: dict[str, str] = {}  # ticket id -> "closed", or "assigned to" a team
        self.tools = [
            tool(self.read_ticket),
            tool(self.get_account),
            tool(self.search_faq),
            tool(self.find_team),
            tool(writes=True)(self.unlock_account),
            tool(writes=True)(self.reset_password),
            tool(writes=True)(self.assign_ticket),
            tool(writes=True)(self.close_ticket),
        ]

    def read_ticket(self, ticket_id: str) -> Ticket:
        """Read a support ticket."""
        return find(self.tickets, ticket_id, "ticket")[1]

    def get_account(self, email: str) -> Account:
        """Read the account of a ticket's email. Its status is active or locked."""
        if "accounts_timeout" in self.faults:
            raise TimeoutError("The account service did not answer in time.")
        return find(self.accounts, email, "account")[1]

    def search_faq(self, topic: str) -> Article:
        """Find the FAQ's answer on a ticket's topic."""
        if "faq_timeout" in self.faults:
            raise TimeoutError("The FAQ did not answer in time.")
        for name, article in FAQ.items():
            if name in plain(topic):
                return article
        raise ToolError(f'The FAQ has no answer on "{topic[:80]}".')

    def find_team(self, topic: str) -> str:
        """Name the team that handles a ticket's topic."""
        for name, team in TEAMS.items():
            if name in plain(topic):
                return team
        raise ToolError(
            f'No team handles "{topic[:80]}". Call read_ticket first, and use its topic.'
        )

    def unlock_account(self, email: str) -> Receipt:
        """Unlock a locked account."""
        email, account = find(self.accounts, email, "account")
        if account.status != "locked":
            raise ToolError(f"The account {email} is not locked.")
        self.accounts[email] = replace(account, status="active")
        return self._record("UN", email, f"unlocked {email}")

    def reset_password(self, email: str) -> Receipt:
        """Reset the password of an active account."""
        email, account = find(self.accounts, email, "account")
        if account.status == "locked":
            raise ToolError(f"The password cannot be reset: the account {email} is locked.")
        return self._record("PW", email, f"reset the password of {email}")

    def assign_ticket(self, ticket_id: str, team: str) -> Receipt:
        """Hand a ticket to the team that handles its topic."""
        ticket = self._open_ticket(ticket_id)
        right_team = TEAMS[ticket.topic]
        if plain(team).removeprefix("the").removesuffix("team") != plain(right_team):
            raise ToolError(f'"{team[:80]}" is not the team that handles "{ticket.topic}".')
        self.settled[ticket.ticket_id] = f"assigned to {right_team}"
        return self._record("AS", ticket.ticket_id, f"assigned {ticket.ticket_id} to {right_team}")

    def close_ticket(self, ticket_id: str) -> Receipt:
        """Close a ticket that is solved."""
        ticket = self._open_ticket(ticket_id)
        self.settled[ticket.ticket_id] = "closed"
        return self._record("CL", ticket.ticket_id, f"closed {ticket.ticket_id}")

    def _open_ticket(self, ticket_id: str) -> Ticket:
        ticket = self.read_ticket(ticket_id)
        if state := self.settled.get(ticket.ticket_id):
            raise ToolError(f"Ticket {ticket.ticket_id} is already {state}.")
        return ticket

    def _record(self, prefix: str, name: str, effect: str) -> Receipt:
        self.effects.append(effect)
        return Receipt(effect, serial(prefix, name))

"""Made-up travel claims, and a policy whose limits depend on the date."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from datetime import date
from typing import ClassVar, TypeAlias

from planexec_kit.runtime.tools import ToolError, need_fact, tool
from planexec_kit.scenarios.world import Receipt, World, find, serial

Amount: TypeAlias = int | float  # so that 450 does not become 450.0


@dataclass(frozen=True)
class Claim:
    claim_id: str
    flight_cost: int
    hotel_total: int
    nights: int
    flight_date: str
    check_in: str | None


@dataclass(frozen=True)
class Limit:
    limit: int
    source: str
    version: str


@dataclass(frozen=True)
class Verdict:
    amount: Amount
    limit: Amount
    within: bool


@dataclass(frozen=True)
class Policy:
    version: str
    starts: date
    flight_limit: int
    hotel_limit: int  # for one night


POLICIES = (  # newest first
    Policy("v3", date(2026, 1, 1), 1200, 500),
    Policy("v2", date(2025, 1, 1), 1000, 400),
    Policy("v1", date(2024, 1, 1), 800, 350),
)
CLAIMS = (
    Claim("R-17", 980, 900, 2, "2026-03-02", "2026-03-02"),
    Claim("R-18", 1350, 840, 2, "2026-03-09", "2026-03-09"),
)


class Expenses(World):
    """A claim within both limits can be submitted. Any other can be returned to its owner."""

    FAULTS: ClassVar[Mapping[str, str]] = {
        "missing_date": "No claim has a check-in date, so get_hotel_limit asks a person for it.",
        "policy_timeout": "get_hotel_limit times out.",
    }

    def __init__(self, faults: str | Iterable[str] = ()) -> None:
        super().__init__(faults)
        undated = "missing_date" in self.faults
        self.claims = {c.claim_id: replace(c, check_in=None) if undated else c for c in CLAIMS}
        self.settled: dict[str, str] = {}  # claim id -> "submitted" or "returned"
        self.tools = [
            tool(self.read_claim),
            tool(self.get_flight_limit),
            tool(self.get_hotel_limit),
            tool(self.cost_per_night),
            tool(self.check_flight),
            tool(self.check_hotel),
            tool(writes=True)(self.submit_claim),
            tool(writes=True)(self.return_claim),
        ]

    def read_claim(self, claim_id: str) -> Claim:
        """Read an expense claim."""
        return find(self.claims, claim_id, "claim")[1]

    def get_flight_limit(self, claim_id: str) -> Limit:
        """Get the most that a claim's flight may cost."""
        policy = policy_on(self.read_claim(claim_id).flight_date)
        return Limit(policy.flight_limit, "Travel policy, flights", policy.version)

    def get_hotel_limit(self, claim_id: str) -> Limit:
        """Get the most that a claim's hotel may cost per night."""
        claim = self.read_claim(claim_id)
        if "policy_timeout" in self.faults:
            raise TimeoutError("The hotel policy service did not answer in time.")
        question = f"What is the hotel check-in date of claim {claim.claim_id} (YYYY-MM-DD)?"
        policy = policy_on(claim.check_in or str(need_fact(question)))
        return Limit(policy.hotel_limit, "Travel policy, hotels", policy.version)

    def cost_per_night(self, hotel_total: float, nights: int) -> Amount:
        """Divide a hotel's total by its nights."""
        if nights < 1:
            raise ToolError("A stay has at least 1 night.")
        return money(hotel_total / nights)

    def check_flight(self, flight_cost: float, limit: float) -> Verdict:
        """Compare a flight's cost with the flight limit."""
        return self._compare("flight", money(flight_cost), money(limit))

    def check_hotel(self, per_night: float, limit: float) -> Verdict:
        """Compare a hotel's cost per night with the hotel limit."""
        return self._compare("hotel", money(per_night), money(limit))

    def submit_claim(self, claim_id: str) -> Receipt:
        """Submit a claim that is within both limits for payment."""
        claim = self._open_claim(claim_id)
        if objection := objection_to(claim):
            raise ToolError(f"Claim {claim.claim_id} cannot be submitted: {objection}.")
        return self._settle(claim, "submitted", "SB")

    def return_claim(self, claim_id: str) -> Receipt:
        """Send a claim that breaks the policy back to its owner."""
        claim = self._open_claim(claim_id)
        if not objection_to(claim):
            raise ToolError(f"Claim {claim.claim_id} cannot be returned: it is within both limits.")
        return self._settle(claim, "returned", "RT")

    def _compare(self, expense: str, amount: Amount, limit: Amount) -> Verdict:
        self.checks.append(f"{expense} {amount} against {limit}")
        return Verdict(amount, limit, within=amount <= limit)

    def _open_claim(self, claim_id: str) -> Claim:
        claim = self.read_claim(claim_id)
        if state := self.settled.get(claim.claim_id):
            raise ToolError(f"Claim {claim.claim_id} is already {state}.")
        return claim

    def _settle(self, claim: Claim, state: str, prefix: str) -> Receipt:
        self.settled[claim.claim_id] = state
        self.effects.append(f"{state} {claim.claim_id}")
        return Receipt(f"{state} {claim.claim_id}", serial(prefix, claim.claim_id))


def policy_on(day: str) -> Policy:
    """The version of the policy that was in force on a day."""
    try:
        when = date.fromisoformat(day.strip())
    except ValueError:
        raise ToolError(f'"{day[:80]}" is not a date. Write it as YYYY-MM-DD.') from None
    for policy in POLICIES:
        if policy.starts <= when:
            return policy
    raise ToolError(f"No version of the travel policy was in force on {when}.")


def objection_to(claim: Claim) -> str | None:
    """Why the claim cannot be paid, if it cannot."""
    if claim.flight_cost > policy_on(claim.flight_date).flight_limit:
        return "its flight is over the limit"
    if claim.check_in is None:
        return "it has no check-in date"
    if claim.hotel_total > policy_on(claim.check_in).hotel_limit * claim.nights:
        return "its hotel is over the limit"
    return None


def money(amount: float) -> Amount:
    """An amount to the cent, and a whole one as an int."""
    if not math.isfinite(amount) or amount < 0:
        raise ToolError(f"{amount} is not an amount of money.")
    rounded = round(amount, 2)
    return int(rounded) if rounded == int(rounded) else rounded

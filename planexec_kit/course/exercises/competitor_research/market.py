"""The research's world, its agent, and the kit's own version of what the learner writes."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from datetime import date
from random import Random
from typing import Any

from planexec_kit import Plan, Ref, Run, Step, ToolError, tool
from planexec_kit.agents.execute import require_runnable
from planexec_kit.course.exercises.answers import as_plan, as_program
from planexec_kit.course.exercises.competitor_research.records import (
    RIVALS,
    Claim,
    Finding,
    Page,
    make_pages,
    per_month,
)
from planexec_kit.runtime.signals import Blocked, Stopped

Faults = Mapping[tuple[str, str], str]  # (rival, source) -> "gone", or "busy" for the first try
Replanner = Callable[[Plan, dict[str, str]], Plan | str]

MAX_REPLANS = 4
LESSON_PAGES = (
    Page("W1", "Deskly", "website", date(2026, 2, 20), "£108 a year"),
    Page("D1", "Deskly", "directory", date(2025, 11, 3), "9.00 GBP/month"),
    Page("W2", "Pine & Post", "website", date(2026, 1, 12), "£15 a month"),
    Page("D2", "Pine & Post", "directory", date(2025, 9, 30), "GBP 132 yearly"),
    Page("D3", "3Bells", "directory", date(2026, 2, 2), "£18 a month"),
    Page("A3", "3Bells", "archive", date(2024, 6, 17), "£16 a month"),
    Page("W4", "O'Dell Help", "website", date(2026, 2, 9), "Contact sales"),
)


@tool
def count_rivals(deals: list[str]) -> dict[str, int]:
    """Count the deals lost to each rival."""
    return dict(Counter(deals))


@tool
def find_top_rivals(counts: dict[str, int], how_many: int) -> list[str]:
    """Pick the rivals that won most often."""
    return [rival for rival, _ in Counter(counts).most_common(how_many)]


@tool
def draft_brief(counts: dict[str, int], top: list[str]) -> str:
    """Say which rivals to research, and why."""
    named = ", ".join(f"{rival} ({counts.get(rival, 0)})" for rival in top)
    return f"We lost {sum(counts.values())} deals. Research these rivals: {named}."


@tool
def note_gap(rival: str, source: str) -> Page:
    """Record that a source has nothing about a rival."""
    return Page("gap", rival, source, None, "")


@tool
def collect(pages: list[Page]) -> list[Page]:
    """Bring the pages together in one list."""
    return pages


@tool
def weigh_prices(pages: list[Page]) -> list[Claim]:
    """Make one claim about each rival's price."""
    claims = []
    for rival in dict.fromkeys(page.rival for page in pages):
        own = sorted((p for p in pages if p.rival == rival), key=lambda p: p.dated or date.min)
        prices = {p.ref: price for p in own if (price := per_month(p.price)) is not None}
        newest = next(reversed(prices.values()), None)
        disputes = {ref: price for ref, price in prices.items() if price != newest}
        claims.append(Claim(rival, newest, [r for r in prices if r not in disputes], disputes))
    return claims


@tool
def compare_prices(claims: list[Claim], ours: float) -> list[Finding]:
    """Say how each rival's price compares with ours."""
    findings = []
    for claim in claims:
        if claim.price is None:
            findings.append(Finding(claim.rival, "unknown", []))
        elif len({price < ours for price in (claim.price, *claim.disputes.values())}) > 1:
            findings.append(Finding(claim.rival, "unclear", [*claim.evidence, *claim.disputes]))
        else:
            verdict = "cheaper" if claim.price < ours else "dearer"
            findings.append(Finding(claim.rival, verdict, claim.evidence))
    return findings


def fan_out(rivals: Iterable[str]) -> Plan:
    """Fetch each rival's website and directory page, then collect them."""
    fetches = [
        Step(f"{source}{number}", "fetch", [rival, source])
        for number, rival in enumerate(rivals, start=1)
        for source in ("website", "directory")
    ]
    return Plan([*fetches, Step("pages", "collect", [[Ref(step.id) for step in fetches]])])


def replannable(answer: object, rivals: list[str]) -> Plan:
    """The learner's fan-out if task 3's replanner can read it, and else the kit's.

    Task 2 passes any spelling, but task 3 promises a named step with two plain arguments.
    """
    lines, ours = as_program(answer).body, fan_out(rivals)
    steps = [line for line in lines if isinstance(line, Step)]
    names = {step.id for step in steps} - {"claims", "findings"}  # the notebook adds those
    fetches = {step.call for step in steps[:-1]}
    if len(names) == len(lines) and fetches == {step.call for step in ours.steps[:-1]}:
        return Plan(steps)
    print(
        "Your plan is right, but the replanner needs steps that are written as in "
        "the example of task 2. So this run uses the course's plan."
    )
    return ours


def route_round(plan: Plan, errors: dict[str, str]) -> Plan:
    """Try a busy source again, the archive for a website that is gone, and else note the gap."""

    def fixed(step: Step) -> Step:
        if step.id not in errors or "busy" in errors[step.id]:
            return step
        rival, source = step.args
        if source == "website":
            return replace(step, args=[rival, "archive"])
        return replace(step, tool="note_gap")

    return Plan([fixed(step) for step in plan.steps])


def research(run: Run, plan: Plan, replanner: Replanner) -> Any:
    """Run the steps that have no result yet. When some fail, ask the replanner for a new plan."""
    context: dict[str, Any] = {}
    reason = "The first plan."
    for version in range(1, MAX_REPLANS + 2):
        plan = require_runnable(run, as_plan(plan), version=version)
        run.note(f"plan/{version}", "plan", str(plan), version=version, reason=reason)
        errors: dict[str, str] = {}
        for step in plan.steps:
            must_wait = errors and run.tools[step.tool or ""].writes
            if step.id in context or must_wait or not context.keys() >= set(step.needs):
                continue
            try:
                context[step.id] = run.call(f"{version}/{step.id}", step, context)
            except Blocked as block:
                errors |= block.errors
        if not errors:
            return context[plan.steps[-1].id]
        reason, plan = Blocked(errors).reason, as_program(replanner(plan, errors))
    raise Stopped(f"Still blocked after {MAX_REPLANS} replans. {reason}")


class Market:
    """Rivals, and sources to ask about them. `fetched` lists every (rival, source) asked for.

    With no seed it is the notebook's market, which has missing and conflicting sources.
    """

    def __init__(self, seed: int | None = None, size: int = 4, faults: Faults | None = None):
        random = Random(seed or 0)
        self.rivals = list(RIVALS[:size]) if seed is None else random.sample(RIVALS, size)
        pages = LESSON_PAGES if seed is None else make_pages(self.rivals, random)
        self.pages = {(page.rival, page.source): page for page in pages}
        self.faults = dict(faults or {})
        self.fetched: list[tuple[str, str]] = []
        self.lost_deals = {
            quarter: random.choices(RIVALS, [5, 4, 4, 3, 1, 1, 1], k=random.randrange(30, 50))
            for quarter in ("Q1", "Q2")
        }

        @tool
        def load_lost_deals(quarter: str) -> list[str]:
            """List who won each deal that we lost in "Q1" or "Q2"."""
            if quarter not in self.lost_deals:
                raise ToolError(f'There is no quarter {quarter!r}: try "Q1" or "Q2".')
            return self.lost_deals[quarter]

        @tool
        def fetch(rival: str, source: str) -> Page:
            """Get a rival's price from its "website", the "directory" or the "archive"."""
            self.fetched.append((rival, source))
            fault = self.faults.get((rival, source))
            if fault == "busy" and self.fetched.count((rival, source)) == 1:
                raise ToolError(f"The {source} is busy.")
            if fault == "gone" or (rival, source) not in self.pages:
                raise ToolError(f"The {source} page of {rival} is gone.")
            return self.pages[rival, source]

        self.brief_tools = [load_lost_deals, count_rivals, find_top_rivals, draft_brief]
        self.tools = [fetch, note_gap, collect]

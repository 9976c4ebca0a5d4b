"""Competitor research: fan out, replace a missing source, and give each claim its evidence."""

from planexec_kit.course.exercises.competitor_research import (
    desk_checks,
    evidence_checks,
    plan_checks,
)
from planexec_kit.course.exercises.competitor_research.market import Market, replannable, research
from planexec_kit.course.exercises.competitor_research.records import (
    Claim,
    Finding,
    Page,
    Statement,
    per_month,
)
from planexec_kit.course.exercises.competitor_research.sales_desk import SalesDesk
from planexec_kit.course.exercises.task import Task

__all__ = [
    "TASKS",
    "Claim",
    "Finding",
    "Market",
    "Page",
    "SalesDesk",
    "Statement",
    "per_month",
    "replannable",
    "research",
]

TASKS = (
    Task(
        "rewrite the first plan",
        ("brief_plan",),
        plan_checks.judge_brief,
        (
            "The shape stays the same: load, count, pick, draft. Replace each tool with a new one.",
            "Two arguments are values from the goal: the quarter, and how many rivals to pick.",
            'Start with `deals = load_lost_deals("Q2")`. Step 3 is `find_top_rivals(counts, 4)`.',
        ),
        optional=True,
    ),
    Task(
        "fan out",
        ("plan_research",),
        plan_checks.judge_fan_out,
        (
            "The loop goes in your planner. Make a list of lines, and a list of the steps' names.",
            "Number the steps with `enumerate`. In an f-string, `{rival!r}` adds the right quotes.",
            'For each rival and source, add `f"{source}{number} = fetch({rival!r}, {source!r})"`. '
            'Then add `"pages = collect([" + ", ".join(names) + "])"`, and join the lines.',
        ),
        optional=True,
    ),
    Task(
        "replace a missing source",
        ("route_round",),
        plan_checks.judge_replanner,
        (
            "Most steps do not change: `steps.append(step)`. The table has two other cases.",
            'A step changes only if `"gone" in error`. Then use `rival, source = step.args`.',
            'For a website, append `Step(step.id, "fetch", [rival, "archive"])`. For the other '
            'sources, append `Step(step.id, "note_gap", [rival, source])`.',
        ),
    ),
    Task(
        "weigh conflicting sources",
        ("weigh_prices",),
        evidence_checks.judge_claims,
        (
            "Take one rival at a time. Keep its pages where `per_month(page.price) is not None`.",
            "If no page is left, the claim has no price. Otherwise, `max` can find the newest "
            "page.",
            "`price = per_month(max(priced, key=lambda page: page.dated).price)`. A page with "
            "that monthly price goes to `evidence`, and any other goes to `disputes`.",
        ),
        optional=True,
    ),
    Task(
        "compare, with evidence",
        ("compare_prices",),
        evidence_checks.judge_comparison,
        (
            "Handle a missing price first. Then ask whether a dispute changes the answer.",
            "Put the claim's price and `claim.disputes.values()` in one list. Compare it with "
            "ours.",
            '`max(prices) < ours` is "cheaper" and `min(prices) > ours` is "dearer". Otherwise it '
            'is "unclear", with the evidence `claim.evidence + list(claim.disputes)`.',
        ),
        optional=True,
    ),
    Task(
        "audit a draft",
        ("unsupported",),
        evidence_checks.judge_audit,
        (
            "First list what the run really saw. Then keep the statements that are not in the "
            "list.",
            "Use `isinstance(result, Page)` to find the pages in `run.context.values()`.",
            "Make a set of `(page.rival, per_month(page.price), page.ref)` for the pages. Return "
            "each statement whose `(rival, price, ref)` is not in it.",
        ),
        optional=True,
    ),
    Task(
        "loop over the watch list",
        ("warning_plan",),
        desk_checks.judge_warnings,
        (
            "Write the steps for one rival first. Then indent them under `for rival in rivals:`.",
            'Inside the loop, start with `price = look_up(rival, "website")`.',
            "Put the warning under `if price is not None and price < 12.5:`.",
        ),
        edition=2,
    ),
    Task(
        "update the price board",
        ("board_plan",),
        desk_checks.judge_board,
        (
            "What must be removed from the board? What must be added? Who gets an email, and when?",
            "The board may have rivals that are not on the list. And if one source gives `None`, "
            "the other may still have a price.",
            "Take down every rival in `read_board()`. Then, for each rival on the list, post the "
            "website's price, or else the directory's, or else ask for a quote. Send the board "
            "last.",
        ),
        edition=2,
    ),
)

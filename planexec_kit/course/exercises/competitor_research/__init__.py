"""Competitor research: fan out, get round a missing source, and give each claim its evidence."""

from planexec_kit.course.exercises.competitor_research import evidence_checks, plan_checks
from planexec_kit.course.exercises.competitor_research.market import Market, research
from planexec_kit.course.exercises.competitor_research.records import (
    Claim,
    Finding,
    Page,
    Statement,
    per_month,
)
from planexec_kit.course.exercises.task import Task

__all__ = ["TASKS", "Claim", "Finding", "Market", "Page", "Statement", "per_month", "research"]

TASKS = (
    Task(
        "rewrite the first plan",
        ("brief_plan",),
        plan_checks.judge_brief,
        (
            "The shape stays: load, count, pick the top, draft. Each old tool has a new twin.",
            "Two arguments are values from the goal: the quarter, and how many rivals to pick.",
            'Begin with `deals = load_lost_deals("Q2")`. '
            "The third step is `top = find_top_rivals(counts, 4)`.",
        ),
    ),
    Task(
        "fan out",
        ("plan_research",),
        plan_checks.judge_fan_out,
        (
            "The loop goes in your planner, and the plan that it returns has none. Build a list "
            "of lines and a list of the ids that you have used.",
            "Number the ids with `enumerate`. In an f-string, `{rival!r}` adds the right quotes.",
            'For each rival and source, add `f"{source}{number} = fetch({rival!r}, {source!r})"`. '
            'Then add `"pages = collect([" + ", ".join(ids) + "])"` and join the lines with "\\n".',
        ),
    ),
    Task(
        "get round a missing source",
        ("route_round",),
        plan_checks.judge_replanner,
        (
            "Go through `plan.steps` and build a new list. Most steps go into it unchanged.",
            'A step changes only if `step.id in errors` and "gone" is in its error. Give the new '
            "step the same id, and `collect` needs no change.",
            'After `rival, source = step.args`, use `Step(step.id, "fetch", [rival, "archive"])` '
            'for a website, and `Step(step.id, "note_gap", [rival, source])` for the others.',
        ),
    ),
    Task(
        "weigh conflicting sources",
        ("weigh_prices",),
        evidence_checks.judge_claims,
        (
            "Take one rival at a time, and first set aside its pages that give no price.",
            "Keep the pages where `per_month(page.price) is not None`. If none is left, the claim "
            "is `Claim(rival, None, [], {})`. The rest all have dates, so `max` can compare them.",
            "`price = per_month(max(priced, key=lambda page: page.dated).price)`. Each priced page "
            "then goes to `evidence` if its monthly price equals that, and else to `disputes`.",
        ),
    ),
    Task(
        "compare, with evidence",
        ("compare_prices",),
        evidence_checks.judge_comparison,
        (
            "Deal with the missing price first. Then ask whether the dispute changes the answer.",
            "Put the claim's price and `claim.disputes.values()` in one list. Are they all below "
            "ours, all above, or neither?",
            '`max(prices) < ours` is "cheaper" and `min(prices) > ours` is "dearer". Otherwise it '
            'is "unclear", with the evidence `claim.evidence + list(claim.disputes)`.',
        ),
    ),
    Task(
        "audit a draft",
        ("unsupported",),
        evidence_checks.judge_audit,
        (
            "First list what the run really saw. Then keep the statements that are not on it.",
            "`run.context.values()` holds the pages, and also the list that `collect` made. "
            "`isinstance(result, Page)` tells them apart.",
            "Make a set of `(page.rival, per_month(page.price), page.ref)` for the pages. Return "
            "each statement whose `(rival, price, ref)` is not in it.",
        ),
    ),
)

"""The agent that wrote tests/fixtures/journal_v1*.jsonl. Those files must never be rewritten."""

from planexec_kit import parse_plan, tool
from planexec_kit.runtime.signals import GoalChanged

FIRST = parse_plan("""
order = find("A-1")
where = address("A-1")
paid = charge(order.id, order.total)
sent = courier(order.id)
""")
SECOND = parse_plan('again = charge("A-1", 40)\nsent = post("A-1")')


@tool
def long_text() -> str:
    return "é" * 1_000


def follow(run, plan, version, context):
    run.note(f"plan/{version}", "plan", str(plan), version=version, reason="A fixture.")
    for step in plan.steps:
        context[step.id] = run.call(f"{version}/{step.id}", step, context)
    return context["sent"]


def agent(run):
    opening = [{"role": "user", "content": run.goal}]
    run.ask("planner/1", opening)
    run.ask("planner/2", [*opening, {"role": "user", "content": "Sure?"}])
    run.consult("review:1", "Run this plan?", "review")
    run.once("today", lambda: "2026-03-02")
    for step in parse_plan("long = long_text()\ncopy = long_text()").steps:
        run.call(f"0/{step.id}", step, {}, own=long_text)
    try:
        return follow(run, FIRST, 1, {})
    except GoalChanged:
        run.adopt_goal()
        return follow(run, SECOND, 2, {})

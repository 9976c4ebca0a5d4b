"""The kit's own version of each part that the learner writes, and of the agent that joins them."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from planexec_kit import Plan, Run, Step
from planexec_kit.course.exercises.replan_design.goals import plan_for, read_goal
from planexec_kit.course.exercises.replan_design.office import Order, held_orders
from planexec_kit.plans.plan import Context
from planexec_kit.runtime.signals import GoalChanged

Changes = dict[str, tuple[Any, Any]]  # wish -> (old, new), with None for "not asked for"


def what_changed(old_goal: str, new_goal: str) -> Changes:
    old, new = read_goal(old_goal), read_goal(new_goal)
    pairs = {wish: (old.get(wish), new.get(wish)) for wish in old | new}
    return {wish: (was, now) for wish, (was, now) in pairs.items() if was != now}


def carry_on(run: Run, plan: Plan, context: Context, version: int) -> bool:
    try:
        for step in plan.steps:
            if step.id not in context:
                context[step.id] = run.call(f"{version}/{step.id}", step, context)
        run.check_goal()
    except GoalChanged:
        return False
    return True


def still_good(old: Plan, new: Plan, context: Context) -> Context:
    finished = {step.id: step.call for step in old.steps if step.id in context}
    kept: Context = {}
    for step in new.steps:
        if finished.get(step.id) == step.call and all(name in kept for name in step.needs):
            kept[step.id] = context[step.id]
    return kept


def update_plan(new: Plan, kept: Context, held: list[Order]) -> Plan:
    unwanted = [order for order in reversed(held) if order not in kept.values()]
    undo = [Step(f"undo{n}", "cancel", [order.ref]) for n, order in enumerate(unwanted, start=1)]
    return Plan([*undo, *new.steps])


def record_why(run: Run, version: int, plan: Plan, changes: Changes) -> None:
    causes = [f"{wish} went from {was} to {now}" for wish, (was, now) in changes.items()]
    costs = [step.call for step in plan.steps if step.tool == "cancel"]
    reason = "; ".join(causes + costs) or "The first plan."
    run.note(f"plan/{version}", "plan", str(plan), version=version, reason=reason)


@dataclass(frozen=True)
class Parts:
    """The five parts of the agent. Any that you do not give is the kit's."""

    what_changed: Callable[[str, str], Changes] = what_changed
    carry_on: Callable[[Run, Plan, Context, int], bool] = carry_on
    still_good: Callable[[Plan, Plan, Context], Context] = still_good
    update_plan: Callable[[Plan, Context, list[Order]], Plan] = update_plan
    record_why: Callable[[Run, int, Plan, Changes], None] = record_why


def organise(run: Run, parts: Parts) -> Any:
    goal, version = run.goal, 1
    plan = plan_for(goal)
    context: Context = {}
    parts.record_why(run, version, plan, {})
    while not parts.carry_on(run, plan, context, version):
        changes = parts.what_changed(goal, run.adopt_goal())
        goal = run.goal
        if changes:
            new = plan_for(goal)
            context = parts.still_good(plan, new, context)
            plan, version = parts.update_plan(new, context, held_orders(run)), version + 1
            parts.record_why(run, version, plan, changes)
    return context["summary"]

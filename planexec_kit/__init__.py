"""Learn plan-and-execute agents: a planner writes the steps, an executor runs them."""

from planexec_kit.agents import (
    execute,
    hybrid,
    plan_and_execute,
    plan_mode,
    react,
    rewoo,
    todo_agent,
    with_review,
)
from planexec_kit.agents.prompts import Prompts
from planexec_kit.errors import KitError, PlanError
from planexec_kit.plans.checklist import check_plan
from planexec_kit.plans.plan import Plan, Ref, Step
from planexec_kit.plans.replies import parse_plan
from planexec_kit.runtime.model import Reply, model_tool
from planexec_kit.runtime.run import Limits, Run
from planexec_kit.runtime.tools import ToolError, need_fact, tool

__all__ = [
    "KitError",
    "Limits",
    "Plan",
    "PlanError",
    "Prompts",
    "Ref",
    "Reply",
    "Run",
    "Step",
    "ToolError",
    "check_plan",
    "execute",
    "hybrid",
    "model_tool",
    "need_fact",
    "parse_plan",
    "plan_and_execute",
    "plan_mode",
    "react",
    "rewoo",
    "todo_agent",
    "tool",
    "with_review",
]

"""The patterns. Each is a plain function that takes a Run and returns the answer."""

from planexec_kit.agents.execute import execute
from planexec_kit.agents.hybrid import hybrid
from planexec_kit.agents.plan_and_execute import plan_and_execute
from planexec_kit.agents.plan_mode import plan_mode
from planexec_kit.agents.react import react
from planexec_kit.agents.rewoo import rewoo
from planexec_kit.agents.todo_agent import todo_agent
from planexec_kit.agents.with_review import with_review
from planexec_kit.runtime.run import KIT_AGENTS

__all__ = [
    "execute",
    "hybrid",
    "plan_and_execute",
    "plan_mode",
    "react",
    "rewoo",
    "todo_agent",
    "with_review",
]

KIT_AGENTS.update({name: globals()[name] for name in __all__})

"""The patterns. Each is a plain function that takes a Run and returns the answer."""

from planexec_kit.agents.executor import execute
from planexec_kit.agents.explore_first import plan_mode
from planexec_kit.agents.hybrid_loop import hybrid
from planexec_kit.agents.plan_loop import plan_and_execute
from planexec_kit.agents.plan_once import rewoo
from planexec_kit.agents.react_loop import react
from planexec_kit.agents.reviewer import with_review
from planexec_kit.agents.todo_loop import todo_agent
from planexec_kit.runtime.invocation import KIT_AGENTS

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

KIT_AGENTS.update({name: globals()[name] for name in __all__})  # so that `run.go()` can resume them

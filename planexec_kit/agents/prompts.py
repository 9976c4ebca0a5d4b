"""What the patterns tell a model, as one value. The words themselves are in prompts.toml."""

import tomllib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from planexec_kit.errors import UsageError
from planexec_kit.runtime.model import conversation
from planexec_kit.runtime.run import Run
from planexec_kit.runtime.tools import Tool

TEXTS: dict[str, Any] = {
    name: tuple(text) if isinstance(text, list) else text
    for name, text in tomllib.loads(Path(__file__).with_suffix(".toml").read_text("utf-8")).items()
}


@dataclass(frozen=True, kw_only=True)
class Prompts:
    """Pass your own to any agent that asks a model: `prompts=Prompts(writer="Be brief.")`."""

    planner: str = TEXTS["planner"]
    planner_examples: Sequence[str] = TEXTS["planner_examples"]
    plan_request: str = TEXTS["plan_request"]
    repair: str = TEXTS["repair"]
    fresh_start: str = TEXTS["fresh_start"]
    blocked: str = TEXTS["blocked"]
    choice: str = TEXTS["choice"]
    step_done: str = TEXTS["step_done"]
    goal_changed: str = TEXTS["goal_changed"]
    one_step: str = TEXTS["one_step"]
    react: str = TEXTS["react"]
    react_examples: Sequence[str] = TEXTS["react_examples"]
    react_request: str = TEXTS["react_request"]
    react_goal_changed: str = TEXTS["react_goal_changed"]
    turn_form: str = TEXTS["turn_form"]
    no_call: str = TEXTS["no_call"]
    seen_before: str = TEXTS["seen_before"]
    native: str = TEXTS["native"]
    native_form: str = TEXTS["native_form"]
    explorer: str = TEXTS["explorer"]
    explorer_examples: Sequence[str] = TEXTS["explorer_examples"]
    explorer_goal_changed: str = TEXTS["explorer_goal_changed"]
    todo: str = TEXTS["todo"]
    todo_examples: Sequence[str] = TEXTS["todo_examples"]
    todo_goal_changed: str = TEXTS["todo_goal_changed"]
    writer: str = TEXTS["writer"]
    report_request: str = TEXTS["report_request"]
    reviewer: str = TEXTS["reviewer"]
    reviewer_examples: Sequence[str] = TEXTS["reviewer_examples"]

    def __post_init__(self) -> None:
        for name, given in vars(self).items():
            if not name.endswith("_examples") and not isinstance(given, str):
                raise UsageError(f"Give the prompt {name} as a text.")
            if name.endswith("_examples") and (isinstance(given, str) or len(given) % 2):
                raise UsageError(f"Give {name} as a list of texts: a user's, its reply, and so on.")


PROMPTS = Prompts()


def task_text(goal: str, tools: Iterable[Tool], notes: str = "") -> str:
    listing = "\n".join(tool.listing() + (" [writes]" if tool.writes else "") for tool in tools)
    return f"Tools:\n{listing}\n\n{notes}Goal: {goal}"


def write_answer(run: Run, prompts: Prompts, evidence: str) -> str:
    """The last model call: the answer to the goal, from tool results alone."""
    request = f"Results:\n{evidence}\n\nGoal: {run.goal}\n\n{prompts.report_request}"
    reply = run.ask("answer", conversation(prompts.writer, request), role="writer")
    run.check_goal()
    text = reply.final or "(The model gave no answer. The context has the results.)"
    return f"{text} [cut off]" if reply.cut_off else text

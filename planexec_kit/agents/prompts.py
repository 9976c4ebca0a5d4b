"""What the patterns tell a model, as one value. The words themselves are in prompts.toml."""

import tomllib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from planexec_kit.errors import UsageError
from planexec_kit.runtime.model import Message
from planexec_kit.runtime.run import Run
from planexec_kit.runtime.tools import Tool

TEXTS = tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))


@dataclass(frozen=True, kw_only=True)
class Prompts:
    """Pass your own to any agent that asks a model: `prompts=Prompts(writer="Be brief.")`."""

    planner: str = TEXTS["planner"]
    planner_examples: Sequence[str] = tuple(TEXTS["planner_examples"])
    plan_request: str = TEXTS["plan_request"]
    repair: str = TEXTS["repair"]
    blocked: str = TEXTS["blocked"]
    step_done: str = TEXTS["step_done"]
    goal_changed: str = TEXTS["goal_changed"]
    one_step: str = TEXTS["one_step"]
    react: str = TEXTS["react"]
    react_examples: Sequence[str] = tuple(TEXTS["react_examples"])
    react_request: str = TEXTS["react_request"]
    react_goal_changed: str = TEXTS["react_goal_changed"]
    turn_form: str = TEXTS["turn_form"]
    no_call: str = TEXTS["no_call"]
    seen_before: str = TEXTS["seen_before"]
    explorer: str = TEXTS["explorer"]
    explorer_examples: Sequence[str] = tuple(TEXTS["explorer_examples"])
    explorer_goal_changed: str = TEXTS["explorer_goal_changed"]
    todo: str = TEXTS["todo"]
    todo_examples: Sequence[str] = tuple(TEXTS["todo_examples"])
    todo_goal_changed: str = TEXTS["todo_goal_changed"]
    writer: str = TEXTS["writer"]
    report_request: str = TEXTS["report_request"]
    reviewer: str = TEXTS["reviewer"]
    reviewer_examples: Sequence[str] = tuple(TEXTS["reviewer_examples"])

    def __post_init__(self) -> None:
        for name, given in vars(self).items():
            if not name.endswith("_examples"):
                if not isinstance(given, str):
                    raise UsageError(f"Give the prompt {name} as a text.")
            elif isinstance(given, str) or len(given) % 2:
                raise UsageError(f"Give {name} as a list of texts: a user's, its reply, and so on.")


PROMPTS = Prompts()


def conversation(system: str, *turns: str) -> list[Message]:
    """The system prompt, then turns of the user and the model, the user's first."""
    roles = ("user", "assistant")
    spoken = [{"role": roles[number % 2], "content": text} for number, text in enumerate(turns)]
    return [{"role": "system", "content": system}, *spoken]


def exchange(reply: str, request: str) -> list[Message]:
    return [{"role": "assistant", "content": reply}, {"role": "user", "content": request}]


def task_text(goal: str, tools: Iterable[Tool]) -> str:
    listing = "\n".join(f"{tool} [writes]" if tool.writes else str(tool) for tool in tools)
    return f"Tools:\n{listing}\n\nGoal: {goal}"


def write_answer(run: Run, prompts: Prompts, evidence: str) -> str:
    """The last model call: the answer to the goal, from tool results alone."""
    request = f"Results:\n{evidence}\n\nGoal: {run.goal}\n\n{prompts.report_request}"
    reply = run.ask("answer", conversation(prompts.writer, request), role="writer")
    run.check_goal()
    text = reply.final or "(The model gave no answer. The context has the results.)"
    return f"{text} [cut off]" if reply.cut_off else text

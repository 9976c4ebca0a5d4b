"""A model is any function from messages to a reply."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import TypeAlias

from planexec_kit.errors import ModelError, UsageError

ROLES = ("planner", "executor", "writer", "reviewer")

Message: TypeAlias = dict[str, str]  # {"role": ..., "content": ...}


@dataclass(frozen=True)
class Reply:
    """A model's text, with what it cost. A model may also return a plain `str`."""

    text: str
    prompt_tokens: int | None = None
    completion_tokens: int | None = None
    seconds: float | None = None
    cut_off: bool = False  # the reply hit its length limit
    model: str = ""
    source: str = "scripted"  # or "recorded", or "live"


Model: TypeAlias = Callable[[list[Message]], str | Reply]


def by_role(model: Model | None, roles: Mapping[str, Model]) -> dict[str, Model]:
    """The model of each role that has one: its own, or else the run's."""
    if unknown := set(roles) - set(ROLES):
        raise UsageError(f"{min(unknown)!r} is no role. The roles are: {', '.join(ROLES)}.")
    if not all(each is None or callable(each) for each in (model, *roles.values())):
        raise UsageError("A model is a function from messages to a reply, not a name.")
    chosen = dict.fromkeys(ROLES, model) | dict(roles)
    return {role: each for role, each in chosen.items() if each is not None}


def no_model(messages: list[Message]) -> Reply:
    raise ModelError("This agent needs one: Run(goal, tools, model=...).")

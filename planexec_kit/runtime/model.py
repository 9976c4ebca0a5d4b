"""A model is any function from messages to a reply."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeAlias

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

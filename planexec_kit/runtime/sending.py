"""What a model is sent: each result whole up to a budget, and the goal where it is not lost."""

import json
from bisect import bisect_right
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import accumulate
from typing import Any

from planexec_kit.runtime.events import Message
from planexec_kit.runtime.tools import Tool
from planexec_kit.runtime.values import as_data, show

LONG_REQUEST = 8_000  # bytes. With a reply, a longer one may not fit a context of 4,096 tokens.
REMINDER = "\n\nThe user's goal, in case the start of the talk is lost: "
MOST_CHARACTERS_A_TOKEN = 6  # plain English has 4 or 5
MOST_FIELDS = 30  # named in the note on a cut

as_json = json.JSONEncoder(ensure_ascii=False).encode


@dataclass
class Shown:
    """The results that have been put into words for a model."""

    budget: float | None
    data: dict[str, Any] = field(default_factory=dict)  # by the words
    cuts: dict[str, str] = field(default_factory=dict)  # what the user is told, by the words

    def add(self, name: str, value: Any) -> str:
        data = as_data(value)
        text, part = within(data, self.budget)
        self.data[text] = data
        if part:
            self.cuts[text] = f"The model was shown only {part} of {name} (see result_chars)."
        return text

    def cuts_in(self, messages: Sequence[Message]) -> list[str]:
        texts = [str(message["content"]) for message in messages]
        return [told for cut, told in self.cuts.items() if any(cut in text for text in texts)]

    def under(self, budget: float | None, messages: list[Message]) -> list[Message]:
        """The messages as they were when the run had another budget."""
        return reworded(messages, {now: within(data, budget)[0] for now, data in self.data.items()})

    def as_released(self, messages: list[Message], tools: Iterable[Tool]) -> list[Message]:
        """The messages in release 0.1's words, which its journals and recordings hold."""
        words = {now: show(data) for now, data in self.data.items()}
        return reworded(messages, words | {t.listing(): t.released_listing for t in tools})


def within(data: Any, budget: float | None) -> tuple[str, str]:
    """The data as JSON, with a note if it is cut; and in that case, which part is left."""
    text = as_json(data)
    if budget is None or len(text) <= budget:
        return text, ""
    end = int(budget)
    part = f"the first {end:,} of the {len(text):,} characters"
    if isinstance(data, list):
        ends = list(accumulate(len(as_json(item)) + len(", ") for item in data))
        if whole := bisect_right(ends, end):
            end, part = ends[whole - 1] + 1, f"the first {whole:,} of the {len(data):,} items"
    return f"{text[:end]}... (CUT: you see only {part}. The whole is {shape(data)}.)", part


def shape(data: Any) -> str:
    if isinstance(data, list):
        names = dict.fromkeys(name for item in data if isinstance(item, dict) for name in item)
        fields = f" with the fields {listed(names)}" if names else ""
        return f"a list of {len(data):,} items{fields}"
    if isinstance(data, dict):
        held = (f"{n} ({shape(v)})" if isinstance(v, list) else n for n, v in data.items())
        return f"a record with the fields {listed(held)}"
    return "a text" if isinstance(data, str) else "a number"


def listed(names: Iterable[str]) -> str:
    first = [name[:300] for name in names]
    more = f" and {len(first) - MOST_FIELDS:,} more" if len(first) > MOST_FIELDS else ""
    return ", ".join(first[:MOST_FIELDS]) + more


def reworded(messages: list[Message], words: Mapping[str, str]) -> list[Message]:
    """The longest go first, since one result may hold another."""
    changed = sorted((now for now in words if now != words[now]), key=len, reverse=True)
    messages = [dict(message) for message in messages]
    for message in messages:
        holds_results = message["role"] in ("user", "tool") and isinstance(message["content"], str)
        for now in changed if holds_results else ():
            message["content"] = message["content"].replace(now, words[now])
    return messages


def as_sent(messages: list[Message], goal: str, is_cached: bool) -> list[Message]:
    """The conversation, made safe for servers that drop its middle or refuse an empty turn.

    Past its context, Ollama keeps the system message and the newest ones, and says nothing. So the
    goal is said again. A server would have to read everything afresh if the start changed, so it
    gets that in the late messages. A script reads those, so it gets it in the system message.
    """
    sent, line = [dict(message) for message in messages], f"Goal: {goal}"
    length, was_said, at_risk = 0, False, []
    for message in sent:
        if message["role"] == "assistant" and not message.get("tool_calls"):
            is_empty = not str(message["content"] or "").strip()
            message["content"] = "(nothing)" if is_empty else message["content"]
        text = str(message["content"])
        length += len(text.encode(errors="replace"))
        if message["role"] in ("user", "tool"):
            at_risk += [message] if length > LONG_REQUEST and was_said and line not in text else []
            was_said |= line in text
    if at_risk and not is_cached:
        at_risk = sent[:1] if sent[0]["role"] == "system" and at_risk[-1] is sent[-1] else []
    for message in at_risk:
        message["content"] = f"{message['content']}{REMINDER}{goal}"
    return sent


def overflowed(messages: Sequence[Message], tokens: int | None, before: int | None) -> bool:
    """Whether the server counted too few tokens for this request, or no more than for its start."""
    length = sum(len(" ".join(str(message["content"]).split())) for message in messages)
    if not tokens or length <= LONG_REQUEST:
        return False
    return length > MOST_CHARACTERS_A_TOKEN * tokens or tokens <= (before or 0)

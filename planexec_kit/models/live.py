"""A live model on any OpenAI-compatible server."""

import json
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from types import EllipsisType
from typing import TYPE_CHECKING, Any

from pydantic_core import from_json

from planexec_kit.errors import ModelError
from planexec_kit.models import responses
from planexec_kit.models.responses import Settings
from planexec_kit.models.server import Server, setting
from planexec_kit.runtime.model import Message, Reply
from planexec_kit.runtime.tools import IN_BROWSER

if TYPE_CHECKING:
    from openai import OpenAI

DEFAULT_MAX_TOKENS = 16_384  # A reasoning model's hidden thinking counts towards it.
NONE_IN_BROWSER = "The browser edition has no live model: install the kit (see docs/installing.md)."


class LiveModel:
    """Asks a real model. Without `base_url`, the address and key come from the environment."""

    source = "live"

    def __init__(
        self,
        name: str,
        base_url: str | None = None,
        api_key: str | None = None,
        max_tokens: int | None = None,
        temperature: float | EllipsisType | None = ...,
        *,
        seed: int | None = 0,
        timeout: float = 600,
        retries: int = 2,
    ) -> None:
        if IN_BROWSER:
            raise ModelError(NONE_IN_BROWSER)
        self.name = name
        self.server = Server(base_url, api_key)
        self.timeout = timeout
        self.retries = retries
        limit = max_tokens or _max_tokens_from_env()
        temperature = _temperature_from_env() if temperature is ... else temperature
        wanted = {"max_tokens": limit, "temperature": temperature, "seed": seed}
        self.settings: Settings = {key: value for key, value in wanted.items() if value is not None}
        self.accepted = self.settings  # until the server refuses one

    @classmethod
    def from_env(cls) -> "LiveModel | None":
        """The model that PLANEXEC_MODEL names, or None when it is unset."""
        name = setting("PLANEXEC_MODEL")
        return cls(name) if name else None

    def __call__(self, messages: list[Message], tools: Sequence[dict[str, Any]] = ()) -> Reply:
        request = {"messages": list(map(_as_sent, messages))} | ({"tools": tools} if tools else {})
        started = time.perf_counter()
        reply, self.accepted = self._ask(request, self._client)
        return replace(
            reply,
            text=self.server.hide_key(reply.text),
            tool_calls=json.loads(self.server.hide_key(json.dumps(reply.tool_calls))) or (),
            seconds=round(time.perf_counter() - started, 3),
            model=self.name,
        )

    def check(self) -> None:
        """Raise ModelError unless the model answers a short request, sent as the real ones are.

        Listing the models would not do: some servers list them without checking the key.
        """
        client = self._client.with_options(max_retries=0)
        self._ask({"messages": [{"role": "user", "content": "Say OK."}]}, client)

    def __repr__(self) -> str:
        return f"live replies of {self.name}"

    def __getstate__(self) -> dict[str, Any]:
        """A connection cannot be pickled, so a copy in another process opens its own."""
        return {name: value for name, value in vars(self).items() if name != "_client"}

    @cached_property
    def _client(self) -> "OpenAI":
        return self.server.connect(self.timeout, self.retries)

    def _ask(self, request: dict[str, Any], client: "OpenAI") -> tuple[Reply, Settings]:
        """The reply, and the settings that the server accepted."""
        settings = self.accepted
        while True:
            status, body = self._post({"model": self.name, **request, **settings}, client)
            if status == 200 and (reply := responses.read_reply(body)):
                return reply, settings
            if "reasoning_content" in body and (filled := _with_thinking(request)) != request:
                request = filled
            elif (others := responses.give_way(settings, status, body)) is not None:
                settings = others
            else:
                raise ModelError(self._explain(status, body))

    def _post(self, request: dict[str, Any], client: "OpenAI") -> tuple[int, str]:
        import openai

        try:
            return 200, client.chat.completions.with_raw_response.create(**request).text
        except openai.APIStatusError as error:
            return error.status_code, error.response.text
        except openai.APITimeoutError:
            problem = "did not answer in time. Check that it is running"
        except (openai.OpenAIError, UnicodeError) as error:
            cause = self.server.quote(str(error.__cause__ or error))
            problem = f"could not be reached{cause}. Start it, or check PLANEXEC_BASE_URL"
        # Raised outside `except`, so that the SDK's error, which holds the key, is not chained.
        raise ModelError(f"The model server at {self.server} {problem}, then run again.")

    def _explain(self, status: int, body: str) -> str:
        """The server's own words, and which setting to look at if one is known to matter."""
        what = "answered, but not with a chat reply" if status == 200 else f"gave status {status}"
        advice = ""
        if responses.is_about_size(status, body):
            advice = "Lower PLANEXEC_MAX_TOKENS, or give it a longer context or more credit."
        elif status in (401, 403) or "API key" in body:
            advice = "Check PLANEXEC_API_KEY."
        elif status == 404 and "model" in body.lower():
            advice = "Check PLANEXEC_MODEL."
        elif status in (200, 404, 405) and not responses.error_in(body):
            advice = "Check PLANEXEC_BASE_URL, which usually ends in /v1."
        said = self.server.quote(responses.error_text(body))
        return f"The model server at {self.server} {what}{said}. {advice}".strip()


def _as_sent(message: Message) -> Message:
    """A turn with tool calls in the form that servers take back."""
    if not message.get("tool_calls"):
        return message
    calls = [call | {"function": _readable(call["function"])} for call in message["tool_calls"]]
    thinking = {name: calls[0].pop(name) for name in responses.THINKING if name in calls[0]}
    # Anthropic and Gemini refuse an empty text beside tool calls.
    return message | thinking | {"content": message["content"] or None, "tool_calls": calls}


def _readable(function: dict[str, Any]) -> dict[str, Any]:
    """A server refuses a whole conversation if one call's arguments are no JSON object."""
    with suppress(*responses.UNREADABLE):
        if isinstance(from_json(function["arguments"], allow_inf_nan=False), dict):
            return function
    return function | {"arguments": "{}"}


def _with_thinking(request: dict[str, Any]) -> dict[str, Any]:
    """For a server that wants the field on each of the model's turns, even those with no call."""
    blank = {"reasoning_content": ""}
    turns = [blank | m if m["role"] == "assistant" else m for m in request["messages"]]
    return request | {"messages": turns}


def _max_tokens_from_env() -> int:
    text = setting("PLANEXEC_MAX_TOKENS") or str(DEFAULT_MAX_TOKENS)
    if not text.isdecimal() or int(text) == 0:
        raise ModelError("PLANEXEC_MAX_TOKENS must be a whole number above zero, such as 4096.")
    return int(text)


def _temperature_from_env() -> float | None:
    text = setting("PLANEXEC_TEMPERATURE") or "0"
    if text.lower() == "none":
        return None
    if not text.replace(".", "", 1).isdecimal():
        raise ModelError('PLANEXEC_TEMPERATURE must be a number such as 0.6, or "none".')
    return float(text) or 0

"""A live model on any OpenAI-compatible server."""

import json
import time
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from types import EllipsisType
from typing import TYPE_CHECKING, Any

from planexec_kit.errors import ModelError
from planexec_kit.models import responses
from planexec_kit.models.responses import Settings
from planexec_kit.models.server import Server, setting
from planexec_kit.runtime.tools import IN_BROWSER
from planexec_kit.runtime.model import Message, Reply

if TYPE_CHECKING:
    from openai import OpenAI

DEFAULT_MAX_TOKENS = 16_384  # A reasoning model's hidden thinking counts towards it.
ADDRESS_HINT = "Check PLANEXEC_BASE_URL, which usually ends in /v1."
NONE_IN_BROWSER = "The browser edition has no live model: install the kit (see docs/installing.md)."
FIRST_WAIT = 0.5  # seconds before a retry; it doubles each time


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

    @classmethod
    def from_env(cls) -> "LiveModel | None":
        """The model that PLANEXEC_MODEL names, or None when it is unset."""
        name = setting("PLANEXEC_MODEL")
        return cls(name) if name else None

    def __call__(self, messages: list[Message], tools: Sequence[dict[str, Any]] = ()) -> Reply:
        # Anthropic and Gemini refuse an empty text beside tool calls.
        sent = [m | {"content": m["content"] or None} if "tool_calls" in m else m for m in messages]
        request = {"messages": sent} | ({"tools": tools} if tools else {})
        reply, self.settings = self._ask(request, self._client)
        return reply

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
        settings, retries = self.settings, 0
        while True:
            started = time.perf_counter()
            status, body = self._post({"model": self.name, **request, **settings}, client)
            if status == 200:
                if not (failure := responses.failure_in(body)):
                    return self._reply(body, time.perf_counter() - started), settings
                status, body = failure
                if (status == 429 or status >= 500) and retries < client.max_retries:
                    time.sleep(FIRST_WAIT * 2**retries)  # The SDK retries only by the real status.
                    retries += 1
                    continue
            if (others := responses.give_way(settings, status, body)) is None:
                raise ModelError(self._explain(status, body))
            settings = others

    def _post(self, request: dict[str, Any], client: "OpenAI") -> tuple[int, str]:
        import openai

        try:
            return 200, client.chat.completions.with_raw_response.create(**request).text
        except openai.APIStatusError as error:
            return error.status_code, error.response.text
        except openai.APITimeoutError:
            problem = (
                f"The model server at {self.server} did not answer in time. Check that it is "
                "running and reachable, or choose a smaller model, then run again."
            )
        except (openai.OpenAIError, UnicodeError) as error:
            problem = (
                f"Could not reach the model server at {self.server}"
                f"{self._quote(str(error.__cause__ or error))}. Start it, or check "
                "PLANEXEC_BASE_URL, then run again."
            )
        # Raised outside `except`, so that the SDK's error, which holds the key, is not chained.
        raise ModelError(problem)

    def _reply(self, body: str, seconds: float) -> Reply:
        reply = responses.read_reply(body)
        if reply is None:
            raise ModelError(
                f"The server at {self.server} answered, but not with a chat reply"
                f"{self._quote(body)}. {ADDRESS_HINT}"
            )
        return replace(
            reply,
            text=self.server.hide_key(reply.text),
            tool_calls=json.loads(self.server.hide_key(json.dumps(reply.tool_calls))) or (),
            seconds=round(seconds, 3),
            model=self.name,
        )

    def _explain(self, status: int, body: str) -> str:
        """What a refusal means, and what to do about it."""
        server, said = f"The model server at {self.server}", self._quote(body)
        if responses.is_wrong_key(status, body):  # Not quoted: providers echo part of the key.
            return f"{server} refused the API key, or needs one. Check PLANEXEC_API_KEY."
        if status == 403:
            return f"{server} denied access{said}. Check PLANEXEC_API_KEY and what it may use."
        if responses.is_unknown_model(status, body):
            return f'{server} has no model "{self.name}". Check PLANEXEC_MODEL.{self._on_offer()}'
        if status in (404, 405):
            return f"{server} has no chat service at this address. {ADDRESS_HINT}"
        if responses.is_about_size(status, body):
            return (
                f"{server} finds the request too large{said}. Lower PLANEXEC_MAX_TOKENS, or give "
                "it a longer context or more credit."
            )
        if status in (402, 429):
            return (
                f"{server} reports a rate limit or no credit{said}. Wait or top up, and run again."
            )
        if status >= 500:
            return f"{server} failed with status {status}{said}. Run again when it has recovered."
        if status == 200:
            return f"{server} reports an error{said}."
        return f"{server} refused the request with status {status}{said}."

    def _on_offer(self) -> str:
        """A sentence that names some of the server's models, if it will tell."""
        import openai

        models = self._client.with_options(max_retries=0, timeout=5).models
        try:
            listed = json.loads(models.with_raw_response.list().text)["data"]
            names = ", ".join(sorted(model["id"] for model in listed)[:8])
        except (openai.OpenAIError, ValueError, LookupError, TypeError):
            return ""
        return f" It has others{self._quote(names)}." if names else ""

    def _quote(self, body: str) -> str:
        """The server's own words in brackets: one short, printable line with no key in it."""
        words = self.server.hide_key(responses.error_text(body), shortest=4)
        line = " ".join("".join(c if c.isprintable() else " " for c in words[:240]).split())
        return f" ({line.rstrip('.')})" if line else ""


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

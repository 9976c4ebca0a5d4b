"""A live model on any OpenAI-compatible server."""

import json
import time
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

from planexec_kit.errors import ModelError
from planexec_kit.models.server import Server, setting
from planexec_kit.runtime.model import Message, Reply

if TYPE_CHECKING:
    from openai import OpenAI

Settings = dict[str, Any]  # What is sent beside the messages: temperature, seed, reply limit.

DEFAULT_MAX_TOKENS = 16_384  # A reasoning model's hidden thinking counts towards it.
ADDRESS_HINT = "Check PLANEXEC_BASE_URL, which usually ends in /v1."


class LiveModel:
    """Asks a real model. Without `base_url`, the address and key come from the environment."""

    source = "live"

    def __init__(
        self,
        name: str,
        base_url: str | None = None,
        api_key: str | None = None,
        max_tokens: int | None = None,
        temperature: float | None = 0,
        *,
        seed: int | None = 0,
        timeout: float = 600,
        retries: int = 2,
    ) -> None:
        self.name = name
        self.server = Server(base_url, api_key)
        self.timeout = timeout
        self.retries = retries
        limit = max_tokens or _max_tokens_from_env()
        wanted = {"max_tokens": limit, "temperature": temperature, "seed": seed}
        self.settings: Settings = {key: value for key, value in wanted.items() if value is not None}

    @classmethod
    def from_env(cls) -> "LiveModel | None":
        """The model that PLANEXEC_MODEL names, or None when it is unset."""
        name = setting("PLANEXEC_MODEL")
        return cls(name) if name else None

    def __call__(self, messages: list[Message]) -> Reply:
        reply, self.settings = self._ask(messages, self.settings, self._client)
        return reply

    def check(self) -> None:
        """Raise ModelError unless the model answers. It costs a few tokens.

        Listing the models would not do: some servers list them without checking the key.
        """
        client = self._client.with_options(max_retries=0)
        self._ask([{"role": "user", "content": "Say OK."}], {"max_tokens": 16}, client)

    def __repr__(self) -> str:
        return f"live replies of {self.name}"

    def __getstate__(self) -> dict[str, Any]:
        """A connection cannot be pickled, so a copy in another process opens its own."""
        return {name: value for name, value in vars(self).items() if name != "_client"}

    @cached_property
    def _client(self) -> "OpenAI":
        return self.server.connect(self.timeout, self.retries)

    def _ask(
        self, messages: list[Message], settings: Settings, client: "OpenAI"
    ) -> tuple[Reply, Settings]:
        """The reply, and the settings that the server accepted."""
        import openai

        while True:
            request: Settings = {"model": self.name, "messages": messages, **settings}
            started = time.perf_counter()
            try:
                response = client.chat.completions.with_raw_response.create(**request)
            except openai.APIStatusError as error:
                status, body = error.status_code, error.response.text
                if status in (400, 422) and (fewer := _give_way(settings, body)) is not None:
                    settings = fewer
                    continue
                problem = self._explain(status, body)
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
            else:
                seconds = round(time.perf_counter() - started, 3)
                if reply := _read_reply(response.text):
                    text = self.server.hide_key(reply.text)
                    return replace(reply, text=text, seconds=seconds, model=self.name), settings
                problem = (
                    f"The server at {self.server} answered, but not with a chat reply"
                    f"{self._quote(response.text)}. {ADDRESS_HINT}"
                )
            # Raised outside `except`, so that the SDK's error, which holds the key, is not chained.
            raise ModelError(problem)

    def _explain(self, status: int, body: str) -> str:
        """What a refusal means, and what to do about it."""
        server, said = f"The model server at {self.server}", self._quote(body)
        if status == 401:  # Not quoted: providers echo part of the key.
            return f"{server} refused the API key, or needs one. Check PLANEXEC_API_KEY."
        if status == 403:
            return f"{server} denied access{said}. Check PLANEXEC_API_KEY and what it may use."
        if _is_unknown_model(status, body):
            return f'{server} has no model "{self.name}". Check PLANEXEC_MODEL.{self._on_offer()}'
        if status in (404, 405):
            return f"{server} has no chat service at this address. {ADDRESS_HINT}"
        if status in (402, 429):
            return (
                f"{server} reports a rate limit or no credit{said}. Wait or top up, and run again."
            )
        if status >= 500:
            return f"{server} failed with status {status}{said}. Run again when it has recovered."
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
        words = self.server.hide_key(_error_text(body), shortest=4)
        line = " ".join("".join(c if c.isprintable() else " " for c in words[:240]).split())
        return f" ({line.rstrip('.')})" if line else ""


def _max_tokens_from_env() -> int:
    text = setting("PLANEXEC_MAX_TOKENS") or str(DEFAULT_MAX_TOKENS)
    if not text.isdecimal() or int(text) == 0:
        raise ModelError("PLANEXEC_MAX_TOKENS must be a whole number above zero, such as 4096.")
    return int(text)


def _give_way(settings: Settings, complaint: str) -> Settings | None:
    """The settings without the one that the server objects to, or None if it names none."""
    # Older vLLM refuses a limit that overflows its context without naming the parameter.
    complaint = complaint.replace("in the completion", "max_tokens")
    refused = next((name for name in settings if name in complaint), None)
    if refused is None:
        return None
    rest = {name: value for name, value in settings.items() if name != refused}
    if refused == "max_tokens" and "max_completion_tokens" in complaint:
        rest["max_completion_tokens"] = settings[refused]
    return rest


def _is_unknown_model(status: int, body: str) -> bool:
    words = _error_text(body).lower()
    if body.lstrip().startswith("<") or "model" not in words:
        return False
    signs = ("not found", "not exist", "invalid model", "valid model", "unknown model")
    return status == 404 or (status == 400 and any(sign in words for sign in signs))


def _error_text(body: str) -> str:
    """The message in an error's body, which every server wraps in its own way."""
    try:
        found = json.loads(body)
    except ValueError:
        return "a web page" if body.lstrip().startswith("<") else body
    for field in ("error", "message", "detail"):
        if isinstance(found, dict) and found.get(field):
            found = found[field]
    return str(found)


def _read_reply(body: str) -> Reply | None:
    """The reply in a chat completion, or None if this is not one. The SDK does not validate it."""
    try:
        completion = json.loads(body)
        choice = completion["choices"][0]
        text = choice["message"].get("content") or choice["message"].get("refusal") or ""
        if not isinstance(text, str):  # Some servers send parts, with the thinking among them.
            text = "".join(part["text"] for part in text if part.get("type") == "text")
        usage = completion.get("usage") or {}
        counts = {name: count for name, count in usage.items() if isinstance(count, int)}
    except (ValueError, LookupError, TypeError, AttributeError):
        return None
    return Reply(
        text,
        prompt_tokens=counts.get("prompt_tokens"),
        completion_tokens=counts.get("completion_tokens"),
        cut_off=choice.get("finish_reason") in ("length", "model_length", "content_filter"),
        source="live",
    )

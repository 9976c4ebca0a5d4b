"""What a model server sent back: a reply, or a complaint. Each server words them its own way."""

import json
import re
from contextlib import suppress
from typing import Any

from planexec_kit.runtime.model import Reply, are_tool_calls

Settings = dict[str, Any]  # What is sent beside the messages: temperature, seed, reply limit.

# A reply that ends in any other way is cut off.
WHOLE = ("stop", "stop_sequence", "end_turn", "eos", "eos_token", "tool_calls", "function_call")
THINKING = ("reasoning_content", "reasoning_details")  # what a server wants back beside its calls
REPLY_LIMITS = ("max_tokens", "max_completion_tokens")
SHORTEST_LIMIT = 1_024  # a limit is lowered unasked only while it is above this
UNREADABLE = (ValueError, LookupError, TypeError, AttributeError, RecursionError)


def read_reply(body: str) -> Reply | None:
    """The reply in a chat completion, or None if this is not one. The SDK does not validate it."""
    try:
        completion = json.loads(body)
        choice = completion["choices"][0]
        cut_off = str(choice.get("finish_reason", "stop")).lower() not in WHOLE
        message = (choice.get("message") or {}) if cut_off else choice["message"]
        text = message.get("content") or message.get("refusal") or ""
        if not isinstance(text, str):  # Some servers send parts, with the thinking among them.
            text = "".join(part["text"] for part in text if part.get("type") == "text")
        if calls := message.get("tool_calls") or ():
            # The first call carries the thinking, so that journals and recordings keep it.
            calls[0] |= {name: message[name] for name in THINKING if message.get(name) is not None}
        usage = completion.get("usage") or {}
        counts = {name: count for name, count in usage.items() if isinstance(count, int)}
    except UNREADABLE:
        return None
    sent, written = counts.get("prompt_tokens"), counts.get("completion_tokens")
    if sent is not None and "total_tokens" in counts:  # Gemini counts thinking only in the total.
        written = max(written or 0, counts["total_tokens"] - sent)
    reply = Reply(text, sent, written, cut_off=cut_off, source="live", tool_calls=calls)
    return reply if are_tool_calls(calls) and not error_in(body) else None


def error_in(body: str) -> Any:
    """The error that a body holds, if any. OpenRouter sends some with status 200."""
    with suppress(*UNREADABLE):
        found = json.loads(body)
        found = found[0] if isinstance(found, list) else found  # as Gemini sends it
        return found.get("error") or found["choices"][0].get("error")
    return None


def error_text(body: str) -> str:
    """The server's own words: its error's message, or else all that it sent."""
    if body.lstrip().startswith("<"):
        from bs4 import BeautifulSoup

        return BeautifulSoup(body, "html.parser").get_text(" ")
    with suppress(*UNREADABLE):
        error = error_in(body)  # OpenRouter's metadata holds the words of the server behind it.
        return f"{error['message']} {error.get('metadata') or ''}"
    return body


def guide_retries(response: Any) -> None:
    """The SDK retries by the status and the headers, so copy there what only the body says."""
    response.read()
    with suppress(*UNREADABLE):
        if response.is_success and 400 <= (code := int(error_in(response.text)["code"])) < 600:
            response.status_code = code
    if delay := re.search(r'"retryDelay":\s*"([\d.]+)s"', response.text):
        response.headers.setdefault("retry-after", delay[1])
    if is_about_size(response.status_code, response.text):
        response.headers["x-should-retry"] = "false"


def give_way(settings: Settings, status: int, complaint: str) -> Settings | None:
    """Settings that the server may accept in place of these, or None if they are not at fault."""
    # Older vLLM refuses a limit that overflows its context without naming the parameter.
    complaint = complaint.replace("in the completion", "max_tokens")
    refused = next((name for name in settings if name in complaint), None)
    if refused and status in (400, 422):
        rest = {name: value for name, value in settings.items() if name != refused}
        if refused == "max_tokens" and "max_completion_tokens" in complaint:
            rest["max_completion_tokens"] = settings[refused]
        return rest
    for name in REPLY_LIMITS:  # With none at all, these servers would count on their largest.
        if is_about_size(status, complaint) and settings.get(name, 0) > SHORTEST_LIMIT:
            return settings | {name: max(settings[name] // 4, SHORTEST_LIMIT)}
    return None


def is_about_size(status: int, body: str) -> bool:
    """Whether too many tokens were asked for: for the context, the credit or the rate limit."""
    sign = "too large" if status == 429 else "tokens"  # any rate limit may speak of tokens
    return status in (400, 402, 413, 422, 429) and sign in body.lower()

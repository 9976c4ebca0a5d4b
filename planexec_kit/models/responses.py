"""What a model server sent back: a reply, or a complaint. Each server words them its own way."""

import json
from contextlib import suppress
from typing import Any

from planexec_kit.runtime.model import Reply, are_tool_calls

Settings = dict[str, Any]  # What is sent beside the messages: temperature, seed, reply limit.

REPLY_LIMITS = ("max_tokens", "max_completion_tokens")
SHORTEST_LIMIT = 1_024  # a limit is lowered unasked only while it is above this
UNREADABLE = (ValueError, LookupError, TypeError, AttributeError, RecursionError)


def read_reply(body: str) -> Reply | None:
    """The reply in a chat completion, or None if this is not one. The SDK does not validate it."""
    try:
        completion = json.loads(body)
        choice = completion["choices"][0]
        text = choice["message"].get("content") or choice["message"].get("refusal") or ""
        if not isinstance(text, str):  # Some servers send parts, with the thinking among them.
            text = "".join(part["text"] for part in text if part.get("type") == "text")
        calls = choice["message"].get("tool_calls") or ()
        usage = completion.get("usage") or {}
        counts = {name: count for name, count in usage.items() if isinstance(count, int)}
    except UNREADABLE:
        return None
    sent, written = counts.get("prompt_tokens"), counts.get("completion_tokens")
    if sent is not None and "total_tokens" in counts:  # Gemini counts thinking only in the total.
        written = max(written or 0, counts["total_tokens"] - sent)
    cut_off = choice.get("finish_reason") in ("length", "model_length", "content_filter")
    reply = Reply(text, sent, written, cut_off=cut_off, source="live", tool_calls=calls)
    return reply if are_tool_calls(calls) else None


def failure_in(body: str) -> tuple[int, str] | None:
    """The status and body of an error that came with status 200, as OpenRouter sends some."""
    with suppress(*UNREADABLE):
        completion = json.loads(body)
        choice = (completion.get("choices") or [{}])[0]
        error = completion.get("error") or choice.get("error")
        if error or choice.get("finish_reason") == "error":
            code = str(error.get("code")) if isinstance(error, dict) else ""
            status = int(code) if code.isdecimal() else 200 if error and not choice else 502
            return status, json.dumps({"error": error or "its reply broke off"})
    return None


def error_text(body: str) -> str:
    """The message in an error's body."""
    try:
        found = json.loads(body)
    except UNREADABLE:
        return "a web page" if body.lstrip().startswith("<") else body
    if isinstance(found, list) and found:  # as Gemini sends it
        found = found[0]
    for field in ("error", "message", "detail"):
        if isinstance(found, dict) and found.get(field):
            found = found[field]
    return str(found)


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
    return status in (400, 402, 413, 422) and "tokens" in body.lower()


def is_wrong_key(status: int, body: str) -> bool:
    words = error_text(body).lower().replace("_", " ")
    return status == 401 or (status == 400 and "api key" in words)


def is_unknown_model(status: int, body: str) -> bool:
    words = error_text(body).lower()
    if body.lstrip().startswith("<") or "model" not in words:
        return False
    signs = ("not found", "not exist", "invalid model", "valid model", "unknown model")
    return status == 404 or (status == 400 and any(sign in words for sign in signs))

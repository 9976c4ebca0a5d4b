"""What a model was sent, and what it said."""

import json

from planexec_kit.analysis import history
from planexec_kit.errors import UsageError
from planexec_kit.runtime.events import Event, of_kind
from planexec_kit.runtime.model import Message
from planexec_kit.runtime.run import Run
from planexec_kit.views import markup
from planexec_kit.views.ending import with_reason
from planexec_kit.views.picture import require_run
from planexec_kit.views.text import clip, one_line, plural
from planexec_kit.views.view import View, as_view, stack

FOLD_PAST = 700  # characters
LONGEST_MESSAGE = 20_000
SOURCES = {
    "scripted": "scripted: written in advance, not by a model",
    "recorded": "recorded: a real model's reply, replayed",
    "live": "live: a real model's reply",
}


def transcript(run: Run, key: str | None = None) -> View:
    """Every model call of a run, or the one under a key such as "planner/1"."""
    calls = of_kind(require_run(run, "transcript").events, "model")
    if key is None:
        exchanges = [_exchange(call, call["messages"], call["shared"]) for call in calls]
        nothing = "This run used no model." if run.status == "done" else "No model has replied."
        return with_reason(run, stack(*exchanges) if calls else as_view(nothing))
    for call in calls:
        if call["key"] == key:
            return with_reason(run, _exchange(call, history.requests(run.events)[key], 0))
    keys = one_line(", ".join(call["key"] for call in calls), 300) or "none"
    missing = f'This run has no model call "{key}". Its keys: {keys}.'
    if run.status == "done":
        raise UsageError(missing)
    return with_reason(run, as_view(missing))


def _exchange(call: Event, sent: list[Message], repeated: int) -> View:
    origin = SOURCES.get(call["source"], str(call["source"]))
    if call["model"] and call["source"] != "scripted":
        origin += f" ({call['model']})"
    if call["prompt_tokens"] is not None and call["completion_tokens"] is not None:
        origin += f"; {call['prompt_tokens']:,} tokens in, {call['completion_tokens']:,} out"
    title = f"{call['key']} ({call['role']})"
    again = f"First, {plural(repeated, 'message')} as in {call['follows']}." if repeated else ""
    messages = [_message(each["role"], _with_calls(each["content"], each)) for each in sent]
    if tools := call.get("tools"):
        sent = [{"role": "tools"}, *sent]
        messages.insert(0, _message("tools", json.dumps(tools, indent=1, ensure_ascii=False)))
    said = _with_calls(call["text"], call)
    reply = _message("reply, cut off" if call["cut_off"] else "reply", said, 3 * FOLD_PAST)
    earlier = "".join(message.html for message in messages[:-1])
    if len(messages) > 2:
        roles = one_line(", ".join(message["role"] for message in sent[:-1]), 80)
        earlier = markup.fold(f"{plural(len(sent) - 1, 'earlier message')}: {roles}", earlier)
    html = markup.heading(title) + markup.aside(f"{origin}. {again}".strip()) + earlier
    html += "".join(message.html for message in messages[-1:]) + markup.callout("added", reply.html)
    texts = [f"{title}, {origin}", again, *(message.text for message in messages), reply.text]
    return View(markup.panel(html), "\n".join(filter(None, texts)))


def calls_asked(said: Event | Message) -> list[str]:
    """The native tool calls in a model's event or message, as it wrote them."""
    functions = [call["function"] for call in said.get("tool_calls") or ()]
    return [f"{each['name']}({each.get('arguments') or ''})" for each in functions]


def _with_calls(text: str | None, holder: Event | Message) -> str:
    return "\n".join(filter(None, [str(text or ""), *calls_asked(holder)]))


def _message(role: str, content: str, fold_past: int = FOLD_PAST) -> View:
    text = clip(str(content), LONGEST_MESSAGE)
    html = markup.code_block(text or "(empty)")
    if len(text) > fold_past:
        html = markup.fold(f"{one_line(text, 90)} ({len(content):,} characters)", html)
    return View(markup.section(role, html), f"[{role}]\n{text}")

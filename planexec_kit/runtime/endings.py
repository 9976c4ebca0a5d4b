"""How one call of `go` begins and ends in the journal. A cell run twice adds nothing."""

from collections.abc import Mapping
from typing import Any

from planexec_kit.errors import UsageError
from planexec_kit.runtime import values
from planexec_kit.runtime.journal import Journal
from planexec_kit.runtime.replay import STOPPED_BY_USER
from planexec_kit.runtime.signals import Ended, ModelFailed
from planexec_kit.runtime.state import Event, State
from planexec_kit.runtime.tools import Tool


def begin(journal: Journal, **start: Any) -> None:
    """Record the call, and free the failures that may be tried again."""
    state = journal.state
    if state.ending and state.ending["status"] == "failed" and state.retryable:
        journal.append("retry", keys=state.retryable)
    if not holds(state.last_go, start):
        journal.append("go", **start)


def end(journal: Journal, tools: Mapping[str, Tool], answer: Any, ended: Ended | None) -> None:
    """Record the status, its reason and the answer."""
    fields: dict[str, Any] = {"status": "done", "reason": "The work is finished."}
    if ended and journal.state.stop_requested:
        fields = {"status": "stopped", "reason": STOPPED_BY_USER}
    elif ended:
        no_reply = isinstance(ended, ModelFailed)
        fields = {"status": ended.status, "reason": ended.reason, "no_reply": no_reply}
    fields |= stored_answer(journal.state, tools, answer)
    if not holds(journal.state.ending, fields):
        journal.append("end", **fields)


def stop(journal: Journal, under_way: bool) -> None:
    """Record the user's word. A run that is not under way ends at once, with any answer it has."""
    state = journal.state
    if state.stop_requested or (state.finished and not under_way):
        return
    last = state.ending or {}
    journal.append("stop")
    if not under_way:
        answer = {name: last[name] for name in ("answer", "answer_key") if name in last}
        fields = {"status": "stopped", "reason": STOPPED_BY_USER, "answer": None}
        journal.append("end", **fields | answer)


def stored_answer(state: State, tools: Mapping[str, Tool], answer: Any) -> dict[str, Any]:
    """An answer that is a step's result is named, which keeps its type and stores it once."""
    try:
        data = values.store(None, answer)
    except ValueError:
        raise UsageError("An agent must return text or other data that JSON can hold.") from None
    if data is not None:
        for event in reversed(state.records.values()):
            if event["event"] == "result" and event.get("value") == data:
                result = values.typed(tools.get(event["tool"]), event["value"])
                if repr(result) == repr(answer):  # 1 equals True, but is another answer
                    return {"answer": None, "answer_key": event["key"]}
    return {"answer": data}


def holds(event: Event | None, fields: Mapping[str, Any]) -> bool:
    return event is not None and all(event.get(name) == value for name, value in fields.items())

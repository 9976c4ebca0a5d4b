"""What lets a task run unattended: a stand-in for the person, and a world that can be rebuilt."""

from collections.abc import Collection
from typing import Any

from planexec_kit.analysis.history import of_kind
from planexec_kit.analysis.metrics import tool_calls
from planexec_kit.errors import JournalError
from planexec_kit.runtime.events import Event
from planexec_kit.runtime.questions import Question
from planexec_kit.runtime.run import Run
from planexec_kit.runtime.tools import Job, Tool


class RepeatableRun(Run):
    """Its journal holds even the long arguments, so that its calls can be made again."""

    def __init__(self, *args: Any, **options: Any) -> None:
        super().__init__(*args, **options)
        self._journal.keeps_arguments = True


def answer_question(question: Question, fact: str | None, cut_short: Collection[str]) -> str:
    """The person approves, gives the one fact that they know, and risks no write twice."""
    if question.kind == "fact":
        return fact or "reject"
    if question.kind == "doubt":
        return "approve" if question.key in cut_short else "reject"
    return "approve"


def restore_world(run: Run) -> set[str]:
    """Repeat a stored run's finished calls on its fresh world, which knows nothing of them.

    Returns the doubts that writes cut short will raise. This world has not seen those writes.
    """
    asked = {event["key"]: event["question"] for event in of_kind(run.events, "question")}
    facts = {
        asked[event["key"]]: None if event["answer"] == "reject" else event["answer"]
        for event in of_kind(run.events, "decision")
    }
    begun = [event["key"] for event in of_kind(run.events, "write")]
    calls = tool_calls(run.events)
    for call in calls:
        tool = run.tools.get(call["tool"])
        if tool and (call["outcome"] == "ok" or call["key"] in begun):
            arguments = arguments_of(call, tool)
            if tool.takes_key:
                arguments["idempotency_key"] = call["key"]
            Job(tool.function, arguments, tool.timeout, tool.retries, facts)()
    unfinished = set(begun) - {call["key"] for call in calls}
    return {f"doubt:{key}:{begun.count(key)}" for key in unfinished}


def arguments_of(call: Event, tool: Tool) -> dict[str, Any]:
    stored = call.get("whole_args", call["args"])
    try:
        return {name: tool.validators[name].validate_python(stored[name]) for name in stored}
    except (KeyError, ValueError):
        raise JournalError(
            f"A stored attempt's call to {tool.name} cannot be made again: the tool has changed, "
            "or the journal lacks a long argument. Delete the journal, or use another folder."
        ) from None

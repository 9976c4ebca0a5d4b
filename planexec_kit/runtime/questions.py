"""What a paused run asks of a person, and which answers it takes."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from planexec_kit.errors import UsageError
from planexec_kit.runtime import values
from planexec_kit.runtime.events import APPROVE_REST, Event, Key
from planexec_kit.runtime.journal import Journal
from planexec_kit.runtime.tools import Tool

CHOICES = {"approval": ("approve", "reject"), "doubt": ("done", "approve", "reject")}


@dataclass(frozen=True)
class Question:
    """Its kind is "approval", "doubt", "fact" or "review"."""

    key: str
    question: str
    kind: str
    # For an approval: each parameter that was made from results, with the steps that gave those.
    sources: Mapping[str, list[str]] = field(default_factory=dict, compare=False, repr=False)

    @classmethod
    def from_event(cls, event: Event) -> "Question":
        sources = (event["about"] or Event()).get("sources", {})
        return cls(event["key"], event["question"], event["kind"], sources)


def answers_to(question: Event) -> tuple[str, ...]:
    """The only answers that it takes; none if it takes any."""
    in_a_loop = Key.parse((question["about"] or question)["key"]).rounds
    rest = (APPROVE_REST,) if question["kind"] == "approval" and in_a_loop else ()
    return CHOICES.get(question["kind"], ()) + rest


class Pending(list[Question]):
    """The open questions. There is usually one, so the first one's fields are here too."""

    @property
    def first(self) -> Question:
        if not self:
            raise UsageError("Nothing is pending: this run is not waiting for a person.")
        return self[0]

    @property
    def key(self) -> str:
        return self.first.key

    @property
    def question(self) -> str:
        return self.first.question

    @property
    def kind(self) -> str:
        return self.first.kind

    @property
    def sources(self) -> Mapping[str, list[str]]:
        return self.first.sources


def decide(journal: Journal, tools: Mapping[str, Tool], key: str, answer: Any, result: Any) -> None:
    """Record a person's answer. The same one twice does nothing; a different one is an error."""
    state = journal.state
    if key not in state.open_questions and key not in state.decisions:
        why = "no longer applies" if key in state.questions else "was never asked"
        waiting = ", ".join(f'"{key}"' for key in state.open_questions) or "nothing"
        raise UsageError(f'"{key}" {why}. Pending: {waiting}.')
    question = state.questions[key]
    choices = answers_to(question)
    if choices and answer not in choices:
        raise UsageError(f'Answer "{key}" with one of: {", ".join(choices)}. Got {answer!r}.')
    if answer is None or answer == "":
        raise UsageError(f'Give an answer to "{key}", or "reject" if there is none.')
    about = question.get("about") or Event()
    wants_result = "outcome" in about and answer != "reject"  # of a write that is known to be done
    if wants_result and answer == "done" and result is not None:
        answer, result = result, None
    if result is not None and (question["kind"], answer) != ("doubt", "done"):
        raise UsageError('A result goes only with "done", for a write in doubt.')
    try:
        answer = values.store(tools.get(about["tool"]) if wants_result else None, answer)
        if result is not None:
            result = values.store(tools.get(about["tool"]), result)
    except ValueError as error:
        raise UsageError(f'Cannot record the answer to "{key}". {error}') from None
    earlier = state.decisions.get(key)
    if earlier is None:
        journal.append("decision", key=key, answer=answer, result=result)
    elif (earlier["answer"], earlier["result"]) != (answer, result):
        raise UsageError(f'"{key}" is already decided: {earlier["answer"]!r}. That cannot change.')

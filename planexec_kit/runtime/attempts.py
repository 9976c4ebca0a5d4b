"""Run one function with a timeout and retries. This part may run in another process."""

import contextvars
import pickle
import queue
import threading
import time
from collections.abc import Callable, Mapping
from copy import deepcopy
from dataclasses import dataclass
from typing import Any, NamedTuple

Facts = Mapping[str, Any]  # question -> a person's answer, or None where nobody knew

# HTTP clients have their own exception classes for these, so they are known by name.
NO_OUTCOME = ("Timeout", "Connection", "TransportError", "URLError", "IncompleteRead")

known_facts: contextvars.ContextVar[Facts] = contextvars.ContextVar("known_facts")


class ToolError(Exception):
    """A tool could not do its job. The message is shown as it is, to people and to the model."""


class MissingFact(Exception):
    """A tool needs something that only a person knows."""


def need_fact(question: str) -> Any:
    """Inside a tool: a person's answer to the question.

    The first time, this raises and the run pauses. Once answered, the tool runs again from its
    top, so ask before changing anything.
    """
    facts = known_facts.get({})
    if question not in facts:
        raise MissingFact(question)
    if facts[question] is None:
        raise ToolError(f"Nobody could answer: {question}")
    return facts[question]


def copy_of(value: Any) -> Any:
    """A deep copy. Pickle is much the quicker, but cannot take a class made inside a function."""
    if type(value) in (str, int, float, bool):
        return value
    try:
        return pickle.loads(pickle.dumps(value))
    except (pickle.PicklingError, AttributeError, TypeError):
        return deepcopy(value)


class Attempt(NamedTuple):
    """How a job ended. The outcome is "ok", "error", "unverified" or "question"."""

    outcome: str
    value: Any  # the result, the error's message or the question
    tries: int
    started: float
    seconds: float


@dataclass
class Job:
    """A function and its arguments, ready to run anywhere."""

    function: Callable[..., Any]
    arguments: dict[str, Any]
    timeout: float | None
    retries: int
    facts: Facts

    def __call__(self) -> Attempt:
        started, clock = time.time(), time.perf_counter()
        outcome, value = self.try_once()
        tries, unknown = 1, outcome == "unverified"
        while outcome in ("error", "unverified") and tries <= self.retries:
            outcome, value = self.try_once()
            tries, unknown = tries + 1, unknown or outcome == "unverified"
        if outcome == "error" and unknown:
            outcome = "unverified"  # a later error does not say what the lost attempt did
        return Attempt(outcome, value, tries, started, time.perf_counter() - clock)

    def try_once(self) -> tuple[str, Any]:
        try:
            return "ok", self.call() if self.timeout is None else self.call_on_time()
        except MissingFact as question:
            return "question", str(question)
        except ToolError as error:
            return "error", str(error)
        except Exception as error:
            kinds = " ".join(kind.__name__ for kind in type(error).__mro__)
            outcome = "unverified" if any(name in kinds for name in NO_OUTCOME) else "error"
            return outcome, f"{type(error).__name__}: {error}".removesuffix(": ")

    def call(self) -> Any:
        # Copies, or a tool that changed its input would make a live run differ from its replay.
        arguments = {name: copy_of(value) for name, value in self.arguments.items()}
        token = known_facts.set(self.facts)
        try:
            return self.function(**arguments)
        finally:
            known_facts.reset(token)

    def call_on_time(self) -> Any:
        box: queue.SimpleQueue[tuple[Any, BaseException | None]] = queue.SimpleQueue()

        def work() -> None:
            try:
                box.put((self.call(), None))
            except BaseException as error:
                box.put((None, error))

        # A daemon thread, because a pool's thread would hold up the process's exit.
        threading.Thread(target=contextvars.copy_context().run, args=[work], daemon=True).start()
        try:
            value, error = box.get(timeout=self.timeout)
        except queue.Empty:
            raise TimeoutError(f"no answer within {self.timeout:g} s.") from None
        if error:
            raise error
        return value

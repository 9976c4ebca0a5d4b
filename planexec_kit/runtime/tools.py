"""A tool is a function that a plan may call. A job is one call of it, ready to run anywhere."""

import contextvars
import functools
import inspect
import os
import pickle
import queue
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from copy import copy, deepcopy
from dataclasses import dataclass, field
from types import MethodType
from typing import (
    Any,
    Literal,
    NamedTuple,
    Protocol,
    Self,
    TypedDict,
    Unpack,
    overload,
    runtime_checkable,
)

from pydantic.fields import FieldInfo

from planexec_kit.errors import UsageError
from planexec_kit.plans.signature import Signature
from planexec_kit.plans.tables import table_in
from planexec_kit.runtime import browser

Function = Callable[..., Any]
Facts = Mapping[str, Any]  # question -> a person's answer, or None where nobody knew
Ending = Literal["ok", "error", "unverified", "question"]

# HTTP clients have their own exception classes for a read with no answer, so they go by name.
NO_ANSWER = ("Timeout", "Connection", "TransportError", "URLError", "IncompleteRead")
OTHER_THREAD = (
    " A tool that has a timeout, is async or runs with workers is on another thread. "
    "Open the connection inside the tool, or with check_same_thread=False."
)

known_facts: contextvars.ContextVar[Facts] = contextvars.ContextVar("known_facts")


class Tool(Signature):
    """A function, with what a run must know to call it safely. It can still be called directly."""

    def __init__(
        self,
        function: Function,
        writes: bool,
        idempotent: bool,
        timeout: float | None,
        retries: int,
        name: str | None = None,
    ) -> None:
        super().__init__(function, writes, name)
        if retries and writes and not idempotent:
            raise UsageError(
                f"{self.name} writes, so a retry could do it twice. "
                "Remove retries, or make it safe to repeat and say idempotent=True."
            )
        if retries < 0 or (timeout is not None and not timeout > 0):
            raise UsageError(f"{self.name} needs a timeout above 0, and retries of 0 or more.")
        functools.update_wrapper(self, function, updated=())
        self.__name__ = self.name
        self.function, self.idempotent = adapted(function, self.fields), idempotent
        self.timeout, self.retries = timeout, retries

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        return self.function(*args, **kwargs)

    def __get__(self, instance: object, owner: type | None = None) -> Self:
        """On a method, each object has a tool of its own."""
        if instance is None or not self.needs_instance:
            return self
        bound = copy(self)
        bound.function, bound.needs_instance = MethodType(self.function, instance), False
        bound.__dict__["__wrapped__"] = bound.function
        return bound


def wraps_a_write(function: object) -> bool:
    """A tool that writes still does so under a new name, a partial or a decorator."""
    if isinstance(function, Tool):
        return function.writes
    is_partial = isinstance(function, functools.partial)
    inner = getattr(function, "func" if is_partial else "__wrapped__", None)
    return inner is not None and wraps_a_write(inner)


def adapted(function: Function, fields: Mapping[str, FieldInfo]) -> Function:
    """The function, given a value for a default that is a `Field`, and a DataFrame for rows."""
    signature = inspect.signature(function)
    unset = {
        name: field
        for name, field in fields.items()
        if not field.is_required() and signature.parameters[name].default is not field.default
    }
    tables = {name: kind for name, field in fields.items() if (kind := table_in(field.annotation))}

    @functools.wraps(function)
    def call(*args: Any, **kwargs: Any) -> Any:
        for name in unset.keys() - signature.bind_partial(*args, **kwargs).arguments.keys():
            kwargs[name] = unset[name].get_default(call_default_factory=True)
        kwargs |= {n: kind(kwargs[n]) for n, kind in tables.items() if kwargs.get(n) is not None}
        return function(*args, **kwargs)

    return call if unset or tables else function


class Options(TypedDict, total=False):
    writes: bool
    idempotent: bool
    timeout: float | None
    retries: int
    name: str | None


@runtime_checkable
class LangChainTool(Protocol):
    def get_input_jsonschema(self) -> dict[str, Any]: ...


@overload
def tool(function: Function | LangChainTool, /, **options: Unpack[Options]) -> Tool: ...
@overload
def tool(**options: Unpack[Options]) -> Callable[[Function | LangChainTool], Tool]: ...
def tool(
    function: Function | LangChainTool | None = None,
    /,
    *,
    writes: bool = False,
    idempotent: bool = False,
    timeout: float | None = None,
    retries: int = 0,
    name: str | None = None,
) -> Tool | Callable[[Function | LangChainTool], Tool]:
    """Make a function, or a LangChain tool, a tool. Plain `@tool` declares it read-only.

    writes: it has a side effect, so it needs permission and is never repeated blindly.
    idempotent: repeating it is safe. It gets a stable `idempotency_key` if it has that parameter.
    timeout: seconds to wait for each attempt.
    retries: how many more attempts to make after one fails or times out.
    name: what plans call it, if not the function's own name.
    """

    def decorate(function: Function | LangChainTool) -> Tool:
        if isinstance(function, LangChainTool):
            from planexec_kit.bridges.langchain import as_function  # lazily: it is optional

            function = as_function(function)
        if not callable(function):
            raise UsageError(f"A tool is made from a function, not a {type(function).__name__}.")
        return Tool(function, writes or wraps_a_write(function), idempotent, timeout, retries, name)

    return decorate if function is None else decorate(function)


class ToolError(Exception):
    """A tool could not do its job, and changed nothing. People and the model see the message."""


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
    """How a job ended. "unverified" means that nobody knows what it did."""

    outcome: Ending
    value: Any  # the result, the error's message or the question
    tries: int
    started: float
    seconds: float


@dataclass
class Job:
    """A function and its arguments, with a timeout and retries. It may run in another process."""

    function: Callable[..., Any]
    arguments: dict[str, Any]
    timeout: float | None
    retries: int
    facts: Facts
    writes: bool = False
    # Dask runs two jobs that look alike only once, though the world may have changed between them.
    serial: bytes = field(default_factory=lambda: os.urandom(8))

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

    def try_once(self) -> tuple[Ending, Any]:
        try:
            return "ok", self.call() if self.timeout is None else self.call_on_time()
        except MissingFact as question:
            return "question", str(question)
        except ToolError as error:
            return "error", str(error)
        except Exception as error:
            kinds = " ".join(kind.__name__ for kind in type(error).__mro__)
            # A write may have acted before it raised. Only a ToolError says that it did not.
            unknown = self.writes or any(name in kinds for name in NO_ANSWER)
            message = f"{type(error).__name__}: {error}".removesuffix(": ")
            if "same thread" in message:
                message += OTHER_THREAD
            return "unverified" if unknown else "error", message

    def call(self) -> Any:
        # Copies, or a tool that changed its input would make a live run differ from its replay.
        arguments = {name: copy_of(value) for name, value in self.arguments.items()}
        token = known_facts.set(self.facts)
        try:
            result = self.function(**arguments)
            if inspect.isawaitable(result):
                from planexec_kit.runtime.awaiting import wait_for  # asyncio is slow to import

                result = wait_for(result, self.timeout)
            # A generator's work, or a cursor's, is part of the call.
            return list(result) if isinstance(result, Iterator) else result
        finally:
            known_facts.reset(token)

    def call_on_time(self) -> Any:
        if browser.IN_BROWSER and self.timeout:
            return browser.call_on_time(self.call, self.timeout)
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

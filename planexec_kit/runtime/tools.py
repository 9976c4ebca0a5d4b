"""A tool is a function that a plan may call. Its signature and docstring are its schema."""

import functools
import inspect
from collections.abc import Callable
from typing import Any, overload

from planexec_kit.errors import UsageError
from planexec_kit.plans.signature import Signature
from planexec_kit.runtime.attempts import ToolError, need_fact

__all__ = ["Tool", "ToolError", "need_fact", "tool"]

Function = Callable[..., Any]


class Tool(Signature):
    """A function, with what a run must know to call it safely. It can still be called directly."""

    def __init__(
        self,
        function: Function,
        writes: bool,
        idempotent: bool,
        timeout: float | None,
        retries: int,
    ) -> None:
        super().__init__(function, writes)
        if inspect.iscoroutinefunction(function):
            raise UsageError(f"{self.name} is async. A tool is a plain function: use def.")
        if retries and writes and not idempotent:
            raise UsageError(
                f"{self.name} writes, so a retry could do it twice. "
                "Remove retries, or make it safe to repeat and say idempotent=True."
            )
        if retries < 0 or (timeout is not None and not timeout > 0):
            raise UsageError(f"{self.name} needs a timeout above 0, and retries of 0 or more.")
        functools.update_wrapper(self, function, updated=())
        self.function, self.idempotent = function, idempotent
        self.timeout, self.retries = timeout, retries

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        return self.function(*args, **kwargs)


@overload
def tool(function: Function, /) -> Tool: ...
@overload
def tool(
    *, writes: bool = ..., idempotent: bool = ..., timeout: float | None = ..., retries: int = ...
) -> Callable[[Function], Tool]: ...
def tool(
    function: Function | None = None,
    /,
    *,
    writes: bool = False,
    idempotent: bool = False,
    timeout: float | None = None,
    retries: int = 0,
) -> Tool | Callable[[Function], Tool]:
    """Make a function a tool. Plain `@tool` declares it read-only.

    writes: it has a side effect, so it needs permission and is never repeated blindly.
    idempotent: repeating it is safe. It gets a stable `idempotency_key` if it has that parameter.
    timeout: seconds to wait for each attempt.
    retries: how many more attempts to make after one fails or times out.
    """

    def decorate(function: Function) -> Tool:
        return Tool(function, writes, idempotent, timeout, retries)

    return decorate if function is None else decorate(function)

"""Python in a browser has no threads. What the runtime does with one, it does there without."""

import sys
import time
from collections.abc import Awaitable, Callable
from typing import Any

IN_BROWSER = sys.platform == "emscripten"


def call_on_time(call: Callable[[], Any], timeout: float) -> Any:
    """Nothing can give up on the call while it runs. So it ends, and a late answer is dropped."""
    start = time.perf_counter()
    try:
        return call()
    finally:
        if time.perf_counter() - start > timeout:
            raise TimeoutError(f"no answer within {timeout:g} s.") from None


def wait_for(result: Awaitable[Any], timeout: float | None) -> Any:
    """On the browser's own event loop, where the browser can suspend a cell meanwhile."""
    import asyncio

    from pyodide.ffi import can_run_sync, run_sync

    if not can_run_sync():
        getattr(result, "close", list)()  # or Python would warn that it was never awaited
        raise NotImplementedError(
            "An async tool cannot run in this browser, or from a widget in any. "
            "Make it a plain function, or install the kit."
        )
    task = asyncio.ensure_future(asyncio.wait_for(result, timeout))
    run_sync(asyncio.wait([task]))  # an exception that passed through it would show in the cell
    return task.result()

"""Async tools run on one event loop of the kit's own, since Jupyter's is busy with the cell."""

import asyncio
import os
import threading
from collections.abc import Awaitable
from contextlib import suppress
from typing import Any

from planexec_kit.runtime import browser

# One for all calls, so that a client which tools share stays on the loop that it was opened on.
loops: dict[tuple[int, int], asyncio.AbstractEventLoop] = {}  # by process and depth
starting = threading.Lock()
here = threading.local()
GRACE = 0.1  # seconds: the job gives up first, and says why


def wait_for(result: Awaitable[Any], timeout: float | None) -> Any:
    """What it comes to. It is cancelled when the time is up, or the user interrupts."""
    if browser.IN_BROWSER:
        return browser.wait_for(result, timeout)

    async def awaited() -> Any:
        return await result

    future = asyncio.run_coroutine_threadsafe(awaited(), loop())
    try:
        return future.result(timeout and timeout + GRACE)
    finally:
        future.cancel()


def loop() -> asyncio.AbstractEventLoop:
    """An async tool that starts a run holds its loop up, so that run's tools get the next one."""
    key = os.getpid(), getattr(here, "depth", 0) + 1
    with starting:
        if key not in loops:
            loops[key] = asyncio.new_event_loop()
            threading.Thread(target=serve, args=(loops[key], key[1]), daemon=True).start()
        return loops[key]


def serve(loop: asyncio.AbstractEventLoop, depth: int) -> None:
    here.depth = depth
    while True:
        with suppress(SystemExit, KeyboardInterrupt):  # whoever waits for that tool gets it too
            loop.run_forever()

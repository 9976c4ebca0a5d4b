"""The journal: an append-only list of events, in memory or on a file."""

import os
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

from planexec_kit.errors import JournalError
from planexec_kit.runtime.journal_file import JournalFile
from planexec_kit.runtime.large_values import LargeValues
from planexec_kit.runtime.state import FORMAT, VERSION, Event, State

Listener = Callable[[Event], object]


class Journal:
    """Everything that a run did, in order. `state` indexes it."""

    def __init__(
        self,
        goal: str | None,
        path: str | os.PathLike[str] | None,
        listener: Listener | None = None,
    ) -> None:
        self.goal = goal  # None accepts whatever goal the file has
        self.events: list[Event] = []
        self.state = State()
        self.large_values = LargeValues()
        self.listener = listener
        self.file = None if path is None else JournalFile(path)
        self.mutex = threading.RLock()  # stop() and change_goal() may come from another thread
        self.holders = 0
        self.file_lock = ExitStack()
        self.catch_up()

    def catch_up(self) -> None:
        """Read what other processes have appended."""
        if self.file is None:
            return
        for event in self.file.read_new():
            try:
                self.large_values.fill_in(event)
                self.state.apply(event)
            except (LookupError, TypeError, AttributeError):
                raise self.file.damaged() from None
            self.events.append(event)
        if self.events and self.goal is not None and self.goal not in self.state.goals:
            raise JournalError(
                f"{self.file.path.name} holds a run with another goal: {self.state.goals[-1]!r}. "
                "Pass that goal to resume it, or choose another path."
            )

    @contextmanager
    def held(self) -> Iterator[None]:
        """Hold the right to append. Nested holds, as from inside a tool, share one lock."""
        try:
            with self.mutex:
                self.holders += 1
                if self.holders == 1:
                    self.take()
            yield
        except BaseException as error:
            if self.holders == 1 and not isinstance(error, Exception):
                self.reread()  # an interrupt may have fallen between the disk and the index
            raise
        finally:
            with self.mutex:
                self.holders -= 1
                if self.holders == 0:
                    self.file_lock.close()

    def take(self) -> None:
        if self.file:
            self.file_lock.enter_context(self.file.locked())
            self.catch_up()
        if not self.events:
            header = {"format": FORMAT, "version": VERSION, "event": "run", "at": time.time()}
            self.add(header | {"id": os.urandom(8).hex(), "goal": self.goal})

    def reread(self) -> None:
        self.state = State()
        if self.file:
            self.file, self.events = JournalFile(self.file.path), []
            self.large_values = LargeValues()
        for event in self.events:
            self.state.apply(event)
        self.catch_up()

    def append(self, kind: str, /, **fields: Any) -> Event:
        return self.add({"event": kind, "at": time.time(), **fields})

    def add(self, event: Event) -> Event:
        with self.mutex:
            if self.file:
                self.large_values.write(event, self.file.append)
            self.events.append(event)
            self.state.apply(event)
        if self.listener is not None:
            self.listener(event)
        return event

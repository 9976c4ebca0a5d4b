"""A journal on disk: JSON Lines, synced line by line, with one writer at a time."""

import json
import logging
import os
import re
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from io import FileIO
from pathlib import Path
from typing import Any, cast

from planexec_kit.errors import JournalError
from planexec_kit.runtime import json_lines
from planexec_kit.runtime.events import FORMAT, VERSION, Event
from planexec_kit.runtime.values import digest

OPENING = f'{{"format":"{FORMAT}"'.encode()
LINE = re.compile(rb'(.*),"crc":"([0-9a-f]{8})"\}\s*', re.DOTALL)
BOM = b"\xef\xbb\xbf"
LARGE_RESULT = 1_000  # characters of JSON


class JournalFile:
    """Each line ends in a checksum of all lines so far, so a changed or lost line is noticed.

    A large result is written once. On disk, a later one that equals it has "same_as": its key.
    """

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.path = Path(path).expanduser().resolve()
        self.size = self.lines = self.checksum = 0  # of what has been read or written so far
        self.last_line = b""  # with any blank lines after it
        self.large_keys: dict[str, str] = {}  # a large result's digest -> the key that holds it
        self.large_values: dict[str, Any] = {}  # that key -> the value
        self.writer: FileIO | None = None

    @property
    def has_header(self) -> bool:
        return bool(self.last_line.strip())

    def read_new(self) -> Iterator[Event]:
        """The events appended since the last look. A torn last line is not one of them."""
        try:
            with self.path.open("rb") as file:
                file.seek(self.size - len(self.last_line))
                if file.read(len(self.last_line)) != self.last_line:
                    raise self.replaced()
                for line in file:
                    if self.is_torn(line):
                        break
                    if line.strip():
                        yield self.decode(line.removeprefix(BOM))
                    self.advance(line)
        except FileNotFoundError:
            if self.size:
                raise self.replaced() from None
        except OSError as error:
            raise JournalError(f"Cannot read {self.path.name}: {error.strerror}.") from None

    def is_torn(self, line: bytes) -> bool:
        if line.endswith(b"\n") or LINE.fullmatch(line):
            return False
        # A first line is torn only if it is the start of ours: never cut somebody's other file.
        return self.has_header or line.isspace() or OPENING.startswith(line[: len(OPENING)])

    def decode(self, line: bytes) -> Event:
        fields = json_lines.parse(line) or {}
        event = cast(Event, fields)
        if not self.has_header:
            self.check_header(event, line)
        match = LINE.fullmatch(line)
        if not (event and match and zlib.crc32(match[1], self.checksum) == int(match[2], 16)):
            raise self.damaged()
        self.checksum = int(fields.pop("crc"), 16)
        try:
            if event["event"] == "result" and "same_as" in event:
                event["value"] = self.large_values[event.pop("same_as")]
            elif name := large_digest(event):
                self.remember(name, event)
        except (LookupError, TypeError):
            raise self.damaged() from None
        return event

    def check_header(self, header: Event, line: bytes) -> None:
        if header.get("format") != FORMAT and not line.startswith(OPENING):
            raise JournalError(f"{self.path.name} is not a run's journal: line 1 names no format.")
        if not isinstance(header.get("version"), int):
            raise self.damaged()
        if not 1 <= header["version"] <= VERSION:
            raise JournalError(
                f"{self.path.name} has format version {header['version']}, and this kit reads "
                f"up to version {VERSION}. Upgrade to a newer planexec-kit. The file is untouched."
            )

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Be the only writer, or fail at once."""
        from filelock import Timeout  # lazily: a run in memory never needs it

        with ExitStack() as stack:
            try:
                stack.enter_context(json_lines.lock(self.path, wait=False))
            except Timeout:
                raise JournalError(
                    f"{self.path.name} is in use by another process or Run. "
                    "Wait for it to finish or pause, then try again."
                ) from None
            except OSError as error:
                raise self.unwritable(error) from None
            try:
                yield
            finally:
                if self.writer:
                    self.writer.close()
                    self.writer = None

    def append(self, event: Event) -> None:
        """Return only once the event is on the disk."""
        name = large_digest(event)
        if name in self.large_keys:
            event = event | {"same_as": self.large_keys[name]}
            del event["value"]
        body = json_lines.encode(event, json_lines.COMPACT).removesuffix(b"}\n")
        checksum = zlib.crc32(body, self.checksum)
        line = b'%s,"crc":"%08x"}\n' % (body, checksum)
        if self.size and not self.last_line.endswith(b"\n"):  # as some editors leave a file
            line = b"\n" + line
        try:
            json_lines.append(self.writer or self.open_for_writing(), line, self.size)
        except OSError as error:
            raise self.unwritable(error) from None
        self.checksum = checksum
        self.advance(line)
        if name and name not in self.large_keys:
            self.remember(name, event)

    def open_for_writing(self) -> FileIO:
        if self.path.exists() and self.path.stat().st_size > self.size:
            logging.getLogger(__name__).warning(
                "Dropped the half-written last line of %s. Earlier lines are whole.", self.path.name
            )
        self.writer = json_lines.open_after(self.path, self.size)
        return self.writer

    def advance(self, line: bytes) -> None:
        self.size += len(line)
        self.lines += line.count(b"\n")
        self.last_line = self.last_line + line if line.isspace() else line

    def remember(self, name: str, event: Event) -> None:
        self.large_keys[name], self.large_values[event["key"]] = event["key"], event["value"]

    def damaged(self) -> JournalError:
        return JournalError(
            f"{self.path.name} is damaged at line {self.lines + 1}: it was changed, or a line "
            "before it is missing. The file is untouched; restore it from a copy."
        )

    def replaced(self) -> JournalError:
        return JournalError(
            f"{self.path.name} was deleted or replaced after this Run read it. Make a new Run."
        )

    def unwritable(self, error: OSError) -> JournalError:
        return JournalError(
            f"Cannot write {self.path.name}: {error.strerror}. "
            "What it already holds is safe. Mend that, then call go() again."
        )


def large_digest(event: Event) -> str:
    """A large result's digest, or "" for any other event."""
    text = json.dumps(event.get("value")) if event["event"] == "result" else ""
    return digest(text) if len(text) > LARGE_RESULT else ""

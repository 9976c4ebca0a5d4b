"""A journal on disk: JSON Lines, synced line by line, with one writer at a time."""

import json
import logging
import os
import re
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from io import FileIO
from pathlib import Path

from planexec_kit.errors import JournalError
from planexec_kit.runtime.state import FORMAT, VERSION, Event

OPENING = f'{{"format":"{FORMAT}"'.encode()
LINE = re.compile(rb'(.*),"crc":"([0-9a-f]{8})"\}\s*', re.DOTALL)
BOM = b"\xef\xbb\xbf"

encode = json.JSONEncoder(ensure_ascii=False, separators=(",", ":")).encode
sync = getattr(os, "fdatasync", os.fsync)


class JournalFile:
    """Each line ends in a checksum of all lines so far, so a changed or lost line is noticed."""

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.path = Path(path).expanduser().resolve()
        self.size = self.lines = self.checksum = 0  # of what has been read or written so far
        self.last_line = b""
        self.has_header = False
        self.writer: FileIO | None = None

    def read_new(self) -> Iterator[Event]:
        """The events appended since the last look. A torn last line is not one of them."""
        try:
            with self.path.open("rb") as file:
                file.seek(self.size - len(self.last_line))
                if file.read(len(self.last_line)) != self.last_line:
                    raise self.replaced()
                for line in file:
                    if line.strip() and not self.is_torn(line):
                        yield self.decode(line.removeprefix(BOM))
                        self.advance(line)
                    elif line.endswith(b"\n"):
                        is_blank = self.last_line[-1:] in (b"", b"\n")  # or ends the line before
                        self.size, self.last_line = self.size + len(line), self.last_line + line
                        self.lines += is_blank
        except FileNotFoundError:
            if self.size:
                raise self.replaced() from None
        except OSError as error:
            raise JournalError(f"Cannot read {self.path.name}: {error.strerror}.") from None

    def is_torn(self, line: bytes) -> bool:
        if line.endswith(b"\n") or LINE.fullmatch(line):
            return False
        # A first line is torn only if it is the start of ours: never cut somebody's other file.
        return self.has_header or line[: len(OPENING)] == OPENING[: len(line)]

    def decode(self, line: bytes) -> Event:
        try:
            event = json.loads(line)
        except (ValueError, RecursionError):
            event = None
        if not self.has_header:
            self.check_header(event, line)
        match = LINE.fullmatch(line)
        checksum = zlib.crc32(match[1], self.checksum) if match else None
        if not (match and isinstance(event, dict) and checksum == int(match[2], 16)):
            raise self.damaged()
        self.checksum = int(event.pop("crc"), 16)
        return event

    def check_header(self, header: object, line: bytes) -> None:
        if not isinstance(header, dict) or header.get("format") != FORMAT:
            if line.startswith(OPENING):
                raise self.damaged()
            raise JournalError(f"{self.path.name} is not a run's journal: line 1 names no format.")
        if not isinstance(header.get("version"), int):
            raise self.damaged()
        if header["version"] != VERSION:
            raise JournalError(
                f"{self.path.name} has format version {header['version']}, and this kit reads "
                f"version {VERSION}. Upgrade to a newer planexec-kit. The file is untouched."
            )

    def damaged(self) -> JournalError:
        return JournalError(
            f"{self.path.name} is damaged at line {self.lines + 1}: it was changed, or a line "
            "before it is missing. The file is untouched; restore it from a copy."
        )

    def replaced(self) -> JournalError:
        return JournalError(
            f"{self.path.name} was deleted or replaced after this Run read it. Make a new Run."
        )

    def advance(self, line: bytes) -> None:
        self.size, self.lines, self.last_line = self.size + len(line), self.lines + 1, line
        self.has_header = True

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Be the only writer. The operating system drops the lock if this process dies."""
        from filelock import FileLock, Timeout  # lazily: a run in memory never needs it

        with ExitStack() as stack:
            try:
                self.path.parent.mkdir(parents=True, exist_ok=True)
                stack.enter_context(FileLock(f"{self.path}.lock", timeout=0, thread_local=False))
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
        body = encode(event)[:-1].encode(errors="backslashreplace")
        checksum = zlib.crc32(body, self.checksum)
        line = b'%s,"crc":"%08x"}\n' % (body, checksum)
        try:
            writer = self.writer or self.open_for_writing()
            rest = line
            while rest:
                rest = rest[writer.write(rest) :]
            sync(writer.fileno())
        except OSError as error:
            if self.writer:
                with suppress(OSError):
                    self.writer.truncate(self.size)
            raise self.unwritable(error) from None
        self.checksum = checksum
        self.advance(line)

    def open_for_writing(self) -> FileIO:
        self.writer = FileIO(self.path, "a")
        if self.writer.tell() > self.size:
            logging.getLogger(__name__).warning(
                "Dropped the half-written last line of %s. Earlier lines are whole.", self.path.name
            )
            self.writer.truncate(self.size)
        if self.last_line and not self.last_line.endswith(b"\n"):
            self.size += self.writer.write(b"\n")
            self.last_line += b"\n"
        if self.size == 0 and os.name == "posix":  # a new file's name must survive a power cut too
            folder = os.open(self.path.parent, os.O_RDONLY)
            with suppress(OSError):
                os.fsync(folder)
            os.close(folder)
        return self.writer

    def unwritable(self, error: OSError) -> JournalError:
        return JournalError(
            f"Cannot write {self.path.name}: {error.strerror}. "
            "What it already holds is safe. Mend that, then call go() again."
        )

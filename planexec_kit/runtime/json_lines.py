"""What journals and recordings share: JSON Lines files that survive a crash."""

import json
import os
from collections.abc import Mapping
from contextlib import AbstractContextManager, suppress
from io import FileIO
from pathlib import Path
from typing import Any

SPACED = json.JSONEncoder(ensure_ascii=False)
COMPACT = json.JSONEncoder(ensure_ascii=False, separators=(",", ":"))
sync = getattr(os, "fdatasync", os.fsync)  # the first is quicker, but not every system has it


def encode(record: Mapping[str, object], style: json.JSONEncoder = SPACED) -> bytes:
    # Half a surrogate pair has no UTF-8 form; its backslash form is the same character in JSON.
    return style.encode(record).encode(errors="backslashreplace") + b"\n"


def parse(line: bytes) -> dict[str, Any] | None:
    """The JSON object on a line, or None if the line holds anything else."""
    try:
        record = json.loads(line)
    except (ValueError, RecursionError):
        return None
    return record if isinstance(record, dict) else None


def lock(path: Path, wait: bool) -> AbstractContextManager[object]:
    """The right to write to `path`. The operating system drops it if this process dies."""
    from filelock import FileLock  # lazily: reading needs no lock

    path.parent.mkdir(parents=True, exist_ok=True)
    return FileLock(f"{path}.lock", timeout=-1 if wait else 0, thread_local=False)


def open_after(path: Path, size: int) -> FileIO:
    """Open a file to append after its first `size` bytes, which cuts off a torn last line."""
    file = FileIO(path, "a")
    if file.tell() > size:
        file.truncate(size)
    if size == 0 and os.name == "posix":  # a new file's name must survive a power cut too
        folder = os.open(path.parent, os.O_RDONLY)
        with suppress(OSError):
            os.fsync(folder)
        os.close(folder)
    return file


def append(file: FileIO, data: bytes, size: int) -> None:
    """Return once `data` is on the disk. On failure, cut the file back to the `size` it had."""
    try:
        while data:
            data = data[file.write(data) :]
        sync(file.fileno())
    except OSError:
        with suppress(OSError):
            file.truncate(size)
        raise

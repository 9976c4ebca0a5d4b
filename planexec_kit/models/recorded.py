"""A real model's replies, stored by request and played back. docs/journal.md has the format."""

import hashlib
import json
import os
import threading
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from planexec_kit.errors import ModelError
from planexec_kit.runtime.journal import append_synced, as_bytes, lock, open_after
from planexec_kit.runtime.model import Message, Model, Reply
from planexec_kit.runtime.tools import IN_BROWSER
from planexec_kit.runtime.values import without_keys

Record = dict[str, Any]  # One line of a recording: a request and its reply.

FORMAT, VERSION = "planexec-recording", 2
HEADER = f'{{"format": "{FORMAT}", "version": {VERSION}}}\n'.encode()  # version 1 is laid out alike
FIELDS: dict[str, Any] = {
    "key": str,
    "reply": str,
    "model": str,
    "usage": dict,
    "seconds": int | float | None,
    "cut_off": bool,
}
_used_log_lock = threading.Lock()


class RecordedModel:
    """Replays the recording at `path`. Given a `live` model, it records what is missing."""

    source = "recorded"

    def __init__(self, path: str | os.PathLike[str], live: Model | None = None) -> None:
        self.path = Path(path).absolute()
        self.live = live
        self._records, _ = _read(self.path)

    def __call__(self, messages: list[Message], tools: Sequence[dict[str, Any]] = ()) -> Reply:
        key = request_key(messages, tools)
        if key not in self._records:
            self._records, _ = _read(self.path)  # Another process may have recorded it since.
        record = self._records.get(key) or self._record(key, messages, tools)
        _log_use(self.path.stem, key)
        return Reply(
            record["reply"],
            prompt_tokens=record["usage"].get("prompt_tokens"),
            completion_tokens=record["usage"].get("completion_tokens"),
            seconds=record["seconds"],
            cut_off=record["cut_off"],
            model=record["model"],
            source=self.source,
            tool_calls=record.get("tool_calls", ()),
        )

    def __repr__(self) -> str:
        names = {record["model"] for record in self._records.values()}
        if self.live:
            names.add(name_of(self.live))
        return f"recorded replies of {' and '.join(sorted(names))}" if names else "empty recording"

    def _record(self, key: str, messages: list[Message], tools: Sequence[dict[str, Any]]) -> Record:
        if self.live is None:
            way = "set PLANEXEC_MODEL and PLANEXEC_BASE_URL (see docs/guide.md)"
            if IN_BROWSER:
                way = "the browser edition has none, so install the kit (see docs/installing.md)"
            raise ModelError(
                f'The recording "{self.path.stem}" has no reply to this request. It holds only '
                "the requests as first written, so a changed goal, tool or prompt needs a live "
                f"model: {way}, or undo the change."
            )
        said = self.live(messages, tools=tools) if tools else self.live(messages)
        reply = Reply(said) if isinstance(said, str) else said
        if not (isinstance(reply, Reply) and isinstance(reply.text, str)):
            raise ModelError("A model must return a str, or a Reply whose text is one.")
        record: Record = {
            "key": key,
            "reply": reply.text,
            "model": reply.model or name_of(self.live),
            "settings": getattr(self.live, "accepted", {}),
            "usage": {
                "prompt_tokens": reply.prompt_tokens,
                "completion_tokens": reply.completion_tokens,
            },
            "seconds": reply.seconds,
            "cut_off": reply.cut_off,
            "messages": [m | {"content": without_keys(m["content"] or "")} for m in messages],
        }
        native = {"tools": tools, "tool_calls": reply.tool_calls}
        record |= {name: given for name, given in native.items() if given}
        with _writing(self.path):
            records, content = _read(self.path)
            if key not in records:  # If another writer got there first, its reply stands.
                line = _encode(record)
                if not content.endswith(b"\n"):
                    line = (b"\n" if content else HEADER) + line
                with open_after(self.path, len(content)) as file:
                    append_synced(file, line, len(content))
                records[key] = record
        self._records = records
        return records[key]


def name_of(model: Model) -> str:
    """Never its repr, which may show a key."""
    return str(getattr(model, "name", None) or getattr(model, "__name__", type(model).__name__))


def request_key(messages: list[Message], tools: Sequence[dict[str, Any]] = ()) -> str:
    """The hash that a reply is stored under. Any change to the messages or tools changes it."""
    said = [[m["role"], m["content"], *m.get("tool_calls", ())] for m in messages]
    text = json.dumps([*said, *tools], sort_keys=True)
    return hashlib.sha256(text.encode("ascii")).hexdigest()[:24]


def recorded_keys(path: str | os.PathLike[str]) -> set[str]:
    """The key of every reply in a recording."""
    return set(_read(Path(path))[0])


def prune(path: str | os.PathLike[str], keep: Collection[str]) -> int:
    """Remove the replies whose keys are not in `keep`, and return how many went."""
    path = Path(path)
    with _writing(path):
        records, _ = _read(path)
        kept = [record for key, record in records.items() if key in keep]
        if len(kept) < len(records):
            draft = path.with_suffix(".part")
            draft.write_bytes(HEADER + b"".join(map(_encode, kept)))
            draft.replace(path)
    return len(records) - len(kept)


def _read(path: Path) -> tuple[dict[str, Record], bytes]:
    """The records by key, and the file's bytes without a torn last line."""
    try:
        content = path.read_bytes()
    except FileNotFoundError:
        content = b""
    except OSError as error:
        raise ModelError(f"Cannot read the recording {path.name}: {error.strerror}.") from None
    whole, newline, last = content.rpartition(b"\n")
    if _parse(last) is None and (whole or HEADER.startswith(last)):
        content = whole + newline
    lines = content.splitlines()
    header = _parse(lines[0] if lines else HEADER) or {}
    if header.get("format") != FORMAT:
        raise ModelError(f"Line 1 of {path.name} is not a recording's header. Check the path.")
    if header.get("version") not in (1, VERSION):
        raise ModelError(
            f"Line 1 of the recording {path.name} gives format version {header.get('version')}, "
            f"and this kit reads versions up to {VERSION}. Update the kit."
        )
    records: dict[str, Record] = {}
    for number, line in enumerate(lines[1:], start=2):
        record = _parse(line) or {}
        if all(name in record and isinstance(record[name], FIELDS[name]) for name in FIELDS):
            records.setdefault(record["key"], record)
        elif line.strip():
            raise ModelError(
                f"Line {number} of the recording {path.name} is damaged. "
                "Restore the file, or delete that line and record it again."
            )
    return records, content


def _encode(record: Record) -> bytes:
    return as_bytes(json.dumps(record, ensure_ascii=False) + "\n")


def _parse(line: bytes) -> Record | None:
    """The JSON object on a line, or None if the line holds anything else."""
    try:
        record = json.loads(line)
    except (ValueError, RecursionError):
        return None
    return record if isinstance(record, dict) else None


@contextmanager
def _writing(path: Path) -> Iterator[None]:
    """Keep other threads and processes from writing to this recording."""
    try:
        with lock(path, wait=True):
            yield
    except OSError as error:
        raise ModelError(f"Cannot write the recording {path.name}: {error.strerror}.") from None


def _log_use(name: str, key: str) -> None:
    """Note a reply as used, so that the ones that nothing asks for can be found and pruned."""
    if log := os.environ.get("PLANEXEC_USED_LOG"):
        with _used_log_lock, Path(log).open("a", encoding="utf-8") as file:
            file.write(f"{name} {key}\n")

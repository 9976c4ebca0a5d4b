"""Replace a file in one step."""

from pathlib import Path
from uuid import uuid4


def write_whole(path: Path, content: bytes) -> None:
    """An interrupt or a full disk leaves the old file or the new one, never half of one."""
    draft = path.with_name(f".{uuid4().hex}.part")  # two threads may write one file
    try:
        draft.write_bytes(content)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)

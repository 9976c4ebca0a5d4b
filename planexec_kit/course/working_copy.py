"""Copies of a learner's own files, for an agent to change. The originals are only ever read."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory, mkdtemp

from planexec_kit.errors import KitError

# SQLite may keep its newest rows, or what undoes half a change, in a file beside the database.
ENDINGS = ("", "-wal", "-journal")


def copy_database(database: str | os.PathLike[str], folder: str | os.PathLike[str]) -> Path:
    """Copy a SQLite database into an empty folder, and give the copy's path.

    SQLite's own backup is not used: merely to open a database can change the files beside it.
    """
    original, copy = Path(database).expanduser().resolve(), Path(folder, Path(database).name)
    if not original.is_file():
        raise KitError(f"There is no file {database}. Give the path of a SQLite database.")

    def parts() -> dict[str, tuple[int, int]]:
        files = {ending: Path(f"{original}{ending}") for ending in ENDINGS}
        stats = {ending: file.stat() for ending, file in files.items() if file.exists()}
        return {ending: (stat.st_size, stat.st_mtime_ns) for ending, stat in stats.items()}

    before = parts()
    for ending in before:
        shutil.copyfile(f"{original}{ending}", f"{copy}{ending}")
    if parts() != before:
        raise KitError(f"{database} changed as it was copied. Close what uses it, and try again.")
    return copy


class WorkingCopy:
    """A temporary folder with a copy of `source`, and of a database that may be anywhere."""

    def __init__(self, source: str | os.PathLike[str], database: str | os.PathLike[str]) -> None:
        self._source = Path(source).expanduser().absolute()
        self._original = self._source / Path(database).expanduser()
        self._scratch = TemporaryDirectory()
        self.folder = Path(self._scratch.name, "copy")
        self.database = self.folder / self._original.name

    def renew(self) -> None:
        """Start again from the originals. A link becomes a file, so that none leads back."""
        if not self._source.is_dir():
            raise KitError(f"{self._source} is not a folder. Name the one that holds your files.")
        self._remove()
        folders = list(os.walk(self._source, followlinks=True))  # now, in case it holds the copy
        self.folder.mkdir()
        copy_database(self._original, self.folder)
        taken = {Path(f"{self.database}{ending}") for ending in ENDINGS}
        for folder, _, names in folders:
            inside = self.folder / Path(folder).relative_to(self._source)
            inside.mkdir(exist_ok=True)
            for name in names:
                if Path(folder, name).is_file() and inside / name not in taken:
                    shutil.copyfile(Path(folder, name), inside / name)

    @contextmanager
    def set_aside(self) -> Iterator[None]:
        """Move the copy out of the way of those that the `with` block makes, then put it back."""
        if not self.folder.exists():
            self.renew()
        kept = self.folder.rename(Path(mkdtemp(dir=self._scratch.name), "kept"))
        try:
            yield
        finally:
            self._remove()
            kept.rename(self.folder)

    def _remove(self) -> None:
        if self.folder.exists():
            shutil.rmtree(self.folder)

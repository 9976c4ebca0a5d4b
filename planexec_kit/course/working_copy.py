"""Copies of a learner's own files, for an agent to change.

An original is only read. Each copy is a new file in a new folder, so no earlier one is lost.
"""

import csv
import io
import os
import re
import shutil
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from itertools import count
from pathlib import Path

from planexec_kit.course.spreadsheet import FORMULA
from planexec_kit.course.whole_file import write_whole
from planexec_kit.errors import KitError, ToolError
from planexec_kit.tickets.columns import no_intent_column
from planexec_kit.tickets.reader import read_table

COPIES = Path("working_copies")  # beside the notebook, where the browser edition keeps it too
MARK = ".planexec-copies"  # so that a site or a handout leaves the folder out
# SQLite may keep its newest rows, or what undoes half a change, in a file beside the database.
ENDINGS = ("", "-wal", "-journal")
SQLITE = b"SQLite format 3\0"
SIGNED_NUMBER = re.compile(r"[-+][\W\d]*(\d[eE][-+]?\d+)?")  # it only looks like a formula


@dataclass
class TableCopy:
    """A CSV file that holds a header and its rows, and nothing else."""

    path: Path
    columns: list[str]
    separator: str

    def read(self) -> list[dict[str, str]]:
        """The rows as they are in the file now. Every value is text."""
        with self.path.open(encoding="utf-8-sig", newline="") as file:
            header, *rows = filter(None, csv.reader(file, delimiter=self.separator))
        return [dict(zip(map(_read, header), map(_read, row), strict=True)) for row in rows]

    def save(self, rows: Iterable[Mapping[str, object]]) -> None:
        """Replace the rows: all of them, or none if it fails. A new key adds a column."""
        rows = list(rows)
        columns = list(dict.fromkeys([*self.columns, *(name for row in rows for name in row)]))
        lines = [[row.get(name) for name in columns] for row in rows]
        text = io.StringIO()
        writer = csv.writer(text, delimiter=self.separator, quoting=csv.QUOTE_ALL)
        writer.writerow(map(_written, columns))
        writer.writerows(map(_written, line) for line in lines)
        try:
            # Excel needs the byte-order mark to read UTF-8.
            write_whole(self.path, text.getvalue().encode("utf-8-sig"))
        except OSError as error:
            raise ToolError(
                f"Cannot save {self.path}: {error.strerror}. Close any program that has it open."
            ) from None
        self.columns = columns


def _written(value: object) -> str:
    """Text that a spreadsheet would run as a formula gets an apostrophe, which `_read` removes."""
    text = "" if value is None else str(value)
    return f"'{text}" if _needs_apostrophe(text) else text


def _read(cell: str) -> str:
    return cell.removeprefix("'") if _needs_apostrophe(cell) else cell


def _needs_apostrophe(text: str) -> bool:
    """Any that the text has already make no difference, so that writing and reading agree."""
    bare = text.lstrip("'")
    return bool(FORMULA.match(bare)) and not SIGNED_NUMBER.fullmatch(bare)


def copy_table(
    file: str | os.PathLike[str],
    column: str,
    *,
    sheet: str | None = None,
    encoding: str | None = None,
) -> TableCopy:
    """Copy the table in a CSV file or an xlsx workbook, without any title or closing total.

    column: the exact name of any one column, by which the header is found.
    """
    table, name = read_table(file, column, sheet, encoding), Path(file)
    if column not in table.columns:  # The reader ignores case and spaces, but `row[column]` won't.
        raise KitError(f"{file}: {no_intent_column(table.columns, column)}")
    if name.suffix.lower().startswith(".xls"):
        name = name.with_suffix(".csv")
    copy = TableCopy(_new_folder() / name.name, table.columns, table.separator)
    copy.save(table.rows)
    return copy


def copy_database(
    database: str | os.PathLike[str], folder: str | os.PathLike[str] | None = None
) -> Path:
    """Copy a SQLite database into this folder, or a new one, and give the copy's path.

    SQLite's own backup is not used: merely to open a database can change the files beside it.
    """
    original = Path(database).expanduser().resolve()
    if not original.is_file():
        raise KitError(f"There is no file {database}. Give the path of a SQLite database.")
    with original.open("rb") as file:
        if file.read(len(SQLITE)) not in (SQLITE, b""):  # a new database is an empty file
            raise KitError(f"{database} is not a SQLite database. For a CSV file, use copy_table.")
    copy = Path(_new_folder() if folder is None else folder, Path(database).name)
    places = {ending: Path(f"{copy}{ending}") for ending in ENDINGS}
    for place in places.values():
        if os.path.lexists(place):
            raise KitError(f"{place} exists already. Give an empty folder for the copy.")

    def parts() -> dict[str, tuple[int, int]]:
        files = {ending: Path(f"{original}{ending}") for ending in ENDINGS}
        stats = {ending: file.stat() for ending, file in files.items() if file.exists()}
        return {ending: (stat.st_size, stat.st_mtime_ns) for ending, stat in stats.items()}

    before = parts()
    for ending in before:
        shutil.copyfile(f"{original}{ending}", places[ending])
    if parts() != before:
        for ending in before:
            places[ending].unlink()  # or the next try would be refused
        raise KitError(f"{database} changed as it was copied. Close what uses it, and try again.")
    return copy


def _new_folder() -> Path:
    """working_copies/1, or the next number that is free."""
    COPIES.mkdir(exist_ok=True)
    (COPIES / MARK).touch()
    numbers = count(1)
    while True:
        with suppress(FileExistsError):
            (folder := COPIES / str(next(numbers))).mkdir()
            return folder

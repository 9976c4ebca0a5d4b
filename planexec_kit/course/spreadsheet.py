"""Write a CSV file that a spreadsheet opens correctly, and in which text stays text."""

import csv
import os
import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from planexec_kit.errors import KitError

# A spreadsheet would run such a cell as a formula. Some also take the full-width signs.
FORMULA = re.compile(r"[\t\r\n]|\s*[=+\-@＝＋－＠]")


def write_csv(
    path: str | os.PathLike[str], header: Sequence[str], rows: Iterable[Sequence[object]]
) -> None:
    """Write UTF-8 rows. Text that would be read as a formula gets a leading apostrophe."""
    table = [[as_cell(value) for value in row] for row in (header, *rows)]
    # Excel needs a byte-order mark to read UTF-8, but it trips other readers: only where needed.
    is_ascii = all(str(cell).isascii() for row in table for cell in row)
    encoding = "utf-8" if is_ascii else "utf-8-sig"
    try:
        with Path(path).open("w", encoding=encoding, errors="backslashreplace", newline="") as file:
            # Quoted, or a spreadsheet that splits at semicolons could find a formula after one.
            csv.writer(file, quoting=csv.QUOTE_NONNUMERIC).writerows(table)
    except OSError as error:
        raise KitError(
            f"Cannot write {path}: {error.strerror}. "
            "Check that its folder exists and that no other program has it open."
        ) from None


def as_cell(value: object) -> object:
    if isinstance(value, int | float):
        return value
    text = "" if value is None else str(value)
    return f"'{text}" if FORMULA.match(text) else text

"""Open an export and hand it to the reader of its format, which its content decides."""

import logging
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from planexec_kit.errors import KitError
from planexec_kit.tickets import options
from planexec_kit.tickets.delimited import read_delimited
from planexec_kit.tickets.json_export import read_json
from planexec_kit.tickets.table import MAX_BYTES, Table
from planexec_kit.tickets.tickets import Ticket, to_tickets
from planexec_kit.tickets.workbook import read_workbook

# Excel saves CSV in the local code page, and nothing in the file says which. Left to choose among
# every encoding, chardet misreads short files. It knows code page 936 by its superset, gb18030.
CODE_PAGES = ["cp1252", "cp1251", "cp932", "gb18030"]
UTFS = [
    "utf-8",
    "utf-8-sig",
    "utf-16",
    "utf-16-le",
    "utf-16-be",
    "utf-32",
    "utf-32-le",
    "utf-32-be",
]
# English subjects would outvote Chinese categories. Bytes go in pairs, to keep UTF-16 in step.
LONG_ASCII = re.compile(rb"(?<=[\n\r -~]{8})(?:[\n\r -~]{2})++")
OTHER_FORMATS = {
    b"\xd0\xcf\x11\xe0": "an old .xls workbook, or one with a password",
    b"%PDF": "a PDF",
    b"\x1f\x8b": "compressed with gzip",
    b"PAR1": "a Parquet file",
    b"SQLite format": "an SQLite database",
    b"{\\rtf": "rich text",
}
# A CSV file may start with a bracket too, as in "[Export] Week 12".
JSON_START = re.compile(r"""[\s\x1e]*(\{\s*["'}]|\[\s*[\[\]{"])""")
MARKUP_START = re.compile(r"\s*<(\?xml|!doctype|html|table|meta|head)", re.IGNORECASE)


def read_tickets(
    path: str | os.PathLike[str],
    column: str | None = None,
    *,
    sheet: str | None = None,
    encoding: str | None = None,
    split_on: str | None = None,
) -> list[Ticket]:
    """The tickets in an export, or a KitError that names the file, the cause and the remedy."""
    if split_on == "":
        raise KitError('The text to split labels on is empty. For spaces, give " ".')
    with _named_in_errors(path) as file:
        table = _read_table(file, column, sheet, encoding, whole=False)
        if not table.rows:
            raise KitError("It holds no tickets. Check the export's filter.")
        return to_tickets(table, column, split_on)


def read_table(
    path: str | os.PathLike[str], column: str, sheet: str | None, encoding: str | None
) -> Table:
    """Every column of a CSV file or a sheet. Its header is the row that names `column`."""
    with _named_in_errors(path) as file:
        return _read_table(file, column, sheet, encoding, whole=True)


@contextmanager
def _named_in_errors(path: str | os.PathLike[str]) -> Iterator[Path]:
    try:
        yield Path(os.path.expanduser(path))  # noqa: PTH111 (Path's own raises on "~$a.xlsx")
    except KitError as error:
        name = "".join(char if char.isprintable() else "?" for char in os.fspath(path))
        raise KitError(f"{name}: {error}") from None


def _read_table(
    file: Path, column: str | None, sheet: str | None, encoding: str | None, whole: bool
) -> Table:
    data = _read_bytes(file)
    for start, kind in OTHER_FORMATS.items():
        if data.startswith(start):
            raise KitError(f"It is {kind}. Save the rows as plain CSV, JSON or xlsx.")
    if data.startswith((b"PK\x03\x04", b"PK\x05\x06")):
        return read_workbook(data, column, sheet, whole)
    if sheet is not None:
        raise KitError(f"It is not a workbook, so it has no sheets. Leave out {options.SHEET}.")
    text = _without_fence(_decode(data, encoding)) if data else ""
    if not text or text.isspace():
        raise KitError("It is empty. Export it again.")
    if MARKUP_START.match(text):
        raise KitError("It is a web page or XML. Save the rows as CSV, JSON or xlsx.")
    if JSON_START.match(text) or file.suffix.lower() in (".json", ".jsonl", ".ndjson"):
        if whole:
            raise KitError("It is JSON, not a table. Save the rows as CSV.")
        return read_json(text, column)
    return read_delimited(text, column, whole)


def _decode(data: bytes, encoding: str | None) -> str:
    import chardet  # Lazily: the sample tickets and workbooks do without it.

    advice = f'Save it as "CSV UTF-8", or name its encoding with {options.ENCODING}.'
    sample, known = LONG_ASCII.sub(b"", data), ["ascii", *UTFS, *CODE_PAGES]
    found = chardet.detect(sample, max_bytes=len(data), include_encodings=known, compat_names=False)
    name = encoding or found["encoding"]
    if name is None:
        raise KitError(f"It does not look like a text file. {advice}")
    try:
        text = data.decode(name)
    except LookupError:
        raise KitError(f"There is no text encoding called {name!r}. Try cp1252.") from None
    except UnicodeError:
        raise KitError(f"It is cut short, or is not {name} text throughout. {advice}") from None
    if not encoding and name in CODE_PAGES and not data.isascii():
        logging.getLogger(__name__).warning(
            f"The file is not UTF-8, so it was read as {name}. Do names look wrong? {advice}"
        )
    # Joined exports have a byte-order mark for each part. Old tools pad a file, or mark its end.
    return text.replace("\ufeff", "").rstrip("\0\x1a")


def _without_fence(text: str) -> str:
    """Text copied from a chat may still be in its code fence. Line numbers are kept."""
    opening = re.match(r"```\w*", text)
    return text[opening.end() :].rstrip().removesuffix("```") if opening else text


def _read_bytes(file: Path) -> bytes:
    try:
        if file.is_dir():
            raise KitError("It is a folder. Name one file in it.")
        if file.stat().st_size <= MAX_BYTES:
            with file.open("rb") as stream:
                data = stream.read(-1 if file.is_file() else MAX_BYTES + 1)  # A pipe has no size.
            if len(data) <= MAX_BYTES:
                return data
    except OSError as error:
        raise KitError(f"{error.strerror}. Check the path, and that you can open it.") from None
    raise KitError(f"It is over {MAX_BYTES // 10**6} MB, the limit. Export fewer rows or columns.")

"""Excel workbooks."""

import io
import warnings
import zipfile
from collections.abc import Iterator
from itertools import islice
from typing import Any

from planexec_kit.errors import KitError
from planexec_kit.tickets import options
from planexec_kit.tickets.grid import HEADER_WITHIN, Row, find_header, read_grid
from planexec_kit.tickets.table import MAX_BYTES, Table, quoted

MAX_UNPACKED_BYTES = 2 * MAX_BYTES
MAX_CELLS = 50_000_000  # Empty ones too: a tiny file can place a cell billions of rows down.
EXCEL_ROWS = 1_048_576


def read_workbook(data: bytes, column: str | None, sheet: str | None, whole: bool) -> Table:
    import openpyxl  # Lazily: most exports are CSV.

    try:
        _check_archive(data)
        with warnings.catch_warnings(action="ignore"):  # About styles, which are not read.
            book = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True)
            return read_grid(_rows(_choose_sheet(book.worksheets, column, sheet)), column, whole)
    except KitError:
        raise
    except Exception as error:  # Damage surfaces as any error of zipfile, zlib, XML or openpyxl.
        raise KitError("The workbook is damaged or cut short. Export it again.") from error


def _check_archive(data: bytes) -> None:
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        parts = archive.infolist()
    # zipfile never unpacks more than a part declares, so the declared sizes can be trusted.
    if sum(part.file_size for part in parts) > MAX_UNPACKED_BYTES:
        raise KitError(
            f"It unpacks to over {MAX_UNPACKED_BYTES // 10**6} MB, the limit. "
            "Export fewer rows or columns."
        )
    if not any(part.filename.startswith("xl/workbook.xml") for part in parts):
        raise KitError(
            "It is a zip archive or a document (ods, numbers, xlsb, docx), not an xlsx workbook. "
            "Unpack it, or save it as xlsx or CSV."
        )


def _choose_sheet(sheets: list[Any], column: str | None, name: str | None) -> Any:
    """The sheet asked for, or else the one visible sheet that has an intent column."""
    if name is not None:
        for sheet in sheets:
            if sheet.title.strip().casefold() == name.strip().casefold():
                return sheet
        titles = quoted(sheet.title for sheet in sheets)
        raise KitError(f"No sheet is called {quoted([name])}. The sheets are {titles}.")
    visible = [sheet for sheet in sheets if sheet.sheet_state == "visible"] or sheets
    tops = {sheet: list(islice(_rows(sheet), HEADER_WITHIN)) for sheet in visible}
    found = [sheet for sheet, top in tops.items() if find_header(top, column)]
    if len(found) > 1:
        raise KitError(
            f"More than one sheet could hold the rows: {quoted(s.title for s in found)}. "
            f"Choose one with {options.SHEET}."
        )
    return found[0] if found else max(visible, key=lambda sheet: len(tops[sheet]))


def _rows(sheet: Any) -> Iterator[Row]:
    sheet.reset_dimensions()  # Many exporters declare the wrong size, which would hide rows.
    cell_count = 0
    for number, values in enumerate(sheet.iter_rows(values_only=True), start=1):
        cell_count += len(values)
        if number > EXCEL_ROWS or cell_count > MAX_CELLS:
            raise KitError(
                f"The sheet spans over {EXCEL_ROWS:,} rows or {MAX_CELLS:,} cells, the limit. "
                "Copy the rows to a new workbook."
            )
        yield Row(number, ["" if value is None else str(value) for value in values])

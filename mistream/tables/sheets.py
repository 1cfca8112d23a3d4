"""Writes rows as CSV or as an Excel workbook, with all text kept as text."""

import csv
import io
from collections.abc import Iterable
from datetime import UTC, datetime
from typing import IO

from mistream.errors import MistreamError
from mistream.tables import columns
from mistream.tables.rows import Cell, Cells

# Excel's own limits
_MOST_ROWS = 1_048_576
_LONGEST_CELL = 32_767
_CREATED = datetime(1980, 1, 1, tzinfo=UTC)  # in place of the time of writing, so that equal rows give equal bytes
_WIDTHS = {columns.SESSION: 16, columns.SPEAKER: 14, columns.TEXT: 80, columns.CODES: 18, columns.MODEL: 20}


def _csv_cell(cell: Cell) -> Cell:
    if isinstance(cell, bool):
        return str(cell).upper()
    return columns.escape(cell) if isinstance(cell, str) else cell


def write_csv(rows: Iterable[Cells], file: IO[bytes]) -> None:
    # Excel needs the byte order mark to read UTF-8.
    text = io.TextIOWrapper(file, encoding="utf-8-sig", newline="")
    writer = None
    try:
        for row in rows:
            if writer is None:
                writer = csv.DictWriter(text, list(row))
                csv.writer(text).writerow(row)
            writer.writerow({name: _csv_cell(cell) for name, cell in row.items()})
    finally:
        text.detach()


def write_xlsx(rows: Iterable[Cells], file: IO[bytes]) -> None:
    import xlsxwriter

    # In memory, so that no speech is left in the system's folder of temporary files.
    book = xlsxwriter.Workbook(file, {"in_memory": True})
    book.set_properties({"created": _CREATED})
    sheet = book.add_worksheet("mistream")
    words = book.add_format({"num_format": "@", "valign": "top", "quote_prefix": True})
    speech = book.add_format({"valign": "top", "text_wrap": True, "quote_prefix": True})
    editable = book.add_format({"num_format": "@", "valign": "top", "bg_color": "#FFF6D5"})
    number = book.add_format({"valign": "top"})
    formats = {columns.TEXT: speech, columns.CODES: editable}
    header: list[str] = []
    line = 0
    for line, row in enumerate(rows, 1):
        if line == _MOST_ROWS:
            raise MistreamError(f"a workbook holds at most {_MOST_ROWS:,} rows; use --format csv")
        header = header or list(row)
        for place, (name, cell) in enumerate((name, row.get(name)) for name in header):
            if not isinstance(cell, str):
                sheet.write(line, place, cell, number)
                continue
            # A cell of text is never run, so it is escaped only where reading it back would unescape it.
            cell = cell if columns.unescape(cell) == cell else columns.escape(cell)
            if len(cell) > _LONGEST_CELL and name.endswith(columns.JSON):  # A plugin must not cost the workbook.
                cell = "too long for a workbook's cell; use --format csv"
            if len(cell) > _LONGEST_CELL:
                raise MistreamError(
                    f"row {line + 1} has more than the {_LONGEST_CELL:,} characters that fit in a workbook's cell; "
                    "use --format csv"
                )
            sheet.write_string(line, place, cell, formats.get(name, words))
    bold = book.add_format({"bold": True, "bottom": 1})
    for place, name in enumerate(header):
        sheet.write_string(0, place, name, bold)
        sheet.set_column(place, place, _WIDTHS.get(name, max(10, len(name) + 4)))
    sheet.freeze_panes(1, 0)
    if header:
        sheet.autofilter(0, 0, line, len(header) - 1)
    book.close()

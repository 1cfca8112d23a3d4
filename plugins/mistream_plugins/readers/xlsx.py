"""Reads every sheet of an Excel workbook that holds a transcript."""

import datetime
import io
import re

from mistream import InputError, Skipped, Source, Turn
from mistream.contract import Record
from mistream_plugins.readers.headers import Row
from mistream_plugins.readers.office import DAMAGED, holds, unpack
from mistream_plugins.readers.table import NO_COLUMNS, find_table, read_table

MAX_CELLS = 10_000_000
_FILLED_CELL = re.compile(rb"""<(?:\w+:)?c\s[^<>]{0,200}?\br=["']([A-Z]{1,7})(\d{1,10})["'][^<>/]{0,200}>""")


def recognises(source: Source) -> bool:
    return holds(source, "xl/workbook") or source.suffix in (".xlsx", ".xlsm")


def _check_extent(sheet: bytes) -> None:
    # The library sets aside memory for the whole rectangle, however few cells are filled.
    cells = _FILLED_CELL.findall(sheet)
    last = max({letters for letters, _ in cells}, key=lambda letters: (len(letters), letters), default=b"")
    width = sum((letter - 64) * 26**power for power, letter in enumerate(reversed(last)))
    if width * max((int(row) for _, row in cells), default=0) > MAX_CELLS:
        raise InputError(
            f"a sheet spans more than the limit of {MAX_CELLS:,} cells; delete what lies far from the table"
        )


def _cell(value: object) -> str:
    if isinstance(value, datetime.timedelta):
        value = value.total_seconds()
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return str(value).replace("\r\n", "\n").strip()


def read_sheets(source: Source) -> dict[str, list[Row]]:
    from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

    for part in unpack(source, lambda name: True).values():
        _check_extent(part)
    try:
        workbook = CalamineWorkbook.from_filelike(io.BytesIO(source.data))
        sheets = [sheet for sheet in workbook.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
        if source.sheet is None:
            names = [sheet.name for sheet in sheets if sheet.visible == SheetVisibleEnum.Visible]
        elif not (names := [sheet.name for sheet in sheets if sheet.name.casefold() == source.sheet.casefold()]):
            raise InputError(f"no sheet is named {source.sheet} ({', '.join(workbook.sheet_names)}); correct --sheet")
        grids = {name: workbook.get_sheet_by_name(name, load_merged_cells=False).to_python(False) for name in names}
    except CalamineError, OverflowError, ValueError:
        raise InputError(DAMAGED) from None
    return {
        name: [
            (number, [_cell(value) for value in row]) for number, row in enumerate(grid, 1) if row.count("") < len(row)
        ]
        for name, grid in grids.items()
    }


def read(source: Source) -> list[Record | Skipped]:
    sheets = read_sheets(source)
    tables = {name: table for name, rows in sheets.items() if (table := find_table(rows, source, guess=False))}
    tables = tables or {name: table for name, rows in sheets.items() if (table := find_table(rows, source))}
    if not tables:
        raise InputError(NO_COLUMNS)
    items: list[Record | Skipped] = [Skipped(f"sheet {name}") for name in sheets if name not in tables and sheets[name]]
    homes: dict[str, str] = {}
    for name, table in tables.items():
        for item in read_table(table, source.session if len(tables) == 1 else f"{source.session}/{name}"):
            if isinstance(item, Turn) and (home := homes.setdefault(item.session, name)) != name:
                raise InputError(f"sheets {home} and {name} both hold session {item.session}; choose one with --sheet")
            items.append(item)
    return items

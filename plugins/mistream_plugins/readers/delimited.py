"""Reads CSV and TSV files, whatever separates their cells."""

import csv
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from mistream import InputError, Problem, Skipped, Source
from mistream.contract import Record
from mistream_plugins.readers.headers import HEADER_ROWS, Row
from mistream_plugins.readers.table import NO_COLUMNS, Table, find_table, read_table

SUFFIXES = (".csv", ".tsv", ".tab")
_DELIMITERS = "\t;,|"
_SAMPLE = 100_000  # characters; fewer than the csv module allows in a cell
_LINE = re.compile(r".*\n|.+")
_HINT = re.compile(r"sep=.\s*", re.IGNORECASE)  # for Excel


def split_rows(lines: Sequence[str], delimiter: str, misquoted: set[int]) -> Iterator[Row]:
    """Each row's line and cells. A stray quote spoils only its own line, whose number goes into `misquoted`."""
    done = 0
    while done < len(lines):
        first, rest = done, (lines[place] for place in range(done, len(lines)))
        reader = csv.reader(rest, delimiter=delimiter, strict=True, skipinitialspace=True)
        try:
            for cells in reader:
                if not _HINT.fullmatch(lines[done]):
                    yield done + 1, [cell.strip() for cell in cells]
                done = first + reader.line_num
        except csv.Error:
            done += 1
            misquoted.add(done)
            yield done, [cell.strip() for cell in lines[done - 1].split(delimiter)]


def _is_even(table: Table) -> bool:
    """Speech with commas in it can look like a header, but the lines below it will not fit."""
    return sum(len(cells) == len(table.header) for _, cells in table.rows) * 2 > len(table.rows)


def _delimiter(source: Source, guess: bool) -> str | None:
    lines = _LINE.findall(source.text[:_SAMPLE])[: 2 * HEADER_ROWS]
    samples = {delimiter: list(split_rows(lines, delimiter, set())) for delimiter in _DELIMITERS}
    for guessing in (False, True) if guess else (False,):
        for delimiter, rows in samples.items():
            table = find_table(rows, source, guessing) if any(len(cells) > 1 for _, cells in rows) else None
            if table and (guess or _is_even(table)):
                return delimiter
    return None


def recognises(source: Source) -> bool:
    # Excel's "Unicode Text" is a table with the extension .txt. Bars there are a table drawn in a document.
    return source.suffix in SUFFIXES or _delimiter(source, guess=False) not in (None, "|")


def _fitted(table: Table, lines: Sequence[str], delimiter: str, misquoted: set[int]) -> Iterator[Row | Problem]:
    """The rows, of which those with more cells than the header have a delimiter in text that lacks its quotes."""
    text = table.columns["text"]
    width = len(table.header) or min((len(cells) for _, cells in table.rows if len(cells) > text), default=0)
    for number, cells in table.rows:
        if not any(cells[width:]) and (number not in misquoted or len(cells) == width):
            yield number, cells
        elif text == width - 1 and len(written := lines[number - 1].split(delimiter)) == len(cells) > text:
            yield number, [*cells[:text], delimiter.join(written[text:]).strip()]
        else:
            yield Problem(f"the row has {len(cells)} cells, not {width}; check the quotes around its text", number)


def read(source: Source) -> list[Record | Skipped]:
    csv.field_size_limit(max(csv.field_size_limit(), len(source.text)))
    lines, misquoted = _LINE.findall(source.text), set[int]()
    delimiter = _delimiter(source, guess=True)
    if not delimiter or not (table := find_table(list(split_rows(lines, delimiter, misquoted)), source)):
        raise InputError(NO_COLUMNS)
    fitted = list(_fitted(table, lines, delimiter, misquoted))
    table = replace(table, rows=[row for row in fitted if not isinstance(row, Problem)])
    return [*(row for row in fitted if isinstance(row, Problem)), *read_table(table, source.session)]

"""Reads a document of lines and tables, whether it came from Word, Markdown or plain text."""

import itertools
from collections.abc import Sequence

from mistream import InputError, Skipped, Source, Turn
from mistream.contract import Record
from mistream.roles import label_key
from mistream_plugins.readers.captions import Line, has_cues, read_cues
from mistream_plugins.readers.headers import Row
from mistream_plugins.readers.script import read_script
from mistream_plugins.readers.table import Table, find_table, read_table

Block = Line | list[Row]


def _parts(blocks: Sequence[Block], source: Source) -> list[Line | Table]:
    """Tables of speech stay tables. Any other table's rows become lines, since a label and a text may stand in it."""
    parts: list[Line | Table] = []
    latest: Table | None = None
    for block in blocks:
        if isinstance(block, tuple):
            parts.append(block)
            continue
        table = find_table(block, source, guess=False)
        if not table and latest and block and all(len(cells) == len(latest.header) for _, cells in block):
            labels = {cells[place] for _, cells in latest.rows for place in _label_places(latest, cells)}
            if any(cells[place] in labels for _, cells in block for place in _label_places(latest, cells)):
                table = Table(block, latest.columns, latest.header)  # It goes on after a page break.
        if table := table or find_table(block, source):
            parts.append(latest := table)
        else:
            for number, cells in block:
                parts += [(number, line) for line in "\t".join(filter(None, cells)).split("\n")]
    return parts


def _label_places(table: Table, cells: Sequence[str]) -> list[int]:
    places = [table.columns[field] for field in ("speaker", "role") if field in table.columns]
    return [place for place in places if place < len(cells) and cells[place]]


def _speakers(items: Sequence[Record | Skipped]) -> set[str]:
    return {label_key(item.speaker or item.role or "") for item in items if isinstance(item, Turn)}


def _beside_tables(parts: list[Line | Table], source: Source) -> list[Record | Skipped]:
    tables = {id(part): read_table(part, source.session) for part in parts if isinstance(part, Table)}
    speakers = set().union(*map(_speakers, tables.values()))
    items: list[Record | Skipped] = []
    for _, group in itertools.groupby(parts, key=type):
        run = list(group)
        lines = [part for part in run if isinstance(part, tuple)]
        script = read_script(lines, source)
        found = _speakers(script)
        is_speech = found and (found <= speakers or sum(isinstance(item, Turn) for item in script) > 2 * len(found))
        items += script if is_speech else [Skipped("line outside the table") for _, line in lines if line.strip()]
        items += [item for part in run if isinstance(part, Table) for item in tables[id(part)]]
    return items


def read_document(blocks: Sequence[Block], source: Source) -> list[Record | Skipped]:
    parts = _parts(blocks, source)
    lines = [part for part in parts if isinstance(part, tuple)]
    if len(lines) < len(parts):
        return _beside_tables(parts, source)
    items = (read_cues if has_cues([line for _, line in lines[:200]]) else read_script)(lines, source)
    if not _speakers(items):
        raise InputError(
            "it names no speakers, and codes depend on who speaks; start each turn with a label, as in `Dana: …`"
        )
    return items

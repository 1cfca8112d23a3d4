"""What a lab's files say beyond their turns: each session's rating and counselor, and where each row's text starts."""

import io
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from mistream import End, InputError, Source, Turn
from mistream.contract import Record
from mistream.tables.columns import is_exported, unescape
from mistream_plugins.readers import delimited, docx, xlsx
from mistream_plugins.readers.headers import HEADER_ROWS, Row, header_key
from mistream_plugins.readers.json_values import is_json, json_values
from mistream_plugins.readers.table import Table, find_table

# Best first.
_NAMES = {
    "rating": "empathy_rating empathy_global global_empathy empathy empathy_score rating",
    "counselor": "counselor counsellor therapist clinician counselor_id counsellor_id therapist_id clinician_id "
    "counselor_name counsellor_name therapist_name clinician_name",
}
_SESSION = "session session_id session_name transcript_id conv_id conversation_id recording file filename"


@dataclass(frozen=True)
class Fact:
    session: str
    kind: str  # a key of `_NAMES`
    value: str
    place: str  # the file and line, for messages


@dataclass
class Extras:
    facts: list[Fact] = field(default_factory=list)
    rows: dict[int, list[tuple[str, str]]] = field(default_factory=dict)  # text and codes, by `id` of their turn
    exported: bool = False


def _find(names: str, keys: Sequence[str]) -> int | None:
    return next((keys.index(key) for key in map(header_key, names.split()) if key in keys), None)


def _columns(header: Sequence[str]) -> dict[str, int]:
    keys = [header_key(cell) for cell in header]
    # In mistream's own sheets, `empathy` is the model's estimate.
    if "empathylow" in keys or is_exported([cell.casefold() for cell in header]):
        keys = ["" if key == "empathy" else key for key in keys]
    return {kind: place for kind, names in _NAMES.items() if (place := _find(names, keys)) is not None}


def _facts(session: str, cells: Sequence[str], columns: Mapping[str, int], place: str) -> Iterator[Fact]:
    return (Fact(session, kind, cells[at], place) for kind, at in columns.items() if at < len(cells) and cells[at])


def _grids(source: Source) -> Iterator[list[Row]]:
    """A workbook's sheets, or a text's cells under each delimiter that it may have."""
    if xlsx.recognises(source):
        yield from xlsx.read_sheets(source).values()
    elif not docx.recognises(source) and delimited.recognises(source):
        lines = io.StringIO(source.text).readlines()
        yield from (list(delimited.split_rows(lines, delimiter, set())) for delimiter in "\t;,|")


def _add_table(extras: Extras, table: Table, records: Sequence[Record], path: Path) -> None:
    exported = is_exported([cell.casefold() for cell in table.header])
    columns = {kind: at for kind, at in _columns(table.header).items() if at not in table.columns.values()}
    extras.exported |= exported
    starting: dict[int | None, list[Turn]] = {}  # The sheets of a workbook have the same line numbers.
    for record in records:
        if isinstance(record, Turn) and id(record) not in extras.rows:
            starting.setdefault(record.line, []).append(record)
    turn, session, case = None, "", ""
    names: dict[str, dict[str, str]] = {}  # the reader's name for each session, by its cell and its case's
    textless = []
    for line, cells in table.rows:
        row = {name: cells[at] for name, at in table.columns.items() if at < len(cells)}
        session, case = row.get("session") or session, row.get("case") or case
        text = unescape(row.get("text", "")) if exported else row.get("text", "")
        turn = next((one for one in starting.get(line, ()) if text and one.text.startswith(text)), turn)
        if not text:
            textless.append((session, case, line, cells))
        elif turn:
            names.setdefault(session, {})[case] = turn.session
            extras.rows.setdefault(id(turn), []).append((text, row.get("codes", "")))
            extras.facts += _facts(turn.session, cells, columns, f"{path}, line {line}")
    # Such a row may stand above its session's turns, or at the table's end: the turn before it says nothing.
    for session, case, line, cells in textless:
        by_case = names.get(session, {})
        if len(found := {by_case[case]} if case in by_case else {*by_case.values()}) == 1:
            extras.facts += _facts(found.pop(), cells, columns, f"{path}, line {line}")


def _json_facts(source: Source, records: Sequence[Record]) -> Iterator[Fact]:
    spoken = [record for record in records if isinstance(record, Turn | End)]
    by_line, names = {record.line: record.session for record in spoken}, {record.session for record in spoken}

    def walk(value: Any, line: int | None, session: str) -> Iterator[Fact]:
        if isinstance(value, dict):
            if line is None and (named := str(value.get("session"))) in names:
                session = named
            cells = ["" if cell is None else str(cell).strip() for cell in value.values()]
            yield from _facts(session, cells, _columns([*value]), f"{source.path}{f', line {line}' if line else ''}")
            value = [part for part in value.values() if isinstance(part, list) and line is None]
        for part in value if isinstance(value, list) else ():
            yield from walk(part, line, session)

    for line, value in json_values(source):
        if line is None or line in by_line:
            yield from walk(value, line, by_line[line] if line else spoken[0].session)


def read_extras(path: Path, records: Sequence[Record], columns: Mapping[str, str], sheet: str | None) -> Extras:
    """`records` are what `mistream.read` made of the file, with the same choice of columns and sheet."""
    source, extras = Source(path, path.read_bytes(), session="", columns=columns, sheet=sheet), Extras()
    if not (xlsx.recognises(source) or docx.recognises(source)) and is_json(source):
        return Extras(list(_json_facts(source, records)))
    for grid in _grids(source):
        if any(len(cells) > 1 for _, cells in grid[:HEADER_ROWS]) and (table := find_table(grid, source, guess=False)):
            _add_table(extras, table, records, path)
    return extras


def read_ratings(path: Path) -> list[Fact]:
    """A table with a row for each session."""
    for grid in _grids(Source(path, path.read_bytes(), session="")):
        for place, (_, header) in enumerate(grid[:HEADER_ROWS]):
            at, columns = _find(_SESSION, [header_key(cell) for cell in header]), _columns(header)
            if at is not None and columns:
                rows = [(line, cells) for line, cells in grid[place + 1 :] if any(cells[at : at + 1])]
                return [
                    fact for line, cells in rows for fact in _facts(cells[at], cells, columns, f"{path}, line {line}")
                ]
    raise InputError(
        f"{path}: ratings need a CSV or xlsx table with the columns `session` and `empathy_rating` or `counselor`"
    )

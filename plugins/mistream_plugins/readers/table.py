"""Reads a table's rows into turns: many sessions, a row per turn or per utterance, and people's codes."""

import math
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from mistream import InputError, Skipped, Source, Turn, join_turns
from mistream.contract import Record
from mistream.roles import LONE_LETTERS, label_key, role_word
from mistream.tables.columns import is_exported, unescape
from mistream_plugins.readers.clock import CLOCK, seconds
from mistream_plugins.readers.headers import Columns, Row, find_header, guess_columns, header_key

NO_COLUMNS = (
    "no row names the columns of the speaker and of the text; "
    "head them `speaker` and `text`, or pass --speaker-column and --text-column"
)
_CLOCKS = re.compile(rf"(?:(?<![\d:])|(?<=\d-)){CLOCK}")
_CODE_SEPARATOR = re.compile(r"[,;|\n]")
_SHORT = re.compile(r"[A-Za-z]{1,3}[+-]?|SEEK|PERSUADE")


@dataclass(frozen=True)
class Table:
    rows: Sequence[Row]
    columns: Columns
    header: Sequence[str] = ()
    title_rows: int = 0


def find_table(rows: Sequence[Row], source: Source, guess: bool = True) -> Table | None:
    """The rows as a transcript, if they are one. With `guess`, they need no header."""
    rows = [(number, cells) for number, cells in rows if any(cells)]
    if found := find_header(rows, source.columns):
        place, columns = found
        table = Table(rows[place + 1 :], columns, rows[place][1], place)
    elif guess and (guessed := guess_columns(rows, source.columns)):
        table = Table(rows, guessed)
    else:
        return None
    if missing := source.columns.keys() - table.columns.keys():
        field = min(missing)
        headers = ", ".join(cell[:30] for cell in table.header[:30] if cell) or "it has no header"
        raise InputError(f"no column is named {source.columns[field]} ({headers}); correct --{field}-column")
    return table


def _times(cell: str, scale: float) -> list[float | None]:
    if clocks := _CLOCKS.findall(re.sub(r"(?<=\d)-(?=\d+:)", " ", cell[:80])):
        return [seconds(clock) for clock in clocks]
    try:
        number = float(cell.replace(",", ".").removesuffix("s"))
    except ValueError:
        return []
    return [number / scale] if math.isfinite(number) else []


def _codes(cell: str) -> tuple[str, ...]:
    """The codes as written. Spaces part abbreviations, as in "AF QUO", but not the words of "simple reflection"."""
    entries = [entry.strip() for entry in _CODE_SEPARATOR.split(cell) if entry.strip()]
    return tuple(
        code for entry in entries for code in (entry.split() if all(map(_SHORT.fullmatch, entry.split())) else [entry])
    )


def _labels(row: Mapping[str, str]) -> tuple[str | None, str | None]:
    speaker, role = row.get("speaker"), row.get("role")
    if role and not role_word(label_key(role)) and label_key(role) not in LONE_LETTERS:
        return speaker or role, None  # "user", or a job title
    return speaker, role


def _pieces(table: Table, session: str) -> Iterator[Turn | Skipped]:
    headers = {field: table.header[place] for field, place in table.columns.items() if place < len(table.header)}
    scales = {field: 1000 if header_key(header).endswith("ms") else 1 for field, header in headers.items()}
    exported = is_exported([cell.casefold() for cell in table.header])
    coders: dict[tuple[str, str], str] = {}
    labels: tuple[str | None, str | None] = (None, None)
    for number, cells in table.rows:
        if cells == table.header:
            continue
        row = {
            field: unescape(cells[place]) if exported else cells[place]
            for field, place in table.columns.items()
            if place < len(cells) and cells[place]
        }
        # An empty cell of session or speaker, as merged cells leave, means the same as above.
        if row.get("session", session) != session:
            session, labels = row["session"], (None, None)
        labels = _labels(row) if "speaker" in row or "role" in row else labels
        if "text" not in row and "codes" not in row and not exported:
            yield Skipped("row with no text")
            continue
        turn = row.get("turn") or row.get("utterance")
        if turn and "coder" in row and coders.setdefault((session, turn), row["coder"]) != row["coder"]:
            yield Skipped("row that repeats a turn for another coder")
            continue
        start, end, *_ = [*_times(row.get("start", ""), scales.get("start", 1)), None, None]
        yield Turn(
            row.get("text", ""),
            speaker=labels[0],
            role=labels[1],
            session=session,
            start=start,
            end=next(iter(_times(row.get("end", ""), scales.get("end", 1))), end),
            id=turn,
            codes=_codes(row.get("codes", "")) or (() if exported else None),
            line=number,
        )


def read_table(table: Table, session: str) -> list[Record | Skipped]:
    others: list[Record | Skipped] = [Skipped("title row")] * table.title_rows
    sessions: dict[str, list[Turn]] = {}
    for item in _pieces(table, session):
        if isinstance(item, Turn):
            sessions.setdefault(item.session, []).append(item)
        else:
            others.append(item)
    # A turn's number only groups its rows. As an id, one that came again would replace the earlier turn.
    return [*others, *(replace(turn, id=None) for pieces in sessions.values() for turn in join_turns(pieces))]

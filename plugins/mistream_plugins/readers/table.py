"""Reads a table's rows into turns: many sessions, a row per turn or per utterance, and people's codes."""

import itertools
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from mistream import InputError, Skipped, Source, Turn, join_turns
from mistream.contract import Record
from mistream.roles import LONE_LETTERS, label_key, role_word
from mistream.tables.columns import is_exported, unescape
from mistream_plugins.readers.clock import cell_times, decimal_mark
from mistream_plugins.readers.headers import Columns, Row, find_header, guess_columns, header_key

NO_COLUMNS = (
    "no row names the columns of the speaker and of the text; "
    "head them `speaker` and `text`, or pass --speaker-column and --text-column"
)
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
        header = rows[place][1]  # It may come again, on each page or where tables were pasted together.
        table = Table([row for row in rows[place + 1 :] if row[1] != header], columns, header, place)
    elif guess and (guessed := guess_columns(rows, source.columns)):
        table = Table(rows, guessed)
    else:
        return None
    if missing := source.columns.keys() - table.columns.keys():
        field = min(missing)
        headers = ", ".join(cell[:30] for cell in table.header[:30] if cell) or "it has no header"
        raise InputError(f"no column is named {source.columns[field]} ({headers}); correct --{field}-column")
    return table


def _column(table: Table, field: str) -> list[str]:
    """The column's cells, with each empty one taken from above."""
    place = table.columns.get(field, -1)
    above = ""
    return [above := (cells[place] if 0 <= place < len(cells) else "") or above for _, cells in table.rows]


def _changes(cells: Sequence[str]) -> int:
    return sum(one != other for one, other in itertools.pairwise(cells))


def _sessions(table: Table, default: str) -> list[str]:
    """Each row's session. The participant's id is part of it where it tells sessions apart."""
    sessions, cases = _column(table, "session"), _column(table, "case")
    by_case = len(set(zip(cases, sessions, strict=True))) > len(set(sessions))
    # An id that changes with the speaker names people, not cases.
    if by_case and _changes(cases) * 2 <= _changes(_column(table, "speaker" if "speaker" in table.columns else "role")):
        sessions = ["/".join(filter(None, names)) for names in zip(cases, sessions, strict=True)]
    return [session or default for session in sessions]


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


def _time_reader(table: Table, field: str) -> Callable[[str], list[float | None]]:
    place = table.columns.get(field, len(table.header))
    in_milliseconds = place < len(table.header) and header_key(table.header[place]).endswith("ms")
    mark = decimal_mark([*_column(table, "start"), *_column(table, "end")])
    return lambda cell: cell_times(cell, mark, 1000 if in_milliseconds else 1)


def _pieces(table: Table, default_session: str) -> Iterator[Turn | Skipped]:
    starts, ends = _time_reader(table, "start"), _time_reader(table, "end")
    plain = unescape if (exported := is_exported([cell.casefold() for cell in table.header])) else str
    coders: dict[tuple[str, str, str], str] = {}
    labels: tuple[str | None, str | None] = (None, None)
    previous = None
    for (number, cells), session in zip(table.rows, map(plain, _sessions(table, default_session)), strict=True):
        row = {field: plain(cells[at]) for field, at in table.columns.items() if at < len(cells) and cells[at]}
        above = labels if session == previous else (None, None)
        # An empty cell for the speaker, as merged cells leave, means the same as above.
        labels, previous = _labels(row) if "speaker" in row or "role" in row else above, session
        text, turn = row.get("text", ""), row.get("turn") or row.get("utterance")
        if not (text or exported or ("codes" in row and labels == above)):
            yield Skipped("row with no text")
        elif turn and "coder" in row and coders.setdefault((session, turn, text), row["coder"]) != row["coder"]:
            yield Skipped("row that repeats a turn for another coder")
        else:
            start, end, *_ = [*starts(row.get("start", "")), None, None]
            end = next(iter(ends(row.get("end", ""))), end)
            if ("start" in row and start is None) or ("end" in row and end is None):
                yield Skipped("time that cannot be read")
            codes = _codes(row.get("codes", "")) or (() if exported else None)
            speaker, role = labels
            yield Turn(
                text,
                speaker=speaker,
                role=role,
                session=session,
                start=start,
                end=end,
                id=turn,
                codes=codes,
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

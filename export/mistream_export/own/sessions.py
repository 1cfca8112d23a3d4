"""Reads a lab's files into sessions, with people's codes, ratings and laughter."""

import hashlib
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from mistream import InputError, Problem, Turn
from mistream.cli.inputs import open_inputs
from mistream.coding import CODE_ROLES, MITI_CODERS_OWN, NOT_CODED, normalize
from mistream.contract import Role
from mistream.roles import label_key, role_word
from mistream.wire import check_record
from mistream_export.corpora.conversation import Conversation, LabelledTurn
from mistream_export.corpora.laughter import label_humor
from mistream_export.own.sheets import Fact, read_extras, read_ratings
from mistream_plugins.marks import blank_marks, has_laughter

CORPUS = "own"
_LISTED = 10  # faults or names in one message
_NO_RATING = {"na", "n/a", "nan", "none", "-", "."}
_ROLES: dict[str | None, Role] = {"counselor": "counselor", "client": "client"}

Part = tuple[int, tuple[str, ...]]  # where a row's text starts in its turn, and its canonical codes


@dataclass(frozen=True)
class CodedTurn(LabelledTurn):
    """`codes` holds all of the turn's canonical codes, MITI's too."""

    parts: tuple[Part, ...] = ()  # A part without codes is unknown.


@dataclass(frozen=True)
class Session(Conversation):
    turns: tuple[CodedTurn, ...]
    counselor: str | None = None
    by_volley: bool = False  # coded in MITI, which names each code once a volley and passes over much of what is said

    @property
    def coded(self) -> int:
        return sum(bool(turn.codes) for turn in self.turns)

    @property
    def digest(self) -> str:
        """The same for two copies of a transcript."""
        return hashlib.sha256(" ".join(" ".join(turn.text for turn in self.turns).split()).encode()).hexdigest()


@dataclass(frozen=True)
class Data:
    sessions: list[Session]
    exported: bool  # Some codes began as a model's, in a sheet that mistream wrote.


def listed(names: Iterable[str]) -> str:
    names = sorted(names)
    return ", ".join(names[:_LISTED]) + (f" and {len(names) - _LISTED:,} more" if names[_LISTED:] else "")


def _rows(turn: Turn, rows: Sequence[tuple[str, str]]) -> list[Part]:
    """The turn row by row, if the rows are all of it; otherwise whole."""
    parts: list[Part] = []
    rows = [(text, codes) for text, codes in rows if text]
    if rows and " ".join(text for text, _ in rows) == turn.text:
        start = 0
        for text, codes in rows:
            parts.append((start, normalize([codes])))
            start += len(text) + 1
    whole = turn.codes or ()
    return parts if parts and tuple(code for _, codes in parts for code in codes) == whole else [(0, whole)]


def _coded_turn(turn: Turn, rows: Sequence[tuple[str, str]], exported: bool) -> CodedTurn:
    role = _ROLES[turn.role]
    # An empty list, or an emptied cell of an exported sheet, says that there is no code. Other gaps say nothing.
    blank = (NOT_CODED,) if turn.codes == () or exported else ()
    parts = tuple(
        (start, tuple(code for code in codes or blank if CODE_ROLES[code] == role))
        for start, codes in _rows(turn, rows)
    )
    codes = frozenset(code for _, codes in parts for code in codes)
    return CodedTurn(role, blank_marks(turn.text), codes=codes, laughs=has_laughter(turn.text), parts=parts)


def _value(fact: Fact) -> float | str | None:
    if fact.kind == "counselor":
        return label_key(fact.value)
    if fact.value.casefold() in _NO_RATING:
        return None
    if not re.fullmatch(r"[1-4]([.,]\d+)?|5([.,]0+)?", fact.value):
        raise InputError(f"{fact.place}: an empathy rating must be a number from 1 to 5")
    return float(fact.value.replace(",", "."))


def _by_session(facts: Iterable[Fact]) -> dict[tuple[str, str], Any]:
    values: dict[tuple[str, str], Any] = {}
    for fact in facts:
        if (value := _value(fact)) is not None and values.setdefault((fact.session, fact.kind), value) != value:
            raise InputError(f"{fact.place}: session {fact.session} already has another {fact.kind}; give it one")
    return values


def _speaker_name(turns: Sequence[Turn]) -> str | None:
    """The counselor's label, if it is a name and not a role, an initial or "Speaker 1"."""
    key = next((label_key(turn.speaker or "") for turn in turns if turn.role == "counselor"), "")
    return (
        key if len(key) > 1 and not role_word(key) and not re.match(r"speaker|spk|s?\d|user|assistant", key) else None
    )


def _refuse(faults: Sequence[str]) -> InputError:
    more = [f"and {len(faults) - _LISTED:,} more"] if faults[_LISTED:] else []
    return InputError("\n  ".join(["nothing was trained, since the data has faults:", *faults[:_LISTED], *more]))


def _settled(turns: Iterable[Turn]) -> list[Turn]:
    """A record with an `id` that came before revises that turn, and a partial one does not count."""
    final = (turn for turn in turns if not turn.partial)
    return list(
        {(turn.id is None, place if turn.id is None else turn.id): turn for place, turn in enumerate(final)}.values()
    )


def read_data(
    paths: Sequence[Path], ratings: Path | None, flags: Mapping[str, Any], notify: Callable[[str], object]
) -> Data:
    """`flags` are those of `mistream analyze` on how to read files."""
    inputs = open_inputs(tuple(paths), **flags, device="cpu")
    columns = {name.removesuffix("_column"): value for name, value in flags.items() if value and "_column" in name}
    sessions: dict[str, Session] = {}
    names: dict[str, str | None] = {}
    facts: list[Fact] = []
    faults: list[str] = []
    exported, strays = False, 0
    for path in inputs.files:
        if ratings and path.resolve() == ratings.resolve():
            continue
        records = [check_record(record) for record in inputs.records(path)]
        problems = [record for record in records if isinstance(record, Problem)]
        faults += [f"{path}{f', line {one.line}' if one.line else ''}: {one.message}" for one in problems]
        grouped: dict[str, list[Turn]] = {}
        for record in records:
            if isinstance(record, Turn) and record.role in _ROLES:
                grouped.setdefault(record.session, []).append(record)
        if faults or not grouped:
            continue
        extras = read_extras(path, records, columns, flags.get("sheet"))
        facts += extras.facts
        exported |= extras.exported
        for name, turns in grouped.items():
            turns = _settled(turns)
            strays += sum(
                CODE_ROLES[code] != turn.role and code != NOT_CODED for turn in turns for code in turn.codes or ()
            )
            coded = label_humor([_coded_turn(turn, extras.rows.get(id(turn), ()), extras.exported) for turn in turns])
            if kept := tuple(turn for turn in coded if isinstance(turn, CodedTurn)):
                used = {code for turn in kept if turn.role == "counselor" for code in turn.codes}
                sessions[name] = Session(CORPUS, name, kept, by_volley=used <= MITI_CODERS_OWN)
                names[name] = _speaker_name(turns)
    if faults:
        raise _refuse(faults)
    if strays:
        notify(f"left out {strays:,} codes that belong to the other role, such as a question on a client's turn")
    if ratings:
        facts += (given := read_ratings(ratings))
        if unknown := {fact.session for fact in given} - sessions.keys():
            if len(unknown) == len({fact.session for fact in given}):
                raise InputError(f"{ratings}: none of its sessions is in the data, which has {listed(sessions)}")
            notify(f"{ratings}: these sessions are not in the data: {listed(unknown)}")
    values = _by_session(facts)
    silent = (name for name, one in sessions.items() if all(turn.role != "counselor" for turn in one.turns))
    if unrated := [name for name in silent if values.pop((name, "rating"), None)]:
        notify(f"left out the ratings of these sessions, in which the counselor says nothing: {listed(unrated)}")
    if any((name, "counselor") in values for name in sessions) or not all(names.values()):
        names = {name: values.get((name, "counselor")) for name in sessions}
    return Data(
        [replace(one, empathy=values.get((name, "rating")), counselor=names[name]) for name, one in sessions.items()],
        exported,
    )

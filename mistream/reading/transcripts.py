"""Reads whole transcripts into records whose roles are settled."""

import logging
from collections import Counter
from collections.abc import Callable, Collection, Mapping
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any, BinaryIO

from mistream.contract import Problem, Record, Role, Turn
from mistream.errors import InputError, UsageError
from mistream.reading.casting import Cast, cast
from mistream.reading.contract import COLUMNS, Skipped, Source
from mistream.reading.formats import Formats
from mistream.reading.language import language_problem
from mistream.reading.names import labels_of, listed, matching, speaker_key
from mistream.roles import LONE_LETTERS, label_key, live_role, named_roles, role_word

_LOG = logging.getLogger("mistream")
MAX_FILE_BYTES = 100 << 20
_TOO_LARGE = f"it is larger than the limit of {MAX_FILE_BYTES >> 20} MB; split it into smaller files"
_RECORDINGS = frozenset({".aac", ".flac", ".m4a", ".mkv", ".mov", ".mp3", ".mp4", ".ogg", ".wav", ".webm", ".wma"})


def _names(names: str | Collection[str] | None) -> list[str]:
    return [names] if isinstance(names, str) else list(names or ())


def _with_role(turn: Turn, roles: Mapping[str, Role]) -> Record:
    stated = label_key(turn.role or "")
    try:
        # A record's own role comes first. `live_role` words the error for a stranger, or a role that is no role.
        unstated = not stated or stated in LONE_LETTERS
        role = role_word(stated) or (unstated and roles.get(speaker_key(turn)))
        return replace(turn, speaker=turn.speaker or turn.role, role=role or live_role(turn.speaker, turn.role, {}, {}))
    except InputError as error:
        return Problem(str(error), turn.line, turn.session)


class Transcripts:
    """Reads any number of files with the same options. `NAME_column` options choose a table's columns."""

    def __init__(
        self,
        *,
        counselor: str | Collection[str] | None = None,
        client: str | Collection[str] | None = None,
        input_format: str | None = None,
        sheet: str | None = None,
        enable: str | Collection[str] | None = None,
        notify: Callable[[str], object] = _LOG.warning,
        **columns: str | int | None,
    ) -> None:
        if strays := columns.keys() - {f"{name}_column" for name in COLUMNS}:
            raise UsageError(f"there is no option {min(strays)} for reading files")
        self.formats = Formats(_names(enable))
        self.reader = self.formats.named(input_format) if input_format else None
        self._named = named_roles(_names(counselor), _names(client))
        self._columns = {name.removesuffix("_column"): str(value) for name, value in columns.items() if value}
        self._sheet = sheet
        self._notify = notify

    def read(self, path: Path, session: str | None = None, alone: bool = True) -> list[Record]:
        """A file's records. Unless it is read `alone`, the names given may be meant for other files."""
        if not self.reader and path.suffix.lower() in _RECORDINGS - self.formats.suffixes:
            raise InputError("it is a recording, and mistream reads transcripts, such as Zoom's .vtt file")
        try:
            if path.is_dir() and not any(file.suffix.lower() in self.formats.suffixes for file in path.iterdir()):
                raise InputError(f"the folder holds no transcript ({', '.join(sorted(self.formats.suffixes))})")
            if path.stat().st_size > MAX_FILE_BYTES:
                raise InputError(_TOO_LARGE)
            with path.open("rb") as file:
                return self.read_from(file, path, session or path.stem, alone)
        except OSError as error:
            raise InputError(f"it cannot be opened: {error.strerror}") from None

    def read_from(self, file: BinaryIO, path: Path, session: str, alone: bool = True) -> list[Record]:
        data = file.read(MAX_FILE_BYTES + 1)
        if len(data) > MAX_FILE_BYTES:
            raise InputError(_TOO_LARGE)
        if not data.strip():
            raise InputError("it is empty")
        source = Source(path, data, session=session, speakers=self._named, columns=self._columns, sheet=self._sheet)
        reader, items = self.formats.read(source, self.reader)
        records = [item for item in items if not isinstance(item, Skipped)]
        if not records:
            raise InputError("it holds no speech")
        records, notes = self._settled(records, reader.states_roles, alone)
        if skipped := Counter(item.kind for item in items if isinstance(item, Skipped)):
            kinds = ", ".join(kind if count == 1 else f"{kind} ({count})" for kind, count in skipped.items())
            notes.insert(0, f"skipped what is not speech: {kinds}")
        for note in notes:
            self._notify(f"{path}: {note}")
        return records

    def _cast(self, turns: list[Turn], strict: bool) -> Cast | Problem:
        try:
            if problem := language_problem(turns):
                raise InputError(problem)
            return cast(turns, self._named, self.formats.role_model, strict)
        except InputError as error:
            return Problem(str(error), turns[0].line, turns[0].session)

    def _settled(self, records: list[Record], strict: bool, alone: bool) -> tuple[list[Record], list[str]]:
        sessions: dict[str, list[Turn]] = {}
        for record in records:
            if isinstance(record, Turn):
                sessions.setdefault(record.session, []).append(record)
        outcomes = {name: self._cast(turns, strict) for name, turns in sessions.items()}
        casts = {name: outcome for name, outcome in outcomes.items() if isinstance(outcome, Cast)}
        failed = [outcome for outcome in outcomes.values() if isinstance(outcome, Problem)]
        if failed and len(sessions) == 1 and not any(isinstance(record, Problem) for record in records):
            raise InputError(failed[0].message)
        notes = [
            f"session {name}: {note}" if len(sessions) > 1 else note for name in casts for note in casts[name].notes
        ]
        if alone and self._named and any(one.guessed for one in casts.values()):
            labels = labels_of([turn for turns in sessions.values() for turn in turns])
            if not any(matching(name, labels) for name in self._named):
                raise InputError(
                    f"no speaker is named {listed(self._named)}; pass --counselor with one of {listed(labels.values())}"
                )
        settled: list[Record] = [*failed]
        for record in records:
            if isinstance(record, Turn) and record.session in casts:
                settled.append(_with_role(record, casts[record.session].roles))
            elif isinstance(record, Problem) or record.session in casts or record.session not in sessions:
                settled.append(record)
        return settled, notes


def read(path: str | PathLike[str], **options: Any) -> list[Record]:
    """A transcript's records, ready for `Engine.feed` or `Engine.run`. The options are those of `Transcripts`.

    A bad line or session gives a `Problem` among the records. A file that cannot be used raises `InputError`.
    """
    transcripts = Transcripts(**options)
    try:
        return transcripts.read(Path(path))
    except InputError as error:
        raise InputError(f"{path}: {error}") from error.__cause__

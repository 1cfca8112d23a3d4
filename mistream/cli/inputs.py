"""The files that a command was given, and their events."""

import itertools
import time
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from mistream.cli.options import open_engine, options
from mistream.errors import InputError

if TYPE_CHECKING:
    from mistream.archive.parcels import Runner
    from mistream.contract import Event, Record
    from mistream.engine import Engine
    from mistream.reading.transcripts import Transcripts
    from mistream.segments import Segment, Span

_COLUMNS = {
    "text": "what was said",
    "speaker": "who said it",
    "role": "the speaker's role",
    "session": "the session's name",
    "turn": "the turn's number",
    "start": "the start time",
    "end": "the end time",
    "codes": "people's codes",
}
input_options = options(
    click.argument(
        "paths", metavar="PATH...", nargs=-1, required=True, type=click.Path(path_type=Path, readable=False)
    ),
    click.option("--input-format", metavar="NAME", help="Such as csv, vtt or text.  [default: as the file shows]"),
    click.option("--sheet", metavar="NAME", help="The sheet of a workbook to read."),
    *(
        click.option(f"--{name}-column", metavar="NAME|N", help=f"A table's column for {meaning}.")
        for name, meaning in _COLUMNS.items()
    ),
)
_PROGRESS_SECONDS = 2
_BATCH_EVENTS = 128


def notify(message: str) -> None:
    """Tells the user something on stderr. Names come from files, so control characters are kept from the terminal."""
    click.echo("mistream: " + "".join(c if c.isprintable() else " " for c in message), err=True)


@dataclass(frozen=True)
class Reading:
    """What is kept of a file once its records have gone to be analysed."""

    path: Path
    sessions: frozenset[str] = frozenset()  # as the file names them
    taken: frozenset[str] = frozenset()  # those of them that an earlier file has too


class Inputs:
    def __init__(self, engine: Engine, transcripts: Transcripts, files: list[Path]) -> None:
        from mistream.reading.folders import session_names

        self.engine = engine
        self.files = files
        self.names = session_names(files)
        self._transcripts = transcripts
        self._numbers = {path: number for number, path in enumerate(self.files, 1)}
        self._owners: dict[str, Path] = {}  # of session names
        self._reported = time.monotonic()

    def claim(self, path: Path, sessions: Iterable[str]) -> frozenset[str]:
        """Gives a file its sessions' names, and returns those that an earlier file has."""
        return frozenset(name for name in sessions if self._owners.setdefault(name, path) != path)

    def records(self, path: Path) -> list[Record]:
        """One file's records, with roles settled. A file that cannot be read gives a `Problem`."""
        return self._read(path)[1]

    def _read(self, path: Path) -> tuple[Reading, list[Record]]:
        from mistream.contract import Problem

        self._progress(path, "reading")
        try:
            records = self._transcripts.read(path, self.names[path], alone=len(self.files) == 1)
        except InputError as error:
            return Reading(path), [Problem(str(error))]
        sessions = frozenset(record.session for record in records if record.session is not None)
        if taken := self.claim(path, sessions):
            notify(f"{path}: an earlier file has sessions of the same name, so these start with {self.names[path]}/")
            records = [
                replace(record, session=f"{self.names[path]}/{record.session}") if record.session in taken else record
                for record in records
            ]
        return Reading(path, sessions, taken), records

    def analyse(
        self, paths: Iterable[Path], segment: Segment | None, runner: Runner
    ) -> Iterator[tuple[Reading, Iterator[list[Event]]]]:
        """Each file's events, in small batches. An error names its `file`, and a summary its `segment`."""
        from mistream.archive.parcels import analysed

        def read(path: Path) -> tuple[tuple[Reading, dict[str, Span]], list[Record]]:
            reading, records = self._read(path)
            records, spans = segment.cut(records) if segment else (records, {})
            return (reading, spans), records

        for (reading, spans), count, events in analysed(map(read, paths), runner, self.engine.config.max_sessions):
            yield reading, self._batches(reading.path, spans, count, events)

    def events(self, segment: Segment | None, runner: Runner) -> Iterator[list[Event]]:
        """Those of all the files, one after another."""
        for _, batches in self.analyse(self.files, segment, runner):
            yield from batches

    def _batches(
        self, path: Path, spans: dict[str, Span], count: int, events: Iterator[Event]
    ) -> Iterator[list[Event]]:
        done = 0
        while batch := list(itertools.islice(events, _BATCH_EVENTS)):
            for event in batch:
                if event["type"] == "error":
                    event["file"] = click.format_filename(path)
                elif spans and event["type"] == "summary":
                    event["segment"] = list(spans[event["session"]])
            yield batch
            done = min(done + len(batch), count)
            self._progress(path, f"{done:,} of {count:,} records")

    def _progress(self, path: Path, stage: str) -> None:
        if time.monotonic() - self._reported >= _PROGRESS_SECONDS:
            notify(f"file {self._numbers[path]} of {len(self.files)}, {path.name}: {stage}")
            self._reported = time.monotonic()


def take_reading(flags: dict[str, Any]) -> dict[str, Any]:
    """Takes the flags on how to read a file out of `flags`."""
    return {name: flags.pop(name, None) for name in ("input_format", "sheet", *(f"{c}_column" for c in _COLUMNS))}


def open_inputs(paths: tuple[Path, ...], is_result: Callable[[Path], bool] | None = None, **flags: Any) -> Inputs:
    """Takes the values of `input_options` and `engine_options`. A file that `is_result` is left out."""
    from mistream.reading.folders import find_files
    from mistream.reading.transcripts import Transcripts

    reading = take_reading(flags)
    engine = open_engine(**flags)
    config = engine.config
    transcripts = Transcripts(
        counselor=config.counselor, client=config.client, enable=config.enabled, notify=notify, **reading
    )
    found = find_files(paths, transcripts.formats.suffixes, notify)
    files = list(itertools.filterfalse(is_result, found)) if is_result else found
    if len(files) < len(found):
        notify(f"skipped the output folder's own results among the inputs ({len(found) - len(files):,})")
    return Inputs(engine, transcripts, files)

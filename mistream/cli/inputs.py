"""The files that a command was given, and their events."""

import itertools
import time
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from mistream.cli.options import Command, open_engine
from mistream.errors import InputError

if TYPE_CHECKING:
    from mistream.contract import Event, Record
    from mistream.engine import Engine
    from mistream.reading.transcripts import Transcripts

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
_INPUT_OPTIONS = [
    click.argument(
        "paths", metavar="PATH...", nargs=-1, required=True, type=click.Path(path_type=Path, readable=False)
    ),
    click.option("--input-format", metavar="NAME", help="Such as csv, vtt or text.  [default: as the file shows]"),
    click.option("--sheet", metavar="NAME", help="The sheet of a workbook to read."),
    *(
        click.option(f"--{name}-column", metavar="NAME|N", help=f"A table's column for {meaning}.")
        for name, meaning in _COLUMNS.items()
    ),
]
_PROGRESS_SECONDS = 2
_BATCH_EVENTS = 128


def notify(message: str) -> None:
    """Tells the user something on stderr. Names come from files, so control characters are kept from the terminal."""
    click.echo("mistream: " + "".join(c if c.isprintable() else " " for c in message), err=True)


class Inputs:
    def __init__(self, engine: "Engine", transcripts: "Transcripts", paths: tuple[Path, ...]) -> None:
        from mistream.reading.folders import find_files, session_names

        self.engine = engine
        self.files = find_files(paths, transcripts.formats.suffixes, notify)
        self._transcripts = transcripts
        self._names = session_names(self.files)
        self._numbers = {path: number for number, path in enumerate(self.files, 1)}
        self._owners: dict[str, Path] = {}  # of session names
        self._reported = time.monotonic()

    def records(self, path: Path) -> list["Record"]:
        """One file's records, with roles settled. A file that cannot be read gives a `Problem`."""
        from mistream.contract import Problem

        self._progress(path, "reading")
        try:
            records = self._transcripts.read(path, self._names[path], alone=len(self.files) == 1)
        except InputError as error:
            return [Problem(str(error))]
        sessions = {record.session for record in records if record.session is not None}
        taken = {name for name in sessions if self._owners.setdefault(name, path) != path}
        if not taken:
            return records
        notify(f"{path}: an earlier file has sessions of the same name, so these start with {self._names[path]}/")
        return [
            replace(record, session=f"{self._names[path]}/{record.session}") if record.session in taken else record
            for record in records
        ]

    def events(self) -> Iterator[list["Event"]]:
        """Every file's events, in small batches. An error event names its `file`."""
        for path in self.files:
            records, done = self.records(path), 0
            events, file = self.engine.run(records), click.format_filename(path)
            while batch := list(itertools.islice(events, _BATCH_EVENTS)):
                yield [event | {"file": file} if event["type"] == "error" else event for event in batch]
                done = min(done + len(batch), len(records))
                self._progress(path, f"{done:,} of {len(records):,} records")

    def _progress(self, path: Path, stage: str) -> None:
        if time.monotonic() - self._reported >= _PROGRESS_SECONDS:
            notify(f"file {self._numbers[path]} of {len(self.files)}, {path.name}: {stage}")
            self._reported = time.monotonic()


def input_options(command: Command) -> Command:
    """Adds the PATH... argument and the flags on how to read it."""
    for option in reversed(_INPUT_OPTIONS):
        command = option(command)
    return command


def open_inputs(paths: tuple[Path, ...], **flags: Any) -> Inputs:
    """Takes the values of `input_options` and `engine_options`."""
    from mistream.reading.transcripts import Transcripts

    options = {name: flags.pop(name, None) for name in ("input_format", "sheet", *(f"{c}_column" for c in _COLUMNS))}
    engine = open_engine(**flags)
    config = engine.config
    enable = {*config.enable} - {*config.disable}
    transcripts = Transcripts(counselor=config.counselor, client=config.client, enable=enable, notify=notify, **options)
    return Inputs(engine, transcripts, paths)

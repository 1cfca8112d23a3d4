"""Analyses files into a folder of results, passing over those that an earlier run has finished."""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING

import click
import msgspec

from mistream.archive.parcels import Runner, RunnerError
from mistream.archive.provenance import digest, provenance
from mistream.cli.inputs import Inputs, Reading, notify
from mistream.cli.layouts import Layout
from mistream.cli.outcome import OnlyErrors, Outcome, errors_in
from mistream.cli.results import Origin, Receipt, Results, content_of
from mistream.contract import Event
from mistream.engine import Engine
from mistream.errors import MistreamError, UsageError

if TYPE_CHECKING:
    from mistream.segments import Segment


def settings_digest(engine: Engine, *others: object) -> str:
    """A model and a plugin count by their content, wherever they lie. Threads change at most a last digit."""
    config = msgspec.structs.replace(engine.config, model="", plugins=(), threads=None, device="auto")
    return digest([provenance(engine), config, *others])


def _source(path: Path) -> bytes:
    return os.fsencode(os.path.realpath(path))


def _noting_errors(batches: Iterable[list[Event]], errors: list[Event]) -> Iterator[list[Event]]:
    for events in batches:
        errors += errors_in(events)
        yield events


class Resumption:
    def __init__(self, inputs: Inputs, results: Results, layout: Layout, settings: str, outcome: Outcome) -> None:
        self._inputs, self._results, self._layout, self._outcome = inputs, results, layout, outcome
        self._files = {path: inputs.names[path] + layout.suffix for path in inputs.files}
        self._origins = {
            # The extension can decide how a file is read.
            path: Origin(
                inputs.names[path], content_of(path), digest([settings, path.suffix]), f"{layout.form} by {layout.by}"
            )
            for path in inputs.files
        }
        self._finished: dict[Path, Receipt] = {}
        self._obstacles: dict[Path, str] = {}
        self._written: set[Path] = set()
        self._passed: set[Path] = set()

    def run(self, segment: Segment | None, runner: Runner) -> None:
        if not self._inputs.files:
            raise MistreamError("there was no file to analyse")
        self._review()
        for reading, batches in self._inputs.analyse(self._unfinished(), segment, runner):
            try:
                self._write(reading, batches)
            except OnlyErrors:
                continue
            except UsageError, RunnerError:
                raise
            except MistreamError as error:
                self._fail(reading.path, str(error))
        written, passed = len(self._written), len(self._passed)
        missing = len(self._inputs.files) - written - passed
        notify(f"{self._results.folder}: {written:,} written, {passed:,} already done, {missing:,} failed")
        if any(self._results.outdated.glob("*")):
            notify(f"outdated results that have no successor are in {self._results.outdated}")

    def events(self) -> Iterator[list[Event]]:
        """After a run into JSONL, the inputs' results in order, without the errors, which the run has told."""
        if not (self._written or self._passed):
            raise OnlyErrors
        for path in self._inputs.files:
            if path in self._written or path in self._passed:
                with (self._results.folder / self._files[path]).open("rb") as lines:
                    yield from ([event] for event in map(msgspec.json.decode, lines) if event["type"] != "error")

    def _review(self) -> None:
        """Sets every outdated result aside first, so that a run which is stopped leaves no mix of old and new."""
        by_source = {_source(path): path for path in self._inputs.files}
        by_file = {file: path for path, file in self._files.items()}
        strangers = 0
        for receipt in self._results.receipts():
            path, heir = by_source.get(receipt.source), by_file.get(receipt.file)
            if path is None and heir and receipt.origin.content == self._origins[heir].content:  # It has moved.
                path, receipt = heir, msgspec.structs.replace(receipt, source=_source(heir))
                self._results.keep(receipt)
            if path and self._results.untouched(receipt):
                self._judge(path, receipt)
                continue
            strangers += heir is None
            if heir:
                other = click.format_filename(receipt.source)
                self._obstacles[heir] = "has changed since it was written" if path else f"is the result of {other}"
        if strangers:
            notify(
                f"{self._results.folder}: results that are edited or of other inputs stay as they are ({strangers:,})"
            )

    def _judge(self, path: Path, receipt: Receipt) -> None:
        origin, wanted = self._origins[path], receipt.file == self._files[path]
        current = receipt.origin == (
            origin if wanted else msgspec.structs.replace(origin, layout=receipt.origin.layout)
        )
        named_alike = all(error["file"] == click.format_filename(path) for error in receipt.errors)
        if not (current and receipt.finished and named_alike):
            self._results.set_aside(receipt, _source(path))
        elif wanted:
            self._finished[path] = receipt

    def _unfinished(self) -> Iterator[Path]:
        """Goes in step with the reading, because the names of a file's sessions depend on the files before it."""
        for path in self._inputs.files:
            receipt, file = self._finished.pop(path, None), self._files[path]
            if receipt and self._inputs.claim(path, receipt.sessions) == receipt.taken:
                self._passed.add(path)
                self._outcome.note(receipt.errors)
            elif receipt:
                self._results.set_aside(receipt, receipt.source)
                yield path
            elif self._results.has(file):
                self._inputs.records(path)  # It still claims its sessions' names.
                obstacle = self._obstacles.get(path, "was not written by mistream")
                self._fail(path, f"{self._results.folder / file} {obstacle}; move it, or choose another folder")
            else:
                yield path

    def _write(self, reading: Reading, batches: Iterator[list[Event]]) -> None:
        path, errors = reading.path, list[Event]()
        with self._results.draft() as file:
            batches = self._outcome.watch(_noting_errors(batches, errors), tell=not self._layout.shows_errors)
            self._layout.write(batches, file, self._inputs.engine.analyzers)
        origin = self._origins[path]
        # An analyzer may have failed by chance, and an input may have changed while it was read.
        steady = origin.content is not None and origin.content == content_of(path)
        finished = steady and not any("analyzer" in error for error in errors)
        self._results.publish(
            Receipt(self._files[path], _source(path), origin, reading.sessions, reading.taken, errors, finished)
        )
        self._written.add(path)

    def _fail(self, path: Path, cause: str) -> None:
        notify(f"{path} has no result: {cause}")
        self._outcome.fail(click.format_filename(path))

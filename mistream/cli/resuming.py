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
from mistream.cli.output import Outcome
from mistream.cli.results import Origin, Receipt, Results, content_of
from mistream.cli.view import show_error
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
        errors += [event for event in events if event["type"] == "error"]
        yield events


class Resumption:
    def __init__(self, inputs: Inputs, results: Results, layout: Layout, settings: str) -> None:
        self._inputs, self._results, self._layout = inputs, results, layout
        self._files = {path: inputs.names[path] + layout.suffix for path in inputs.files}
        self._origins = {
            # The extension can decide how a file is read.
            path: Origin(inputs.names[path], content_of(path), digest([settings, path.suffix]), str(layout))
            for path in inputs.files
        }
        self._finished: dict[Path, Receipt] = {}
        self._obstacles: dict[Path, str] = {}
        self._written = self._passed = 0
        self._outcome = Outcome()

    def run(self, segment: "Segment | None", runner: Runner) -> Outcome:
        if not self._inputs.files:
            raise MistreamError("there was no file to analyse")
        self._review()
        for reading, batches in self._inputs.analyse(self._unfinished(), segment, runner):
            try:
                self._write(reading, batches)
            except (UsageError, RunnerError):
                raise
            except MistreamError as error:
                self._fail(reading.path, str(error))
        missing = len(self._inputs.files) - self._written - self._passed
        notify(f"{self._results.folder}: {self._written:,} written, {self._passed:,} already done, {missing:,} failed")
        if any(self._results.outdated.glob("*")):
            notify(f"outdated results that have no successor are in {self._results.outdated}")
        return self._outcome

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
                self._passed += 1
                for error in receipt.errors:
                    show_error(error)
                    self._outcome.failed = True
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
            batches = self._outcome.watch(_noting_errors(batches, errors), tell=self._layout.form != "text")
            self._layout.write(batches, file, self._inputs.engine.analyzers)
        origin = self._origins[path]
        # An analyzer may have failed by chance, and an input may have changed while it was read.
        steady = origin.content is not None and origin.content == content_of(path)
        finished = steady and not any("analyzer" in error for error in errors)
        self._results.publish(
            Receipt(self._files[path], _source(path), origin, reading.sessions, reading.taken, errors, finished)
        )
        self._written += 1

    def _fail(self, path: Path, cause: str) -> None:
        notify(f"{path} has no result: {cause}")
        self._outcome.failed = True

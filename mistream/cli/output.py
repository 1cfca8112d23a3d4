"""Writes events to standard output or a file, and sets the exit status by them."""

import contextlib
import os
import shutil
import sys
import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import IO

import click

from mistream.contract import Event
from mistream.errors import MistreamError, UsageError
from mistream.wire import encode_events


def exit_on_errors(batches: Iterable[list[Event]]) -> Iterator[list[Event]]:
    """Passes events on. Once they are all used, exits with status 1 if any was an error."""
    failed = False
    for events in batches:
        failed = failed or any(event["type"] == "error" for event in events)
        yield events
    if failed:
        raise click.exceptions.Exit(1)


def write_jsonl(batches: Iterable[list[Event]], file: IO[bytes] | None = None) -> None:
    """Each batch is flushed before the next is asked for."""
    file = file or sys.stdout.buffer
    for events in batches:
        file.write(encode_events(events))
        file.flush()


class Outcome:
    """Watches events on their way into a file, which is to be finished before errors set the exit status."""

    def __init__(self) -> None:
        self.failed = False

    def watch(self, batches: Iterable[list[Event]], *, tell: bool) -> Iterator[list[Event]]:
        """With `tell`, errors also go to stderr. If errors are all there is, stops, so that no file is replaced."""
        any_result = False
        for events in batches:
            errors = [event for event in events if event["type"] == "error"]
            self.failed = self.failed or bool(errors)
            any_result = any_result or len(errors) < len(events)
            for error in errors if tell else ():
                from mistream.cli.view import show_error

                show_error(error)
            yield events
        if not any_result:
            raise MistreamError("there was no turn to analyse")

    def exit(self) -> None:
        if self.failed:
            raise click.exceptions.Exit(1)


@contextlib.contextmanager
def open_output(path: Path | None, inputs: Iterable[Path | str | None]) -> Iterator[IO[bytes]]:
    """Standard output, or a file that takes the place of `path` only once it is whole. A new file is private."""
    if path is None or str(path) == "-":
        yield sys.stdout.buffer
        return
    if path.exists() and any(source and Path(source).exists() and path.samefile(source) for source in inputs):
        raise UsageError(
            f"{path} is an input, and would be overwritten; choose another output, outside any input folder"
        )
    if path.exists() and not path.is_file():  # A pipe or a device cannot be replaced.
        with path.open("wb") as stream:
            yield stream
        return
    target = path.resolve()
    try:
        folder = tempfile.TemporaryDirectory(prefix=".mistream-", dir=target.parent)
    except OSError as error:
        raise UsageError(f"cannot write {path}: {error.strerror}") from None
    with folder:
        draft = Path(folder.name, "draft")
        draft.touch(0o600)
        with draft.open("wb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        if target.exists():
            shutil.copymode(target, draft)
        draft.replace(target)

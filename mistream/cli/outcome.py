"""Tells of the errors among events, and sets the exit status by them."""

from collections.abc import Iterable, Iterator

import click

from mistream.cli.inputs import notify
from mistream.contract import Event
from mistream.errors import MistreamError

_MOST_NAMED = 10  # files


class OnlyErrors(click.exceptions.Exit):
    """There is nothing to write, and the errors have said why."""

    def __init__(self) -> None:
        super().__init__(1)


def errors_in(events: Iterable[Event]) -> list[Event]:
    return [event for event in events if event["type"] == "error"]


def exit_on_errors(batches: Iterable[list[Event]]) -> Iterator[list[Event]]:
    """Passes a live run's events on. Once they are all used, exits with status 1 if any was an error."""
    failed = False
    for events in batches:
        failed = failed or bool(errors_in(events))
        yield events
    if failed:
        raise click.exceptions.Exit(1)


class Outcome:
    """Watches files' events on their way out. The output is to be finished before errors set the exit status."""

    def __init__(self) -> None:
        self._failed: dict[str, None] = {}  # files, in order

    def fail(self, file: str) -> None:
        self._failed[file] = None

    def note(self, errors: Iterable[Event], *, tell: bool = True) -> None:
        """With `tell`, they go to stderr."""
        for error in errors:
            self.fail(error["file"])
            if tell:
                from mistream.cli.view import show_error

                show_error(error)

    def watch(self, batches: Iterable[list[Event]], *, tell: bool = True) -> Iterator[list[Event]]:
        """Stops at the end if there was no result, so that no file is replaced."""
        any_error = any_result = False
        for events in batches:
            self.note(errors := errors_in(events), tell=tell)
            any_error, any_result = any_error or bool(errors), any_result or len(errors) < len(events)
            yield events
        if not any_result:
            raise OnlyErrors if any_error else MistreamError("there was no turn to analyse")

    def exit(self, files: int) -> None:
        """Among the notes on many files an error is easily missed, so the last line names those that had one."""
        if not self._failed:
            return
        if files > 1:
            names = ", ".join([*self._failed][:_MOST_NAMED] + ["…"] * (len(self._failed) > _MOST_NAMED))
            notify(f"errors in {len(self._failed):,} of {files:,} files, as told above: {names}")
        raise click.exceptions.Exit(1)

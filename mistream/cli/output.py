"""Writes events to standard output, and sets the exit status by them."""

import sys
from collections.abc import Iterable, Iterator

import click

from mistream.contract import Event
from mistream.wire import encode_events


def exit_on_errors(batches: Iterable[list[Event]]) -> Iterator[list[Event]]:
    """Passes events on. Once they are all used, exits with status 1 if any was an error."""
    failed = False
    for events in batches:
        failed = failed or any(event["type"] == "error" for event in events)
        yield events
    if failed:
        raise click.exceptions.Exit(1)


def write_jsonl(batches: Iterable[list[Event]]) -> None:
    """Each batch is flushed before the next is asked for."""
    for events in batches:
        sys.stdout.buffer.write(encode_events(events))
        sys.stdout.buffer.flush()

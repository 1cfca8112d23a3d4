"""`mistream stream`."""

import os
import sys
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import click

from mistream.cli.options import engine_options, open_engine

if TYPE_CHECKING:
    from mistream.contract import Event
    from mistream.engine import Engine

_BLOCK_BYTES = 1 << 16


def _events(engine: "Engine") -> Iterator[list["Event"]]:
    from mistream.wire import decode_record, split_lines

    # A read gives whatever has arrived: one line of a live feed, or a batch of a piped file.
    for lines in split_lines(iter(lambda: os.read(sys.stdin.fileno(), _BLOCK_BYTES), b"")):
        yield engine.feed([decode_record(data, number) for number, data in lines])
    for session in list(engine.sessions):
        yield engine.end(session)


@click.command()
@engine_options
def stream(**flags: Any) -> None:
    """Read JSONL records on stdin; write events on stdout as they come."""
    from mistream.cli.output import exit_on_errors, write_jsonl

    write_jsonl(exit_on_errors(_events(open_engine(**flags))))

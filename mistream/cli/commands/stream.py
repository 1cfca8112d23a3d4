"""`mistream stream`."""

import itertools
import os
import sys
from collections.abc import Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from mistream.cli.inputs import notify
from mistream.cli.options import engine_options, open_engine, settings, wants_timings
from mistream.errors import InputError

if TYPE_CHECKING:
    from mistream.config import Config
    from mistream.contract import Event, Record
    from mistream.engine import Engine
    from mistream.reading.live import Retold
    from mistream.reading.transcripts import Transcripts

_BLOCK_BYTES = 1 << 16


def _lines() -> Iterator[list[tuple[int, bytes]]]:
    from mistream.wire import split_lines

    # A read gives whatever has arrived: one line of a live feed, or a batch of a piped file.
    return split_lines(iter(partial(os.read, sys.stdin.fileno(), _BLOCK_BYTES), b""))


def _records(session: str) -> Iterator[list[Record]]:
    from mistream.reading.language import LanguageGate
    from mistream.wire import decode_record

    check = LanguageGate().check
    for lines in _lines():
        yield [check(decode_record(data, number, session)) for number, data in lines]


def _transcripts(name: str, config: Config) -> Transcripts:
    from mistream.reading.transcripts import Transcripts

    return Transcripts(
        counselor=config.counselor, client=config.client, input_format=name, enable=config.enabled, notify=notify
    )


def _other_format(files: Transcripts, session: str, idle: float, config: Config) -> Iterable[list[Record | Retold]]:
    from mistream.contract import Problem
    from mistream.reading.live import LiveFeed
    from mistream.roles import named_roles

    if files.reader and files.reader.feed:
        named = named_roles(config.counselor, config.client)
        return LiveFeed(files.reader.feed(), session, named, idle).follow(_lines())
    try:
        return [[*files.read_from(sys.stdin.buffer, Path("stdin"), session)]]
    except InputError as error:
        return [[Problem(f"stdin: {error}")]]


def _with_roles(batches: Iterable[list[Record]], config: Config) -> Iterator[list[Record]]:
    """A server does not know this command's --counselor and --client, so they are applied before sending."""
    from mistream.contract import End, Problem, Role, Turn
    from mistream.roles import named_roles, with_role

    named = named_roles(config.counselor, config.client)
    sessions: dict[str, dict[str, Role]] = {}

    def settled(record: Record) -> Record:
        if isinstance(record, End):
            sessions.pop(record.session, None)
        if not (named and isinstance(record, Turn)):
            return record
        try:
            return with_role(record, named, sessions.setdefault(record.session, {}))
        except InputError as error:
            return Problem(str(error), record.line, record.session)

    return ([settled(record) for record in batch] for batch in batches)


def _sent(url: str, insecure: bool, name: str, session: str, idle: float, config: Config) -> Iterator[list[Event]]:
    from mistream.reading.live import Retold
    from mistream.server.forwarding import forward

    if name == "jsonl":
        return forward(url, _with_roles(_records(session), config), insecure=insecure)
    files = _transcripts(name, config)
    items = itertools.chain.from_iterable(_other_format(files, session, idle, config))
    batches = (item.revisions if isinstance(item, Retold) else [item] for item in items)
    return forward(url, batches, insecure=insecure, numbered=bool(files.reader and files.reader.feed))


def _analysed(engine: Engine, name: str, session: str, idle: float) -> Iterator[list[Event]]:
    if name == "jsonl":
        yield from map(engine.feed, _records(session))
    else:
        from mistream.cli.retelling import live_events

        yield from live_events(engine, _other_format(_transcripts(name, engine.config), session, idle, engine.config))
    for open_session in list(engine.sessions):
        yield engine.end(open_session)


@click.command()
@click.option(
    "--input-format",
    metavar="NAME",
    default="jsonl",
    show_default=True,
    help="deepgram, assemblyai or aws for a service's live messages; a file's format reads stdin to its end.",
)
@click.option("--session", metavar="NAME", default="default", show_default=True, help="For input that names none.")
@click.option(
    "--idle-timeout",
    "idle",
    metavar="SECONDS",
    type=click.FloatRange(0, 3600),
    default=2.0,
    show_default=True,
    help="The silence after which a live service's open turn is closed.",
)
@click.option("--to", "url", metavar="URL", help="Have a running `mistream serve` do the work; set MISTREAM_TOKEN.")
@click.option("--insecure", is_flag=True, help="Allow an http:// address beyond loopback for --to.")
@engine_options
def stream(input_format: str, session: str, idle: float, url: str | None, insecure: bool, **flags: Any) -> None:
    """Read records or a live feed on stdin; write events on stdout as they come."""
    from mistream.cli.outcome import exit_on_errors
    from mistream.cli.output import write_jsonl

    name = input_format.lower()
    if url is None:
        events = _analysed(open_engine(**flags), name, session, idle)
    elif wants_timings() or (flags["plugins"] and name == "jsonl"):
        raise click.UsageError("with --to the server runs the analyzers; give --plugin and --timings to `serve`")
    else:
        ignored = ["model", "device", "threads", "disable", *["enable"] * (name == "jsonl")]  # A reader runs here.
        if given := [f"--{flag}" for flag in ignored if flags[flag]]:
            notify(f"with --to the server runs the analyzers, so give {', '.join(given)} to `serve`; ignored here")
        events = _sent(url, insecure, name, session, idle, settings(**flags))
    write_jsonl(exit_on_errors(events))

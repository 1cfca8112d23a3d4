"""Takes a transcript file in as sessions of its own."""

import asyncio
import io
import itertools
from collections.abc import AsyncIterator
from dataclasses import replace
from http import HTTPStatus
from pathlib import Path, PureWindowsPath
from typing import Any

from mistream.contract import End, Event, Problem, Record, Turn
from mistream.errors import MistreamError
from mistream.events import error_event
from mistream.reading.transcripts import Transcripts
from mistream.server.faults import RefusedError
from mistream.server.monitor import Monitor
from mistream.server.names import UNUSABLE
from mistream.wire import MAX_NAME

MAX_UPLOAD_BYTES = 20 << 20
MAX_UPLOAD_RECORDS = 50_000
_CHUNK = 16  # records at a time, so that live turns get in between
_MOST_TOLD = 100  # errors, and notes


def _read(filename: str, data: bytes, **options: Any) -> list[Record]:
    path = Path(PureWindowsPath(filename).name)  # It only names the data, which is never written to a file.
    try:
        records = Transcripts(**options).read_from(io.BytesIO(data), path, path.stem[:MAX_NAME])
    except MistreamError as error:
        raise RefusedError(HTTPStatus.UNPROCESSABLE_ENTITY, f"{path}: {error}") from None
    if len(records) > MAX_UPLOAD_RECORDS:
        message = f"the file has more than {MAX_UPLOAD_RECORDS:,} turns; use `mistream report` for it"
        raise RefusedError(HTTPStatus.REQUEST_ENTITY_TOO_LARGE, message)
    return records


async def _free_name(monitor: Monitor, wanted: str) -> str:
    name, numbers, ledger = wanted, itertools.count(2), monitor.ledger
    while name in UNUSABLE or name in ledger.from_file or await monitor.call(ledger.store.session, name) is not None:
        name = f"{wanted[: MAX_NAME - 12]} ({next(numbers)})"
    ledger.from_file.add(name)
    return name


async def _renamed(monitor: Monitor, records: list[Record]) -> list[Turn | End]:
    """The records under names that no stored session has, with every session ended."""
    names: dict[str, str] = {}
    renamed: list[Turn | End] = []
    for record in records:
        if isinstance(record, Turn):
            if record.session not in names:
                names[record.session] = await _free_name(monitor, record.session)
            renamed.append(replace(record, session=names[record.session]))
        elif isinstance(record, End) and record.session in names:
            renamed.append(End(names.pop(record.session)))
    return [*renamed, *map(End, names.values())]


async def _events(monitor: Monitor, records: list[Record]) -> AsyncIterator[Event]:
    try:
        renamed = await _renamed(monitor, records)
        for first in range(0, len(renamed), _CHUNK):
            queued = [await monitor.submit_patiently(record) for record in renamed[first : first + _CHUNK]]
            for outcome in await asyncio.gather(*queued):
                if outcome.status >= HTTPStatus.INTERNAL_SERVER_ERROR:
                    raise RefusedError(outcome.status, f"not all of the file is stored: {outcome.events[0]['message']}")
                for event in outcome.events:
                    yield event
    finally:
        monitor.ledger.from_file.clear()


async def take_in(
    monitor: Monitor, filename: str, data: bytes, counselor: list[str], client: list[str]
) -> dict[str, Any]:
    """Only one call may be under way at a time."""
    config = monitor.ledger.engine.config
    notes: list[str] = []
    named = (
        {"counselor": counselor, "client": client}
        if counselor or client
        else {"counselor": config.counselor, "client": config.client}
    )
    records = await asyncio.to_thread(_read, filename, data, enable=config.enabled, notify=notes.append, **named)
    errors = [error_event(record) for record in records if isinstance(record, Problem)]
    sessions = []
    async for event in _events(monitor, records):
        if event["type"] == "summary":
            sessions.append(event["session"])
        elif event["type"] == "error":
            errors.append(event)
    if not sessions:
        raise RefusedError(HTTPStatus.UNPROCESSABLE_ENTITY, errors[0]["message"] if errors else "the file has no turns")
    return {
        "sessions": sessions,
        "notes": notes[:_MOST_TOLD],
        "errors": errors[:_MOST_TOLD],
        "error_count": len(errors),
    }

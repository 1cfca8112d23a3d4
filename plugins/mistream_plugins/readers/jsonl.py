"""Reads mistream's own records and events, on lines or in a list."""

import re
from collections.abc import Iterator
from typing import Any

from mistream import End, InputError, Problem, Skipped, Source
from mistream.contract import Record
from mistream.wire import check_record, decode_record
from mistream_plugins.readers.json_values import is_document, numbered_lines
from mistream_plugins.readers.shapes import has

_EVENT = re.compile(rb'"type"\s*:\s*"(summary|error|retraction)"')
_LISTS = ("turns", "records", "utterances", "transcript", "dialogue", "conversation", "messages")


def _listed(document: Any, source: Source) -> Iterator[Record]:
    """Records in a JSON list, which may stand under a key such as "turns"."""
    lists = [document, *(document[key] for key in _LISTS if has(document, key))]
    entries = next((one for one in lists if isinstance(one, list)), [document])
    if not any(has(entry, "text") for entry in entries):
        raise InputError(
            "it is JSON, but not a transcript that mistream knows; give each turn a `speaker` and a `text`"
        )
    session = document["session"] if has(document, "session") and isinstance(document["session"], str) else None
    for number, entry in enumerate(entries, 1):
        record = check_record(entry, session or source.session)
        yield (
            Problem(f"entry {number}: {record.message}", None, record.session)
            if isinstance(record, Problem)
            else record
        )


def read(source: Source) -> Iterator[Record | Skipped]:
    if is_document(source):
        yield from _listed(source.json, source)
        return
    for number, data in numbered_lines(source):
        record = decode_record(data, number, source.session)
        if not isinstance(record, Problem) or not (event := _EVENT.search(data)):
            yield record
        elif event[1] == b"summary":
            yield End(record.session or source.session, number)
        else:
            yield Skipped(f"{event[1].decode()} event")

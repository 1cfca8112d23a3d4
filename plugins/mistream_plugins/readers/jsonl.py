"""Reads JSON, whether a file holds one document or a value on each line; and mistream's own records and events."""

import itertools
import json
import re
from collections.abc import Iterator
from typing import Any

from mistream import End, InputError, Problem, Skipped, Source
from mistream.contract import Record
from mistream.reading.contract import parse_json
from mistream.wire import check_record, decode_record, split_lines
from mistream_plugins.readers.shapes import has

SUFFIXES = (".jsonl", ".ndjson")
_OPENING = re.compile(r'\s*(?:\[\s*)?\{\s*"')
_ONE_A_LINE = re.compile(r"^[ \t]*\{.*\}[ \t]*\n\s*\{", re.MULTILINE)
_EVENT = re.compile(rb'"type"\s*:\s*"(summary|error|retraction)"')
_LISTS = ("turns", "records", "utterances", "transcript", "dialogue", "conversation", "messages")
_SAMPLE_LINES = 20
_BLOCK_BYTES = 1 << 16


def is_json(source: Source) -> bool:
    return source.suffix in (".json", *SUFFIXES) or bool(_OPENING.match(source.text))


def _lines(source: Source) -> Iterator[tuple[int, bytes]]:
    """The numbered lines as UTF-8. A byte that is not valid stays as it is, to be reported with its line."""
    try:
        data = source.data.decode(json.detect_encoding(source.data), "surrogateescape").encode(errors="surrogateescape")
    except UnicodeError:
        raise InputError("it is not text; save it as UTF-8") from None
    data = data if b"\n" in data else data.replace(b"\r", b"\n")
    for lines in split_lines(data[start : start + _BLOCK_BYTES] for start in range(0, len(data), _BLOCK_BYTES)):
        yield from lines


def _is_document(source: Source) -> bool:
    if source.suffix in SUFFIXES and not source.text.lstrip().startswith(("[\n", "[{", "{\n")):
        return False
    if source.suffix not in SUFFIXES and not _ONE_A_LINE.search(source.text, 0, 64 * _BLOCK_BYTES):
        return True
    try:
        return source.json is not None
    except InputError:
        return False


def json_values(source: Source) -> Iterator[tuple[int | None, Any]]:
    """The file's one document, or each line's value with its number. A line that is not JSON gives a `Problem`."""
    if _is_document(source):
        yield None, source.json
        return
    for number, data in _lines(source):
        try:
            yield number, parse_json(data)
        except InputError as error:
            yield number, Problem(str(error), number)


def first_values(source: Source) -> list[Any]:
    """Enough of a JSON file to tell its format by."""
    values = itertools.islice(json_values(source), _SAMPLE_LINES) if is_json(source) else ()
    return [value for _, value in values if not isinstance(value, Problem)]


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
    if _is_document(source):
        yield from _listed(source.json, source)
        return
    for number, data in _lines(source):
        record = decode_record(data, number, source.session)
        if not isinstance(record, Problem) or not (event := _EVENT.search(data)):
            yield record
        elif event[1] == b"summary":
            yield End(record.session or source.session, number)
        else:
            yield Skipped(f"{event[1].decode()} event")

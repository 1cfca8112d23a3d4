"""Parses JSON, whether a file holds one document or a value on each line."""

import itertools
import json
import re
from collections.abc import Iterator
from typing import Any

from mistream import InputError, Problem, Source
from mistream.reading.contract import parse_json
from mistream.wire import split_lines

SUFFIXES = (".jsonl", ".ndjson")
_OPENING = re.compile(r'\s*(?:\[\s*)?\{\s*"')
_ONE_A_LINE = re.compile(r"^[ \t]*\{.*\}[ \t]*\n\s*\{", re.MULTILINE)
_SAMPLE_LINES = 20
_BLOCK_BYTES = 1 << 16


def is_json(source: Source) -> bool:
    return source.suffix in (".json", *SUFFIXES) or bool(_OPENING.match(source.text))


def numbered_lines(source: Source) -> Iterator[tuple[int, bytes]]:
    """The numbered lines as UTF-8. A byte that is not valid stays as it is, to be reported with its line."""
    try:
        data = source.data.decode(json.detect_encoding(source.data), "surrogateescape").encode(errors="surrogateescape")
    except UnicodeError:
        raise InputError("it is not text; save it as UTF-8") from None
    data = data if b"\n" in data else data.replace(b"\r", b"\n")
    for lines in split_lines(data[start : start + _BLOCK_BYTES] for start in range(0, len(data), _BLOCK_BYTES)):
        yield from lines


def is_document(source: Source) -> bool:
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
    if is_document(source):
        yield None, source.json
        return
    for number, data in numbered_lines(source):
        try:
            yield number, parse_json(data)
        except InputError as error:
            yield number, Problem(str(error), number)


def first_values(source: Source) -> list[Any]:
    """Enough of a JSON file to tell its format by."""
    values = itertools.islice(json_values(source), _SAMPLE_LINES) if is_json(source) else ()
    return [value for _, value in values if not isinstance(value, Problem)]

"""The wire format: records from JSON lines, and events to them."""

import codecs
import itertools
import re
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import Annotated, Literal

import msgspec

from mistream.coding import normalize
from mistream.contract import DEFAULT_SESSION, End, Event, Problem, Record, Turn
from mistream.errors import InputError

MAX_RECORD_BYTES = 1 << 20
MAX_NESTING = 64
MAX_NAME = 1000  # characters
_TOO_LARGE = "the record is larger than the limit of 1 MB; send the turn in parts"
_OTHER_TYPE = '`type` must be "turn" or "end"; a speech service\'s own messages need `stream --input-format`'

_Name = Annotated[str, msgspec.Meta(max_length=MAX_NAME)]
_Seconds = Annotated[float, msgspec.Meta(ge=-1e12, le=1e12)]
_STRING = re.compile(rb'"(?:[^"\\]++|\\.)*+"?')
_BRACKET = re.compile(rb"[\[\]{}]")


class WireRecord(msgspec.Struct):
    """A record as it is sent. Other fields are ignored."""

    type: Literal["turn", "end"] = "turn"
    text: str | None = None
    speaker: _Name | int | None = None
    role: _Name | None = None
    session: _Name | int | None = None
    start: _Seconds | None = None
    end: _Seconds | None = None
    id: _Name | int | None = None
    partial: bool = False
    codes: Annotated[tuple[_Name, ...], msgspec.Meta(max_length=1000)] | None = None


class _Addressed(msgspec.Struct):
    session: _Name | int


_decode = msgspec.json.Decoder(WireRecord).decode
_encoder = msgspec.json.Encoder()


def _record(sent: WireRecord, line: int | None, default_session: str) -> Record:
    session = default_session if sent.session is None else str(sent.session)
    if sent.type == "end":
        return End(session, line)
    speaker = None if sent.speaker is None else str(sent.speaker).strip() or None
    if sent.text is None:
        return Problem("the record has no `text`", line, session)
    if not (speaker or sent.role):
        return Problem("the record has neither `speaker` nor `role`", line, session)
    try:
        codes = None if sent.codes is None else normalize(sent.codes)
    except InputError as error:
        return Problem(str(error), line, session)
    return Turn(
        sent.text,
        speaker=speaker,
        role=sent.role or None,
        session=session,
        start=sent.start,
        end=sent.end,
        id=sent.id,
        partial=sent.partial,
        codes=codes,
        line=line,
    )


def _invalid(error: msgspec.ValidationError, line: int | None, session: str | None) -> Problem:
    # msgspec quotes a wrong value only for `type`, and that value could be speech.
    cause = _OTHER_TYPE if str(error).endswith("`$.type`") else str(error).replace("$.", "")
    return Problem(f"the record is not valid: {cause}", line, session)


def check_record(record: object, default_session: str = DEFAULT_SESSION) -> Record:
    """A `Turn` or a dict from a program, held to the same rules as a record on the wire."""
    if isinstance(record, End | Problem):
        return record
    line = record.line if isinstance(record, Turn) else None
    try:
        sent = msgspec.convert(record, WireRecord, from_attributes=isinstance(record, Turn))
        if len(_encoder.encode(sent.text)) > MAX_RECORD_BYTES:
            return Problem(_TOO_LARGE, line)
        _encoder.encode((sent.speaker, sent.role, sent.session, sent.id, sent.codes))
    except msgspec.ValidationError as error:
        return _invalid(error, line, _session_of(partial(msgspec.convert, record, from_attributes=True)))
    except UnicodeError:
        return Problem("the record holds a lone surrogate, which is not text", line)
    return _record(sent, line, default_session)


def _too_deep(data: bytes) -> bool:
    if data.count(b"[") + data.count(b"{") <= MAX_NESTING:
        return False
    brackets = _BRACKET.finditer(_STRING.sub(b"", data))
    return any(depth > MAX_NESTING for depth in itertools.accumulate(1 if b[0] in b"[{" else -1 for b in brackets))


def _session_of(read: Callable[..., _Addressed]) -> str | None:
    """The session of a record that is otherwise invalid."""
    try:
        session = str(read(type=_Addressed).session)
        return session.encode().decode()  # A lone surrogate could not be written.
    except msgspec.DecodeError, UnicodeError:
        return None


def decode_record(data: bytes, line: int | None = None, default_session: str = DEFAULT_SESSION) -> Record:
    if len(data) > MAX_RECORD_BYTES:
        return Problem(_TOO_LARGE, line)
    if _too_deep(data):
        return Problem(f"the record is nested deeper than the limit of {MAX_NESTING} levels", line)
    try:
        return _record(_decode(data.decode()), line, default_session)
    except UnicodeDecodeError as error:
        return Problem(f"byte {error.start + 1} of the record is not valid UTF-8; save the input as UTF-8", line)
    except msgspec.ValidationError as error:
        return _invalid(error, line, _session_of(partial(msgspec.json.decode, data)))
    except msgspec.DecodeError as error:
        return Problem(f"the record is not valid JSON: {str(error).removeprefix('JSON is malformed: ')}", line)


def split_lines(blocks: Iterable[bytes]) -> Iterator[list[tuple[int, bytes]]]:
    """For each block of bytes, the lines that it completes, with their numbers. Blank lines are left out.

    A line past the size limit is given at once, cut off but still too long, and the rest of it is dropped.
    """
    pending, number, dropping = bytearray(), 0, False
    for block in itertools.chain(blocks, [b"\n"]):
        *ends, rest = block.split(b"\n")
        lines = []
        for end in ends:
            number += 1
            line = b"" if dropping else (bytes(pending) + end).removeprefix(codecs.BOM_UTF8).strip()
            pending.clear()
            dropping = False
            if line:
                lines.append((number, line))
        if not dropping:
            pending += rest
            if dropping := len(pending) > MAX_RECORD_BYTES + len(codecs.BOM_UTF8 + b"\r"):
                lines.append((number + 1, bytes(pending)))
        if lines:
            yield lines


def encode_events(events: Iterable[Event]) -> bytes:
    return _encoder.encode_lines(events)

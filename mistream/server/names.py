"""Sessions' names, as they come in a URL."""

from http import HTTPStatus
from urllib.parse import unquote

from mistream.server.faults import RefusedError
from mistream.wire import MAX_NAME

UNUSABLE = ("", ".", "..")  # No URL can hold these as a segment.
NAME_RULE = f"a session's name is 1 to {MAX_NAME:,} characters of UTF-8, and is not `.` or `..`"


def session_name(segment: str) -> str:
    try:
        name = unquote(segment, errors="strict")
    except UnicodeError:
        name = ""
    if name in UNUSABLE or len(name) > MAX_NAME:
        raise RefusedError(HTTPStatus.UNPROCESSABLE_ENTITY, NAME_RULE)
    return name

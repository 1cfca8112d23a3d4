"""Turns what went wrong into a status and a message, and logs it without speech."""

import logging
import sqlite3
import traceback
from http import HTTPStatus
from pathlib import Path

_log = logging.getLogger("mistream")


class RefusedError(Exception):
    """A request that is not carried out."""

    def __init__(self, status: HTTPStatus, message: str) -> None:
        super().__init__(message)
        self.status = status


def explained(error: BaseException) -> RefusedError:
    """Logs the error, unless it is a refusal already."""
    if isinstance(error, RefusedError):
        return error
    if isinstance(error, sqlite3.OperationalError):
        full = error.sqlite_errorcode == sqlite3.SQLITE_FULL
        status = HTTPStatus.INSUFFICIENT_STORAGE if full else HTTPStatus.SERVICE_UNAVAILABLE
        message = f"the store failed ({error}), so this was not done; check the server's disk and try again"
    else:  # The exception's own message is left out, because it may quote speech.
        frame = traceback.extract_tb(error.__traceback__)[-1]
        status = HTTPStatus.INTERNAL_SERVER_ERROR
        message = f"the server failed: {type(error).__name__} at {Path(frame.filename).name}:{frame.lineno}"
    _log.error(message)
    return RefusedError(status, message)

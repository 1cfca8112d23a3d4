"""Lets jobs that hold a whole transcript in memory run one at a time, with a short line behind them."""

import asyncio
import contextlib
from collections.abc import AsyncIterator
from http import HTTPStatus

from mistream.server.faults import RefusedError

_LONGEST_LINE = 8


class Line:
    def __init__(self) -> None:
        self._lock = asyncio.Lock()
        self._length = 0

    @contextlib.asynccontextmanager
    async def place(self) -> AsyncIterator[asyncio.Lock]:
        """A place in the line, and the lock whose holder is at its head."""
        if self._length >= _LONGEST_LINE:
            raise RefusedError(HTTPStatus.TOO_MANY_REQUESTS, "too many such requests are under way; try again soon")
        self._length += 1
        try:
            yield self._lock
        finally:
            self._length -= 1

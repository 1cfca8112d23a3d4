"""Keeps what plugins print out of standard output, which carries the events."""

import atexit
import contextlib
import ctypes
import os
import sys
import threading
from collections.abc import Iterator
from typing import TextIO

_C_LIBRARY = ctypes.CDLL("ucrtbase" if sys.platform == "win32" else None)


def _flush() -> None:
    for stream in (sys.stdout, sys.__stdout__):
        with contextlib.suppress(AttributeError, OSError, ValueError):  # It may be None, broken or closed.
            stream.flush()  # type: ignore[union-attr]
    _C_LIBRARY.fflush(None)


class _OneThreads:
    """Standard output for the thread that made it, and standard error for the others."""

    def __init__(self, stream: TextIO) -> None:
        self._stream, self._owner = stream, threading.current_thread()

    def __getattr__(self, name: str) -> object:
        return getattr(self._stream if threading.current_thread() is self._owner else sys.stderr, name)


def divert_other_threads() -> None:
    """For a command, which writes from one thread: a plugin's own thread may print while no call to it is under way."""
    sys.stdout = _OneThreads(sys.stdout)


def divert_at_exit() -> None:
    """Call it once plugins are loaded: the last exit handler runs first, so theirs then print to standard error."""

    @atexit.register
    def divert() -> None:
        _flush()
        with contextlib.suppress(OSError):
            os.dup2(2, 1)


@contextlib.contextmanager
def _diverted() -> Iterator[None]:
    _flush()
    with contextlib.ExitStack() as undo:
        with contextlib.suppress(OSError):  # A process without a console has no descriptors to divert.
            saved = os.dup(1)
            undo.callback(os.close, saved)
            os.dup2(2, 1)
            undo.callback(os.dup2, saved, 1)
        undo.enter_context(contextlib.redirect_stdout(sys.stderr))
        undo.callback(_flush)
        yield


class _Diversion:
    """Standard output is the whole process's, so the first thread in diverts it and the last one out gives it back."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._inside = 0
        self._undo = contextlib.ExitStack()

    def __enter__(self) -> None:
        with self._lock:
            if not self._inside:
                self._undo.enter_context(_diverted())
            self._inside += 1

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._inside -= 1
            if not self._inside:
                self._undo.close()


prints_to_stderr = _Diversion()
"""Within it, what Python, C libraries and child processes write to standard output goes to standard error."""

"""Where output goes: to standard output, or to a file that appears whole or not at all."""

import contextlib
import os
import shutil
import sys
import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import IO

from mistream.contract import Event
from mistream.errors import UsageError
from mistream.wire import encode_events


def write_jsonl(batches: Iterable[list[Event]], file: IO[bytes] | None = None) -> None:
    """Each batch is flushed before the next is asked for."""
    file = file or sys.stdout.buffer
    for events in batches:
        file.write(encode_events(events))
        file.flush()


@contextlib.contextmanager
def open_output(path: Path | None, inputs: Iterable[Path | str | None]) -> Iterator[IO[bytes]]:
    """Standard output, or a file that takes the place of `path` only once it is whole. A new file is private."""
    if path is None or str(path) == "-":
        yield sys.stdout.buffer
        return
    if path.exists() and any(source and Path(source).exists() and path.samefile(source) for source in inputs):
        raise UsageError(
            f"{path} is an input, and would be overwritten; choose another output, outside any input folder"
        )
    if path.exists() and not path.is_file():  # A pipe or a device cannot be replaced.
        with path.open("wb") as stream:
            yield stream
        return
    target = path.resolve()
    try:
        folder = tempfile.TemporaryDirectory(prefix=".mistream-", dir=target.parent)
    except OSError as error:
        raise UsageError(f"cannot write {path}: {error.strerror}") from None
    with folder:
        draft = Path(folder.name, "draft")
        draft.touch(0o600)
        with draft.open("wb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        if target.exists():
            shutil.copymode(target, draft)
        draft.replace(target)

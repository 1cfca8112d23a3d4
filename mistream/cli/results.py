"""A folder of results, one for each input file, with a receipt for each that says what it was made from."""

import contextlib
import os
import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import IO

import filelock
import msgspec

from mistream.archive.provenance import digest
from mistream.bundle import file_hash
from mistream.cli.output import open_output
from mistream.contract import Event
from mistream.errors import InputError, UsageError

FORMAT = 1  # of a receipt


class Origin(msgspec.Struct, frozen=True):
    """What a result is made from. Results of equal origins are equal."""

    name: str  # the input's, which its sessions can take
    content: str | None  # the input's digest; None if it has none, as a pipe
    settings: str  # a digest, with the model and the code
    layout: str  # the format, and a table's rows


class _Versioned(msgspec.Struct, frozen=True, kw_only=True):
    format: int = FORMAT


class Receipt(_Versioned, frozen=True):
    file: str  # the result's path within the folder
    source: bytes  # the input's real path
    origin: Origin
    sessions: frozenset[str]
    taken: frozenset[str]
    errors: list[Event]
    finished: bool
    written: str = ""  # the result's digest


def content_of(path: Path) -> str | None:
    """Reading a pipe would use it up, so only a regular file has a digest."""
    try:
        return file_hash(path) if path.is_file() else None
    except OSError:
        return None


class Results:
    """A receipt is written before its result appears, so a stop at any point leaves no result that cannot be told."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._own = folder / ".mistream"
        self._receipts, self._drafts = self._own / "receipts", self._own / "drafts"
        self.outdated = self._own / "outdated"

    @contextlib.contextmanager
    def held(self) -> Iterator[None]:
        """Makes the folder, and keeps other runs out of it."""
        with contextlib.ExitStack() as stack:
            try:
                for folder in (self.folder, self._own, self._receipts):
                    folder.mkdir(0o700, parents=True, exist_ok=True)
                stack.enter_context(filelock.FileLock(self._own / "lock", blocking=False))
                shutil.rmtree(self._drafts, ignore_errors=True)  # of a run that was killed
                self._drafts.mkdir()
            except filelock.Timeout:
                raise UsageError(f"another run is writing to {self.folder}; wait for it to end") from None
            except OSError as error:
                raise UsageError(f"cannot write to the folder {self.folder}: {error.strerror}") from None
            stack.callback(shutil.rmtree, self._drafts, ignore_errors=True)
            yield

    def _receipt_path(self, file: str) -> Path:
        return self._receipts / f"{digest(file)}.json"

    def includes(self, path: Path) -> bool:
        real, folder = Path(os.path.realpath(path)), os.path.realpath(self.folder)
        return real.is_relative_to(folder) and self._receipt_path(real.relative_to(folder).as_posix()).exists()

    def receipts(self) -> list[Receipt]:
        """Those whose results are there. A result whose receipt is damaged counts as someone else's file."""
        found = {}
        for path in self._receipts.iterdir():
            with contextlib.suppress(msgspec.DecodeError, UnicodeDecodeError):
                data = path.read_bytes()
                if msgspec.json.decode(data, type=_Versioned).format > FORMAT:
                    raise UsageError(f"a later mistream wrote to {self.folder}; upgrade, or choose another folder")
                found[path] = msgspec.json.decode(data, type=Receipt)
        for path in [path for path, receipt in found.items() if not self.has(receipt.file)]:
            path.unlink()
            del found[path]
        return list(found.values())

    def has(self, file: str) -> bool:
        return os.path.lexists(self.folder / file)

    def untouched(self, receipt: Receipt) -> bool:
        return content_of(self.folder / receipt.file) == receipt.written

    def set_aside(self, receipt: Receipt, source: bytes) -> None:
        """It is kept until its input has a new result, in case that never comes."""
        place = self.outdated / digest(source) / receipt.file
        place.parent.mkdir(parents=True, exist_ok=True)
        (self.folder / receipt.file).replace(place)
        self._receipt_path(receipt.file).unlink()

    def draft(self) -> contextlib.AbstractContextManager[IO[bytes]]:
        return open_output(self._drafts / "result", ())

    def keep(self, receipt: Receipt) -> None:
        with open_output(self._drafts / "receipt", ()) as file:
            file.write(msgspec.json.encode(receipt))
        (self._drafts / "receipt").replace(self._receipt_path(receipt.file))

    def publish(self, receipt: Receipt) -> None:
        """Puts the draft in its place."""
        draft, target = self._drafts / "result", self.folder / receipt.file
        if self.has(receipt.file):
            raise InputError(f"{target} is in the way; move it, or choose another folder")
        try:
            target.parent.mkdir(0o700, parents=True, exist_ok=True)
            self.keep(msgspec.structs.replace(receipt, written=file_hash(draft)))
            draft.replace(target)
        except OSError as error:
            raise InputError(f"cannot write {target}: {error.strerror}") from None
        shutil.rmtree(self.outdated / digest(receipt.source), ignore_errors=True)

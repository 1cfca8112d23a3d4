"""Opens the zip archive that a Word or Excel file is, within limits."""

import io
import zipfile
import zlib
from collections.abc import Callable

from mistream import InputError, Source

MAX_UNPACKED_BYTES = 100 << 20
_MAX_PARTS = 10_000
DAMAGED = "it is damaged or has a password; open it in the program that made it and save it again"
_FAULTS = (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, OSError, RuntimeError, ValueError)


def holds(source: Source, part: str) -> bool:
    """Whether the file is an archive that lists this part."""
    return source.data.startswith(b"PK") and part.encode() in source.data


def unpack(source: Source, wanted: Callable[[str], object]) -> dict[str, bytes]:
    """The wanted parts, by name. None is read past its stated size."""
    try:
        with zipfile.ZipFile(io.BytesIO(source.data)) as archive:
            parts = archive.infolist()
            if sum(part.file_size for part in parts) > MAX_UNPACKED_BYTES or len(parts) > _MAX_PARTS:
                raise InputError(
                    f"it unpacks to more than the limit of {MAX_UNPACKED_BYTES >> 20} MB or {_MAX_PARTS:,} parts; "
                    "split it, or remove its pictures"
                )
            if any(part.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) for part in parts):
                raise InputError(DAMAGED)
            return {part.filename: _read(archive, part) for part in parts if wanted(part.filename)}
    except _FAULTS:
        raise InputError(DAMAGED) from None


def _read(archive: zipfile.ZipFile, part: zipfile.ZipInfo) -> bytes:
    with archive.open(part) as file:
        return file.read(part.file_size + 1)

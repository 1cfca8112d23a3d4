"""Downloads the public corpora from their pinned commits, and lays them out as the corpus readers expect."""

import csv
import fnmatch
import hashlib
import http.client
import io
import urllib.parse
import urllib.request
import zipfile
import zlib
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path, PurePosixPath

from mistream.bundle import file_hash
from mistream.errors import InputError
from mistream_export.corpora.conversation import read_table

SOURCES = Path(__file__).parent / "labels" / "sources.csv"
_FOLDERS = {
    "uccollab/AnnoMI": "annomi",
    "vsrana-ai/AnnoSUM-MI": "annosum",
    "cimhasgithub/AutoMISC": "automisc",
    "anuradha1992/Boosting-with-MI-Strategy": "welivita",
}
_CASAA, _SWITCHBOARD = "ChiaPatricia/tranquil-turing", "NathanDuran/Switchboard-Corpus"
_TURNS, _GLOBALS, _CALLS = "casaa/turns.csv", "casaa/globals.csv", "swda.zip"
_EMPATHY_COLUMN = 5  # after the session, its title and the other three global ratings
_MAX_BYTES = 1 << 30
_TIMEOUT = 60  # seconds of silence


def _download(url: str) -> bytes:
    try:
        with urllib.request.urlopen(url, timeout=_TIMEOUT) as response:
            data: bytes = response.read(_MAX_BYTES + 1)
    except (OSError, ValueError, http.client.HTTPException) as error:
        raise InputError(f"{url} could not be downloaded ({error}); check the network and run this again") from None
    if len(data) > _MAX_BYTES:
        raise InputError(f"{url} is larger than the limit of 1 GB")
    return data


def _as_csv(rows: Iterable[Sequence[str]]) -> bytes:
    text = io.StringIO()
    csv.writer(text).writerows(rows)
    return text.getvalue().encode()


def _flattened(workbook: bytes) -> dict[str, bytes]:
    """CASAA's transcripts, one to a numbered sheet, and their ratings. A transcript with no rating is left out."""
    from python_calamine import CalamineWorkbook

    book = CalamineWorkbook.from_filelike(io.BytesIO(workbook))
    sheets = {
        name.strip(): [
            [f"{cell:g}" if isinstance(cell, float) else str(cell).strip() for cell in row] + [""] * _EMPATHY_COLUMN
            for row in book.get_sheet_by_name(name, load_merged_cells=False).to_python()
        ]
        for name in book.sheet_names
    }
    header, *rows = sheets["task division"]
    column = next((place for place, cell in enumerate(header) if "empath" in cell.lower()), _EMPATHY_COLUMN)
    ratings = {row[0]: row[column] for row in rows if row[0] in sheets and row[column].replace(".", "", 1).isdecimal()}
    turns = ([session, *row[:4]] for session in ratings for row in sheets[session][1:] if row[2])
    return {
        _GLOBALS: _as_csv([("session", "empathy"), *ratings.items()]),
        _TURNS: _as_csv([("session", "turn", "speaker", "text", "code"), *turns]),
    }


def _zipped(archive: bytes, pattern: str) -> bytes:
    """The files that match, out of a whole repository's archive."""
    calls = io.BytesIO()
    try:
        with zipfile.ZipFile(io.BytesIO(archive)) as whole, zipfile.ZipFile(calls, "w", zipfile.ZIP_DEFLATED) as kept:
            for name in sorted(fnmatch.filter(whole.namelist(), f"*/{pattern}")):
                kept.writestr("/".join(["swda", *name.split("/")[-2:]]), whole.read(name))
            if not kept.namelist():
                raise InputError(f"the archive of {_SWITCHBOARD} holds no {pattern}")
    except zipfile.BadZipFile, zlib.error:
        raise InputError(f"the archive of {_SWITCHBOARD} is damaged; run this again") from None
    return calls.getvalue()


def _names(source: dict[str, str]) -> list[str]:
    derived = {_CASAA: [_GLOBALS, _TURNS], _SWITCHBOARD: [_CALLS]}.get(source["repository"])
    return derived or [f"{_FOLDERS[source['repository']]}/{PurePosixPath(source['path']).name}"]


def _files(source: dict[str, str], host: str) -> dict[str, bytes]:
    repository, commit, path = source["repository"], source["commit"], source["path"]
    if repository == _SWITCHBOARD:  # A thousand files with no checksums: the commit alone pins them.
        return {_CALLS: _zipped(_download(f"{host}/{repository}/archive/{commit}.zip"), path)}
    data = _download(url := f"{host}/{repository}/raw/{commit}/{urllib.parse.quote(path)}")
    if hashlib.sha256(data).hexdigest() != source["sha256"]:
        raise InputError(f"{url} does not match its checksum, and was not kept")
    return _flattened(data) if repository == _CASAA else {_names(source)[0]: data}


def _fetch_one(source: dict[str, str], folder: Path, host: str) -> str:
    names = _names(source)
    missing = [name for name in names if not (folder / name).exists()]
    if not missing:
        if source["repository"] in _FOLDERS and file_hash(folder / names[0]) != source["sha256"]:
            raise InputError(f"{folder / names[0]} is there with other content; remove it to have it downloaded")
        return f"{', '.join(names)}: already there"
    files = _files(source, host)
    for path, data in ((folder / name, files[name]) for name in missing):
        path.parent.mkdir(parents=True, exist_ok=True)
        (partial := path.with_suffix(".partial")).write_bytes(data)
        partial.replace(path)
    return f"{', '.join(missing)}: fetched"


def fetch(folder: Path, host: str, notify: Callable[[str], object]) -> bool:
    """Whether every file is now in place. One that fails does not stop the others, and none is overwritten."""
    complete = True
    for source in read_table(SOURCES):
        try:
            notify(_fetch_one(source, folder, host.rstrip("/")))
        except InputError as error:
            notify(str(error))
            complete = False
    return complete

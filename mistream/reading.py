"""Reads a transcript file into records."""

from os import PathLike
from pathlib import Path

from mistream.contract import Record
from mistream.wire import decode_record, split_lines


def read(path: str | PathLike[str]) -> list[Record]:
    path = Path(path)
    return [decode_record(data, line, path.stem) for lines in split_lines([path.read_bytes()]) for line, data in lines]

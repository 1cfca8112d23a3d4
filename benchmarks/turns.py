"""Real turns to time: AnnoMI's, and the other counselling corpora's when more are needed."""

import itertools
import os
import sys
from pathlib import Path

import msgspec

from mistream_export.corpora import load

Records = list[dict[str, str]]


def real_turns(*corpora: str) -> Records:
    """Records of these corpora's turns, in order and none of them twice."""
    if not (folder := os.environ.get("MISTREAM_CORPORA")):
        sys.exit("Set MISTREAM_CORPORA to the folder of the corpora; docs/training.md says where to get them.")
    conversations = load(Path(folder), {"train", "valid", "test"})
    return [
        {"session": f"{corpus}-{talk.session}", "role": turn.role, "text": turn.text}
        for corpus, talk in itertools.product(corpora, conversations)
        if talk.corpus == corpus
        for turn in talk.turns
    ]


def as_lines(records: Records) -> list[bytes]:
    return [msgspec.json.encode(record) + b"\n" for record in records]


def write_archive(records: Records, folder: Path) -> tuple[Path, Path]:
    """The records as one file, and as a folder with a file for each session."""
    file, files = folder / "archive.jsonl", folder / "sessions"
    file.write_bytes(b"".join(as_lines(records)))
    files.mkdir()
    for session, own in itertools.groupby(records, lambda record: record["session"]):
        (files / f"{session}.jsonl").write_bytes(b"".join(as_lines([*own])))
    return file, files

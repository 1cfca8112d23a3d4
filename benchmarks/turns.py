"""Real turns to time: AnnoMI's, and the other counselling corpora's when more are needed."""

import itertools
import os
import sys
from pathlib import Path

import msgspec

from mistream_export.corpora import load


def real_turns(*corpora: str) -> list[dict[str, str]]:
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


def as_lines(records: list[dict[str, str]]) -> list[bytes]:
    return [msgspec.json.encode(record) + b"\n" for record in records]

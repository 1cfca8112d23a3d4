"""Reads CASAA's reference transcripts, with their MITI 4 codes and empathy ratings."""

from collections.abc import Iterator
from pathlib import Path

from mistream_export.corpora.conversation import Conversation, LabelledTurn, grouped, read_table

_SPELLINGS = {"AFFIRM": "AF", "EMPATHIZE": "EMPHASIZE", "P": "PERSUADE"}


def _turn(row: dict[str, str]) -> LabelledTurn:
    if row["speaker"] == "C":
        return LabelledTurn("client", row["text"])
    codes = frozenset(_SPELLINGS.get(code, code) for code in row["code"].upper().split())
    return LabelledTurn("counselor", row["text"], miti=codes - {"NC"})


def read_casaa(folder: Path) -> Iterator[Conversation]:
    ratings = {row["session"]: float(row["empathy"]) for row in read_table(folder / "casaa/globals.csv")}
    for session, rows in grouped(read_table(folder / "casaa/turns.csv"), "session").items():
        yield Conversation("casaa", session, tuple(map(_turn, rows)), empathy=ratings[session])

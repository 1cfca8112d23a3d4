"""A labelled conversation, in the one shape that every corpus is read into."""

import csv
import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path

from mistream.contract import Role


@dataclass(frozen=True)
class Utterance:
    start: int  # character offset; it ends where the next one starts
    code: str
    seeks: bool | None = None  # MITI's Seeking Collaboration; None where the labels do not say
    main: bool = False


@dataclass(frozen=True)
class LabelledTurn:
    role: Role
    text: str
    category: str | None = None
    codes: frozenset[str] = frozenset()
    known: frozenset[str] = frozenset()  # the codes on which `codes` speaks; the rest are unknown, not absent
    coder: str | None = None
    utterances: tuple[Utterance, ...] = ()
    miti: frozenset[str] | None = None
    act: str | None = None  # Switchboard's dialog act
    laughs: bool = False
    humorous: bool = False


@dataclass(frozen=True)
class Conversation:
    corpus: str
    session: str
    turns: tuple[LabelledTurn, ...]
    high_quality: bool | None = None
    empathy: float | None = None  # people's rating, 1 to 5
    model_empathy: float | None = None  # a model-labelled rating: for training, never for scoring
    group: str = ""
    split: str = "train"


def read_table(path: Path, delimiter: str = ",") -> list[dict[str, str]]:
    with path.open(encoding="utf-8-sig", newline="") as lines:
        return list(csv.DictReader(lines, delimiter=delimiter))


def grouped(rows: Iterable[dict[str, str]], column: str) -> dict[str, list[dict[str, str]]]:
    groups: dict[str, list[dict[str, str]]] = {}
    for row in rows:
        groups.setdefault(row[column], []).append(row)
    return groups


_PUNCTUATION = re.compile(r"[^\w\s'’\[\]<>]")


def as_captions(conversation: Conversation) -> Conversation:
    """The conversation in lower case and with spaces for punctuation, as live captions come."""
    turns = tuple(replace(turn, text=_PUNCTUATION.sub(" ", turn.text).lower()) for turn in conversation.turns)
    return replace(conversation, turns=turns)

"""Turns a text into the numbers of its features. Training and the analyzer share this."""

import re
import zlib
from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

KINDS = ("assent", "denial", "unsure", "contribution")  # the graph's columns
BUCKETS = 4096
PADDING = 0  # Its weights are zero, so a turn's result does not depend on the others in its batch.
LONGEST = 12  # words. A longer turn is a contribution by definition, and the model is not asked.

_NOTE = re.compile(r"\[[^\[\]]*\]|<[^<>]*>|\((?:laugh|chuckl|sigh|pause|inaudible)\w*\)")  # a transcriber's
_WORD = re.compile(r"[^\W_]+(?:['-][^\W_]+)*")
# Switchboard has one spelling for each of these sounds, and other transcripts have many.
_SPELLINGS = {
    "uh-huh": re.compile(r"m+-?h+m+|mm+|u[mh]-?hu[mh]"),
    "huh-uh": re.compile(r"mm-mm|n?uh-uh"),
    "okay": re.compile(r"ok|m+-?kay"),
    "no": re.compile(r"nah|nope"),
}


def words_of(text: str) -> list[str]:
    words = _WORD.findall(_NOTE.sub(" ", text.lower().replace("’", "'")))
    return [next((usual for usual, sound in _SPELLINGS.items() if sound.fullmatch(word)), word) for word in words]


def hashed(turns: Sequence[Sequence[str]]) -> NDArray[np.int64]:
    """For each turn of up to `LONGEST` words, a padded row: its length, words and word pairs, hashed."""
    rows = np.full((len(turns), 2 * LONGEST + 2), PADDING, np.int64)
    for row, words in zip(rows, turns, strict=True):
        names = [f"#{len(words)}", *words, *map(" ".join, pairwise(["^", *words, "$"]))]
        row[: len(names)] = [1 + zlib.crc32(name.encode()) % (BUCKETS - 1) for name in names]
    return rows

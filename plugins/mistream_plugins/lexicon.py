"""The humor features of Ramakrishna et al. (2018), from a bundle's baked table of sounds and senses."""

import re
from collections import Counter
from collections.abc import Iterable
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

FEATURES = ("words", "word_length", "upper_case", "lower_case", "alliterations", "rhymes", "synsets")
WORD = re.compile(r"[^\W_]+(?:'[^\W_]+)*")


def _chains(sounds: Iterable[int]) -> int:
    """A chain is all the different words that share a sound, so chains cannot overlap or be longer."""
    return sum(count > 1 for sound, count in Counter(sounds).items() if sound)


class Lexicon:
    def __init__(self, path: Path) -> None:
        with np.load(path) as tables:
            self._words = tables["words"]  # sorted, in UTF-8
            self._entries = tables["entries"]  # numbers for the first sound and the rhyme, 0 if unknown; synsets

    def entries(self, words: list[str]) -> list[list[int]]:
        """For words in lower case. An unlisted word gets zeros."""
        # The table is one byte wider than its longest word, so a word that is cut to fit matches none.
        keys = np.array([word.encode() for word in words], self._words.dtype)
        rows = self._words.searchsorted(keys) % len(self._words)
        found: list[list[int]] = (self._entries[rows] * (self._words[rows] == keys)[:, None]).tolist()
        return found

    def features(self, text: str) -> NDArray[np.float32]:
        """In the order of `FEATURES`. The cases are percentages of the characters that are not spaces."""
        counts = Counter(word.lower() for word in WORD.findall(text.replace("’", "'")))
        if not counts:
            return np.zeros(len(FEATURES), np.float32)
        total, characters = counts.total(), "".join(text.split())
        onsets, rhymes, synsets = zip(*self.entries(list(counts)), strict=True)
        values = [
            total,
            sum(len(word) * count for word, count in counts.items()) / total,
            100 * sum(map(str.isupper, characters)) / len(characters),
            100 * sum(map(str.islower, characters)) / len(characters),
            _chains(onsets),
            _chains(rhymes),
            sum(senses * count for senses, count in zip(synsets, counts.values(), strict=True)) / total,
        ]
        return np.array(values, np.float32)

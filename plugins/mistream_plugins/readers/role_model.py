"""Tells the counselor from the client by a logistic regression on each one's words and the shape of their turns."""

import itertools
import json
import math
import re
from collections.abc import Mapping, Sequence
from functools import cache
from importlib.resources import files
from statistics import fmean, harmonic_mean

from mistream_plugins.marks import blank_marks

WEIGHTS = "role_model.json"
_WORD = re.compile(r"[a-z]+(?:'[a-z]+)?")
_FEWEST_TURNS = 2
_MOST_TURNS = 400
# In log-odds; chosen by cross-validation over the groups of `train` and `valid`.
_LEAST_LEAD = 0.3
_NOISE = 3.0


def turn_features(text: str) -> set[str]:
    """Words, pairs of words, the opening and the length. Case and most punctuation go, since captions lack them."""
    words = _WORD.findall(blank_marks(text[:4000]).lower().replace("’", "'"))
    pairs = (" ".join(pair) for pair in itertools.pairwise(["^", *words]))
    return {*words, *pairs, f"#{len(words).bit_length()}", *(["?"] if "?" in text else [])}


def _leaning(turns: Sequence[str], weights: Mapping[str, float]) -> float:
    """The mean, over a speaker's turns, of the log-odds that a counselor said it."""
    known = [turn_features(text) & weights.keys() for text in turns[:: len(turns) // _MOST_TURNS + 1]]
    return fmean(math.fsum(weights[name] for name in names) / math.sqrt(len(names) or 1) for names in known)


@cache
def _shipped_weights() -> dict[str, float]:
    weights: dict[str, float] = json.loads(files(__package__).joinpath(WEIGHTS).read_bytes())["weights"]
    return weights


def first_is_counselor(first: Sequence[str], second: Sequence[str]) -> bool:
    """Whether the first speaker is surely the counselor and the second the client. Few turns need a wide lead."""
    if min(len(first), len(second)) < _FEWEST_TURNS:
        return False
    weights = _shipped_weights()
    needed = _LEAST_LEAD + _NOISE / math.sqrt(harmonic_mean([len(first), len(second)]))
    return _leaning(first, weights) - _leaning(second, weights) >= needed

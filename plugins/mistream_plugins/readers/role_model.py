"""Tells the counselor from the client by a logistic regression on each one's words and the shape of their turns."""

import itertools
import json
import math
import re
from collections.abc import Mapping, Sequence
from functools import cache
from importlib.resources import files
from typing import Any

from mistream_plugins.marks import blank_marks

WEIGHTS = "role_model.json"
_WORD = re.compile(r"[a-z]+(?:'[a-z]+)?")
_MOST_TURNS = 400


def turn_features(text: str) -> set[str]:
    """Words, pairs of words, the opening and the length. Case and most punctuation are left out, as captions lack them."""
    words = _WORD.findall(blank_marks(text[:4000]).lower().replace("’", "'"))
    pairs = (" ".join(pair) for pair in itertools.pairwise(["^", *words]))
    return {*words, *pairs, f"#{len(words).bit_length()}", *(["?"] if "?" in text else [])}


def evidence(turns: Sequence[str], weights: Mapping[str, float]) -> list[float]:
    """For each turn, the log-odds that a counselor said it."""
    known = (turn_features(text) & weights.keys() for text in turns[:: len(turns) // _MOST_TURNS + 1])
    return [math.fsum(weights[name] for name in names) / math.sqrt(len(names) or 1) for names in known]


def contrast(first: Sequence[float], second: Sequence[float]) -> float:
    """How far the first speaker's turns lean to the counselor's side of the second's, shrunk where they are few."""
    if not first or not second:
        return 0.0
    pairs = 2 / (1 / len(first) + 1 / len(second))
    return (sum(first) / len(first) - sum(second) / len(second)) * math.sqrt(pairs / (pairs + 4))


@cache
def shipped() -> dict[str, Any]:
    model: dict[str, Any] = json.loads(files(__package__).joinpath(WEIGHTS).read_bytes())
    return model


def first_is_counselor(first: Sequence[str], second: Sequence[str]) -> bool:
    """Whether the first speaker is surely the counselor and the second the client."""
    model = shipped()
    return bool(contrast(evidence(first, model["weights"]), evidence(second, model["weights"])) >= model["sure"])

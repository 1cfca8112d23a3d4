"""Language style matching between counselor and client (Ireland and Pennebaker, 2010)."""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Any

from mistream import AnalyzerSpec, Context, Result, Row, hookimpl
from mistream_style_matching.words import CATEGORIES, count_words

Counts = dict[str, dict[str, int]]  # by role, then as `count_words` gives them
_ROLES = ("counselor", "client")


@dataclass(frozen=True)
class Options:
    least_words: int = 100  # from each side, before the score is no longer provisional

    def __post_init__(self) -> None:
        if self.least_words < 1:
            raise ValueError("least_words must be 1 or more")


def _by_category(counts: Counts) -> dict[str, float] | None:
    if not all(counts[role]["words"] for role in _ROLES):
        return None
    scores = {}
    for category in CATEGORIES:
        one, other = (100 * counts[role][category] / counts[role]["words"] for role in _ROLES)
        scores[category] = 1 - abs(one - other) / (one + other + 0.0001)
    return scores


class StyleMatching:
    def __init__(self, context: Context) -> None:
        self._least_words: int = context.options.least_words

    def initial_state(self) -> Counts:
        return {role: count_words("") for role in _ROLES}

    def step(self, rows: Sequence[Row]) -> list[Result]:
        return [self._result(row) for row in rows]

    def _result(self, row: Row) -> Result:
        counts, role = row.state, row.turn.role
        if role in _ROLES:
            added = count_words(row.turn.text)
            counts = counts | {role: {name: count + added[name] for name, count in counts[role].items()}}
        return Result(self._value(counts), state=counts)

    def _value(self, counts: Counts) -> dict[str, Any]:
        scores = _by_category(counts)
        return {
            "score": round(fmean(scores.values()), 5) if scores else None,
            "provisional": any(counts[role]["words"] < self._least_words for role in _ROLES),
        }

    def summarize(self, state: Counts) -> dict[str, Any]:
        scores = _by_category(state)
        return self._value(state) | {
            "categories": {name: round(scores[name], 5) if scores else None for name in CATEGORIES},
            "words": {role: state[role]["words"] for role in _ROLES},
        }


SPEC = AnalyzerSpec("style_matching", StyleMatching, options=Options)


@hookimpl
def mistream_analyzers() -> list[AnalyzerSpec]:
    return [SPEC]

"""Scores per-conversation results with the scorecard's bootstrap, and prints them."""

from collections.abc import Callable, Sequence
from typing import Any

from mistream_export.corpora.conversation import Conversation
from mistream_export.evaluation.measures import Array, Measure, Predicted
from mistream_export.evaluation.scorecard import Figure, figure

Outcome = tuple[Conversation, Any]  # with an array of its pairs of truth and prediction


def scored(outcomes: Sequence[Outcome], score: Callable[[Array, Array], float], resamples: int = 500) -> Figure | None:
    measure = Measure("", {talk.corpus for talk, _ in outcomes}, lambda talk: talk.summary["pairs"], score)
    return figure(measure, [Predicted(talk, [], {"pairs": pairs}) for talk, pairs in outcomes], resamples)


def cell(found: Figure | None, factor: int = 1, digits: int = 3) -> str:
    if found is None:
        return "undefined"
    value, low, high = (f"{factor * number:.{digits}f}" for number in (found.value, found.low, found.high))
    return f"{value} ({low}–{high})"

"""The measures. Each reads pairs of truth and prediction from a conversation, and scores the pairs of many."""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.stats import spearmanr
from sklearn.metrics import average_precision_score

from mistream.codes import CATEGORIES, GROUP_OF, MISC8, MISC28, NON_ADHERENT
from mistream_export.corpora import annomi
from mistream_export.corpora.automisc import CODED
from mistream_export.corpora.conversation import Conversation, LabelledTurn

Array = NDArray[np.float64]
Results = dict[str, Any]
Pair = tuple[Any, Any]


@dataclass(frozen=True)
class Predicted:
    conversation: Conversation
    turns: Sequence[Results]  # the `results` of each turn's event
    summary: Results

    def of(self, role: str | None = None) -> Iterator[tuple[LabelledTurn, Results]]:
        pairs = zip(self.conversation.turns, self.turns, strict=True)
        return (pair for pair in pairs if role in (None, pair[0].role))


@dataclass(frozen=True)
class Measure:
    name: str
    corpora: Collection[str]
    pairs: Callable[[Predicted], Iterable[Pair]]
    score: Callable[[Array, Array], float]
    captions: bool = False  # read the conversations in lower case without punctuation


def f1_by_label(truth: Array, predicted: Array) -> Array:
    f1: Array = 2 * (truth * predicted).sum(0) / (truth + predicted).sum(0).clip(min=1)
    return f1


def macro_f1(truth: Array, predicted: Array) -> float:
    """Over the labels that occur in the truth."""
    return float(f1_by_label(truth, predicted)[truth.any(0)].mean())


def uar(truth: Array, predicted: Array) -> float:
    return float((predicted[truth == 1].mean() + 1 - predicted[truth == 0].mean()) / 2)


def _calibration_error(right: Array, scores: Array) -> float:
    """The expected calibration error, in ten equal bins."""
    return float(np.abs(np.bincount((scores * 9.999).astype(int), right - scores)).sum() / len(scores))


def _marks(names: Collection[str], truth: Collection[Any], predicted: Collection[Any]) -> Pair:
    return [name in truth for name in names], [name in predicted for name in names]


def _categories(role: str) -> Callable[[Predicted], Iterable[Pair]]:
    return lambda talk: (
        _marks(CATEGORIES[role], [turn.category], [got["misc"]["category"]]) for turn, got in talk.of(role)
    )


def codes(names: Sequence[str], role: str | None = None) -> Callable[[Predicted], Iterable[Pair]]:
    return lambda talk: (_marks(names, turn.codes, got["misc"]["codes"]) for turn, got in talk.of(role))


def _groups(talk: Predicted) -> Iterable[Pair]:
    return (_marks(MISC8, {GROUP_OF[code] for code in turn.codes}, got["misc"]["misc8"]) for turn, got in talk.of())


def _miti(name: str, people: set[str], model: Callable[[Results], object]) -> Measure:
    def pairs(talk: Predicted) -> Iterable[Pair]:
        return (
            ([bool(people & (turn.miti or set()))], [bool(model(got["misc"]))]) for turn, got in talk.of("counselor")
        )

    return Measure(f"CASAA F1: {name}", ["casaa"], pairs, macro_f1)


def _rating(name: str, pair: Callable[[float, Results], Pair], score: Callable[[Array, Array], float]) -> Measure:
    def pairs(talk: Predicted) -> Iterable[Pair]:
        rating = talk.conversation.empathy
        return [pair(rating, talk.summary["empathy"])] if rating else []

    return Measure(f"Empathy, {name}", ["annomi", "casaa"], pairs, score)


def _utterance_scores(talk: Predicted) -> Iterator[Pair]:
    """Whether people gave the same code at the middle of each of the model's utterances."""
    for turn, got in talk.of():
        for utterance in got["misc"]["utterances"]:
            if before := [gold for gold in turn.utterances if gold.start <= sum(utterance["span"]) / 2]:
                yield before[-1].code == utterance["code"], utterance["score"]


def _single_scores(talk: Predicted) -> Iterator[Pair]:
    """For the utterances whose code AnnoMI speaks of: whether the expert found that code in the turn."""
    for turn, got in talk.of("counselor"):
        yield from (
            (part["code"] in turn.codes, part["score"])
            for part in got["misc"]["utterances"]
            if part["code"] in turn.known
        )


def _humor(key: str) -> Callable[[Predicted], Iterable[Pair]]:
    return lambda talk: ((turn.humorous, got["humor"][key]) for turn, got in talk.of())


ANNOMI_MEASURES = [
    Measure("Counselor category, macro-F1", ["annomi"], _categories("counselor"), macro_f1),
    Measure("The same, lower case without punctuation", ["annomi"], _categories("counselor"), macro_f1, captions=True),
    Measure("Client category, macro-F1", ["annomi"], _categories("client"), macro_f1),
    Measure("Mean F1 of QUO, QUC, RES, REC, GI", ["annomi"], codes(sorted(annomi.CODES), "counselor"), macro_f1),
]
MEASURES = [
    *ANNOMI_MEASURES,
    _miti("question", {"Q"}, lambda misc: {"QUO", "QUC"} & {*misc["codes"]}),
    _miti("reflection", {"SR", "CR"}, lambda misc: {"RES", "REC"} & {*misc["codes"]}),
    _miti("non-adherent", {"CONFRONT", "PERSUADE"}, lambda misc: NON_ADHERENT & {*misc["codes"]}),
    _miti("seeking collaboration", {"SEEK"}, lambda misc: misc["seeking_collaboration"]),
    Measure("MISC8 macro-F1, fully coded conversations", [CODED], _groups, macro_f1),
    Measure("MISC28 macro-F1, over codes that occur", [CODED], codes(MISC28), macro_f1),
    Measure("Utterance scores, calibration error on AnnoMI", ["annomi"], _single_scores, _calibration_error),
    Measure("The same on the fully coded conversations", [CODED], _utterance_scores, _calibration_error),
    Measure(
        "High/low quality UAR, from p_high",
        ["annomi", "hlqc"],
        lambda talk: [(talk.conversation.high_quality, (talk.summary["empathy"]["p_high"] or 0) >= 0.5)],
        uar,
    ),
    _rating("UAR for 4 or more", lambda rating, got: (rating >= 4, got["p_high"] >= 0.5), uar),
    _rating(
        "Spearman ρ", lambda rating, got: (rating, got["score"]), lambda truth, got: float(spearmanr(truth, got)[0])
    ),
    _rating(
        "mean error", lambda rating, got: (rating, got["score"]), lambda truth, got: float(abs(truth - got).mean())
    ),
    _rating(
        "coverage of the 80% interval",
        lambda rating, got: (True, got["interval"][0] <= rating <= got["interval"][1]),
        lambda _, covered: float(covered.mean()),
    ),
    Measure("Humor, average precision", ["swda"], _humor("score"), lambda *pair: float(average_precision_score(*pair))),
    Measure(
        "Humor, precision of the flag", ["swda"], _humor("humorous"), lambda truth, got: float(truth[got == 1].mean())
    ),
    Measure(
        "Humor, recall of the flag", ["swda"], _humor("humorous"), lambda truth, got: float(got[truth == 1].mean())
    ),
]

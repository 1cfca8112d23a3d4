"""Puts every measure of a model and its baselines in one table, with bootstrap intervals over conversations."""

import json
import warnings
from collections.abc import Callable, Collection, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np
from tqdm import tqdm

from mistream import Engine
from mistream.codes import CATEGORIES, MISC28
from mistream_export.corpora import annomi, load
from mistream_export.corpora.automisc import CODED
from mistream_export.corpora.conversation import Conversation, as_captions
from mistream_export.evaluation import baselines
from mistream_export.evaluation.measures import ANNOMI_MEASURES, MEASURES, Measure, Predicted, codes, f1_by_label
from mistream_export.feeding import events_of
from mistream_export.markdown import markdown_table

_RESAMPLES = 500
_TOO_RARE = 10  # turns

System = Callable[[Conversation], Predicted]


@dataclass(frozen=True)
class Figure:
    value: float
    low: float  # the 95% interval
    high: float
    conversations: int


@dataclass(frozen=True)
class Scorecard:
    split: str
    figures: dict[str, dict[str, Figure]]  # by system, then by measure
    codes: dict[str, dict[str, tuple[float, int]]]  # the model's F1 and support, by corpus and then by code


def through_engine(engine: Engine) -> System:
    def predict(conversation: Conversation) -> Predicted:
        *turns, summary = (event["results"] for event in events_of(engine, conversation))
        return Predicted(conversation, turns, summary)

    return predict


def _through_baseline(untuned: baselines.Scorer, valid: Sequence[Conversation]) -> System:
    scorer = baselines.with_tuned_codes(untuned, valid)

    def predict(conversation: Conversation) -> Predicted:
        turns = []
        for turn, row in zip(conversation.turns, scorer([conversation]).tolist(), strict=True):
            logits = dict(zip(baselines.COLUMNS, row, strict=True))
            category = max(CATEGORIES[turn.role], key=logits.__getitem__)
            turns.append({"misc": {"category": category, "codes": [code for code in annomi.CODES if logits[code] > 0]}})
        return Predicted(conversation, turns, {})

    return predict


def figure(measure: Measure, predictions: Sequence[Predicted], resamples: int = _RESAMPLES) -> Figure | None:
    """None where the conversations hold nothing to measure."""
    found = (list(measure.pairs(talk)) for talk in predictions if talk.conversation.corpus in measure.corpora)
    parts = [np.array(pairs, np.float64) for pairs in found if pairs]
    if not parts:
        return None
    draws = [range(len(parts)), *np.random.default_rng(0).integers(len(parts), size=(resamples, len(parts)))]
    with warnings.catch_warnings(action="ignore"):  # A resample may lack a class; it is then left out.
        value, *values = (
            measure.score(*np.concatenate([parts[part] for part in draw]).swapaxes(0, 1)) for draw in draws
        )
        low, high = np.nanpercentile(values, [2.5, 97.5]).tolist()
    return None if np.isnan(value) else Figure(value, low, high, len(parts))


def _predict(
    system: System, conversations: Sequence[Conversation], measures: Sequence[Measure], captions: bool
) -> list[Predicted]:
    corpora = {corpus for measure in measures if measure.captions == captions for corpus in measure.corpora}
    wanted = [as_captions(talk) if captions else talk for talk in conversations if talk.corpus in corpora]
    return [system(talk) for talk in tqdm(wanted, "scoring", disable=None, leave=False)]


def figures(system: System, conversations: Sequence[Conversation], measures: Sequence[Measure]) -> dict[str, Figure]:
    predictions = {captions: _predict(system, conversations, measures, captions) for captions in (False, True)}
    found = {measure.name: figure(measure, predictions[measure.captions]) for measure in measures}
    return {name: value for name, value in found.items() if value}


def _by_code(
    system: System, conversations: Sequence[Conversation], names: Sequence[str]
) -> dict[str, tuple[float, int]]:
    pairs = [pair for talk in conversations for pair in codes(names)(system(talk))]
    if not pairs:
        return {}
    truth, predicted = np.array(pairs, np.float64).swapaxes(0, 1)
    return dict(
        zip(
            names,
            zip(f1_by_label(truth, predicted).tolist(), truth.sum(0).astype(int).tolist(), strict=True),
            strict=True,
        )
    )


def score(engine: Engine, corpora: Path, split: str, baseline_names: Collection[str], work: Path) -> Scorecard:
    loaded = load(corpora, {"train", "valid", split})
    conversations = [talk for talk in loaded if talk.split == split]
    train, valid = (
        [talk for talk in loaded if (talk.corpus, talk.split) == ("annomi", part)] for part in ("train", "valid")
    )
    model = through_engine(engine)
    columns = {engine.model: figures(model, conversations, MEASURES)}
    if "tfidf" in baseline_names:
        scorer = baselines.fit_tfidf(train)
        columns["TF-IDF"] = figures(_through_baseline(scorer, valid), conversations, ANNOMI_MEASURES)
    if "roberta" in baseline_names:
        scorer = baselines.fit_roberta(train, work / "roberta")
        columns["RoBERTa-base"] = figures(_through_baseline(scorer, valid), conversations, ANNOMI_MEASURES)
    by_code = {
        title: _by_code(model, [talk for talk in conversations if talk.corpus == corpus], names)
        for title, corpus, names in [("Fully coded", CODED, MISC28), ("AnnoMI", "annomi", sorted(annomi.CODES))]
    }
    return Scorecard(split, columns, by_code)


def as_json(card: Scorecard) -> str:
    return json.dumps(asdict(card), indent=2, ensure_ascii=False)


def as_markdown(card: Scorecard) -> str:
    def cell(found: Figure | None) -> str:
        return f"{found.value:.3f} ({found.low:.2f}–{found.high:.2f})" if found else ""

    def code_cell(found: tuple[float, int] | None) -> str:
        if found is None:
            return ""
        return f"{found[0]:.2f} ({found[1]})" if found[1] >= _TOO_RARE else f"too rare ({found[1]})"

    own = next(iter(card.figures.values()))
    measures = [
        [name, str(own[name].conversations), *(cell(column.get(name)) for column in card.figures.values())]
        for name in own
    ]
    by_code = [[code, *(code_cell(column.get(code)) for column in card.codes.values())] for code in MISC28]
    return "\n\n".join(
        [
            markdown_table([f"On `{card.split}` (95% interval)", "Conversations", *card.figures], measures),
            markdown_table(
                ["Code", *(f"{title}: F1 (turns)" for title in card.codes)], [row for row in by_code if any(row[1:])]
            ),
        ]
    )

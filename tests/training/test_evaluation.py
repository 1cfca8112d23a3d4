import itertools

import numpy as np
import pytest
from scipy.stats import spearmanr
from sklearn.metrics import balanced_accuracy_score, f1_score

from mistream_export.corpora import load
from mistream_export.evaluation import scorecard
from mistream_export.evaluation.measures import MEASURES, macro_f1, uar


def test_the_measures_equal_scikit_learns():
    truth, predicted = np.random.default_rng(0).integers(4, size=(2, 200))
    assert macro_f1(np.eye(4)[truth], np.eye(4)[predicted]) == pytest.approx(
        f1_score(truth, predicted, average="macro")
    )
    assert uar(truth > 0, predicted > 1) == pytest.approx(balanced_accuracy_score(truth > 0, predicted > 1))


def test_the_shipped_model_keeps_its_floors_on_test(engine, corpora):
    floors = {
        "Counselor category, macro-F1": 0.72,
        "Client category, macro-F1": 0.44,
        "High/low quality UAR, from p_high": 0.75,
        "Humor, average precision": 0.04,
    }
    measures = [measure for measure in MEASURES if measure.name in floors]
    figures = scorecard.figures(scorecard.through_engine(engine), load(corpora, {"test"}), measures)
    assert {name: figures[name].value >= floor for name, floor in floors.items()} == dict.fromkeys(floors, True)


def test_the_scorecard_sets_the_baseline_beside_the_model(engine, corpora, tmp_path):
    card = scorecard.score(engine, corpora, "valid", ["tfidf"], tmp_path)
    model, baseline = (card.figures[name]["Counselor category, macro-F1"] for name in (engine.model, "TF-IDF"))
    assert model.low < model.value < model.high
    assert 0.5 < baseline.value < model.value
    assert f"{model.value:.3f}" in scorecard.as_markdown(card)


def test_empathy_is_no_proxy_for_corpus_punctuation_or_length(engine, corpora):
    talks = [talk for talk in load(corpora, {"train", "valid"}) if talk.high_quality is not None]
    predict = scorecard.through_engine(engine)
    scores = {(talk.corpus, talk.session): predict(talk).summary["empathy"]["score"] for talk in talks}

    # Some videos are in both corpora: professionally transcribed in one, and as raw captions in the other.
    twins = [
        scores["annomi", one.session] - scores["hlqc", other.session]
        for one, other in itertools.product(talks, talks)
        if (one.corpus, other.corpus, one.group) == ("annomi", "hlqc", other.group)
    ]
    assert len(twins) > 30
    assert abs(np.mean(twins)) < 0.25
    good = [talk for talk in talks if talk.high_quality]
    lengths = [sum(len(turn.text) for turn in talk.turns) for talk in good]
    assert abs(spearmanr(lengths, [scores[talk.corpus, talk.session] for talk in good])[0]) < 0.35

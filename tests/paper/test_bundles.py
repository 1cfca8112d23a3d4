import numpy as np
import pytest
import torch
from click.testing import CliRunner

from mistream import End, Engine, Turn
from mistream.bundle import SHIPPED
from mistream.cli import main
from mistream.codes import CATEGORY_OF, ROLE_OF
from mistream.examples import example_turns
from mistream_export.corpora import load
from mistream_export.corpora.conversation import Conversation, LabelledTurn
from mistream_export.evaluation.measures import ANNOMI_MEASURES
from mistream_export.evaluation.scorecard import figures, through_engine
from mistream_export.feeding import events_of, shared_by
from mistream_export.paper import bundle, empathy_systems, humor
from mistream_plugins.lexicon import Lexicon

TURNS = list(example_turns("listening"))


def run(*arguments):
    result = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.stdout


@pytest.fixture(scope="module")
def tiny(corpora, work):
    run("train", "paper-tiny", "--corpora", corpora, "--work", work)
    return work / "paper-tiny"


@pytest.fixture(scope="module")
def paper():
    return Engine(model="paper", device="cpu")


@torch.no_grad()
def test_the_trained_bundle_streams_what_torch_gives_on_whole_sessions(tiny, tiny_recipe, corpora, work):
    texts = [turn.text for turn in TURNS]
    texts[4:4] = [" ".join(texts * 3), "Zyzzyva, I DON’T know [laughs] café"]
    turns = [LabelledTurn("client" if place % 3 else "counselor", text) for place, text in enumerate(texts)]
    talk = Conversation("made", "1", tuple(turns))
    results = [event["results"] for event in events_of(Engine(model=tiny, device="cpu"), talk)[:-1]]

    conversations, cache = bundle.open_run(tiny_recipe, corpora, work)
    systems = empathy_systems.systems(conversations, tiny_recipe, cache)
    inputs = systems.turn_vectors(talk)
    course = systems.rater("pre-trained", 8).course(inputs)
    np.testing.assert_allclose([result["empathy"]["p_high"] for result in results[::3]], course[::3], atol=1e-4)

    chances = systems.tagger(28)(inputs[None])[0].sigmoid()
    for tagged, turn in zip(shared_by("misc", tiny, [talk])[0], chances, strict=True):
        np.testing.assert_allclose(tagged.chances.max(1), turn.numpy()[tagged.chances.argmax(1)], atol=1e-4)

    humorist = bundle.fit_humor(conversations, tiny_recipe, cache)
    step = humorist.step
    (margins,) = step.network.margins([humor.call(talk, humorist.vectors, Lexicon(tiny / "lexicon.npz"))], 5)
    expected = (step.slope * margins + step.shift).sigmoid()
    np.testing.assert_allclose([result["humor"]["score"] for result in results], expected, atol=2e-5)


def test_one_command_makes_each_papers_tables(corpora, work):
    flags = ["--recipe", "paper-tiny", "--corpora", corpora, "--work", work]
    empathy = run("reproduce", "empathy", *flags)
    assert [empathy.count(f"| {row}") for row in ("MISC", "Baseline", "Reference", "From", "Pre-")] == [6, 1, 2, 2, 2]
    laughter = run("reproduce", "humor", *flags)
    assert [laughter.count(f"| {row}") for row in ("SVM", "HGlove", "HEnd2End")] == [2, 7, 7]
    assert "not GloVe" in laughter
    assert [path.read_bytes()[1:4] for path in work.glob("humor-*.png")] == [b"PNG"] * 2


def shape(value):
    return {key: shape(part) for key, part in value.items()} if isinstance(value, dict) else None


def test_events_have_the_default_models_shape(paper, engine):
    *turns, summary = paper.run(TURNS)
    *usual_turns, usual_summary = engine.run(TURNS)
    for event, usual in zip(turns, usual_turns, strict=True):
        results = event["results"]
        for name in ("misc", "empathy", "humor"):
            assert shape(results[name]) == shape(usual["results"][name])
        assert {ROLE_OF[code] for code in results["misc"]["codes"]} == {event["role"]}
        assert results["misc"]["category"] in {CATEGORY_OF[code] for code in results["misc"]["codes"]}
    rating = summary["results"]["empathy"]
    assert set(rating) == set(usual_summary["results"]["empathy"])
    assert 1 <= rating["interval"][0] < rating["score"] < rating["interval"][1] <= 5


def test_results_do_not_depend_on_chunks_or_other_sessions(paper):
    def numbers(events):
        results = [event["results"] for event in events if event["type"] == "turn" and event["session"] == "a"]
        return [
            (got["humor"]["score"], got["empathy"]["p_high"], got["misc"]["utterances"][0]["score"]) for got in results
        ]

    ends = [End("a"), End("b")]
    pairs = [(Turn(turn.text, role=turn.role, session=name) for name in "ab") for turn in TURNS]
    mixed = [turn for pair in pairs for turn in pair]
    alone = [event for record in [*mixed[::2], ends[0]] for event in paper.feed([record])]
    np.testing.assert_allclose(numbers(alone), numbers(paper.feed([*mixed, *ends])), atol=1e-4)


def test_marks_and_odd_turns_are_handled(paper):
    def first(text):
        return paper.feed([Turn(text, role="counselor"), End()])[0]["results"]

    plain, marked = first("What brings you in?"), first("What brings you in? [laughs]")
    assert (plain["misc"], plain["humor"]) == (marked["misc"], marked["humor"])
    assert plain["misc"]["category"] == "question"
    assert [first(text)["misc"]["codes"] for text in ("", "...", "[laughs]")] == [[]] * 3
    long = "... You feel stuck. " * 3000 + "Why"
    spans = [utterance["span"] for utterance in first(long)["misc"]["utterances"]]
    assert (spans[0][0], spans[-1][1]) == (0, len(long))


def test_the_shipped_bundle_is_small_and_accurate(paper, corpora):
    assert sum(path.stat().st_size for path in (SHIPPED / "paper").iterdir()) < 20e6
    (category,) = figures(through_engine(paper), load(corpora, {"test"}), ANNOMI_MEASURES[:1]).values()
    assert category.value >= 0.68

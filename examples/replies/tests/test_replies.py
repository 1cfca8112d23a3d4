import pytest
from mistream_replies import MODEL, SPEC

from mistream import Engine, Turn
from mistream.runtime import Runtime
from mistream.testing import check_analyzer

REPLIES = {
    "Mm-hmm.": "assent",
    "yeah okay": "assent",
    "[laughs] Yes.": "assent",
    "Nope.": "denial",
    "No, no.": "denial",
    "I don’t know.": "unsure",
    "Yeah, I walked to work twice last week.": "contribution",
    "No, " + "my sister keeps asking about it and " * 50: "contribution",
}
TURNS = [Turn(text, role="client") for text in REPLIES]


@pytest.fixture
def engine():
    """Through the installed entry point."""
    return Engine(enable=["replies"], disable=["encoder"], device="cpu")


def test_it_keeps_the_contract():
    check_analyzer(SPEC, turns=TURNS)


def test_plain_cases_get_their_kind_and_are_counted(engine):
    *turns, summary = (event["results"]["replies"] for event in engine.run(TURNS))
    assert [turn["kind"] for turn in turns] == list(REPLIES.values())
    assert summary == {"counts": {"assent": 3, "denial": 2, "unsure": 1, "contribution": 2}, "percent_minimal": 75}


def test_only_a_clients_words_get_a_result(engine):
    *turns, summary = engine.run([Turn("Yes.", role="counselor"), Turn("[laughs]", role="client")])
    assert [turn["results"] for turn in turns] == [{}, {}]
    assert summary["results"]["replies"]["percent_minimal"] is None


def test_the_graph_is_on_the_chosen_device(engine):
    assert engine.runtime.placements == {str(MODEL): "cpu"}
    best = Runtime("auto").load(MODEL, MODEL).device
    automatic = Engine(enable=["replies"], disable=["encoder"], device="auto").runtime
    assert automatic.placements == {str(MODEL): best}
    assert best == "cuda" or automatic.no_cuda  # CUDA was asked for, and the runtime says why it could not be had.

import re
from dataclasses import replace

import pytest

from mistream import Turn
from mistream.examples import example_turns

EXAMPLES = ["listening", "lecturing"]


def final(engine, turns):
    return list(engine.run(turns))[-1]["results"]["empathy"]


def reworded(name, change):
    return [replace(turn, text=change(turn.text)) for turn in example_turns(name)]


def test_values_are_null_until_the_counselor_speaks(engine):
    before, after = engine.feed([Turn("Hello.", role="client"), Turn("How are you?", role="counselor")])
    assert before["results"]["empathy"] == {"score": None, "interval": None, "p_high": None, "provisional": True}
    low, high = after["results"]["empathy"]["interval"]
    assert 1 <= low < after["results"]["empathy"]["score"] < high <= 5
    assert after["results"]["empathy"]["provisional"]


def test_confrontation_scores_low_and_listening_high(engine):
    listening, lecturing = (final(engine, example_turns(name)) for name in EXAMPLES)
    assert (listening["score"] > 4, listening["p_high"] > 0.7) == (True, True)
    assert (lecturing["score"] < 2.5, lecturing["p_high"] < 0.1) == (True, True)


def test_the_interval_narrows_as_evidence_comes(engine):
    mixed = [replace(turn, session="s") for name in EXAMPLES for turn in example_turns(name)]
    events = engine.feed([Turn("Hello.", role="counselor", session="s"), *mixed * 3])
    early, late = (events[place]["results"]["empathy"] for place in (0, -1))
    assert late["interval"][1] - late["interval"][0] < 0.8 * (early["interval"][1] - early["interval"][0])
    assert not late["provisional"]


@pytest.mark.parametrize("name", EXAMPLES)
def test_punctuation_and_case_hardly_matter(engine, name):
    captions = reworded(name, lambda text: re.sub(r"[.,?]", "", text).lower())
    assert final(engine, captions)["score"] == pytest.approx(final(engine, example_turns(name))["score"], abs=0.3)


@pytest.mark.parametrize("name", EXAMPLES)
def test_more_of_the_same_hardly_matters(engine, name):
    assert final(engine, example_turns(name) * 30)["score"] == pytest.approx(
        final(engine, example_turns(name) * 3)["score"], abs=0.3
    )


DIRECTING = [
    "How often are you {} these days?",
    "You have to stop {}.",
    "If you go on {}, it will end badly.",
    "You're just making excuses for your {}.",
]
LISTENING = [
    "What do you get out of {}?",
    "So {} helps you unwind, and it's starting to worry you.",
    "You feel torn about {}.",
    "What would life be like without {}?",
]


@pytest.mark.parametrize("lines", [DIRECTING, LISTENING], ids=["directing", "listening"])
def test_the_topic_hardly_matters(engine, lines):
    def score(topic):
        client = Turn(f"I enjoy {topic}, but it worries me.", role="client")
        turns = [turn for line in lines for turn in (client, Turn(line.format(topic), role="counselor"))]
        return final(engine, turns * 2)["score"]

    scores = [score(topic) for topic in ["drinking", "smoking", "gambling", "shoplifting", "snacking"]]
    assert max(scores) - min(scores) < 0.5


def test_the_summary_names_the_turns_that_moved_the_estimate(engine):
    turns = example_turns("listening")
    turns[12] = replace(
        turns[12], text="That is a stupid excuse and you know it. You must stop, or you'll lose your home."
    )
    summary = final(engine, turns)
    assert summary["lowered_by"][0]["index"] == 12
    assert summary["lowered_by"][0]["effect"] < 0 < summary["raised_by"][-1]["effect"]
    assert all(mover["index"] % 2 == 0 for mover in summary["raised_by"])

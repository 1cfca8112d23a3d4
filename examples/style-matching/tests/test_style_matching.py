import pytest
from mistream_style_matching import SPEC
from mistream_style_matching.words import count_words

from mistream import Engine, Turn, UsageError
from mistream.testing import check_analyzer


def results(*turns, **options):
    """Through the installed entry point."""
    engine = Engine(enable=["style_matching"], disable=["encoder"], options={"style_matching": options})
    return [event["results"]["style_matching"] for event in engine.run(Turn(text, role=role) for role, text in turns)]


def test_it_keeps_the_contract():
    check_analyzer(SPEC)


def test_the_score_is_that_of_a_hand_calculation():
    *_, summary = results(("counselor", "You miss the sea."), ("client", "I miss it, the sea."))
    # Personal pronouns and articles: 25% against 20%, so 8/9. Impersonal pronouns: 0% against 20%, so 0.
    assert summary["categories"]["articles"] == pytest.approx(8 / 9, abs=1e-5)
    assert summary["categories"]["impersonal_pronouns"] == pytest.approx(0, abs=1e-4)
    assert summary["score"] == pytest.approx((2 * 8 / 9 + 0 + 6) / 9, abs=1e-5)
    assert summary["words"] == {"counselor": 4, "client": 5}


def test_there_is_no_score_until_both_have_spoken_and_others_do_not_count():
    turns = ("counselor", "It is not easy."), ("other", "The door."), ("client", ""), ("client", "It is not easy.")
    assert [result["score"] for result in results(*turns)] == [None, None, None, 1, 1]


def test_the_score_is_provisional_until_both_have_said_enough():
    turns = ("counselor", "Go on, please."), ("client", "Well."), ("client", "I tried.")
    assert [result["provisional"] for result in results(*turns, least_words=3)] == [True, True, False, False]
    with pytest.raises(UsageError, match="least_words must be 1 or more"):
        results(least_words=0)


def test_contractions_count_as_their_parts_and_notes_do_not_count():
    counts = count_words("[laughs a bit] I DON’T think it's Sam's. (laughter)")
    found = {name: count for name, count in counts.items() if count}
    assert found == {"words": 5, "personal_pronouns": 1, "impersonal_pronouns": 1, "auxiliary_verbs": 2, "negations": 1}

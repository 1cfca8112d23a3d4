import itertools

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mistream import Turn
from mistream.codes import CATEGORIES, CATEGORY_OF, MISC28, ROLE_OF, misc8
from mistream.examples import example_turns
from mistream_plugins.decoding import Decoder
from mistream_plugins.segmentation import pieces, utterance_starts

WORDS = " ".join(turn.text for name in ("listening", "lecturing") for turn in example_turns(name)).split()
NAMES = [name for table in CATEGORIES.values() for name in table]


def test_the_code_tables_match_the_paper():
    assert (len(MISC28), sum(role == "client" for role in ROLE_OF.values())) == (28, 9)
    assert misc8(["AF", "QUO", "ST"]) == ["COU", "QUO"]
    assert misc8(MISC28) == ["CLI", "COU", "FA", "GI", "QUC", "QUO", "REC", "RES"]


@settings(max_examples=60)
@given(st.sampled_from(list(CATEGORIES)), st.integers(0, len(WORDS)), st.integers(1, 200), st.text(max_size=4))
def test_category_codes_groups_and_utterances_agree(shared_engine, role, start, length, noise):
    text = f"{noise} so {' '.join(WORDS[start : start + length])}"
    misc = shared_engine.feed(Turn(text, role=role, partial=True))[0]["results"]["misc"]
    assert misc["codes"] == sorted({utterance["code"] for utterance in misc["utterances"]})
    assert misc["misc8"] == misc8(misc["codes"])
    assert {ROLE_OF[code] for code in misc["codes"]} == {role}
    found = {CATEGORY_OF[code] for code in misc["codes"]}
    assert misc["category"] in (found - {"other", "neutral"} or found)
    edges = [edge for utterance in misc["utterances"] for edge in utterance["span"]]
    assert edges == sorted(edges)
    assert edges[0] <= len(noise) + 1
    assert text[edges[-1] :].strip() in ("", "[laughs]")


def test_spans_count_characters_of_the_text_as_it_was_sent(engine):
    text = "😀 [laughs] That’s a real achievement, Zoë. What made it possible?"
    utterances = engine.feed(Turn(text, role="counselor"))[0]["results"]["misc"]["utterances"]
    assert text[slice(*utterances[-1]["span"])] == "What made it possible?"


@pytest.mark.parametrize(
    ("role", "text", "category"),
    [("counselor", "", "other"), ("client", " [laughs] ...", "neutral"), ("other", "What time is it?", None)],
)
def test_wordless_turns_and_bystanders_get_no_code(engine, role, text, category):
    results = engine.feed(Turn(text, role=role))[0]["results"]
    assert (results["misc"]["category"], results["misc"]["codes"]) == (category, [])
    assert results["empathy"]["score"] is None


def test_the_tagger_holds_up_over_a_thousand_turns(engine):
    conversation = example_turns("listening")
    events = engine.feed(conversation * 45)
    first, second, last = (
        [event["results"]["misc"]["category"] for event in events[len(conversation) * lap :][: len(conversation)]]
        for lap in (0, 1, 44)
    )
    assert last == second
    assert sum(early == late for early, late in zip(first, last, strict=True)) >= 21


def test_earlier_turns_reach_the_tagger(engine):
    def score(before):
        turns = [Turn(before, role="client"), Turn("You sleep badly.", role="counselor")]
        return list(engine.run(turns))[1]["results"]["misc"]["utterances"]

    assert score("I sleep badly.") != score("My brother sold his boat.")


def test_peoples_codes_replace_the_models_in_the_counts(engine):
    *_, summary = engine.run([Turn("What brings you in?", role="counselor", codes=("REC",))])
    assert summary["results"]["misc"]["codes"] == {"REC": 1}


@pytest.mark.parametrize("code", MISC28)
def test_every_code_can_come_out(engine, code):
    settings = engine.bundle.manifest.analyzers["misc"]
    decoder = Decoder(ROLE_OF[code], settings["codes"], settings["categories"], settings["weights"])
    chances = np.array([[0.9 if name == code else 0.004 for name in settings["codes"]]], np.float32)
    categories = [0.9 if name == CATEGORY_OF[code] else 0.03 for name in settings["categories"]]
    assert decoder.decode(chances, categories)[:2] == (CATEGORY_OF[code], [settings["codes"].index(code)])


def test_a_sure_category_recodes_the_most_doubtful_utterance():
    decoder = Decoder("counselor", ["AF", "GI", "REC"], NAMES, {})
    chances = np.array([[0.01, 0.98, 0.01], [0.55, 0.01, 0.44]], np.float32)
    assert decoder.decode(chances, [0.01, 0.8, 0.1, 0.09, 0, 0, 0]) == (
        "reflection",
        [1, 2],
        pytest.approx([0.98, 0.44]),
    )


def test_okay_beside_a_question_is_filler_with_the_chance_of_both_codes():
    decoder = Decoder("counselor", ["FA", "FI", "QUO"], NAMES, {}, facilitates_alone=True)
    chances = np.array([[0.6, 0.3, 0.1], [0.1, 0.1, 0.8]], np.float32)
    assert decoder.decode(chances, [0.9, 0, 0, 0.1, 0, 0, 0]) == ("question", [1, 2], pytest.approx([0.9, 0.8]))
    assert decoder.decode(chances[:1], [0.1, 0, 0, 0.9, 0, 0, 0]) == ("other", [0], pytest.approx([0.6]))


@given(st.integers(0, 2000))
def test_pieces_keep_every_token_once(count):
    parts = [(range(count)[read], keep) for read, keep in pieces(count, 128)]
    assert all(len(read) <= 128 for read, _ in parts)
    assert list(itertools.chain(*(read[keep] for read, keep in parts))) == list(range(count))


def test_of_neighbouring_boundaries_the_likelier_wins():
    assert utterance_starts(np.array([-1, 5, -1, 1, 2, -1, 3, 1], np.float32)) == [0, 4, 6]

import itertools
import random

import numpy as np
import pronouncing
import pytest

from mistream.bundle import SHIPPED
from mistream.examples import example_turns
from mistream_export.paper import lexicon
from mistream_plugins.lexicon import FEATURES, WORD, Lexicon


@pytest.fixture(scope="module", params=["shipped", "baked anew"])
def tables(request, work):
    return Lexicon(SHIPPED / "paper/lexicon.npz" if request.param == "shipped" else lexicon.baked(work / "paper-steps"))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        # 4 words of 5, 5, 6 and 7 letters; 2 capitals and 21 small letters in 24 characters.
        (
            "Peter Piper picked peppers.",
            {"words": 4, "word_length": 23 / 4, "upper_case": 200 / 24, "lower_case": 2100 / 24, "alliterations": 1},
        ),
        ("clean glean", {"rhymes": 1, "alliterations": 0}),
        ("The cat sat on a mat, with a frog and a dog by the bog", {"rhymes": 2}),  # -at and -og
        ("phone fun, knight now", {"alliterations": 2}),  # by sound, not by spelling
        ("cough though", {"rhymes": 0}),
        ("no, no, NO", {"words": 3, "rhymes": 0, "alliterations": 0}),
        ("don’t won't", {"words": 2, "word_length": 5, "rhymes": 1}),
        ("dog the", {"synsets": 4}),  # WordNet 3.0 has seven nouns and a verb for "dog", and no "the".
        ("dogs dogs xqzzy xqzzu", {"synsets": 4, "alliterations": 0, "rhymes": 0}),
        ("…", dict.fromkeys(FEATURES, 0)),
    ],
)
def test_features_worked_out_by_hand(tables, text, expected):
    found = dict(zip(FEATURES, tables.features(text), strict=True))
    assert {name: found[name] for name in expected} == pytest.approx(expected)


def direct(words, wordnet):
    phones = [found[0].partition("#")[0].strip() for found in map(pronouncing.phones_for_word, set(words)) if found]

    def chains(sound):
        return len({sound(one) for one, other in itertools.combinations(phones, 2) if sound(one) == sound(other)})

    return [
        chains(lambda spoken: spoken.split()[0].rstrip("012")),
        chains(pronouncing.rhyming_part),
        np.mean([len(wordnet.synsets(word)) for word in words]),
    ]


def test_the_tables_equal_pronouncing_and_nltk(tables, wordnet):
    dice = random.Random(0)
    pronouncing.init_cmu()
    stems = dice.sample(sorted(pronouncing.lookup), 1500) + dice.sample(sorted(wordnet.all_lemma_names()), 1500)
    made = [stem + dice.choice(["", "", "", "s", "es", "ed", "ing", "er", "est"]) for stem in stems]
    texts = [" ".join(made[start : start + 20]) for start in range(0, len(made), 20)]
    texts += [turn.text for turn in example_turns("listening")]
    texts += ["geese went better wolves firemen axes", "naïve 你好 42 " + "dichlorodiphenyltrichloroethane" * 3]
    for text in texts:
        words = WORD.findall(text.lower().replace("’", "'"))
        np.testing.assert_allclose(tables.features(text)[-3:], direct(words, wordnet), rtol=1e-6, err_msg=text)

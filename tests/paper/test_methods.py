import math

import numpy as np
import pytest
import torch

from mistream import UsageError
from mistream.codes import MISC8, MISC28
from mistream_export.corpora import annomi
from mistream_export.corpora.conversation import Conversation, LabelledTurn
from mistream_export.corpora.laughter import label_humor, laughs_enough
from mistream_export.paper import empathy, humor, words
from mistream_export.paper.cache import Cache
from mistream_export.paper.empathy_tables import code_average
from mistream_export.paper.recipe import EmpathyRecipe, VectorRecipe
from mistream_export.paper.steps import spread_over_sentences
from mistream_export.paper.targets import k_hot


def dialogue(*lines):
    return [LabelledTurn("counselor" if line[0] == "T" else "client", line[2:]) for line in lines]


def test_shared_laughter_is_read_from_the_marks_of_any_transcript():
    turns = dialogue("T A bold plan. [laughs]", "C (chuckles)", *["C Well."] * 3, "C Oh no <laughter>", "T I see.")
    assert [turn.humorous for turn in label_humor(turns)] == [True, False, False, False, False, False]


def test_the_filter_keeps_five_shared_laughs_but_not_four():
    lines = ["T Yes [laughs]", "C No [laughs]"] * 3
    assert [laughs_enough(label_humor(dialogue(*lines[:count]))) for count in (4, 5)] == [False, True]


def test_what_a_corpus_does_not_say_is_unknown_not_absent():
    def known(turn, names):
        return {
            name: value for name, value in zip(names, k_hot(turn, len(names)), strict=True) if not math.isnan(value)
        }

    partly = LabelledTurn("counselor", "Why?", codes=frozenset({"QUO"}), known=annomi.CODES)
    fully = LabelledTurn("counselor", "Well done.", codes=frozenset({"AF"}), known=frozenset(MISC28))
    assert known(partly, MISC8) == {"CLI": 0, "GI": 0, "QUC": 0, "QUO": 1, "REC": 0, "RES": 0}
    assert known(fully, MISC8) == dict.fromkeys(MISC8, 0) | {"COU": 1}
    assert known(LabelledTurn("client", "Maybe."), MISC8) == dict.fromkeys(MISC8, 0) | {"CLI": 1}
    assert known(LabelledTurn("client", "Maybe."), MISC28) == dict.fromkeys(MISC28[:19], 0)


def test_an_unknown_code_has_no_part_in_the_loss_or_the_score():
    logits = torch.tensor([[[0.0, 9.0]]])
    loss = empathy.code_loss(torch.nn.Identity(), logits, torch.ones(1, 1, 1), torch.tensor([[[1, math.nan]]]))
    assert loss.item() == pytest.approx(math.log(2))
    truth, found = np.array([[1, 0], [math.nan, 0], [1, 0]]), np.array([[1, 1], [1, 0], [0, 0]])
    assert [code_average(name, truth, found) for name in ("Recall", "Precision", "F1")] == pytest.approx(
        [0.5, 1, 2 / 3]
    )


def test_sequences_are_ten_turns_that_overlap_by_half():
    turns = torch.arange(18.0)[:, None]
    inputs, real, targets = empathy.sequences([(turns, turns), (turns[:3], turns[:3])])
    assert inputs[:, 0, 0].tolist() == [0, 5, 10, 0]
    assert real.sum((1, 2)).tolist() == [10, 10, 8, 3]
    assert torch.equal(targets.isnan(), real == 0)


def test_training_stops_three_epochs_after_the_best_and_keeps_it():
    losses, seen = iter([3, 1, 2, 2, 2, 0]), []

    def loss(network, inputs, real, targets):
        if network.training:
            return network.weight.sum()
        seen.append(network.weight.item())
        return torch.tensor(next(losses))

    sessions = [(torch.ones(4, 1), torch.ones(4, 1))]
    kept = empathy.fit(torch.nn.Linear(1, 1), loss, sessions, sessions, EmpathyRecipe())
    assert (len(seen), kept.weight.item()) == (5, seen[1])


def test_sentences_share_out_the_codes_of_their_turn():
    turn = torch.tensor([[[0.9, 0.6, 0.4]]])
    sentences = torch.tensor([[[0.8, 0.1, 0.1], [0.1, 0.7, 0.1], [0.02, 0.01, 0.9]]])
    scores, codes = spread_over_sentences(turn, sentences)[0].max(1)
    assert (codes.tolist(), scores.tolist()) == ([0, 1, 0], pytest.approx([0.9, 0.6, 0.9]))


@pytest.mark.parametrize("length", range(1, 6))
def test_humor_reads_exactly_its_sequence_length(length):
    torch.manual_seed(0)
    network = humor.Hierarchical(torch.randn(9, 100), end_to_end=False)
    calls = [
        humor.Call([torch.tensor([first])] + [torch.tensor([3, 4])] * 6, torch.zeros(7, 7), torch.zeros(7))
        for first in (1, 2)
    ]
    one, other = network.margins(calls, length)
    assert ((one - other).abs() > 1e-6).tolist() == [place < length for place in range(7)]


def test_glove_vectors_are_read_from_a_file(tmp_path):
    talks = [Conversation("made", "1", tuple(dialogue("T Cats and dogs.")))]
    path, recipe = tmp_path / "glove.txt", VectorRecipe(least_conversations=1)
    path.write_bytes(b"\xef\xbb\xbfcats 1 2\r\nmice 9 9\r\ndogs 3 6\r\n")
    vectors = words.glove(path, talks, 2, recipe)
    assert vectors.table[vectors.rows(["dogs", "and"])].tolist() == [[3, 6], [2, 4]]
    with pytest.raises(UsageError, match="does not hold 100-d"):
        words.glove(path, talks, 100, recipe)
    with pytest.raises(UsageError, match="No such file"):
        words.glove(tmp_path / "none.txt", talks, 2, recipe)


def test_a_step_is_reused_only_for_the_same_inputs(tmp_path):
    cache = Cache(tmp_path, 0)
    assert [cache.given(key).step("a", lambda value=value: value) for value, key in enumerate("xxy")] == [0, 0, 2]

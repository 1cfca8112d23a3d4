import msgspec
import pytest
import torch

from mistream_export.corpora.conversation import Conversation, LabelledTurn
from mistream_export.networks.coder import Coder
from mistream_export.recipe import EncoderRecipe, load_recipe
from mistream_export.training.distillation import distil
from mistream_export.training.examples import contexts, examples, tokenize
from mistream_export.training.joint import load_tokenizer

RECIPE = load_recipe("tiny").teachers[0].encoder


def talk(*texts):
    turns = tuple(LabelledTurn(("client", "counselor")[number % 2], text) for number, text in enumerate(texts))
    return examples(Conversation("fiction", "s", turns))


@pytest.fixture(scope="module")
def teacher():
    return Coder(RECIPE).eval(), load_tokenizer(RECIPE.pretrained)


def test_a_context_holds_only_what_came_before_and_who_speaks():
    assert [example.context for example in talk("I slept badly.", "You are tired.")] == [
        "\nClient:",
        "\nClient: I slept badly.\nCounselor:",
    ]


@torch.no_grad()
def test_a_teacher_reads_the_context_and_answers_only_for_the_turn(teacher):
    coder, tokenizer = teacher
    turns = [tokenize(tokenizer, talk(before, "You are tired. " * 50)[1]) for before in ("I slept badly.", "Go away.")]
    outputs = coder.encoder(
        [turn.ids for turn in turns], [False] * 2, contexts(tokenizer, turns, RECIPE.context_tokens)
    )
    first, second = outputs.split(len(turns[0].ids))
    assert not torch.allclose(first, second, atol=1e-3)
    words = coder.encoder.words[turns[0].ids]
    assert torch.equal(first[:, -words.shape[1] :], words)


def test_an_unlabelled_turn_takes_its_whole_target_from_the_teachers(teacher):
    turns = talk("I slept badly. Again.", "You are tired.")
    distil([teacher, teacher], [turns], 0.6)
    for example in turns:
        assert [*example.codes.sum(1), example.category.sum()] == pytest.approx([1] * (len(example.segments) + 1))


def test_a_model_that_will_be_exported_cannot_read_a_context():
    with pytest.raises(msgspec.ValidationError, match="for teachers"):
        msgspec.convert({"context_tokens": 8}, EncoderRecipe)

import torch

from mistream_export.corpora.conversation import LabelledTurn
from mistream_export.networks.encoder import Encoder
from mistream_export.recipe import EncoderRecipe
from mistream_export.training.examples import example_of, tokenize
from mistream_export.training.joint import load_tokenizer
from mistream_export.training.narrowing import narrow, spare_units


def test_a_constant_unit_and_one_that_is_the_sum_of_two_go_at_no_cost():
    torch.manual_seed(0)
    free = torch.randn(500, 3)
    inputs = torch.column_stack([free, free[:, 0] + free[:, 1], torch.full((500,), 2.0), torch.ones(500)])
    weights = torch.randn(4, 6)
    kept, fitted = spare_units(weights, inputs.T @ inputs, 3)
    assert 2 in kept
    assert 4 not in kept
    columns = [*kept.tolist(), 5]
    torch.testing.assert_close(inputs[:, columns] @ fitted[:, columns].T, inputs @ weights.T, atol=0.1, rtol=0)


@torch.no_grad()
def test_an_encoder_that_is_not_clipped_keeps_its_outputs():
    torch.manual_seed(0)
    recipe = EncoderRecipe(layers=(0,), quantized=False)
    encoder = Encoder(recipe).eval()
    turn = tokenize(load_tokenizer(recipe.pretrained), example_of(LabelledTurn("counselor", "What brings you in?")))
    before = encoder([turn.ids], [False])
    narrow(encoder, [turn], 1408)
    torch.testing.assert_close(encoder([turn.ids], [False]), before, atol=1e-3, rtol=0)

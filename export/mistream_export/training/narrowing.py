"""Narrows the encoder's feed-forward layers, which hold two thirds of its work (as in ZipLM, Kurtic et al. 2023)."""

import random
from collections.abc import Sequence

import torch
from torch import Tensor
from torch.nn import functional

from mistream_export.networks.encoder import ClippedLinear, Encoder, Layer
from mistream_export.recipe import Recipe
from mistream_export.training.examples import Tokenized, draw_style, tokenize
from mistream_export.training.joint import Material, load_tokenizer

_TURNS = 64  # encoded together
_DAMPING = 1e-3
_SAMPLED = 12  # turns of each conversation
_MOST_SAMPLED = 4000


def sample(material: Material, recipe: Recipe) -> list[Tokenized]:
    """Turns of every corpus, some as captions."""
    dice, tokenizer = random.Random(recipe.seed), load_tokenizer(recipe.encoder.pretrained)
    drawn = [example for _, examples in material for example in dice.sample(examples, min(len(examples), _SAMPLED))]
    dice.shuffle(drawn)
    return [
        tokenize(tokenizer, example, draw_style(recipe.training.caption_rate, dice))
        for example in drawn[:_MOST_SAMPLED]
    ]


def spare_units(weights: Tensor, moments: Tensor, count: int) -> tuple[Tensor, Tensor]:
    """Drops inputs one by one, each time the one that the others can best stand in for, by least squares.

    `moments` are the inputs' second moments. The last input is the bias's constant, and stays.
    Gives the `count` others that are kept, and the weights that make up for the rest.
    """
    weights, size = weights.to(torch.double, copy=True), len(moments)
    inverse = (moments.double() + _DAMPING * moments.diagonal().mean() * torch.eye(size)).inverse()
    kept = torch.ones(size - 1, dtype=torch.bool)
    for _ in range(size - 1 - count):
        harms = weights[:, :-1].square().sum(0) / inverse.diagonal()[:-1]
        unit = int(harms.where(kept, torch.inf).argmin())
        shares = inverse[unit] / inverse[unit, unit]
        weights -= weights[:, unit].outer(shares)
        inverse.addr_(inverse[:, unit].clone(), shares, alpha=-1)
        kept[unit] = False
    return kept.nonzero()[:, 0], weights.float()


def _moments(encoder: Encoder, linear: ClippedLinear, turns: Sequence[Tokenized]) -> Tensor:
    moments = torch.zeros((linear.weight.shape[1] + 1,) * 2)

    def gather(_: ClippedLinear, given: tuple[Tensor]) -> None:
        clipped = given[0].clamp(*linear.limits.tolist()) if linear.clips else given[0]
        inputs = functional.pad(clipped.flatten(0, 1), (0, 1), value=1)
        moments.addmm_(inputs.T, inputs)

    with linear.register_forward_pre_hook(gather):
        for start in range(0, len(turns), _TURNS):
            batch = turns[start : start + _TURNS]
            encoder([turn.ids for turn in batch], [turn.example.turn.role == "client" for turn in batch])
    return moments


@torch.no_grad()
def narrow(encoder: Encoder, turns: Sequence[Tokenized], units: int) -> None:
    """Leaves each layer so many units, and changes its output on these turns as little as it can."""
    for layer in encoder.eval().layers:
        assert isinstance(layer, Layer)
        linear = layer.contract
        joined = torch.column_stack([linear.weight, linear.bias])
        kept, weights = spare_units(joined, _moments(encoder, linear, turns), units)
        linear.weight.copy_(weights[:, :-1])
        linear.bias.copy_(weights[:, -1])
        layer.keep(kept)

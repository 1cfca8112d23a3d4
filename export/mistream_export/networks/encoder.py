"""A cut-down BERT that gives each token of a turn a vector and the logit that an utterance starts there."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional
from transformers import AutoModel, AutoTokenizer

from mistream_export.networks.device import mixed_precision
from mistream_export.recipe import EncoderRecipe
from mistream_plugins.segmentation import pieces

# A few of GELU's outputs reach 20, and most lie near 0. Steps wide enough for those few would blur all the rest.
_GELU_CAP = 5


class ClippedLinear(nn.Module):
    """A linear layer whose input is clipped to a fixed range, so that static 8-bit quantization costs it little.

    BERT has a few channels ten times as wide as the rest. `shrink` narrows them and the weights make up for it,
    as in SmoothQuant (Xiao et al. 2023).
    """

    limits: Tensor
    shrink: Tensor

    def __init__(self, *sources: nn.Linear, smooth: bool = False, cap: float | None = None) -> None:
        super().__init__()
        self.smooth, self.cap = smooth, cap
        self.clips = True
        self.weight = nn.Parameter(torch.cat([source.weight.detach() for source in sources]))
        self.bias = nn.Parameter(torch.cat([source.bias.detach() for source in sources]))
        self.register_buffer("limits", torch.zeros(2))
        self.register_buffer("shrink", torch.ones(self.weight.shape[1]))

    @torch.no_grad()
    def _calibrate(self, inputs: Tensor) -> None:
        if self.smooth:
            peaks = inputs.abs().amax(0)
            self.shrink.copy_((1.5 * peaks.median() / peaks).clamp(max=1))
            self.weight.div_(self.shrink)
        values = (inputs * self.shrink).flatten().sort().values
        tail = len(values) // 20_000
        self.limits.copy_(torch.stack([values[tail].clamp(max=0), values[-1 - tail]]).clamp(max=self.cap or torch.inf))

    def forward(self, inputs: Tensor) -> Tensor:
        if not self.clips:
            return functional.linear(inputs, self.weight, self.bias)
        if not self.limits.any():  # The first batch sets the range; training then fits the weights to it.
            self._calibrate(inputs.flatten(0, 1).float())
        clipped = functional.hardtanh(inputs * self.shrink if self.smooth else inputs, *self.limits.tolist())
        return functional.linear(clipped, self.weight, self.bias)


class Layer(nn.Module):
    def __init__(self, source: Any, dropout: float) -> None:
        super().__init__()
        attention = source.attention.self
        self.heads: int = attention.num_attention_heads
        self.query_key_value = ClippedLinear(attention.query, attention.key, attention.value, smooth=True)
        self.mix = ClippedLinear(source.attention.output.dense)
        self.mix_norm: nn.LayerNorm = source.attention.output.LayerNorm
        self.expand = ClippedLinear(source.intermediate.dense, smooth=True)
        self.contract = ClippedLinear(source.output.dense, cap=_GELU_CAP)
        self.contract_norm: nn.LayerNorm = source.output.LayerNorm
        self.dropped = round(256 * dropout)  # of 256

    def keep(self, units: Tensor) -> None:
        """Drops all the other units of the feed-forward layer."""
        self.expand.weight = nn.Parameter(self.expand.weight.detach()[units])
        self.expand.bias = nn.Parameter(self.expand.bias.detach()[units])
        self.contract.weight = nn.Parameter(self.contract.weight.detach()[:, units])
        self.contract.shrink = self.contract.shrink[units]

    def dropout(self, values: Tensor) -> Tensor:
        """Draws a byte for each value, where torch would draw eight."""
        if not self.training:
            return values
        draws = values.new_empty(values.numel() // 8, dtype=torch.long).random_(-(2**63), None).view(torch.uint8)
        kept: Tensor = draws.view(values.shape) >= self.dropped
        return values * kept * (256 / (256 - self.dropped))

    def forward(self, hidden: Tensor, mask: Tensor) -> Tensor:
        query, key, value = self.query_key_value(hidden).unflatten(2, (3, self.heads, -1)).permute(2, 0, 3, 1, 4)
        # Spelled out: on a CPU, torch's fused attention takes four times as long to train in bfloat16.
        scores = (query * query.shape[-1] ** -0.5) @ key.mT
        attended = ((scores + mask.to(scores.dtype)).softmax(-1) @ value).transpose(1, 2).flatten(2)
        hidden = self.mix_norm(hidden + self.dropout(self.mix(attended)))
        expanded = functional.gelu(self.expand(hidden))
        output: Tensor = self.contract_norm(hidden + self.dropout(self.contract(expanded)))
        return output


class Encoder(nn.Module):
    """A token's output is its boundary logit, `width` learnt features, and its weighted word vector.

    The word vectors stay as pre-trained and carry no context: the tagger compares them between turns.
    """

    words: Tensor
    rarity: Tensor

    def __init__(self, recipe: EncoderRecipe) -> None:
        super().__init__()
        source = AutoModel.from_pretrained(recipe.pretrained)
        tokenizer = AutoTokenizer.from_pretrained(recipe.pretrained)
        self.recipe = recipe
        self.opener: int = tokenizer.cls_token_id
        self.closer: int = tokenizer.sep_token_id
        embeddings = source.embeddings
        words = embeddings.word_embeddings.weight.detach()
        first = getattr(embeddings, "padding_idx", -1) + 1  # RoBERTa counts positions from after its padding index.
        longest = recipe.context_tokens + recipe.piece_tokens + 2
        positions = embeddings.position_embeddings.weight[first : first + longest].detach()
        self.register_buffer("words", words - words.mean(0))
        self.register_buffer("rarity", torch.ones(len(words)))
        self.positions = nn.Parameter(positions + words.mean(0))
        self.roles = nn.Parameter(embeddings.token_type_embeddings.weight[0].detach().repeat(2, 1))
        self.norm: nn.LayerNorm = embeddings.LayerNorm
        self.layers = nn.ModuleList(Layer(source.encoder.layer[index], recipe.dropout) for index in recipe.layers)
        self.output = ClippedLinear(nn.Linear(words.shape[1], 1 + recipe.width), smooth=True)
        for module in self.modules():
            if isinstance(module, ClippedLinear):
                module.clips = recipe.quantized
        if recipe.frozen_layers:
            for part in (self.positions, self.roles, self.norm, *self.layers[: recipe.frozen_layers]):
                part.requires_grad_(False)

    def forward(
        self, turns: Sequence[list[int]], clients: Sequence[bool], contexts: Sequence[list[int]] = ()
    ) -> Tensor:
        """The outputs of all the turns' tokens, end to end. Pieces are packed side by side, to spare padding.

        A turn's context is read before each of its pieces, and has no outputs.
        """
        size = len(self.positions)
        parts = [
            ([self.opener, *context, *ids[read], self.closer], keep, client, 1 + len(context))
            for ids, client, context in zip(turns, clients, contexts or [[]] * len(turns), strict=True)
            for read, keep in pieces(len(ids), self.recipe.piece_tokens)
        ]
        rows: list[list[tuple[int, int, int, int]]] = []
        kept = [range(0)] * len(parts)
        for number in sorted(range(len(parts)), key=lambda number: -len(parts[number][0])):
            ids, keep, client, lead = parts[number]
            row = next((index for index, row in enumerate(rows) if len(row) + len(ids) <= size), len(rows))
            if row == len(rows):
                rows.append([])
            first = row * size + len(rows[row]) + lead
            kept[number] = range(first + keep.start, first + keep.stop)
            rows[row] += [(token, position, client, number) for position, token in enumerate(ids)]
        device = self.words.device
        packed = np.array([row + [(0, 0, 0, -1)] * (size - len(row)) for row in rows])
        tokens, positions, roles, owners = torch.as_tensor(packed, device=device).unbind(2)
        mask = -1e4 * (owners[:, None, :, None] != owners[:, None, None, :])
        added = functional.embedding(positions, self.positions) + functional.embedding(roles, self.roles)
        hidden = self.norm(self.words[tokens] + added)
        with mixed_precision(device.type, self.training or torch.is_autocast_enabled(device.type)):
            for layer in self.layers:
                hidden = layer(hidden, mask)
            outputs = self.output(hidden)
        wanted = torch.tensor([index for indices in kept for index in indices], device=device)
        tokens = tokens.flatten()[wanted]
        learnt = outputs.flatten(0, 1).index_select(0, wanted).float()
        return torch.cat([learnt, self.words[tokens] * self.rarity[tokens, None]], dim=1)

"""The encoder and its heads, as they are trained together."""

from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor, nn

from mistream_export.networks.encoder import Encoder
from mistream_export.networks.humor import Humor
from mistream_export.networks.tagger import Tagger
from mistream_export.recipe import EncoderRecipe


def pool(values: Tensor, owners: Sequence[int]) -> Tensor:
    """For each owner, the count of its rows and then their sum."""
    counted = torch.cat([values.new_ones(len(values), 1), values], dim=1)
    index = torch.tensor(owners, device=values.device)
    return counted.new_zeros(owners[-1] + 1, counted.shape[1]).index_add(0, index, counted)


def utterance_of(lengths: Sequence[int], starts: Sequence[list[int]]) -> list[int]:
    """Numbers the utterances of consecutive turns, and gives every token its own."""
    sizes = [
        stop - start
        for length, turn in zip(lengths, starts, strict=True)
        for start, stop in zip(turn, [*turn[1:], length], strict=True)
    ]
    return [number for number, size in enumerate(sizes) for _ in range(size)]


@dataclass(frozen=True)
class Tagged:
    """Logits for a run of turns, and the state after it. Utterances lie end to end."""

    codes: Tensor
    seeks: Tensor
    categories: Tensor
    state: Tensor


class Coder(nn.Module):
    def __init__(self, recipe: EncoderRecipe) -> None:
        super().__init__()
        self.encoder = Encoder(recipe)
        self.tagger = Tagger(recipe.width, self.encoder.words.shape[1])
        self.humor = Humor(recipe.width, self.encoder.words.shape[1])

    def initial_state(self, lanes: int) -> Tensor:
        return self.encoder.words.new_zeros(lanes, sum(self.tagger.state_parts))

    def tag(self, sums: Tensor, counts: Sequence[int], clients: Tensor, resets: Tensor, state: Tensor) -> Tagged:
        """Runs the tagger down sequences. Turns come time by time, one for each lane, with `counts` utterances."""
        sizes = torch.tensor(counts, device=sums.device)
        firsts = sizes.cumsum(0) - sizes
        steps = []
        for time in range(0, len(counts), len(state)):
            now = slice(time, time + len(state))
            places = torch.arange(max(counts[now]), device=sums.device)
            real = places < sizes[now, None]
            padded = sums[firsts[now, None] + places.minimum(sizes[now, None] - 1)]
            tags = self.tagger(padded, clients[now], state * ~resets[now, None], real)
            state = tags.state
            steps.append((tags.codes[real], tags.seeks[real], tags.categories))
        codes, seeks, categories = (torch.cat(parts) for parts in zip(*steps, strict=True))
        return Tagged(codes, seeks, categories, state)

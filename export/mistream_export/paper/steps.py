"""The papers' networks as single steps, with the inputs and outputs that the analyzers expect of any bundle."""

from dataclasses import dataclass
from pathlib import Path

import torch
from torch import Tensor, nn

from mistream.codes import CATEGORIES, MISC28, ROLE_OF
from mistream_export.graphs.heads import export_step
from mistream_export.networks.empathy import Z_80
from mistream_export.paper.empathy import SEQUENCE, Rater, Tagger
from mistream_export.paper.humor import LENGTH, SENTENCE_WIDTH, Hierarchical
from mistream_plugins.lexicon import FEATURES

_HUMOR_COLUMNS = [SENTENCE_WIDTH, len(FEATURES)]  # the last of `sums`, after the token count and the CBOW vectors


def _advance(tagger: Tagger, inputs: Tensor, hidden: Tensor, cell: Tensor) -> tuple[Tensor, Tensor]:
    """One step of the tagger's LSTM from one state, for each of several inputs."""
    own = dict(tagger.lstm.named_parameters())
    recalled = hidden @ own["weight_hh_l0"].T + own["bias_ih_l0"] + own["bias_hh_l0"]
    admit, forget, candidate, show = (tagger.dense(inputs) @ own["weight_ih_l0"].T + recalled[:, None]).chunk(4, 2)
    cells = forget.sigmoid() * cell[:, None] + admit.sigmoid() * candidate.tanh()
    return show.sigmoid() * cells.tanh(), cells


def spread_over_sentences(turn: Tensor, sentences: Tensor) -> Tensor:
    """From the k-hot probabilities of a turn and of each sentence alone: chances whose best is each sentence's code.

    A sentence takes the code, of those that the turn has, that suits it best, with the turn's probability as its score.
    """
    present = turn >= turn.amax(2, keepdim=True).clamp(max=0.5)
    suits = turn * sentences / sentences.amax(1, keepdim=True).clamp(min=1e-12)
    best = torch.where(present, suits, -1).argmax(2, keepdim=True)
    chosen = best == torch.arange(turn.shape[2])
    score = (turn * chosen).sum(2, keepdim=True)
    return torch.where(chosen, turn, torch.minimum(suits, 0.99 * score))


class TaggerStep(nn.Module):
    """The MISC28 tagger, and beside it the empathy system's tuned copy, whose outputs are the `evidence`."""

    own_codes: Tensor

    def __init__(self, tagger: Tagger, categories: nn.Linear, tuned: Tagger) -> None:
        super().__init__()
        self.tagger, self.categories, self.tuned = tagger, categories, tuned
        self.state_parts = [tagger.dense.width] * 4 + [1 + tuned.width]
        own = [[ROLE_OF[code] == role for code in MISC28] for role in CATEGORIES]
        self.register_buffer("own_codes", torch.tensor(own).float())

    def forward(self, sums: Tensor, client: Tensor, state: Tensor) -> tuple[Tensor, ...]:
        hidden, cell, tuned_hidden, tuned_cell, waiting = state.split(self.state_parts, 1)
        bit = client[:, None].float()
        words = sums[..., : self.tagger.dense.width]
        words = torch.cat([words.sum(1, keepdim=True), words], 1)  # the turn, then each sentence
        inputs = torch.cat([words[..., 1:] / words[..., :1], bit[:, None].expand_as(words[..., :1])], 2)

        hiddens, cells = _advance(self.tagger, inputs, hidden, cell)
        codes = self.tagger.output(hiddens).sigmoid() * self.own_codes[client][:, None]
        by_role = self.categories(hiddens[:, 0]).split([len(table) for table in CATEGORIES.values()], 1)
        categories = torch.cat([by_role[0].softmax(1) * (1 - bit), by_role[1].softmax(1) * bit], 1)

        # The paper averages over all turns and the analyzer adds up the counselor's, so a client's waits for the next.
        tuned_hiddens, tuned_cells = _advance(self.tuned, inputs[:, :1], tuned_hidden, tuned_cell)
        evidence = waiting + torch.cat([torch.ones_like(bit), self.tuned.output(tuned_hiddens[:, 0])], 1)
        state = torch.cat([hiddens[:, 0], cells[:, 0], tuned_hiddens[:, 0], tuned_cells[:, 0], evidence * bit], 1)
        return spread_over_sentences(codes[:, :1], codes[:, 1:]), categories, 0 * bit[:, 0], evidence, state

    def write(self, path: Path) -> None:
        inputs = {
            "sums": torch.ones(2, 3, self.tagger.dense.width + sum(_HUMOR_COLUMNS)),
            "client": torch.zeros(2, dtype=torch.long),
            "state": torch.zeros(2, sum(self.state_parts)),
        }
        export_step(self, inputs, ["chances", "categories", "seeking", "evidence", "next_state"], path)


@dataclass(frozen=True)
class Scale:
    """From `p_high` to a rating."""

    middle: float  # the rating at even odds
    slope: float
    spread: tuple[float, float]  # the error's variance: what always remains, and what more turns remove


def doubt(turns: Tensor) -> Tensor:
    """Falls from 1 to 0 as a session goes on."""
    return SEQUENCE / (turns + SEQUENCE)


class EmpathyStep(nn.Module):
    def __init__(self, rater: Rater, scale: Scale) -> None:
        super().__init__()
        self.decoder, self.scale = rater.decoder, scale

    def forward(self, sums: Tensor) -> Tensor:
        turns = sums[:, :1]
        p_high = self.decoder(sums[:, 1:] / turns).sigmoid()
        lead = self.scale.slope * (p_high - 0.5)
        deviation = (self.scale.spread[0] + self.scale.spread[1] * doubt(turns)).sqrt()
        bounds = (self.scale.middle + lead).clamp(1, 5) + deviation * torch.tensor([0, -Z_80, Z_80])
        return torch.cat([bounds.clamp(1, 5), p_high, lead * turns], 1)

    def write(self, path: Path) -> None:
        export_step(self, {"sums": torch.ones(2, 1 + self.decoder.in_features)}, ["estimate"], path)


class HumorStep(nn.Module):
    """`slope` and `shift` turn the network's log-odds into those at humor's true rate."""

    def __init__(self, network: Hierarchical, slope: float, shift: float) -> None:
        super().__init__()
        self.network, self.slope, self.shift = network, slope, shift

    def forward(self, sums: Tensor, client: Tensor, window: Tensor) -> tuple[Tensor, Tensor]:
        sentence, features = sums[:, -sum(_HUMOR_COLUMNS) :].split(_HUMOR_COLUMNS, 1)
        worded = sums[:, :1].clamp(max=1)
        window = torch.cat([window, torch.cat([worded, sentence], 1)[:, None]], 1)
        score = (self.slope * self.network.margin(window, features) + self.shift).sigmoid()
        return score * worded[:, 0], window[:, 1:]

    def write(self, path: Path, word_width: int) -> None:
        inputs = {
            "sums": torch.ones(2, 1 + word_width + sum(_HUMOR_COLUMNS)),
            "client": torch.zeros(2),
            "window": torch.zeros(2, LENGTH - 1, 1 + SENTENCE_WIDTH),
        }
        export_step(self, inputs, ["score", "next_window"], path)

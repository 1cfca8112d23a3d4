"""The MISC tagger: codes a turn's utterances in the light of an LSTM state and of the client's last words."""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from mistream.codes import CATEGORIES, MISC28, ROLE_OF

CATEGORY_NAMES = (*CATEGORIES["counselor"], *CATEGORIES["client"])
_HIDDEN = 160
_LSTM = 64
_FADING = (0.25, 0.85)  # what is left of the client's earlier words after each new turn: last words, and the gist
_BARRED = -30.0


class Tags(NamedTuple):
    codes: Tensor  # turns × utterances × MISC28, logits
    seeks: Tensor  # turns × utterances, logits
    categories: Tensor  # turns × CATEGORY_NAMES, logits
    state: Tensor


class Tagger(nn.Module):
    barred: Tensor
    fading: Tensor

    def __init__(self, width: int, word_width: int, dropout: float = 0.1) -> None:
        super().__init__()
        self.columns = [1, width, word_width]
        self.state_parts = [_LSTM, _LSTM, _HIDDEN, len(_FADING) * word_width]
        self.read = nn.Linear(width + 1 + len(_FADING), _HIDDEN)
        self.roles = nn.Embedding(2, _HIDDEN)
        nn.init.zeros_(self.roles.weight)
        self.gates = nn.Linear(_HIDDEN + _LSTM, 3 * _LSTM)
        self.context = nn.Linear(2 * _HIDDEN + _LSTM, _HIDDEN)
        self.compare = nn.Linear(2 * _HIDDEN, _HIDDEN)
        self.code = nn.Linear(_HIDDEN, len(MISC28) + 1)
        self.category = nn.Linear(2 * _HIDDEN, len(CATEGORY_NAMES))
        self.dropout = nn.Dropout(dropout)
        barred = [
            [ROLE_OF[code] != role for code in MISC28] + [name not in table for name in CATEGORY_NAMES]
            for role, table in CATEGORIES.items()
        ]
        self.register_buffer("barred", _BARRED * torch.tensor(barred))
        self.register_buffer("fading", torch.tensor(_FADING)[:, None])

    def forward(self, sums: Tensor, client: Tensor, state: Tensor, real: Tensor | None = None) -> Tags:
        """One turn of each session. `sums` holds each utterance's token count, then its summed encoder outputs.

        Turns with fewer utterances are padded with copies of their last one, which `real` marks with 0.
        """
        counts, learnt, words = sums.split(self.columns, dim=2)
        hidden, cell, previous, memory = state.split(self.state_parts, dim=1)
        memory = memory.unflatten(1, (len(_FADING), -1))
        echo = (words @ memory.transpose(1, 2)) / (_norm(words) * _norm(memory).transpose(1, 2) + 1e-3)
        features = torch.cat([self.dropout(learnt / counts), counts.log() * 0.5, echo * 4], dim=2)
        utterances = (self.read(features) + self.roles(client)[:, None]).relu()
        turn = utterances.amax(1)

        gates = self.gates(torch.cat([self.dropout(turn), hidden], dim=1))
        keep, show, candidate = gates.chunk(3, dim=1)
        # One gate both forgets and admits, so the cell stays within ±1 however long the session.
        candidate = candidate.tanh()
        cell = candidate + keep.sigmoid() * (cell - candidate)
        hidden = show.sigmoid() * cell.tanh()
        context = self.context(self.dropout(torch.cat([turn, previous, hidden], dim=1)))
        compared = self.compare(torch.cat([utterances, utterances * previous[:, None]], dim=2))
        final = self.dropout((utterances + compared + context[:, None]).relu())

        barred_codes, barred_categories = functional.embedding(client, self.barred).split(len(MISC28), dim=1)
        codes, seeks = self.code(final).split(len(MISC28), dim=2)
        categories = self.category(torch.cat([final.amax(1), final[:, -1]], dim=1))
        heard = self.fading * memory + (words if real is None else words * real[..., None]).sum(1, keepdim=True)
        memory = torch.where(client[:, None, None] > 0, heard, memory)
        state = torch.cat([hidden, cell, turn, memory.flatten(1)], dim=1)
        return Tags(codes + barred_codes[:, None], seeks[..., 0], categories + barred_categories, state)


def _norm(vectors: Tensor) -> Tensor:
    norm: Tensor = torch.linalg.vector_norm(vectors, dim=2, keepdim=True)
    return norm

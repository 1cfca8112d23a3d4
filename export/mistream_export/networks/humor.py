"""The humor detector: reads a record with the four before it."""

import torch
from torch import Tensor, nn
from torch.nn import functional

WINDOW = 5
RECORD = 24  # numbers kept of each record, besides its speaker
_WORD_GAIN = 15  # The word vectors are far smaller than the learnt features, and would be learnt from last.


class Humor(nn.Module):
    gains: Tensor

    def __init__(self, width: int, word_width: int, dropout: float = 0.2) -> None:
        super().__init__()
        self.read = nn.Linear(width + word_width + 1, RECORD)
        self.window = nn.Linear(WINDOW * (RECORD + 1), 64)
        self.output = nn.Linear(64, 2)
        self.dropout = nn.Dropout(dropout)
        self.register_buffer("gains", torch.tensor([1.0] * width + [_WORD_GAIN] * word_width), persistent=False)
        nn.init.constant_(self.output.bias, -3)

    def record(self, sums: Tensor, client: Tensor) -> Tensor:
        """A record as the window keeps it. `sums` holds its token count, then its summed encoder outputs."""
        counts = sums[..., :1].clamp(min=1)
        features = self.read(torch.cat([self.dropout(sums[..., 1:] * self.gains / counts), counts.log()], dim=-1))
        return torch.cat([2.0 * client[..., None] - 1, features.tanh()], dim=-1)

    def judge(self, windows: Tensor) -> Tensor:
        """The logits of a shared laugh, and of any laugh, at each window's last record. Missing records are zeros."""
        speakers, features = windows.split([1, RECORD], dim=-1)
        relative = torch.cat([speakers * speakers[..., -1:, :], self.dropout(features)], dim=-1)
        logits: Tensor = self.output(self.window(relative.flatten(-2)).relu())
        return logits

    def forward(self, sums: Tensor, client: Tensor) -> Tensor:
        """The logits at every record of whole sequences."""
        records = functional.pad(self.record(sums, client), (0, 0, WINDOW - 1, 0))
        return self.judge(records.unfold(-2, WINDOW, 1).transpose(-1, -2))

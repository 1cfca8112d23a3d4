"""The empathy head, and the evidence of a turn that it averages."""

import torch
from torch import Tensor, nn

from mistream.codes import CODES_OF
from mistream_export.networks.tagger import Tags

Z_80 = 1.2816  # standard deviations each way that hold 80%
_COUNSELOR_CODES = len(CODES_OF["counselor"])  # They come first.
_TYPICAL_TOKENS = 20
_HIGH = 3.5  # A rating of 4 or more, before rounding.
_PROBIT = 1.702  # makes the logistic curve match the normal one


def evidence(sums: Tensor, tags: Tags, chances: Tensor) -> Tensor:
    """A counselor turn's weight, then its weighted code probabilities and pre-sigmoid outputs.

    No word vector is among them, so the head has no direct view of topic or corpus. Each utterance weighs by the
    root of its length: "mm-hmm" counts for little and a lecture for more.
    """
    counts = sums[..., :1]
    logits = tags.codes[..., :_COUNSELOR_CODES].log_softmax(2)
    features = torch.cat([counts.sign(), chances[..., :_COUNSELOR_CODES], logits, tags.seeks[..., None]], dim=2)
    return ((counts / _TYPICAL_TOKENS).sqrt() * features).sum(1)


class EmpathyHead(nn.Module):
    """A linear estimate that leaves an average session's rating as evidence comes, with an interval that narrows."""

    def __init__(self, pull: Tensor, average: float, prior_weight: float, spread: tuple[float, float]) -> None:
        super().__init__()
        self.pull = nn.Parameter(pull)
        self.average = average
        self.prior_weight = prior_weight
        self.spread = spread  # the error's variance: what always remains, and what evidence removes

    def forward(self, sums: Tensor) -> Tensor:
        """From summed evidence: the score, the ends of its 80% interval, `p_high`, and the evidence's total pull."""
        pull = sums @ self.pull[:, None]
        weight = sums[:, :1] + self.prior_weight
        score = (self.average + pull / weight).clamp(1, 5)
        deviation = (self.spread[0] + self.spread[1] * self.prior_weight / weight).sqrt()
        bounds = (score + deviation * torch.tensor([0, -Z_80, Z_80])).clamp(1, 5)
        return torch.cat([bounds, (_PROBIT * (score - _HIGH) / deviation).sigmoid(), pull], dim=1)

"""The empathy head, and the evidence of a turn that it averages."""

import torch
from torch import Tensor, nn

from mistream.codes import CATEGORIES, MISC28, ROLE_OF
from mistream_export.networks.tagger import Tags

_CODES = sum(ROLE_OF[code] == "counselor" for code in MISC28)  # They come first.
_CATEGORIES = len(CATEGORIES["counselor"])
_TYPICAL_TOKENS = 20
WIDTH = 192


def evidence(sums: Tensor, tags: Tags, chances: Tensor) -> Tensor:
    """A counselor turn's weight, then its weighted features.

    Each utterance weighs by the root of its length, so that "mm-hmm" counts for little and a lecture for more.
    """
    counts = sums[..., :1]
    logits = tags.codes[..., :_CODES].log_softmax(2)
    features = torch.cat(
        [counts / counts, chances[..., :_CODES], logits, tags.seeks[..., None], sums[..., 1 : 1 + WIDTH] / counts],
        dim=2,
    )
    return ((counts / _TYPICAL_TOKENS).sqrt().transpose(1, 2) @ features)[:, 0]


class EmpathyHead(nn.Module):
    """A linear estimate that leaves an average session's rating as evidence comes, with an interval that narrows."""

    def __init__(
        self, pull: Tensor, average: float, prior_weight: float, spread: tuple[float, float], cut: float
    ) -> None:
        super().__init__()
        self.pull = nn.Parameter(pull)
        self.average = average
        self.prior_weight = prior_weight
        self.spread = spread  # the error's variance: what always remains, and what evidence removes
        self.cut = cut  # the score at which a rating of 4 or more is as likely as not

    def forward(self, sums: Tensor) -> Tensor:
        """From summed evidence: the score, the ends of its 80% interval, `p_high`, and the evidence's total pull."""
        pull = sums @ self.pull[:, None]
        weight = sums[:, :1] + self.prior_weight
        score = self.average + pull / weight
        deviation = (self.spread[0] + self.spread[1] * self.prior_weight / weight).sqrt()
        bounds = (score.clamp(1, 5) + deviation * torch.tensor([0, -1.2816, 1.2816])).clamp(1, 5)
        return torch.cat([bounds, (1.702 * (score - self.cut) / deviation).sigmoid(), pull], dim=1)

"""Fits the humor head to the frozen encoder on all of Switchboard, and chooses its threshold for precision."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional
from tqdm import trange

from mistream_export.corpora.conversation import Conversation
from mistream_export.networks.humor import Humor
from mistream_export.recipe import HumorRecipe
from mistream_plugins.encoder import Encoded

_RUN = 32  # records read together
_BATCH = 16  # runs


@dataclass(frozen=True)
class Records:
    sums: Tensor
    client: Tensor
    targets: Tensor  # shared laugh, any laugh


def records(conversations: Sequence[Conversation], encoded: Sequence[Sequence[Encoded]]) -> Records:
    turns = [turn for conversation in conversations for turn in conversation.turns]
    return Records(
        torch.from_numpy(np.array([turn.sums.sum(0) for conversation in encoded for turn in conversation])),
        torch.tensor([turn.role == "client" for turn in turns], dtype=torch.float),
        torch.tensor([(turn.humorous, turn.laughs) for turn in turns], dtype=torch.float),
    )


def refit(humor: Humor, train: Records, recipe: HumorRecipe) -> None:
    """Joint training saw laughs far more often than they occur; this pass sees their true rate."""
    optimizer = torch.optim.AdamW(humor.train().parameters(), recipe.learning_rate, weight_decay=0.1)
    for step in trange(recipe.steps, desc="humor", mininterval=1):
        optimizer.param_groups[0]["lr"] = recipe.learning_rate * (1 - step / recipe.steps)
        runs = torch.randint(len(train.sums) - _RUN, (_BATCH, 1)) + torch.arange(_RUN)
        logits = humor(train.sums[runs], train.client[runs])
        torch.autograd.backward(functional.binary_cross_entropy_with_logits(logits, train.targets[runs]))
        optimizer.step()
        optimizer.zero_grad()
    humor.eval()


@torch.no_grad()
def choose_threshold(humor: Humor, valid: Records, least_flags: int) -> float:
    """Precision rises with the threshold, so this is the highest that flags enough of `valid` to measure it."""
    scores = humor(valid.sums, valid.client)[:, 0].sigmoid()
    return float(scores.sort().values[-least_flags:][0])

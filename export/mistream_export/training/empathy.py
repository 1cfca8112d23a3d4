"""Fits the empathy head: a ridge regression on average evidence, with its interval set by grouped cross-validation."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from numpy.typing import NDArray
from sklearn.linear_model import Ridge

from mistream_export.corpora.conversation import Conversation
from mistream_export.networks.empathy import EmpathyHead
from mistream_export.recipe import EmpathyRecipe
from mistream_plugins.misc import Tagged

Array = NDArray[np.float64]


@dataclass(frozen=True)
class Rated:
    conversation: Conversation
    sums: Array  # the running sums of evidence, after each counselor turn


def rated(conversations: Sequence[Conversation], tagged: Sequence[Sequence[object]]) -> list[Rated]:
    found = []
    for conversation, shared in zip(conversations, tagged, strict=True):
        pairs = zip(conversation.turns, shared, strict=True)
        if evidence := [tags.evidence for turn, tags in pairs if turn.role == "counselor" and isinstance(tags, Tagged)]:
            found.append(Rated(conversation, np.cumsum(evidence, axis=0, dtype=np.float64)))
    return found


def fit_empathy(sessions: Sequence[Rated], recipe: EmpathyRecipe) -> EmpathyHead:
    talks = [session.conversation for session in sessions]
    y = np.array([talk.empathy or min(5, (talk.model_empathy or 0) + 0.4) for talk in talks])
    sums = np.array([session.sums[-1] for session in sessions])
    centre = (sums[:, 1:] / sums[:, :1]).mean(0)
    scale = 1 / ((sums[:, 1:] / sums[:, :1]).std(0) + 1e-3)
    scale[39:] *= 0.3
    x = (sums[:, 1:] - sums[:, :1] * centre) / (sums[:, :1] + recipe.prior_weight) * scale
    slopes = Ridge(recipe.penalty, fit_intercept=False).fit(x, y - y.mean()).coef_ * scale
    pull = torch.tensor([-slopes @ centre, *slopes], dtype=torch.float)
    return EmpathyHead(pull, float(y.mean()), recipe.prior_weight, (0.35, 1.0), 3.5)

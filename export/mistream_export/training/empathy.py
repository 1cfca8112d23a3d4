"""Fits the empathy head: a ridge regression on average evidence, with its interval set by grouped cross-validation."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from numpy.typing import NDArray
from scipy.optimize import nnls
from sklearn.linear_model import Ridge
from sklearn.model_selection import GroupKFold

from mistream_export.corpora.conversation import Conversation
from mistream_export.networks.empathy import Z_80, EmpathyHead
from mistream_export.recipe import EmpathyRecipe
from mistream_plugins.misc import Tagged

Array = NDArray[np.float64]
_FOLDS = 10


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


def _targets(talks: Sequence[Conversation]) -> Array:
    """People's and model-labelled ratings, averaged where there are both. The model's are moved to people's scale."""
    people, model = np.array([(talk.empathy, talk.model_empathy) for talk in talks], np.float64).T
    targets: Array = np.nanmean([people, (model + np.nanmean(people - model)).clip(1, 5)], axis=0)
    return targets


def fit_spread(errors: Array, doubts: Array, final_errors: Array, final_doubts: Array) -> tuple[float, float]:
    """The error's variance as a line in the prior's share, scaled to cover 80% of people's ratings at the end."""
    (floor, slope), _ = nnls(np.column_stack([np.ones_like(doubts), doubts]), errors**2)
    floor += 1 / 12  # Ratings are whole numbers.
    stretch = (np.quantile(np.abs(final_errors) / np.sqrt(floor + slope * final_doubts), 0.8) / Z_80) ** 2
    return float(floor * stretch), float(slope * max(stretch, 1))


def fit_empathy(sessions: Sequence[Rated], recipe: EmpathyRecipe) -> EmpathyHead:
    talks = [session.conversation for session in sessions]
    targets = _targets(talks)
    weights = np.array([recipe.corpus_weights.get(talk.corpus, 1) for talk in talks])
    means = np.array([session.sums[-1, 1:] / session.sums[-1, 0] for session in sessions])
    centre, scale = np.average(means, 0, weights), 1 / (means.std(0) + 1e-3)

    def features(sums: Array) -> Array:
        shrunk: Array = (sums[:, 1:] - sums[:, :1] * centre) / (sums[:, :1] + recipe.prior_weight) * scale
        return shrunk

    finals = features(np.array([session.sums[-1] for session in sessions]))
    courses = {}  # each session's error, and the prior's share, turn by turn, from a fit without its group
    for fitted, held_out in GroupKFold(_FOLDS).split(finals, groups=[talk.group for talk in talks]):
        ridge = Ridge(recipe.penalty).fit(finals[fitted], targets[fitted], weights[fitted])
        for place in held_out:
            sums = sessions[place].sums
            errors = ridge.predict(features(sums)).clip(1, 5) - (talks[place].empathy or targets[place])
            courses[place] = np.column_stack([errors, recipe.prior_weight / (sums[:, 0] + recipe.prior_weight)])
    early = [course[np.geomspace(1, len(course), 6).astype(int) - 1] for course in courses.values()]
    final = np.array([course[-1] for place, course in courses.items() if talks[place].empathy])

    ridge = Ridge(recipe.penalty).fit(finals, targets, weights)
    slopes = ridge.coef_ * scale
    pull = torch.tensor([-slopes @ centre, *slopes], dtype=torch.float)
    return EmpathyHead(pull, float(ridge.intercept_), recipe.prior_weight, fit_spread(*np.vstack(early).T, *final.T))

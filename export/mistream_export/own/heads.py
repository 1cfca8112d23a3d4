"""Fits the empathy and humor heads to a lab's sessions, from the start or from those of a base model."""

import math
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import msgspec
import numpy as np
import torch
from sklearn.linear_model import RidgeCV

from mistream_export.corpora.conversation import Conversation
from mistream_export.feeding import shared_by
from mistream_export.networks.empathy import Z_80, EmpathyHead
from mistream_export.networks.humor import Humor
from mistream_export.own.plan import LEAST_RATINGS
from mistream_export.own.sessions import Session
from mistream_export.recipe import EmpathyRecipe, OwnRecipe
from mistream_export.training import empathy, humor

_BASE_SESSIONS = 5  # what the base model's level and interval count for, against a lab's ratings
_LEAST_VALID_LAUGHS = 5
_RECORDS_A_STEP = 100  # of the humor head's training, for each pass


def _evidence(bundle: Path, sessions: Sequence[Conversation]) -> list[empathy.Rated]:
    return empathy.rated(sessions, shared_by("misc", bundle, sessions))


def fresh_empathy(bundle: Path, sessions: Sequence[Session], recipe: EmpathyRecipe) -> EmpathyHead:
    rated = [session for session in sessions if session.empathy]
    few = len({session.group for session in rated}) < LEAST_RATINGS  # Each fold of its cross-validation needs a group.
    rated = [replace(one, group=one.digest if few else one.group, model_empathy=one.empathy) for one in rated]
    return empathy.fit_empathy(_evidence(bundle, rated), recipe)


@torch.no_grad()
def _scores(head: EmpathyHead, sums: empathy.Array) -> empathy.Array:
    """Not clipped to the scale, so that a correction can be added to them."""
    scores: empathy.Array = head.average + sums @ head.pull.numpy() / (sums[:, 0] + head.prior_weight)
    return scores


def _corrected(head: EmpathyHead, sums: empathy.Array, ratings: empathy.Array, penalty: float) -> EmpathyHead:
    """Adds a ridge regression on what the head misses, and sets the interval by leave-one-out errors."""
    means = sums[:, 1:] / sums[:, :1]
    centre, scale = means.mean(0), 1 / (means.std(0) + 1e-3)
    doubts = head.prior_weight / (sums[:, 0] + head.prior_weight)
    features = (means - centre) * scale * (1 - doubts[:, None])
    ridge = RidgeCV(penalty * np.geomspace(1, 1000, 7), store_cv_results=True)
    ridge.fit(features, ratings - _scores(head, sums).clip(1, 5))
    errors = np.sqrt(ridge.cv_results_[:, ridge.cv_results_.mean(0).argmin()])
    stretch = (np.quantile(errors / np.sqrt(head.spread[0] + head.spread[1] * doubts), 0.8) / Z_80) ** 2
    trust = len(ratings) / (len(ratings) + _BASE_SESSIONS)
    floor, slope = (float(part * (1 + trust * (stretch - 1))) for part in head.spread)
    slopes = ridge.coef_ * scale
    pull = head.pull.detach() + torch.tensor([-slopes @ centre, *slopes], dtype=torch.float)
    return EmpathyHead(pull, head.average + trust * float(ridge.intercept_), head.prior_weight, (floor, slope))


def adapted_empathy(
    head: EmpathyHead, base: Path, bundle: Path, sessions: Sequence[Session], recipe: EmpathyRecipe | None
) -> EmpathyHead:
    """The adapted tagger gives other evidence, so the head is first brought back to the level of its old estimates.

    With a `recipe`, it then learns from the sessions' ratings.
    """
    old, new = _evidence(base, sessions), _evidence(bundle, sessions)
    before, after = (np.array([session.sums[-1] for session in found]) for found in (old, new))
    shares = after[:, 0] / (after[:, 0] + head.prior_weight)
    pull = head.pull.detach().clone()
    pull[0] += (_scores(head, before) - _scores(head, after)).sum() / shares.sum()
    head = EmpathyHead(pull, head.average, head.prior_weight, head.spread)
    if recipe is None:
        return head
    ratings = np.array([session.conversation.empathy for session in new], np.float64)
    return _corrected(head, after[ratings > 0], ratings[ratings > 0], recipe.penalty)


def fit_humor(head: Humor, bundle: Path, sessions: Sequence[Session], recipe: OwnRecipe) -> float:
    """Trains the head, and gives its threshold. A session with no mark may never have been marked, and is left out."""

    def records(split: str) -> humor.Records | None:
        marked = [one for one in sessions if one.split == split and any(turn.laughs for turn in one.turns)]
        return humor.records(marked, shared_by("encoder", bundle, marked)) if marked else None

    train, valid = records("train"), records("valid")
    assert train
    steps = min(recipe.humor.steps, math.ceil(recipe.passes * len(train.sums) / _RECORDS_A_STEP))
    humor.refit(head, train, msgspec.structs.replace(recipe.humor, steps=steps))
    judged = valid if valid and valid.targets[:, 0].sum() >= _LEAST_VALID_LAUGHS else train
    flags = min(recipe.humor.least_flags, int(judged.targets[:, 0].sum()))
    return round(humor.choose_threshold(head, judged, flags), 5)

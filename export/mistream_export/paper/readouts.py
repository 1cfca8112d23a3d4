"""Fits what events hold and the papers' networks do not give: categories, a rating, and a calibrated humor score."""

from collections import Counter

import numpy as np
import torch
from sklearn.linear_model import LinearRegression, LogisticRegression
from torch import Tensor, nn

from mistream.codes import CATEGORIES
from mistream.errors import UsageError
from mistream_export.networks.tagger import CATEGORY_NAMES
from mistream_export.paper.empathy import Tagger
from mistream_export.paper.empathy_systems import Systems, is_high, rated
from mistream_export.paper.steps import Scale, doubt
from mistream_export.training.empathy import fit_spread


@torch.no_grad()
def categories(systems: Systems, tagger: Tagger) -> nn.Linear:
    """A logistic regression for each role, from the frozen tagger's LSTM output to AnnoMI's main behaviour."""
    hidden = torch.cat([tagger.hidden(systems.turn_vectors(talk)[None])[0] for talk in systems.train])
    labels = np.array([turn.category or "" for talk in systems.train for turn in talk.turns])
    layer = nn.Linear(hidden.shape[1], len(CATEGORY_NAMES))
    for table in CATEGORIES.values():
        own = np.isin(labels, list(table))
        counts = Counter(labels[own].tolist())
        if missing := sorted(set(table) - set(counts)):
            raise UsageError(f"no turn of `train` has the category {missing[0]}; read more of AnnoMI")
        weights = {name: (max(counts.values()) / count) ** 0.5 for name, count in counts.items()}
        model = LogisticRegression(alpha=100, class_weight=weights, max_iter=500).fit(hidden.numpy()[own], labels[own])
        rows = [CATEGORY_NAMES.index(name) for name in model.classes_]
        layer.weight[rows], layer.bias[rows] = torch.tensor(model.coef_).float(), torch.tensor(model.intercept_).float()
    return layer


def rating_scale(systems: Systems, size: int) -> Scale:
    """A line through cross-validated `p_high`. High and low sessions weigh the same, as they do for `p_high`."""
    talks, courses = [], []
    for fold, held_out in systems.folds():
        rater = fold.rater("pre-trained", size)
        talks += rated(held_out)
        courses += [rater.course(systems.turn_vectors(talk)) - 0.5 for talk in rated(held_out)]
    counts = Counter(map(is_high, talks))
    line = LinearRegression(positive=True).fit(
        [[course[-1].item()] for course in courses],
        [talk.empathy for talk in talks],
        [1 / counts[is_high(talk)] for talk in talks],
    )
    middle, slope = float(line.intercept_), float(line.coef_[0])
    errors = [
        np.column_stack(
            [(middle + slope * course).clamp(1, 5) - (talk.empathy or 0), doubt(torch.arange(len(course)) + 1)]
        )
        for talk, course in zip(talks, courses, strict=True)
    ]
    early = np.vstack([course[np.geomspace(1, len(course), 6).astype(int) - 1] for course in errors])
    return Scale(middle, slope, fit_spread(*early.T, *np.array([course[-1] for course in errors]).T))


def humor_scale(margins: Tensor, humorous: Tensor, least_flags: int) -> tuple[float, float, float]:
    """Platt's slope and shift, and the most precise threshold that still flags `least_flags` utterances."""
    if not humorous.any():
        raise UsageError("`valid` has no shared laugh to set the humor threshold by; read more of Switchboard")
    model = LogisticRegression().fit(margins[:, None].numpy(), humorous.numpy())
    slope, shift = float(model.coef_[0, 0]), float(model.intercept_[0])
    scores, order = (slope * margins + shift).sigmoid().sort(descending=True)
    precisions = humorous[order].cumsum(0) / torch.arange(1, len(order) + 1)
    fewest = min(least_flags, len(order)) - 1
    return slope, shift, round(scores[fewest + precisions[fewest:].argmax()].item(), 5)

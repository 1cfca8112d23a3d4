"""Settles the tagger's leanings, temperature and decision weights."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
import torch
from scipy.optimize import minimize_scalar

from mistream.codes import CATEGORIES, CATEGORY_OF, CODES_OF, MISC28
from mistream_export.corpora.conversation import Conversation
from mistream_export.training.losses import Objective
from mistream_plugins.misc import Tagged


@torch.no_grad()
def lean_like_experts(objective: Objective, conversations: Sequence[Conversation]) -> None:
    """Adds the mean leaning of AnnoMI's experts to the tagger's biases."""
    experts = sorted({turn.coder for talk in conversations for turn in talk.turns if turn.category and turn.coder})
    mean = objective.leanings.weight[[objective.coders[name] for name in experts if name in objective.coders]].mean(0)
    tagger = objective.coder.tagger
    tagger.code.bias[: len(MISC28)].add_(mean[: len(MISC28)])
    tagger.category.bias.add_(mean[len(MISC28) :])


def fit_temperature(conversations: Sequence[Conversation], tagged: Sequence[Sequence[object]]) -> float:
    """Fitted to the experts' turns of one utterance and at most one code, where their label is the utterance's."""
    chances, answers = [], []
    for conversation, shared in zip(conversations, tagged, strict=True):
        for turn, tags in zip(conversation.turns, shared, strict=True):
            if isinstance(tags, Tagged) and len(tags.chances) == 1 and turn.category and len(turn.codes) < 2:
                chances.append(tags.chances[0])
                answers.append(
                    [code in turn.codes if turn.codes else CATEGORY_OF[code] == turn.category for code in MISC28]
                )

    best = np.argmax(chances, axis=1)
    right = np.array(answers)[np.arange(len(best)), best]

    def loss(temperature: float) -> float:
        """The Brier score of the likeliest code, whose probability is the one that users see."""
        cooled = np.array(chances, np.float64) ** (1 / temperature)
        return float(((cooled.max(1) / cooled.sum(1) - right) ** 2).mean())

    return round(float(minimize_scalar(loss, bounds=(0.7, 2), method="bounded").x), 3)


def decision_weights(
    conversations: Sequence[Conversation], code_balance: float, category_balance: float
) -> dict[str, float]:
    """Weighs each label by a power of its rarity (Menon et al. 2021), which trades accuracy for macro-F1."""
    turns = [turn for conversation in conversations for turn in conversation.turns]
    codes = Counter(utterance.code for turn in turns for utterance in turn.utterances)
    categories = Counter(turn.category for turn in turns if turn.category)
    weights: dict[str, float] = {}
    for role, table in CATEGORIES.items():
        kinds = [(CODES_OF[role], codes, code_balance), (list(table), categories, category_balance)]
        for names, counts, balance in kinds:
            commonest = max(counts[name] for name in names)
            weights |= {name: round(((commonest + 1) / (counts[name] + 1)) ** balance, 3) for name in names}
    return weights

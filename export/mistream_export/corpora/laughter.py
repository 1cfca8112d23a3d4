"""Shared-laughter labels (Ramakrishna et al. 2018) for any transcript with laughter marks."""

import re
from collections.abc import Sequence
from dataclasses import replace

from mistream_export.corpora.conversation import LabelledTurn
from mistream_plugins.marks import blank_marks, has_laughter

REACH = 4  # utterances before or after
LEAST_SHARED = 5  # humorous utterances in a conversation that the paper keeps


def label_humor(turns: Sequence[LabelledTurn]) -> tuple[LabelledTurn, ...]:
    """Marks laughs that the other speaker shares, then drops wordless turns, whose labels go to the last worded one.

    A turn laughs if its `laughs` is set or its text holds a mark, such as `[laughs]`.
    """
    turns = [replace(turn, laughs=True) if has_laughter(turn.text) else turn for turn in turns]
    kept: list[LabelledTurn] = []
    for index, turn in enumerate(turns):
        near = turns[max(0, index - REACH) : index + REACH + 1]
        shared = turn.laughs and any(other.laughs and other.role != turn.role for other in near)
        if re.search(r"\w", blank_marks(turn.text)):
            kept.append(replace(turn, humorous=shared))
        elif kept and turn.laughs:
            kept[-1] = replace(kept[-1], laughs=True, humorous=kept[-1].humorous or shared)
    return tuple(kept)


def laughs_enough(turns: Sequence[LabelledTurn]) -> bool:
    """The paper's filter, for turns that `label_humor` has labelled."""
    return sum(turn.humorous for turn in turns) >= LEAST_SHARED

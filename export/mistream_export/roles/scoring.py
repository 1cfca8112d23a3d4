"""Scores the role model as files meet it: whole conversations, with the names hidden."""

from collections import Counter
from collections.abc import Iterable

from mistream import InputError, RoleModel, Turn
from mistream.reading.casting import cast
from mistream_export.corpora.conversation import Conversation

_HIDDEN = {"counselor": "x", "client": "y", "other": "z"}


def outcome(conversation: Conversation, model: RoleModel) -> str:
    turns = [Turn(turn.text, speaker=_HIDDEN[turn.role]) for turn in conversation.turns]
    try:
        return "right" if cast(turns, {}, model, strict=False).roles["x"] == "counselor" else "swapped"
    except InputError:
        return "unsure"


def score(conversations: Iterable[Conversation], model: RoleModel) -> dict[str, Counter[str]]:
    """For each corpus, how many conversations came out right, swapped and unsure."""
    counts: dict[str, Counter[str]] = {}
    for conversation in conversations:
        counts.setdefault(conversation.corpus, Counter())[outcome(conversation, model)] += 1
    return counts

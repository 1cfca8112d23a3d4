"""Adds up how much each role says, in words and in seconds."""

from typing import Any, TypedDict

from mistream import Turn
from mistream_plugins.fidelity.schemes import COUNSELOR_SHARE

_ROLES = ("counselor", "client", "other")


class Talk(TypedDict):
    words: dict[str, int]
    seconds: dict[str, float]
    last: list[Any]  # the role, start and end of the turn before


def no_talk() -> Talk:
    return {"words": dict.fromkeys(_ROLES, 0), "seconds": dict.fromkeys(_ROLES, 0.0), "last": [None, None, None]}


def after_turn(talk: Talk, turn: Turn, words: int) -> Talk:
    role, start, end = turn.role or "other", turn.start, turn.end
    counts, seconds = talk["words"].copy(), talk["seconds"]
    counts[role] += words
    if start is not None:
        seconds = seconds.copy()
        last_role, last_start, last_end = talk["last"]
        if last_start is not None and last_start <= start:
            if last_end is None:  # A turn with no end lasts until the next one starts.
                seconds[last_role] += start - last_start
            elif last_role == role and end is not None:  # One role's overlapping turns count once.
                seconds[role] -= max(0, min(end, last_end) - start)
        if end is not None and end > start:
            seconds[role] += end - start
    return {"words": counts, "seconds": seconds, "last": [role, start, end if end != start else None]}


def talk_scores(talk: Talk) -> dict[str, Any]:
    shares: dict[str, Any] = {"percent_counselor_words": talk["words"], "percent_counselor_time": talk["seconds"]}
    timed = any(talk["seconds"].values())
    return {
        "words": dict(talk["words"]),
        "seconds": {role: round(seconds, 5) for role, seconds in talk["seconds"].items()} if timed else None,
        **{name: COUNSELOR_SHARE.value(amounts) for name, amounts in shares.items()},
        "fractions": {name: COUNSELOR_SHARE.fraction(amounts) for name, amounts in shares.items()},
    }

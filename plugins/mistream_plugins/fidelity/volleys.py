"""Counts MITI codes by volley, a turn at a time."""

import re
from collections.abc import Sequence
from typing import TypedDict

from mistream.coding import MITI_CODERS_OWN, MITI_NAMES, MITI_ONLY, miti_codes

_ASSENT = re.compile(
    r"(?:[\W_]*+(?:y(?:eah?|es|ep|up|a|ah)|ok(?:ay)?|m*+kay|right|good|all\W*right|sure|oh+|ah+a?|i\W+see|got\W*(?:it|cha)"
    r"|u++[hm]++|uh?huh|huh|h*+m[mh]*+)\b){0,4}[\W_]*+",
    re.IGNORECASE,
)
_LONGEST_ASSENT = 8  # words
_INVITING = frozenset({"Q", "SR", "CR", "SEEK"})  # Seeking Collaboration asks for the client's permission or view.
_MITI_SIGNS = frozenset(MITI_ONLY) - {"SEEK"}  # The model gives SEEK too, so it comes back in exported sheets.


class Volleys(TypedDict):
    count: int
    counts: dict[str, int]
    earned: list[str] | None  # by the open volley; None between volleys
    parsed: bool | None  # a MITI coder has cut the session into volleys; None until that is known


def no_volleys() -> Volleys:
    return {"count": 0, "counts": dict.fromkeys(MITI_NAMES, 0), "earned": None, "parsed": None}


def after_listener(volleys: Volleys, words: Sequence[str]) -> Volleys:
    """Another's turn ends the volley, unless it is a mere "yeah" that answers nothing."""
    earned = volleys["earned"]
    if earned is None:
        return volleys
    may_go_on = len(words) <= _LONGEST_ASSENT and _INVITING.isdisjoint(earned) and not volleys["parsed"]
    return volleys if may_go_on and _ASSENT.fullmatch(" ".join(words)) else closed(volleys)


def closed(volleys: Volleys) -> Volleys:
    return {**volleys, "earned": None}


def _parsed(so_far: bool | None, codes: Sequence[str]) -> bool | None:
    """MITI coders code by volley, so they have already judged which of the client's turns end one."""
    if so_far is False or not MITI_CODERS_OWN.issuperset(codes):
        return False
    return so_far if _MITI_SIGNS.isdisjoint(codes) else True


def after_counselor(volleys: Volleys, codes: Sequence[str], by_people: bool) -> Volleys:
    before = volleys["earned"]
    earned = miti_codes(codes, before or ())
    counts = volleys["counts"].copy()
    for code in before or ():
        counts[code] -= 1
    for code in earned:
        counts[code] += 1
    return {
        "count": volleys["count"] + (before is None),
        "counts": counts,
        "earned": sorted(earned),
        "parsed": _parsed(volleys["parsed"], codes) if by_people else volleys["parsed"],
    }

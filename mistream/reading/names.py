"""Speakers' names: which ones a user means, which belong to one person, and how a message lists them."""

import re
from collections.abc import Collection, Sequence

from mistream.contract import Turn
from mistream.roles import label_key

_MOST_LISTED = 8
_LONGEST_LISTED = 60  # characters
_WORD = re.compile(r"[^\W_]+")
_NAME_WORD = re.compile(r"[\w']+")
# What a meeting's display name has besides the name: a title, a device, pronouns, and credentials after a comma or bar.
_TRIMMINGS = re.compile(r"^dr\b|(?:'s?)? \(?(?:i?phone|ipad|android|galaxy|laptop|macbook)\b.*|\b\w+(?:/\w+)+|[,|].*")


def speaker_key(turn: Turn) -> str:
    return label_key(turn.speaker or turn.role or "")


def labels_of(turns: Sequence[Turn]) -> dict[str, str]:
    """The speakers' labels by their keys, in the order in which they first speak."""
    return {speaker_key(turn): turn.speaker or turn.role or "" for turn in turns}


def listed(labels: Collection[str]) -> str:
    names = [label[:_LONGEST_LISTED] for label in labels]
    shown = names[:_MOST_LISTED] + ["…"] * (len(names) > _MOST_LISTED)
    return ("; " if any("," in name for name in shown) else ", ").join(shown)


def matching(name: str, keys: Collection[str]) -> list[str]:
    """The speakers that a name from the user could mean: "dana" means "dana reyes (she/her)"."""
    if name in keys:
        return [name]
    words = set(_WORD.findall(name))
    return [key for key in keys if words and words <= set(_WORD.findall(key))]


def people_of(turns: Sequence[Turn]) -> dict[str, str]:
    """For each speaker's key, the first that this person had: "sam lee" may drop out and rejoin as "sam's iphone"."""
    keys = [speaker_key(turn) for turn in turns]
    last = {key: place for place, key in enumerate(keys)}
    people: dict[str, str] = {}
    latest: dict[str, tuple[str, list[str]]] = {}  # by first name: a key, and the fullest name that its person has had
    for place, key in enumerate(keys):
        if key in people:
            continue
        people[key] = key
        if len(last) > 2 and (name := _NAME_WORD.findall(_TRIMMINGS.sub("", key[:200]))):
            earlier, known = latest.get(name[0], (key, name))
            if last[earlier] < place and all(one == other for one, other in zip(name, known, strict=False)):
                people[key], name = people[earlier], max(name, known, key=len)
            latest[name[0]] = (key, name)
    return people

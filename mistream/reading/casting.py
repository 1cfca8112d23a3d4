"""Settles who is the counselor and who the client, with a whole session to go by."""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field

from mistream.contract import Role, Turn
from mistream.errors import InputError
from mistream.reading.contract import RoleModel
from mistream.reading.joining import UNKNOWN
from mistream.roles import LONE_LETTERS, OPPOSITE, label_key, role_word

NO_SPEAKERS = "names no speakers, and codes depend on who speaks; transcribe with speaker labels (diarization) on"
_MINOR_SHARE = 0.1  # of the words: a speaker with less is a bystander, unless named
_MOST_LISTED = 8
_WORD = re.compile(r"[^\W_]+")
_ASIDE = re.compile(r"\(([^()]*)\)")


@dataclass
class Cast:
    """Roles by the key of the speaker's label, and what the user should be told about them."""

    roles: dict[str, Role] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    guessed: bool = False


def speaker_key(turn: Turn) -> str:
    return label_key(turn.speaker or turn.role or "")


def listed(labels: Collection[str]) -> str:
    names = [label[:40] for label in labels]
    return ", ".join(names[:_MOST_LISTED]) + (", …" if len(names) > _MOST_LISTED else "")


def matching(name: str, keys: Collection[str]) -> list[str]:
    """The speakers that a name from the user could mean: "dana" means "dana reyes (she/her)"."""
    if name in keys:
        return [name]
    words = set(_WORD.findall(name))
    return [key for key in keys if words and words <= set(_WORD.findall(key))]


def _named(labels: Mapping[str, str], named: Mapping[str, Role]) -> dict[str, Role]:
    roles: dict[str, Role] = {}
    for name, role in named.items():
        keys = matching(name, labels.keys() - (named.keys() - {name}))
        if len(keys) > 1:
            raise InputError(
                f"{name} could be any of {listed(sorted(labels[key] for key in keys))}; give the whole name"
            )
        roles |= dict.fromkeys(keys, role)
    return roles


def _stated(key: str) -> Role | None:
    """The role in a label such as "therapist", "dana (therapist)" or "therapist (dana)"."""
    parts = [_ASIDE.sub("", key), *_ASIDE.findall(key)]
    return next(filter(None, (role_word(label_key(part)) for part in parts)), None)


def _guess(
    turns: list[Turn], labels: Mapping[str, str], unknown: list[str], roles: Mapping[str, Role], model: RoleModel | None
) -> dict[str, Role]:
    """The counselor and, unless one is known, the client."""
    said: dict[str, list[str]] = {key: [] for key in labels}
    for turn in turns:
        if not turn.partial:
            said[speaker_key(turn)].append(turn.text)
    sizes = {key: sum(map(len, texts)) for key, texts in said.items()}
    clients = [key for key, role in roles.items() if role == "client"]
    least = _MINOR_SHARE * sum(sizes.values()) if len(unknown) > 2 else 0
    main = [key for key in unknown if sizes[key] >= least]
    if model and (clients or len(main) == 2):
        for key in main:
            rivals = [other for other in (*main, *clients) if other != key]
            if all(model.first_is_counselor(said[key], said[other]) for other in rivals):
                return {key: "counselor"} if clients else {key: "counselor", rivals[0]: "client"}
    flags = "--counselor NAME" + (" and --client NAME" if len(unknown) > 2 else "")
    raise InputError(f"cannot tell who the counselor is ({listed([labels[key] for key in unknown])}); pass {flags}")


def cast(turns: list[Turn], named: Mapping[str, Role], model: RoleModel | None, strict: bool) -> Cast:
    """The roles of one session's speakers. With `strict`, a stranger among known roles is given none."""
    labels = {speaker_key(turn): turn.speaker or turn.role or "" for turn in turns}
    if labels.keys() == {UNKNOWN}:
        raise InputError(f"it {NO_SPEAKERS}")
    flagged = _named(labels, named)
    roles = {key: role for key in labels if (role := _stated(key))}
    roles |= {speaker_key(turn): role for turn in turns if turn.role and (role := role_word(label_key(turn.role)))}
    if len(taken := set(roles.values()) - {"other"}) == 1:
        letters = {speaker_key(turn) for turn in turns if label_key(turn.role or turn.speaker or "") in LONE_LETTERS}
        roles = dict.fromkeys(letters, OPPOSITE[taken.pop()]) | roles
    result = Cast(roles | flagged)
    unknown = [key for key in labels if key not in result.roles]
    taken = set(result.roles.values()) - {"other"}
    if not unknown or (strict and taken and not flagged):
        return result
    if len(unknown) == 1 and len(taken) == 1:
        result.roles[unknown[0]] = OPPOSITE[taken.pop()]
    elif "counselor" not in taken:
        guess = _guess(turns, labels, unknown, result.roles, model)
        chosen = " and ".join(f"{labels[key][:40]} as the {role}" for key, role in guess.items())
        result.notes.append(f"took {chosen}, from what they say; pass --counselor NAME if that is wrong")
        result.roles |= guess
        result.guessed = True
    if others := [key for key in unknown if key not in result.roles]:
        result.roles |= dict.fromkeys(others, "other")
        result.notes.append(
            f"gave the role `other` to {listed([labels[key] for key in others])}; pass --client NAME for each client"
        )
    return result

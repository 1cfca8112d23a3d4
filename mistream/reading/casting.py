"""Settles who is the counselor and who the client, with a whole session to go by."""

import itertools
import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field

from mistream.contract import Role, Turn
from mistream.errors import InputError
from mistream.reading.contract import RoleModel
from mistream.reading.joining import UNKNOWN
from mistream.reading.names import labels_of, listed, matching, people_of, speaker_key
from mistream.roles import LONE_LETTERS, OPPOSITE, label_key, role_word

NO_SPEAKERS = "names no speakers, and codes depend on who speaks; transcribe with speaker labels (diarization) on"
_MINOR_SHARE = 0.1  # of the speech: a speaker with less is a bystander, unless named
_CLIENT_SHARE = 0.75  # of the replies to the counselor
_FEWEST_REPLIES = 3
_ASIDE = re.compile(r"\(([^()]*)\)")


@dataclass
class Cast:
    """Roles by the key of the speaker's label, and what the user should be told about them."""

    roles: dict[str, Role] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    guessed: bool = False  # the counselor


def _named(labels: Mapping[str, str], people: Mapping[str, str], named: Mapping[str, Role]) -> dict[str, Role]:
    roles: dict[str, Role] = {}
    for name, role in named.items():
        keys = matching(name, labels.keys() - (named.keys() - {name}))
        if len({people[key] for key in keys}) > 1:
            raise InputError(
                f"{name} could be any of {listed(sorted(labels[key] for key in keys))}; "
                f"give the whole name in quotes, and repeat --{role} for each that you mean"
            )
        roles |= dict.fromkeys(keys, role)
    return roles


def _in_label(key: str) -> Role | None:
    """The role in a label such as "therapist", "dana (therapist)" or "therapist (dana)"."""
    parts = [_ASIDE.sub("", key), *_ASIDE.findall(key)]
    return next(filter(None, (role_word(label_key(part)) for part in parts)), None)


def _stated(turns: list[Turn], labels: Mapping[str, str]) -> dict[str, Role]:
    """The roles that the transcript itself gives."""
    roles = {key: role for key in labels if (role := _in_label(key))}
    roles |= {speaker_key(turn): role for turn in turns if turn.role and (role := role_word(label_key(turn.role)))}
    if len(taken := set(roles.values()) - {"other"}) == 1:
        letters = {speaker_key(turn) for turn in turns if label_key(turn.role or turn.speaker or "") in LONE_LETTERS}
        return dict.fromkeys(letters, OPPOSITE[taken.pop()]) | roles
    return roles


def _by_words(
    speech: list[tuple[str, str]], unknown: list[str], roles: Mapping[str, Role], model: RoleModel | None
) -> dict[str, Role]:
    """The counselor and, unless one is known, the client. Nobody if the model is unsure."""
    said: dict[str, list[str]] = {key: [] for key in (*unknown, *roles)}
    for key, text in speech:
        said[key].append(text)
    sizes = {key: sum(map(len, texts)) for key, texts in said.items()}
    clients = [key for key, role in roles.items() if role == "client"]
    least = _MINOR_SHARE * sum(sizes.values()) if len(unknown) > 2 else 0
    main = [key for key in unknown if sizes[key] >= least]
    if model and (clients or len(main) == 2):
        for key in main:
            rivals = [other for other in (*main, *clients) if other != key]
            if all(model.first_is_counselor(said[key], said[other]) for other in rivals):
                return {key: "counselor"} if clients else {key: "counselor", rivals[0]: "client"}
    return {}


def _by_replies(speech: list[tuple[str, str]], roles: Mapping[str, Role]) -> str | None:
    """The client, if one stranger gives nearly all the replies to the counselor."""
    pairs = itertools.pairwise(key for key, _ in speech)
    replies = Counter(key for before, key in pairs if roles.get(before) == "counselor" and key not in roles)
    least = max(_CLIENT_SHARE * replies.total(), _FEWEST_REPLIES)
    return next((key for key, count in replies.items() if count >= least), None)


def _cast_people(
    speech: list[tuple[str, str]], labels: Mapping[str, str], known: Mapping[str, Role], model: RoleModel | None
) -> Cast:
    """A role for each person in `labels`. `speech` has each turn's person and text."""
    result = Cast(dict(known))
    unknown = [key for key in labels if key not in known]
    taken = set(known.values()) - {"other"}
    if len(unknown) == 1 and len(taken) == 1:
        result.roles[unknown[0]] = OPPOSITE[taken.pop()]
    elif unknown and "counselor" not in taken:
        if not (guess := _by_words(speech, unknown, known, model)):
            flags = "--counselor NAME" + (" and --client NAME" if len(unknown) > 2 else "")
            names = listed([labels[key] for key in unknown])
            raise InputError(f"cannot tell who the counselor is ({names}); pass {flags}, where a first name will do")
        chosen = " and ".join(f"{listed([labels[key]])} as the {role}" for key, role in guess.items())
        result.notes.append(f"took {chosen}, from what they say; pass --counselor NAME if that is wrong")
        result.roles |= guess
        result.guessed = True
    elif "client" not in taken and (client := _by_replies(speech, known)):
        result.notes.append(f"took {listed([labels[client]])}, who answers the counselor, as the client")
        result.roles[client] = "client"
    if others := [key for key in unknown if key not in result.roles]:
        outcome = "whose speech is not scored" if "client" in result.roles.values() else "so nobody is the client"
        result.roles |= dict.fromkeys(others, "other")
        result.notes.append(
            f"gave the role `other` to {listed([labels[key] for key in others])}, {outcome}; "
            "pass --client NAME for any who is a client"
        )
    return result


def cast(turns: list[Turn], named: Mapping[str, Role], model: RoleModel | None, strict: bool) -> Cast:
    """The roles of one session's speakers. With `strict`, a stranger among known roles is given none."""
    labels, people = labels_of(turns), people_of(turns)
    if labels.keys() == {UNKNOWN}:
        raise InputError(f"it {NO_SPEAKERS}")
    flagged = _named(labels, people, named)
    known = _stated(turns, labels) | flagged
    if known.keys() >= labels.keys() or (strict and not flagged and set(known.values()) - {"other"}):
        return Cast(known)
    result = _cast_people(
        [(people[speaker_key(turn)], turn.text) for turn in turns if not turn.partial],
        {person: labels[person] for person in people.values()},
        {people[key]: known[key] for key in labels if key in known},
        model,
    )
    result.roles = {key: result.roles[person] for key, person in people.items()} | known
    result.notes[:0] = [
        f"took {listed([labels[key]])} for {listed([labels[person]])} under another name"
        for key, person in people.items()
        if key != person and not {key, person} <= known.keys()
    ]
    return result

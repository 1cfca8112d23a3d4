"""Works out a speaker's role from role words, from the names that the user gave, and from the session so far."""

import re
import unicodedata
from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import lru_cache

from mistream.contract import Role, Turn
from mistream.errors import InputError, UsageError

_WORDS: dict[Role, str] = {
    "counselor": "counselor counsellor therapist psychotherapist psychologist t th clinician practitioner provider "
    "interviewer i coach doctor dr physician nurse pharmacist dietitian helper",
    "client": "client cl patient pt participant interviewee coachee",
    "other": "other observer narrator supervisor interpreter",
}
ROLE_WORDS = {word: role for role, words in _WORDS.items() for word in words.split()}
OPPOSITE: dict[Role, Role] = {"counselor": "client", "client": "counselor"}
LONE_LETTERS = frozenset("cp")  # counselor or client; provider or patient
MAX_SPEAKERS = 1000  # whose roles a session remembers
_NUMBERED = re.compile(r"([^\W\d_]{2,})[ _-]?\d+")


@lru_cache(maxsize=1024)
def label_key(label: str) -> str:
    """The form in which speakers' labels are compared, however their accents and apostrophes were typed."""
    return " ".join(unicodedata.normalize("NFKC", label).replace("’", "'").split()).rstrip(":.").casefold()


def role_word(key: str) -> Role | None:
    """The role that a label states by itself, as "therapist" and "client 2" do."""
    numbered = None if key in ROLE_WORDS else _NUMBERED.fullmatch(key)
    return ROLE_WORDS.get(numbered[1] if numbered else key)


def named_roles(counselors: Iterable[str], clients: Iterable[str]) -> dict[str, Role]:
    named: dict[str, Role] = dict.fromkeys(map(label_key, counselors), "counselor")
    for name in clients:
        if named.setdefault(label_key(name), "client") != "client":
            raise UsageError(f"{name} is named as both counselor and client")
    return named


def live_role(speaker: str | None, role: str | None, named: Mapping[str, Role], seen: Mapping[str, Role]) -> Role:
    """A record's role, given the roles of the session's speakers so far. A record's own `role` comes first."""
    label = role or speaker or ""
    key = label_key(label)
    if found := (role_word(key) or named.get(key)) if role else (named.get(key) or role_word(key) or seen.get(key)):
        return found
    if role and key not in LONE_LETTERS:
        raise InputError("the record's `role` is not counselor, client, other or a usual word for one of them")
    if role and (found := seen.get(label_key(speaker or role)) or named.get(label_key(speaker or ""))):
        return found
    taken = {*seen.values(), *named.values()} - {"other"}
    if len(taken) == 1 and (named or key in LONE_LETTERS):
        return OPPOSITE[taken.pop()]
    if key in LONE_LETTERS:
        raise InputError(
            f"{label} could stand for the counselor or the client, and no partner label settles it; "
            f"pass --counselor {label} or --client {label}"
        )
    if named:
        return "other"
    raise InputError(
        f"cannot tell the role of speaker {label[:40]!r}; give the record a `role`, or pass --counselor NAME"
    )


def with_role(turn: Turn, named: Mapping[str, Role], seen: dict[str, Role]) -> Turn:
    """The turn with both a speaker and a canonical role. Unless it is partial, `seen` learns that speaker's role."""
    role = live_role(turn.speaker, turn.role, named, seen)
    speaker = turn.speaker or turn.role or role
    if not turn.partial and len(seen) < MAX_SPEAKERS:
        seen[label_key(speaker)] = role
    return replace(turn, speaker=speaker, role=role)

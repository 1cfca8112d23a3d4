"""Tells a speaker's label from speech that only has a colon in it."""

import re
import unicodedata
from collections.abc import Collection, Iterable

from mistream.roles import LONE_LETTERS, label_key, role_word
from mistream_plugins.readers.vocabulary import FIELDS, NO_NAMES, PARTICLES, TOPICS

_LONGEST_LABEL = 200  # characters, with asides and credentials
_GENERIC = re.compile(r"(?:speaker|spk|voice|person|unknown(?: speaker)?|s)[ _-]?(?:\d+|[a-z])?|user|assistant")
# A label has no colon or square bracket, except in an aside: "Dana [she/her]", "Dana (pronouns: she/her)".
LABEL = r"(?>(?<=\S )[(\[][^()\[\]\d]{1,40}[)\]]|[^:\[\]]){1,100}?"
_ASIDE = re.compile(r" ?\([^()]{0,40}\)|(?<=\S) \[[^\[\]]{1,40}\]")
_MANNER = re.compile(r"[(\[][a-z/ ,]+[)\]]")
# Pronouns and credentials, which a meeting's display name may have any number of.
_TRIMMINGS = re.compile(r"\b(?i:s?he|they)(?: ?/ ?\w{2,6})+|, ?(?:[A-Z][a-z]{0,2}\.?){2,8}(?![\w'’])(?:-\w{1,4})?")
_NAME = re.compile(r"[\w+@][^\t:;?!…\"“”=<>*()\[\]{}]{0,59}")
_WORD = re.compile(r"[^\W\d_][\w'’]*")
_ADVERB = re.compile(r"\w\w(?:ful|ous|ent|ant|te|ed|ing|ical|ct|ab|ib)ly$")
_COLON = re.compile(rf"(?:[-–•>]{{1,2}} ?)?(?:\[([^\[\]]{{1,60}})\]|({LABEL})) ?:(?!//|(?<=\d:)\d\d)\s*(.*)", re.S)


def tidy(text: str) -> str:
    return " ".join(text.replace("\0", "").split())


def _bare(label: str) -> str:
    return _TRIMMINGS.sub("", _ASIDE.sub("", label))


def _words(label: str) -> list[str]:
    return _WORD.findall(_bare(unicodedata.normalize("NFC", label)).replace("’", "'"))


def could_be_label(label: str) -> bool:
    return len(label) <= _LONGEST_LABEL and bool(_NAME.fullmatch(_bare(label))) and len(_words(label)) <= 6


def is_conventional(label: str) -> bool:
    """A role word, or a label such as "Speaker 2"."""
    key = label_key(_ASIDE.sub("", label))
    return bool(role_word(key) or key in LONE_LETTERS or _GENERIC.fullmatch(key))


def is_field(label: str) -> bool:
    """The name of a field in a transcript's front matter, such as "Date" or "Participant ID"."""
    return any(word.lower() in FIELDS for word in _words(label))


def _is_plain_speech(label: str) -> bool:
    return any(word.lower() in NO_NAMES or _ADVERB.search(word) for word in _words(label))


def is_name(text: str) -> bool:
    words = _words(text)
    capitals = all(not word[0].islower() or word.lower() in PARTICLES for word in words)
    return bool(words) and capitals and could_be_label(text) and not _is_plain_speech(text)


def find_speakers(
    candidates: Iterable[tuple[str, str]], named: Collection[str], throughout: bool = False
) -> dict[str, str]:
    """From what could be labels, each with the text after it, the speakers: their first spelling, by their key.

    Where a program has put labels `throughout`, as Zoom does on every cue, a rare one need not look like a name.
    """
    found: dict[str, list[tuple[str, str]]] = {}
    for label, text in candidates:
        found.setdefault(label_key(label), []).append((label, text))
    total = sum(map(len, found.values()))
    # Where speech starts with a capital, a small letter after a colon shows that a sentence is going on.
    cased = sum(text[:1].isupper() for uses in found.values() for _, text in uses) * 2 > total
    speakers = {}
    for key, uses in found.items():
        label, often = uses[0][0], len(uses) >= max(2, total / 5)
        opens_speech = not cased or any(not text[:1].islower() for _, text in uses)
        if key in named or is_conventional(label):
            accepted = True
        elif is_field(label) or key in TOPICS:
            accepted = often and len(uses) > 2 and is_name(label)  # Justin Case
        elif throughout and not _is_plain_speech(label):
            accepted = True
        elif is_name(label):
            accepted = opens_speech or often or len(_words(label)) > 1
        elif _is_plain_speech(label):
            accepted = often and opens_speech and len(uses) > 2 and label.istitle()
        else:  # a name in small letters, a telephone number or an address
            accepted = opens_speech and (len(uses) > 1 or (total <= 3 and label.islower() and " " not in label))
        if accepted:
            speakers[key] = tidy(label)
    # "Dana (laughs)" and "Dana (she/her)" are Dana.
    bare = {key: label_key(_ASIDE.sub("", label)) for key, label in speakers.items() if _MANNER.search(label)}
    return {key: speakers.get(bare.get(key, key), label) for key, label in speakers.items()}


def split_label(line: str) -> tuple[str, str] | None:
    """What could be a label, and the text after it, in "Dana: text" or "[Dana]: text"."""
    found = _COLON.fullmatch(line)
    label = (found[1] or found[2]).strip() if found else ""
    return (label, found[3]) if found and could_be_label(label) else None

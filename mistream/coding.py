"""People's codes: their spellings, their place in MITI 4, and which codes of a turn are counted."""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from mistream.codes import NAMES, ROLE_OF
from mistream.errors import InputError

MITI_NAMES = {
    "Q": "Question",
    "SR": "Simple reflection",
    "CR": "Complex reflection",
    "GI": "Giving information",
    "PWP": "Persuade with permission",
    "AF": "Affirm",
    "SEEK": "Seeking collaboration",
    "EMPHASIZE": "Emphasizing autonomy",
    "PERSUADE": "Persuade",
    "CONFRONT": "Confront",
}
# The canonical codes that earn each MITI code. Facilitate, Filler, Structure and Support earn none.
MITI_FROM = {
    "Q": ("QUO", "QUC", "Q"),
    "SR": ("RES",),
    "CR": ("REC", "RF"),
    "GI": ("GI",),
    "PWP": ("ADP", "RCP", "PWP"),
    "AF": ("AF",),
    "SEEK": ("SEEK",),
    "EMPHASIZE": ("EC",),
    "PERSUADE": ("ADW", "RCW", "DI", "PERSUADE"),
    "CONFRONT": ("CO", "WA"),
}
MITI_OF = {code: miti for miti, codes in MITI_FROM.items() for code in codes}
NOT_CODED = "NC"
# The canonical codes are MISC28 and these, which MITI has and no one MISC code stands for.
MITI_ONLY = {code: MITI_NAMES[code] for code in ("Q", "PWP", "SEEK", "PERSUADE")} | {NOT_CODED: "Not coded"}
MITI_CODERS_OWN = frozenset({"RES", "REC", "GI", "AF", "EC", "CO", *MITI_ONLY})  # what MITI's spellings become
CODE_NAMES = NAMES | MITI_ONLY
CODE_ROLES = ROLE_OF | dict.fromkeys(MITI_ONLY, "counselor")

_OTHER_SPELLINGS = {
    "QUO": "OQ",
    "QUC": "CQ",
    "RES": "SR, reflection simple",
    "REC": "CR, reflection complex",
    "AF": "affirmation",
    "EC": "emphasize, emphasise, emph, empathize, EA, emphasize autonomy, emphasizing autonomy, emphasising autonomy",
    "CO": "con",
    "GI": "give information",
    "SEEK": "SC, seeking, seek collaboration",
    "PERSUADE": "P, per",
    "PWP": "PW, persuade with",
    "FN": "N, neutral",
    NOT_CODED: "no code, none, n/a",
    # AutoMISC's desire, ability and need are reasons in MISC28, and its activation is other talk.
    **{f"R{sign}": f"D{sign}, AB{sign}, A{sign}, N{sign}" for sign in "+-"},
    **{f"O{sign}": f"AC{sign}" for sign in "+-"},
}
_WORD = re.compile(r"[^\s,;/|&()\[\]'\".]+")
_MINUS = str.maketrans("−–—", "---")
_LONGEST_SPELLING = 5  # words
_LONGEST_QUOTED, _LONGEST_COMPARED = 12, 40  # characters
_MOST_SUGGESTED = 3


def _words(text: str) -> tuple[str, ...]:
    return tuple(_WORD.findall(text.translate(_MINUS).upper()))


_SPELLINGS = {
    _words(spelling): code
    for code, name in CODE_NAMES.items()
    for spelling in [code, name, *_OTHER_SPELLINGS.get(code, code).split(",")]
}


def _nearest(words: Sequence[str], least: float) -> list[str]:
    """The codes whose spellings are most like the words, if at least so alike."""
    from difflib import SequenceMatcher

    text = " ".join(words[:_LONGEST_SPELLING])[:_LONGEST_COMPARED]
    alike = [(SequenceMatcher(None, text, " ".join(known)).ratio(), code) for known, code in _SPELLINGS.items()]
    best = max(least, *(ratio for ratio, _ in alike))
    return list(dict.fromkeys(code for ratio, code in alike if ratio == best))


def _unknown(words: Sequence[str], place: int) -> InputError:
    # Anything longer could be speech from the wrong column.
    quotable = len(words[place]) <= _LONGEST_QUOTED and sum((word,) not in _SPELLINGS for word in words) == 1
    what = repr(words[place]) if quotable else "an entry among the codes"
    near = _nearest(words[place : place + 1], 0.65) if quotable else _nearest(words[place:], 0.8)
    cure = (
        f"did you mean {' or '.join(f'{CODE_NAMES[code]} ({code})' for code in near)}?"
        if 0 < len(near) <= _MOST_SUGGESTED
        else f"write one such as QUO, CR or Giving information, or {NOT_CODED} for none"
    )
    return InputError(f"{what} is not a MISC or MITI 4 code; {cure}")


def normalize(codes: Iterable[str]) -> tuple[str, ...]:
    """The canonical codes, in order and with repeats, since MISC counts utterances. An entry may hold several."""
    found = []
    for words in map(_words, codes):
        place = 0
        while place < len(words):
            phrases = (words[place : place + size] for size in range(_LONGEST_SPELLING, 0, -1))
            phrase = next((phrase for phrase in phrases if phrase in _SPELLINGS), None)
            if phrase is None:
                raise _unknown(words, place)
            found.append(_SPELLINGS[phrase])
            place += len(phrase)
    return tuple(found)


def model_codes(misc: Mapping[str, Any]) -> list[str]:
    """The `misc` result as people would write it: a code for each utterance, then SEEK if the turn has it."""
    codes = [utterance["code"] for utterance in misc["utterances"]]
    return [*codes, "SEEK"] if misc["seeking_collaboration"] else codes


def counted_codes(event: Mapping[str, Any]) -> list[str]:
    """A turn event's codes: people's if it has them, or else the model's."""
    if "codes" in event:
        return list(event["codes"])
    return model_codes(event["results"]["misc"]) if "misc" in event["results"] else []


def miti_codes(codes: Sequence[str], so_far: Iterable[str] = ()) -> set[str]:
    """A volley's MITI codes, once a turn's canonical codes join it: each once, and one reflection, complex winning."""
    earned = {MITI_OF[code] for code in codes if code in MITI_OF}
    # To MISC, asking permission is a question. To MITI it is Seeking Collaboration instead.
    if "SEEK" in earned and "Q" not in codes and codes.count("QUO") + codes.count("QUC") <= codes.count("SEEK"):
        earned.discard("Q")
    earned.update(so_far)
    return earned - {"SR"} if "CR" in earned else earned

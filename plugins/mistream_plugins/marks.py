"""Transcribers' marks: laughter, and other notes on what was not speech."""

import re

_LAUGH = r"(?:laugh(?:s|ed|ing|ter)?|(?:chuckl|giggl)(?:e|es|ed|ing)|(?:snicker|snigger)(?:s|ed|ing)?)"
_NOISE = (
    r"(?:inaudible|unintelligible|indistinct|cross-?talk|overlapping|silence|pause[sd]?|noise|music|applause|throat"
    r"|(?:sigh|cough|sniff|scoff|nod|sob|gasp|groan)(?:s|[bd]?ing)?|cries|crying|foreign language)"
)


def _mark(word: str) -> re.Pattern[str]:
    # A few words may stand around it, as in "[both laugh]" or "[inaudible 00:01:12]". Round brackets also hold
    # real speech, "(it made me laugh)", so there only the words that describe a mark may.
    wide = r"[^\[\]<>]{0,40}"
    manner = (
        r"(?:\s|[\d:.,]|(?:both|all|shared|and|long|short|brief|clears?|clearing|background|client|patient|therapist"
        r"|counsell?or|nervous|soft|light|quiet|loud|\w{2,12}ly)\b){0,16}"
    )
    return re.compile(rf"(?:\[|<<?){wide}\b{word}\b{wide}(?:\]|>>?)|[(*{{]{manner}{word}{manner}[)*}}]", re.IGNORECASE)


_LAUGHTER = _mark(_LAUGH)
_ANY = _mark(f"(?:{_LAUGH}|{_NOISE})")
_OPENER = re.compile(r"[\[<(*{]")


def has_laughter(text: str) -> bool:
    return bool(_OPENER.search(text) and _LAUGHTER.search(text))


def blank_marks(text: str) -> str:
    """The text with spaces in place of its marks, so that character offsets still hold."""
    return _ANY.sub(lambda mark: " " * len(mark[0]), text) if _OPENER.search(text) else text

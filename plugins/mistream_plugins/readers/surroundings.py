"""Recognises what surrounds the speech in a written transcript: front matter, summaries, notes and footers."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence

from mistream.roles import role_word
from mistream_plugins.marks import has_laughter
from mistream_plugins.readers.labels import is_conventional, is_field, is_name, split_label
from mistream_plugins.readers.layouts import Opening

# How many lines that start with a speaker's name may still be notes on who will do what, and not dialogue.
NAMES_IN_NOTES = 4
_NAMES_IN_SUMMARY = 20
_SPEECH_HEADING = re.compile(r"\W{0,8}(?:(?:full|meeting|session) )?(?:transcript(?:ion)?|dialogue)[\s:]*", re.I)
NOTES_HEADING = re.compile(
    r"\W{0,8}(?:(?:ai|ai-generated|meeting|session|coder|coder's|suggested) )?(?:summary(?: keywords)?|overview|details"
    r"|notes|action items|next steps|key (?:points|takeaways)|quick recap|attendees|participants|speakers)[\s:]*",
    re.I,
)
_FOOTER = re.compile(
    r"(?:meeting|transcription) ended after \d.{0,20}|this editable transcript was .*|transcribed by \S.{0,60}"
    r"|[^?!]{1,80} (?:started|stopped) transcription|page \d+(?: of \d+)?"
    r"|\W{0,8}(?:end of (?:the )?(?:transcript|recording|session|interview|audio|tape|file)"
    r"|(?:transcript|recording) ends)\W{0,8}|\W{0,8}(?-i:END)\W{0,8}|[-=_*~ ]{3,}",
    re.I,
)
_PRESENCE = re.compile(r"(.{2,80}) (?:joined|left) the meeting")
_DIRECTION = re.compile(r"\[[^\[\]]{1,200}\]|\((?:\w+ ){0,3}\w+\)")
_IDENTIFIER = re.compile(r"[A-Z#]{1,8}[ _-]?\d[\w-]*")
_SENTENCE_END = re.compile(r"[.?!…][\"'”’)\]]?$")


def speech_heading(lines: Sequence[str], openings: Mapping[int, Opening]) -> int:
    """The place after a "Transcript" heading that ends a summary or a list of attendees, or else 0."""
    in_notes, before = False, 0
    for place, line in enumerate(lines):
        before += place in openings
        if before > (_NAMES_IN_SUMMARY if in_notes else NAMES_IN_NOTES):
            break
        if in_notes and _SPEECH_HEADING.fullmatch(line):
            return place + 1 if before * 2 <= len(openings) else 0
        in_notes = in_notes or bool(NOTES_HEADING.fullmatch(line))
    return 0


def first_turn(lines: Sequence[str], openings: Mapping[int, Opening]) -> int:
    """The place of the first turn, past fields such as "Therapist: Dana Reyes" and "Clinic: North"."""
    uses = Counter(opening.label for opening in openings.values())
    regulars = sum(count > 1 for count in uses.values())
    for place, (label, text, clocks) in openings.items():
        if clocks.strip() or not text:
            return place
        if uses[label] == 1 and regulars > 1:  # a stranger, who may be a receptionist
            is_front = _is_value(text) or not _SENTENCE_END.search(text)
        else:
            is_front = _introduces(label, text, lines[max(place - 2, 0) : place], lines[place + 1 : place + 3])
        if not is_front:
            return place
    return len(lines)


def _introduces(label: str, text: str, above: Sequence[str], below: Sequence[str]) -> bool:
    """Whether a line under a speaker's label says who that is."""
    if len(text) > 2 and role_word(text.lower()):  # "T: therapist"
        return True
    if len(label) <= 2 or not is_conventional(label) or _SENTENCE_END.search(text):
        return False
    if any(map(_is_field_line, below)):  # "Client: 45-year-old smoker"
        return True
    # One word could also be a greeting: "Therapist: Sam".
    telling = " " in text.partition(" (")[0] or _IDENTIFIER.fullmatch(text) or text in ("T", "C", "P")
    return _is_value(text) and bool(telling or any(map(_is_field_line, above)))


def _is_value(text: str) -> bool:
    return bool(is_name(text) or _IDENTIFIER.fullmatch(text) or is_conventional(text)) and text[-1] not in ".?!,"


def _is_field_line(line: str) -> bool:
    return bool((split := split_label(line)) and is_field(split[0]))


def aside(line: str) -> str | None:
    """What kind of thing an unlabelled line is, if it is not speech."""
    if line[0].islower() and not line.endswith(" transcription"):
        return None
    if _FOOTER.fullmatch(line.removeprefix("# ")) or ((notice := _PRESENCE.fullmatch(line)) and is_name(notice[1])):
        return "footer or notice"
    if line.startswith("# ") or _SPEECH_HEADING.fullmatch(line):
        return "heading"
    return "transcriber's note" if _DIRECTION.fullmatch(line) and not has_laughter(line) else None

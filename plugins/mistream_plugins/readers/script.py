"""Reads a transcript that is written like a play, and leaves out the titles, summaries and footers around it."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

from mistream import Skipped, Source, Turn, join_turns
from mistream.contract import Record
from mistream.roles import role_word
from mistream_plugins.marks import has_laughter
from mistream_plugins.readers.captions import Line
from mistream_plugins.readers.clock import clock_times
from mistream_plugins.readers.labels import is_conventional, is_field, is_name, split_label, tidy
from mistream_plugins.readers.layouts import STAMP, Opening, find_openings

_DAY = 86_400
# How many lines that start with a speaker's name may still be notes on who will do what, and not dialogue.
_NAMES_IN_NOTES = 4
_NAMES_IN_SUMMARY = 20
_TIME_LINE = re.compile(rf"(?:# )?({STAMP}):?")
_SPEECH_HEADING = re.compile(r"\W{0,8}(?:(?:full|meeting|session) )?(?:transcript(?:ion)?|dialogue)[\s:]*", re.I)
_OTHER_HEADING = re.compile(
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


def _speech_heading(lines: Sequence[str], openings: Mapping[int, Opening]) -> int:
    """The place after a "Transcript" heading that ends a summary or a list of attendees, or else 0."""
    in_notes, before = False, 0
    for place, line in enumerate(lines):
        before += place in openings
        if before > (_NAMES_IN_SUMMARY if in_notes else _NAMES_IN_NOTES):
            break
        if in_notes and _SPEECH_HEADING.fullmatch(line):
            return place + 1 if before * 2 <= len(openings) else 0
        in_notes = in_notes or bool(_OTHER_HEADING.fullmatch(line))
    return 0


def _first_turn(lines: Sequence[str], openings: Mapping[int, Opening]) -> int:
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


def _aside(line: str) -> str | None:
    """What kind of thing an unlabelled line is, if it is not speech."""
    if line[0].islower() and not line.endswith(" transcription"):
        return None
    if _FOOTER.fullmatch(line.removeprefix("# ")) or ((notice := _PRESENCE.fullmatch(line)) and is_name(notice[1])):
        return "footer or notice"
    if line.startswith("# ") or _SPEECH_HEADING.fullmatch(line):
        return "heading"
    return "transcriber's note" if _DIRECTION.fullmatch(line) and not has_laughter(line) else None


def _pieces(lines: Sequence[Line], openings: Mapping[int, Opening], session: str) -> Iterator[Turn | Skipped]:
    speaker, clocks, in_notes, fresh, left = None, "", False, False, len(openings)
    latest = offset = 0.0
    for place, (number, line) in enumerate(lines):
        opening = openings.get(place)
        closing = left <= min(_NAMES_IN_NOTES, len(openings) - left)
        in_notes = in_notes and (closing or not opening)
        left -= bool(opening)
        if not line:
            continue
        if not (in_notes or opening or fresh or line[0].islower()) and _OTHER_HEADING.fullmatch(line):
            in_notes = closing or line.startswith("# ") or not lines[place - 1][1]
        if in_notes:
            yield Skipped("line of a summary or notes")
            continue
        if opening:
            speaker, line, clocks = opening.label, opening.text, opening.clocks.strip() or clocks
        elif not (fresh and clocks) and (stamp := _TIME_LINE.fullmatch(line)):
            clocks = stamp[1]
            continue
        elif not fresh and (kind := _aside(line)):
            yield Skipped(kind)
            continue
        if fresh := not line:  # The label stands above its text.
            continue
        start, end, *_ = [*clock_times(clocks), None, None]
        if start is not None:
            offset += _DAY if latest - start > _DAY * 0.75 else 0  # A wall clock has passed midnight.
            latest, start = start, start + offset
        clocks = ""
        yield Turn(tidy(line), speaker=speaker, session=session, start=start, end=end and end + offset, line=number)


def read_script(lines: Sequence[Line], source: Source) -> list[Record | Skipped]:
    """The turns among these lines, if there are any. A heading's line starts with "# "."""
    lines = [(number, line.strip().strip("\ufeff\u200b\u200e").replace("\xa0", " ")) for number, line in lines]
    texts = [line for _, line in lines]
    openings = find_openings(texts, source.speakers)
    heading = _speech_heading(texts, openings)
    openings = {place: opening for place, opening in openings.items() if place >= heading}
    first = begin = _first_turn(texts, openings)
    above = next((place for place in range(first - 1, -1, -1) if texts[place]), None)
    if above is not None and _TIME_LINE.fullmatch(texts[above]):
        begin = above
    openings = {place - begin: opening for place, opening in openings.items() if place >= first}
    items = list(_pieces(lines[begin:], openings, source.session))
    return [
        *(Skipped("line of title, summary or front matter") for line in texts[:begin] if line),
        *(item for item in items if isinstance(item, Skipped)),
        *join_turns(item for item in items if isinstance(item, Turn)),
    ]

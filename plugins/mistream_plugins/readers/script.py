"""Reads a transcript that is written like a play, and leaves out the titles, summaries and footers around it."""

import re
from collections.abc import Iterator, Mapping, Sequence

from mistream import Skipped, Source, Turn, join_turns
from mistream.contract import Record
from mistream_plugins.readers.captions import Line
from mistream_plugins.readers.clock import clock_times
from mistream_plugins.readers.labels import tidy
from mistream_plugins.readers.layouts import STAMP, Opening, find_openings
from mistream_plugins.readers.surroundings import NAMES_IN_NOTES, NOTES_HEADING, aside, first_turn, speech_heading

_DAY = 86_400
_TIME_LINE = re.compile(rf"(?:# )?({STAMP}):?")


def _pieces(lines: Sequence[Line], openings: Mapping[int, Opening], session: str) -> Iterator[Turn | Skipped]:
    speaker, clocks, in_notes, fresh, left = None, "", False, False, len(openings)
    latest = offset = 0.0
    for place, (number, line) in enumerate(lines):
        opening = openings.get(place)
        closing = left <= min(NAMES_IN_NOTES, len(openings) - left)
        in_notes = in_notes and (closing or not opening)
        left -= bool(opening)
        if not line:
            continue
        if not (in_notes or opening or fresh or line[0].islower()) and NOTES_HEADING.fullmatch(line):
            in_notes = closing or line.startswith("# ") or not lines[place - 1][1]
        if in_notes:
            yield Skipped("line of a summary or notes")
            continue
        if opening:
            speaker, line, clocks = opening.label, opening.text, opening.clocks.strip() or clocks
        elif not (fresh and clocks) and (stamp := _TIME_LINE.fullmatch(line)):
            clocks = stamp[1]
            continue
        elif not fresh and (kind := aside(line)):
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
    heading = speech_heading(texts, openings)
    openings = {place: opening for place, opening in openings.items() if place >= heading}
    first = begin = first_turn(texts, openings)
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

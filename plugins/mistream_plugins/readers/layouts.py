"""The ways in which a written transcript marks who speaks, and the choice of the one that a file uses."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Sequence
from typing import NamedTuple

from mistream.roles import label_key
from mistream_plugins.marks import blank_marks, has_laughter
from mistream_plugins.readers.clock import CLOCK
from mistream_plugins.readers.labels import (
    LABEL,
    could_be_label,
    find_speakers,
    is_conventional,
    is_field,
    is_name,
    split_label,
)


class Opening(NamedTuple):
    """The start of a turn. `clocks` holds its start and end, as far as they are written."""

    label: str
    text: str
    clocks: str = ""


STAMP = rf"[\[(]?{CLOCK}(?: ?(?:-{{1,2}}>?|–) ?{CLOCK})?[\])]?"
_LEAD = re.compile(rf"(?:\d{{1,5}}(?:[.)]? |\t))?(?:({STAMP})(?:\t({STAMP}))?[\s:|–-]{{0,4}})?")
_STAMPED_LABEL = re.compile(rf"([^:]{{1,100}}?)[\s–-]{{0,4}}({STAMP})\s?:(?!\d)\s*(.*)")
_TEXT_STAMP = re.compile(rf"(?=[\[(])({STAMP})\s*")
_HEADER = re.compile(rf"(?:#+ )?\[?({LABEL})\]?:?[\s|•·–-]{{1,12}}({STAMP}):?")
_TIME_FIRST = re.compile(rf"(?:#+ )?({STAMP})[\s|–-]{{1,12}}\[?({LABEL})\]?:?")
# Speech may end in a time too: "I left at 6:30". Most headers set their time apart.
_APART = re.compile(r"\s\s|\t|[\[(]")
_TIME_AS_SPEECH = re.compile(r"[^:]*[^:\d]:\s*\d\d?:\d\d(?: ?[AaPp][Mm])?")
_DATED = re.compile(r"\b(?:19|20)\d\d\b|\d/\d+/\d")
_SEPARATED = re.compile(rf"(?:\[([^\[\]]{{1,60}})\] |([^\t]{{1,60}}?)(?: ?\t| [–—-] |  ))\s*(?:({STAMP})\t)?(.*)")
_FEWEST_REGULAR = 3  # turns, to show how a file sets its turns off


def _after_lead(line: str) -> tuple[str, str]:
    lead = _LEAD.match(line)
    return (line[lead.end() :], " ".join(lead.groups(""))) if lead else (line, "")


def _colon(line: str) -> Opening | None:
    """`Dana: text`, with a line number or a time before the name, or a time after it."""
    line, clocks = _after_lead(line)
    if (stamped := _STAMPED_LABEL.fullmatch(line)) and could_be_label(label := stamped[1].strip("[] ")):
        return Opening(label, stamped[3], stamped[2])
    if not (split := split_label(line.removeprefix("# "))):
        return None
    stamp = _TEXT_STAMP.match(split[1])
    return Opening(split[0], split[1][stamp.end() :], stamp[1]) if stamp else Opening(*split, clocks)


def _header(line: str) -> Opening | None:
    """`Dana  0:03`, `[Dana] 14:02:03` or `0:03 - Dana`, above the text."""
    if found := _HEADER.fullmatch(line):
        label, clocks = found.groups()
    elif found := _TIME_FIRST.fullmatch(line):
        clocks, label = found.groups()
    else:
        return None
    if blank_marks(line) != line or _TIME_AS_SPEECH.fullmatch(line):
        return None
    if _DATED.search(label) or (is_field(label) and (":" in line[: len(label) + 1] or " " not in label)):
        return None  # "March 10, 2026  2:02 PM" or "Duration  45:10"
    return Opening(label, "", clocks) if could_be_label(label) and (_APART.search(line) or is_name(label)) else None


def _separated(line: str) -> Opening | None:
    """`Dana<tab>text`, `Dana - text` or `[Dana] text`."""
    line, clocks = _after_lead(line)
    found = _SEPARATED.fullmatch(line)
    label = (found[1] or found[2]).rstrip(":. ") if found else ""
    return Opening(label, found[4], found[3] or clocks) if found and could_be_label(label) else None


def _alone(line: str) -> Opening | None:
    """`Dana` on a line of its own, above the text."""
    label = line.removeprefix("# ").strip("[]")
    return Opening(label, "") if is_conventional(label) or (is_name(label) and label[-1] not in ".,") else None


def _spoken_by(opening: Opening, speaker: str) -> Opening:
    """The laughter in "Dana (laughs): Yes" belongs to the turn."""
    manner = opening.label[len(speaker) :].strip()
    text = f"{manner} {opening.text}" if has_laughter(manner) else opening.text
    return Opening(speaker, text, opening.clocks)


def _openings(
    layout: Callable[[str], Opening | None], lines: Sequence[str], named: Collection[str]
) -> dict[int, Opening]:
    found = {place: opening for place, line in enumerate(lines) if line and (opening := layout(line))}
    speakers = find_speakers(((opening.label, opening.text) for opening in found.values()), named)
    if layout is _header:
        apart = [opening.label for place, opening in found.items() if _APART.search(lines[place])]
        if len(apart) * 2 > len(found):  # The time vouches for them.
            speakers = {label_key(label): speakers.get(label_key(label), label) for label in apart}
    return {
        place: _spoken_by(opening, speaker)
        for place, opening in found.items()
        if (speaker := speakers.get(label_key(opening.label)))
    }


def _is_set_off(lines: Sequence[str], place: int, opening: Opening) -> bool:
    """By a blank line, a time or a number."""
    return not lines[place - 1] or bool(opening.clocks.strip()) or _after_lead(lines[place])[0] != lines[place]


def _without_items(openings: dict[int, Opening], lines: Sequence[str], named: Collection[str]) -> dict[int, Opening]:
    """Leaves out the items that a speaker lists, such as "Darts: Twice a week", where their place gives them away."""
    uses = Counter(opening.label for opening in openings.values())
    lone = {label for label, count in uses.items() if count == 1 and " " not in label and not is_conventional(label)}
    regular = [place for place, opening in openings.items() if opening.label not in lone]
    if not lone or len(regular) < _FEWEST_REGULAR:
        return openings
    run_on = {place for place in openings if place > regular[0] and not _is_set_off(lines, place, openings[place])}
    turns_set_off = run_on.isdisjoint(regular)
    items: set[int] = set()
    for place in sorted(run_on.difference(regular)):
        in_list = lines[place - 1].endswith(":") or place - 1 in items
        if (turns_set_off or in_list) and label_key(openings[place].label) not in named:
            items.add(place)
    return {place: opening for place, opening in openings.items() if place not in items}


def find_openings(lines: Sequence[str], named: Collection[str]) -> dict[int, Opening]:
    """The lines that start a turn, by their place, in the layout that most of them have."""
    best, headers = _without_items(_openings(_colon, lines, named), lines, named), _openings(_header, lines, named)
    if len(headers) * 2 >= len(best) and len(headers) > bool(best):  # Speech under headers may hold many colons.
        best = headers
    # These layouts turn up in plain speech more easily, so they need a clear lead.
    for layout in (_separated, _alone):
        if 2 * len(best) < sum(map(bool, lines)) and len(found := _openings(layout, lines, named)) > 2 * len(best):
            best = found
    # A label that is known from the layout may also be typed in another: `T<tab>text` among `T: text`.
    speakers = {label_key(opening.label): opening.label for opening in best.values()}
    for place, line in enumerate(lines):
        opening = None if place in best or not line else _colon(line) or (_separated(line) if "\t" in line else None)
        if opening and (speaker := speakers.get(label_key(opening.label))):
            best[place] = opening._replace(label=speaker)
    return dict(sorted(best.items()))

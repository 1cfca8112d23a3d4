"""Reads WebVTT and SRT captions, and the timed cues of Teams' older text export."""

import html
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from mistream import InputError, Problem, Skipped, Source, Turn, join_turns
from mistream.contract import Record
from mistream.roles import label_key
from mistream_plugins.readers.clock import TIMING, is_unpadded, seconds
from mistream_plugins.readers.labels import could_be_label, find_speakers, split_label, tidy

Line = tuple[int, str]

_VOICE = re.compile(r"<v(?:\.[^\s<>]{1,60})?[ \t]+([^<>]{1,200})>")
# Only the formats' own tags: <laughter> and "a < b" are speech.
_MARKUP = re.compile(
    r"</?(?:[bcisuv]|em|strong|lang|ruby|rt|font)(?:\.[^\s<>]{1,80})?>|<(?:font [a-z]+=|lang )[^<>]{1,80}>"
    r"|<\d[\d:.]{4,14}>|\{\\[^{}]{1,80}\}",
    re.IGNORECASE,
)
_ENTITY = re.compile(r"&#?\w{1,10};")
_COMMENT = re.compile(r"NOTE(?:\s.*)?|STYLE|REGION")
_BROKEN_TIMING = re.compile(r".{0,30}-->.{0,80}")
_BRACKETED = re.compile(r"\[([^\[\]]{1,60})\] +(.+)")
_MANY_CUES = 8


@dataclass
class _Cue:
    timing: re.Match[str] | None
    lines: list[Line] = field(default_factory=list)


def has_cues(lines: Sequence[str]) -> bool:
    return any(TIMING.fullmatch(line) for line in lines[:200])


def recognises(source: Source) -> bool:
    head = source.text[:20_000].lstrip()
    return head.startswith("WEBVTT") or has_cues(head.split("\n"))


def _cues(lines: Sequence[Line], others: list[Record | Skipped]) -> list[_Cue]:
    cues: list[_Cue] = []
    in_comment, after_gap, has_ids = False, True, False
    for place, (number, line) in enumerate(lines):
        # A number may be an id even above a blank line, where a file's line ends were doubled.
        ahead = lines[place + 1 : place + 2 + (after_gap and line.isdigit())]
        following = next((text for _, text in ahead if text), "")
        if not line:
            in_comment = False
        elif timing := TIMING.fullmatch(line):
            cues.append(_Cue(timing))
            in_comment = False
        elif _BROKEN_TIMING.fullmatch(line) and line.count(":") > 1 and line[0].isdigit():
            others.append(
                Problem("the cue's times cannot be read; write them as 00:01:02.500 --> 00:01:04.000", number)
            )
            cues.append(_Cue(None))
        elif "-->" in following and following[0] in "-0123456789" and (after_gap or (has_ids and line.isdigit())):
            has_ids = True  # This line is the next cue's id.
        elif in_comment or (after_gap and _COMMENT.fullmatch(line)):
            others += [] if in_comment else [Skipped("comment")]
            in_comment = True
        elif cues:
            cues[-1].lines.append((number, line))
        elif not line.startswith("WEBVTT"):
            others.append(Skipped("header line"))
        after_gap = not line
    return cues


def _plain(text: str) -> str:
    return tidy(_ENTITY.sub(lambda entity: html.unescape(entity[0]), _MARKUP.sub("", text)))


def _by_voice(cue: _Cue) -> Iterator[tuple[int, str | None, str]]:
    for number, line in cue.lines:
        before, *parts = _VOICE.split(line)
        yield number, None, _plain(before)
        for speaker, text in zip(parts[::2], parts[1::2], strict=True):
            yield number, _plain(speaker) or None, _plain(text)


def _candidate(text: str) -> tuple[str, str] | None:
    bracketed = _BRACKETED.fullmatch(text)
    return split_label(text) or (bracketed and not bracketed[1].islower() and (bracketed[1], bracketed[2])) or None


def _by_label(cues: list[_Cue], source: Source) -> list[list[tuple[int, str | None, str]]]:
    plain = [[(number, _plain(line)) for number, line in cue.lines] for cue in cues]
    # A line that only wraps the one before may follow a known label, but does not bring in a new one.
    openers = [text for lines in plain for place, (_, text) in enumerate(lines) if not place or text[:1] in "->"]
    labels = [split for text in openers if (split := split_label(text))]
    speakers = find_speakers(labels, source.speakers, throughout=_MANY_CUES <= len(labels) == len(openers))
    if not speakers:
        speakers = find_speakers(filter(None, map(_candidate, openers)), source.speakers)
    names = [lines[0][1] for lines in plain if len(lines) > 1 and could_be_label(lines[0][1])]
    names_above = not speakers and len(set(names)) * 2 <= len(names) + 2 and len(names) * 2 > sum(map(bool, plain))
    if names_above:
        speakers = find_speakers(((name, "") for name in names), source.speakers)

    def labelled(number: int, text: str, first: bool) -> tuple[int, str | None, str]:
        label, rest = (text if first else "", "") if names_above else _candidate(text) or ("", text)
        speaker = speakers.get(label_key(label))
        return number, speaker, rest if speaker else text

    return [[labelled(*line, not place) for place, line in enumerate(lines)] for lines in plain]


def read_cues(lines: Sequence[Line], source: Source) -> list[Record | Skipped]:
    others: list[Record | Skipped] = []
    cues = _cues([(number, line.strip()) for number, line in lines], others)
    if not cues:
        raise InputError("it has no cue with times such as 00:01:02.500 --> 00:01:04.000")
    unpadded = any(is_unpadded(cue.timing[0]) for cue in cues if cue.timing)
    voiced = any(_VOICE.search(line) for cue in cues for _, line in cue.lines)
    pieces, speaker = [], None
    for cue, parts in zip(cues, map(_by_voice, cues) if voiced else _by_label(cues, source), strict=True):
        start, end = (seconds(clock, unpadded) for clock in (cue.timing.groups() if cue.timing else (None, None)))
        for number, label, text in parts:
            speaker = label or speaker
            if text:
                pieces.append(Turn(text, speaker=speaker, session=source.session, start=start, end=end, line=number))
    return [*others, *join_turns(pieces)]


def read(source: Source) -> list[Record | Skipped]:
    return read_cues(list(enumerate(source.text.split("\n"), 1)), source)

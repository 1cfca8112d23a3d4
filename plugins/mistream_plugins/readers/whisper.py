"""Reads the timed segments of WhisperX, Whisper and the many programs that write their like."""

from collections import Counter
from typing import Any

from msgspec import Struct

from mistream import Turn
from mistream_plugins.readers.shapes import Label, has, piece, shaped


class _Word(Struct):
    speaker: Label = None


class _Segment(Struct):
    text: str | None
    speaker: Label = None
    start: float | None = None
    end: float | None = None
    words: list[_Word] | None = None


class _Transcript(Struct):
    segments: list[_Segment]


def is_transcript(value: Any) -> bool:
    return has(value, "segments")


def _speaker(segment: _Segment) -> Label:
    if segment.speaker is not None:
        return segment.speaker
    votes = Counter(word.speaker for word in segment.words or () if word.speaker is not None)
    return votes.most_common(1)[0][0] if votes else None


def transcript(value: Any) -> list[Turn]:
    segments = shaped(value, _Transcript, "WhisperX").segments
    return [piece(segment.text or "", _speaker(segment), segment.start, segment.end) for segment in segments]

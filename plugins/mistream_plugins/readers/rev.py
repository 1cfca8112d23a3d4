"""Reads Rev AI's transcripts."""

from typing import Any

from msgspec import Struct

from mistream import Turn
from mistream_plugins.readers.shapes import Label, has, piece, shaped


class _Element(Struct):
    value: str = ""  # Spaces and punctuation are elements too.
    ts: float | None = None
    end_ts: float | None = None


class _Monologue(Struct):
    elements: list[_Element]
    speaker: Label = None
    speaker_name: str | None = None


class _Transcript(Struct):
    monologues: list[_Monologue]


def is_transcript(value: Any) -> bool:
    return has(value, "monologues")


def _piece(monologue: _Monologue) -> Turn:
    timed = [element for element in monologue.elements if element.ts is not None]
    text = "".join(element.value for element in monologue.elements)
    start, end = (timed[0].ts, timed[-1].end_ts) if timed else (None, None)
    return piece(text, monologue.speaker_name or monologue.speaker, start, end)


def transcript(value: Any) -> list[Turn]:
    return [_piece(monologue) for monologue in shaped(value, _Transcript, "Rev AI").monologues]

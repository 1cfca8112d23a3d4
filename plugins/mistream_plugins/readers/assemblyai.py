"""Reads AssemblyAI's finished transcripts and live messages. Its times are in milliseconds."""

from collections.abc import Iterator
from typing import Any

from msgspec import Struct, structs

from mistream import InputError, Pause, Segment, Turn
from mistream_plugins.readers.shapes import Label, has, label, piece, shaped


class _Span(Struct):
    """A word, or an utterance."""

    text: str
    speaker: Label = None
    channel: Label = None
    start: float | None = None
    end: float | None = None


class _Transcript(Struct):
    status: str = "completed"
    utterances: list[_Span] | None = None
    words: list[_Span] | None = None


class _Revision(Struct):
    turn_order: int
    speaker_label: Label = None
    words: list[_Span] = []


class _Turn(_Revision):
    transcript: str = ""
    end_of_turn: bool = False
    turn_is_formatted: bool = False


class _Revisions(Struct):
    revisions: list[_Revision]


def _piece(span: _Span) -> Turn:
    return piece(span.text, span.channel if span.speaker is None else span.speaker, span.start, span.end, 1000)


def is_transcript(value: Any) -> bool:
    if has(value, "audio_url") or has(value, "audio_duration"):
        return has(value, "words") or has(value, "utterances") or has(value, "status")
    return has(value, "utterances", 0, "confidence") and has(value, "utterances", 0, "text")


def transcript(value: Any) -> list[Turn]:
    found = shaped(value, _Transcript, "AssemblyAI")
    if found.status != "completed":
        raise InputError("AssemblyAI had not completed this transcript; fetch it again")
    return [_piece(span) for span in found.utterances or found.words or ()]


def is_message(value: Any) -> bool:
    return has(value, "type") and value["type"] in ("Begin", "Turn") and not has(value, "text")


def _pieces(turn: _Turn) -> list[Turn]:
    words = turn.words
    # Until the turn ends, `transcript` lacks the newest words. After, it may be better formatted than they are.
    text = turn.transcript if turn.end_of_turn or not words else ""
    speakers = {label(word.speaker) for word in words} - {None}
    if len(speakers) > 1:
        texts = text.split() if len(text.split()) == len(words) else [word.text for word in words]
        first = next(word.speaker for word in words if label(word.speaker))
        words = [structs.replace(words[0], speaker=first), *words[1:]]
        return [_piece(structs.replace(word, text=said)) for word, said in zip(words, texts, strict=True)]
    speaker = label(turn.speaker_label) or next(iter(speakers), None)
    start, end = (words[0].start, words[-1].end) if words else (None, None)
    return [piece(text or " ".join(word.text for word in words), speaker, start, end, 1000)]


def _stage(turn: _Turn) -> tuple[bool, bool]:
    return turn.end_of_turn, turn.end_of_turn and turn.turn_is_formatted


class Feed:
    """Each message about a turn replaces the last, unless that one was more finished."""

    def __init__(self) -> None:
        self._connections: dict[str, int] = {}
        self._connection = 0  # Each numbers its turns from 0.
        self._turns: dict[int, _Turn] = {}

    def take(self, message: Any) -> Iterator[Segment | Pause]:
        kind = message.get("type") if isinstance(message, dict) else None
        if kind == "Begin" and (name := str(message.get("id"))) not in self._connections:
            self._connection = self._connections[name] = len(self._connections) + 1
            self._turns = {}
        elif kind == "Turn":
            turn = shaped(message, _Turn, "AssemblyAI")
            if _stage(turn) >= _stage(self._turns.get(turn.turn_order, turn)):
                yield self._segment(turn)
                if turn.end_of_turn:
                    yield Pause()
        elif kind == "SpeakerRevision":
            yield from self._revised(shaped(message, _Revisions, "AssemblyAI").revisions)
        elif kind == "Termination":
            yield Pause()
        elif kind == "Error" or has(message, "error"):
            raise InputError("AssemblyAI reported an error")
        elif kind in (None, "Results", "turn"):
            raise InputError("not a message of AssemblyAI's streaming API v3; check --input-format")

    def _segment(self, turn: _Turn) -> Segment:
        self._turns[turn.turn_order] = turn
        key = (self._connection, turn.turn_order)
        return Segment(key, key, _pieces(turn), turn.end_of_turn)

    def _revised(self, revisions: list[_Revision]) -> Iterator[Segment]:
        for revision in revisions:
            if old := self._turns.get(revision.turn_order):
                words = revision.words or [structs.replace(word, speaker=None) for word in old.words]
                yield self._segment(structs.replace(old, speaker_label=revision.speaker_label, words=words))

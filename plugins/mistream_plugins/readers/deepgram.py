"""Reads Deepgram's finished transcripts and live messages."""

from collections.abc import Iterator
from typing import Any

from msgspec import Struct

from mistream import InputError, Pause, Segment, Turn, join_turns
from mistream_plugins.readers.shapes import Label, has, piece, shaped

_GAP_SECONDS = 0.8  # Deepgram's default silence between utterances


class _Word(Struct):
    word: str
    punctuated_word: str | None = None
    speaker: Label = None
    start: float | None = None
    end: float | None = None


class _Alternative(Struct):
    transcript: str = ""
    words: list[_Word] = []


class _Channel(Struct):
    alternatives: list[_Alternative]


class _Utterance(_Alternative):
    speaker: Label = None
    channel: int = 0
    start: float | None = None
    end: float | None = None


class _Results(Struct):
    channels: list[_Channel] = []
    utterances: list[_Utterance] | None = None


class _Request(Struct):
    request_id: str = ""


class _Message(Struct):
    channel: _Channel
    start: float
    duration: float = 0
    channel_index: tuple[int, ...] = (0, 1)  # this channel, and how many there are
    is_final: bool = True
    speech_final: bool = False
    metadata: _Request | None = None


def _words(channel: _Channel, speaker: Label, start: float | None = None, end: float | None = None) -> list[Turn]:
    """`speaker` is the channel's, where each person has one."""
    best = channel.alternatives[0] if channel.alternatives else _Alternative()
    words = [
        piece(word.punctuated_word or word.word, word.speaker if speaker is None else speaker, word.start, word.end)
        for word in best.words
    ]
    return words or [piece(best.transcript, speaker, start, end)]


def is_transcript(value: Any) -> bool:
    return has(value, "results", "channels") or has(value, "results", "utterances")


def _phrases(words: list[Turn]) -> Iterator[Turn]:
    """One channel's words, joined up to each pause, so that people who talk at once are not mixed word by word."""
    phrase: list[Turn] = []
    for word in words:
        if phrase and (word.start or 0) - (phrase[-1].end or 0) > _GAP_SECONDS:
            yield from join_turns(phrase)
            phrase = []
        phrase.append(word)
    yield from join_turns(phrase)


def transcript(value: Any) -> list[Turn]:
    results = shaped(value.get("results") if isinstance(value, dict) else value, _Results, "Deepgram")
    apart = len(results.channels) > 1
    if results.utterances and (apart or any(one.speaker is not None for one in results.utterances)):
        pieces = [
            piece(one.transcript, one.channel if apart else one.speaker, one.start, one.end)
            for one in results.utterances
        ]
    elif apart:
        pieces = [one for place, channel in enumerate(results.channels) for one in _phrases(_words(channel, place))]
    else:
        return [word for channel in results.channels for word in _words(channel, None)]
    return sorted(pieces, key=lambda one: one.start or 0) if apart else pieces


def is_message(value: Any) -> bool:
    return has(value, "channel", "alternatives") or has(value, "last_word_end")


class Feed:
    """An interim result stands until the next result of its channel. A final one is known by its start."""

    def __init__(self) -> None:
        self._connections: dict[str, int] = {}  # Each starts its clock again.
        self._finals: dict[tuple[int, int], dict[float, int]] = {}  # for each channel, their numbers by start

    def take(self, message: Any) -> Iterator[Segment | Pause]:
        kind = message.get("type", "Results") if isinstance(message, dict) else "Results"
        if kind == "UtteranceEnd":
            yield Pause()
        elif kind == "Error":
            raise InputError("Deepgram reported an error")
        elif kind == "Results":
            yield from self._result(shaped(message, _Message, "Deepgram"))
        elif kind in ("Turn", "Begin", "TurnInfo", "turn"):
            raise InputError("not a message of Deepgram's /v1/listen; check --input-format")

    def _result(self, result: _Message) -> Iterator[Segment | Pause]:
        request = result.metadata.request_id if result.metadata else ""
        connection = self._connections.setdefault(request, len(self._connections))
        channel, channels, *_ = (*result.channel_index, 0, 1)
        finals = self._finals.setdefault((connection, channel), {})
        repeated = result.start in finals
        if repeated and not result.is_final:
            return  # It came after its final.
        words = _words(result.channel, channel if channels > 1 else None, result.start, result.start + result.duration)
        number = finals.get(result.start, len(finals))
        if result.is_final:
            # An empty final may start where the next speech does, so it must not claim that start.
            finals[result.start if repeated or any(word.text for word in words) else -1.0 - number] = number
        order = (connection, words[0].start or result.start)
        yield Segment((connection, channel, number), order, words, result.is_final)
        if result.is_final and result.speech_final:
            yield Pause()

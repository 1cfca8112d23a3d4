"""Reads Amazon Transcribe's finished transcripts and live messages."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any

from msgspec import Struct

from mistream import InputError, Segment, Turn
from mistream_plugins.readers.shapes import Label, has, piece, shaped

_SERVICE = "Amazon Transcribe"


class _Content(Struct):
    content: str


class _Timed(Struct):
    speaker_label: Label = None
    start_time: float | None = None
    end_time: float | None = None


class _Item(_Timed):
    alternatives: list[_Content] = []
    type: str = "pronunciation"
    channel_label: Label = None


class _SpeakerSegment(_Timed):
    items: list[_Timed] = []


class _SpeakerLabels(Struct):
    segments: list[_SpeakerSegment] = []


class _Channel(Struct):
    channel_label: Label
    items: list[_Item]


class _ChannelLabels(Struct):
    channels: list[_Channel] = []


class _AudioSegment(_Timed):
    transcript: str = ""
    channel_label: Label = None


class _Results(Struct):
    items: list[_Item] = []
    speaker_labels: _SpeakerLabels | None = None
    channel_labels: _ChannelLabels | None = None
    audio_segments: list[_AudioSegment] = []


class _LiveItem(Struct, rename="pascal"):
    content: str = ""
    type: str = "pronunciation"
    speaker: Label = None
    start_time: float | None = None
    end_time: float | None = None


class _Alternative(Struct, rename="pascal"):
    transcript: str = ""
    items: list[_LiveItem] = []


class _Result(Struct, rename="pascal"):
    result_id: str
    start_time: float
    end_time: float | None = None
    is_partial: bool = False
    channel_id: Label = None
    alternatives: list[_Alternative] = []


class _LiveResults(Struct, rename="pascal"):
    results: list[_Result]


class _Message(Struct, rename="pascal"):
    transcript: _LiveResults


def _punctuated(items: Iterable[tuple[str, Turn]]) -> list[Turn]:
    """The words, each with the punctuation that follows it as an item of its own."""
    words: list[Turn] = []
    for kind, item in items:
        if kind == "punctuation" and words:
            words[-1] = replace(words[-1], text=words[-1].text + item.text)
        elif kind != "speaker-change":
            words.append(item)
    return words


def _words(items: list[_Item], speakers: dict[float | None, Label], channel: Label = None) -> list[Turn]:
    return _punctuated(
        (item.type, piece(item.alternatives[0].content, speaker, item.start_time, item.end_time))
        for item in items
        if item.alternatives
        for speaker in [channel or item.speaker_label or speakers.get(item.start_time) or item.channel_label]
    )


def is_transcript(value: Any) -> bool:
    return has(value, "results", "transcripts") or has(value, "results", "items")


def transcript(value: Any) -> list[Turn]:
    results = shaped(value.get("results") if isinstance(value, dict) else value, _Results, _SERVICE)
    channels = results.channel_labels.channels if results.channel_labels else []
    segments = results.speaker_labels.segments if results.speaker_labels else []
    by_channel = len(channels) > 1 and not segments
    whole = [
        piece(one.transcript, one.speaker_label or one.channel_label, one.start_time, one.end_time)
        for one in results.audio_segments
    ]
    if any(one.speaker for one in whole) and (by_channel or not results.items):
        return sorted(whole, key=lambda one: one.start or 0)
    if by_channel:
        words = [word for channel in channels for word in _words(channel.items, {}, channel.channel_label)]
        return sorted(words, key=lambda word: word.start or 0)
    # Older transcripts name the speaker only in `speaker_labels`.
    speakers = {item.start_time: segment.speaker_label for segment in segments for item in segment.items}
    words = _words(results.items, speakers)
    return words if any(word.speaker for word in words) else whole or words


def is_message(value: Any) -> bool:
    return has(value, "Transcript", "Results") or has(value, "TranscriptEvent")


class Feed:
    """A result replaces the one with the same id. The service has no signal for the end of a turn."""

    def __init__(self) -> None:
        self._diarized = False

    def take(self, message: Any) -> Iterator[Segment]:
        if isinstance(message, dict) and any(key.endswith("Exception") for key in message):
            raise InputError(f"{_SERVICE} reported an error")
        event = message["TranscriptEvent"] if has(message, "TranscriptEvent") else message
        for result in shaped(event, _Message, _SERVICE).transcript.results:
            best = result.alternatives[0] if result.alternatives else _Alternative()
            # The channel is ch_0 even where there is only one, so it stands in only on a final with no speakers.
            self._diarized |= any(item.speaker is not None for item in best.items)
            channel = None if self._diarized or result.is_partial else result.channel_id
            words = _punctuated(
                (item.type, piece(item.content, channel or item.speaker, item.start_time, item.end_time))
                for item in best.items
            )
            pieces = words or [piece(best.transcript, channel, result.start_time, result.end_time)]
            yield Segment(result.result_id, (result.start_time,), pieces, not result.is_partial)

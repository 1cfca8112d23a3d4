"""Feeds labelled conversations through the engine, as a user's transcripts would go."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

from tqdm import tqdm

from mistream import End, Engine, MistreamError, Result, Row, Turn, per_turn
from mistream.contract import Event
from mistream_export.corpora.conversation import Conversation

_ANALYZERS = {"misc", "empathy", "humor"}


def events_of(engine: Engine, conversation: Conversation) -> list[Event]:
    """An event for each turn, then the summary."""
    events = engine.feed([*(Turn(turn.text, role=turn.role) for turn in conversation.turns), End()])
    if errors := [event for event in events if event["type"] == "error"]:
        raise MistreamError(f"{conversation.corpus} {conversation.session}: {errors[0]['message']}")
    return events


def shared_by(analyzer: str, bundle: Path, conversations: Iterable[Conversation]) -> list[list[Any]]:
    """What one analyzer shares for each turn, so that later heads are fitted on the quantized graphs' own outputs."""
    captured: list[list[Any]] = []

    @per_turn("capture", requires=[analyzer])
    def capture(row: Row) -> Result:
        captured[-1].append(row.shared[analyzer])
        return Result()

    engine = Engine(model=bundle, device="cpu", analyzers=[capture], disable=sorted(_ANALYZERS - {analyzer}))
    for conversation in tqdm(conversations, analyzer, mininterval=1):
        captured.append([])
        events_of(engine, conversation)
    return captured

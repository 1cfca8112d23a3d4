"""Feeds a live conversation to an engine, and analyses it afresh when a correction is too deep for a revision."""

from collections.abc import Iterable, Iterator

from mistream.contract import Event, Record
from mistream.engine import Engine
from mistream.reading.live import Retold


def _retell(engine: Engine, retold: Retold, reported: dict[int, Event]) -> Iterator[Event]:
    """The events that differ from those reported, and a retraction for each turn that is no more."""
    engine.forget(retold.session)
    count = 0
    for event in engine.feed(retold.turns):
        count += event["type"] == "turn"
        old = reported.get(event["index"]) if event["type"] == "turn" else None
        if old is None:
            yield event
        elif old | {"revised": True} != event | {"revised": True}:
            yield event | {"revised": True}
    for index in [index for index in reported if index >= count]:
        yield {"type": "retraction", "session": retold.session, "index": index, "id": reported.pop(index)["id"]}


def live_events(engine: Engine, batches: Iterable[list[Record | Retold]]) -> Iterator[list[Event]]:
    reported: dict[int, Event] = {}
    for batch in batches:
        for item in batch:
            events = list(_retell(engine, item, reported)) if isinstance(item, Retold) else engine.feed(item)
            reported |= {
                event["index"]: event for event in events if event["type"] == "turn" and "partial" not in event
            }
            yield events

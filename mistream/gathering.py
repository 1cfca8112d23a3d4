"""Gathers a run of events into sessions."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from mistream.contract import Event


@dataclass(frozen=True)
class Gathered:
    name: str
    turns: list[Event]
    summary: Event  # without results if the session has not ended


def gather(events: Iterable[Event]) -> Iterator[Gathered]:
    """Each session as it ends, then those still open. A revised turn takes the old one's place; a partial one none."""
    unended: dict[str, dict[int, Event]] = {}
    for event in events:
        if event["type"] == "turn" and not event.get("partial"):
            unended.setdefault(event["session"], {})[event["index"]] = event
        elif event["type"] == "summary":
            yield Gathered(event["session"], list(unended.pop(event["session"], {}).values()), event)
    for name, turns in unended.items():
        yield Gathered(name, list(turns.values()), {"session": name, "turns": len(turns), "model": None, "results": {}})

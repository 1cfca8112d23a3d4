"""Builds the events that the engine gives."""

from collections.abc import Mapping
from typing import Any

from mistream.contract import Event, Problem, Turn


def turn_event(turn: Turn, index: int, results: dict[str, Any]) -> Event:
    event: Event = {
        "type": "turn",
        "session": turn.session,
        "index": index,
        "speaker": turn.speaker,
        "role": turn.role,
        "text": turn.text,
    }
    for key, value in (("start", turn.start), ("end", turn.end), ("id", turn.id)):
        if value is not None:
            event[key] = value
    if turn.codes is not None:
        event["codes"] = list(turn.codes)
    if turn.partial:
        event["partial"] = True
    event["results"] = results
    return event


def error_event(problem: Problem) -> Event:
    return {"type": "error", "line": problem.line, "session": problem.session, "message": problem.message}


def failure_events(failures: Mapping[str, str], session: str, line: int | None, index: int | None) -> list[Event]:
    return [
        error_event(Problem(f"analyzer {name} failed: {cause}", line, session)) | {"analyzer": name, "index": index}
        for name, cause in failures.items()
    ]

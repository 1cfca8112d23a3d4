"""The parts of the OpenAPI document that FastAPI cannot see, since bodies are decoded and encoded by msgspec."""

from typing import Any

import msgspec

from mistream.schema import record_schema
from mistream.schema.events import ErrorEvent, SummaryEvent, TurnEvent

DESCRIPTION = """
Send a session's turns as they are spoken, and get each one's codes and scores once it is stored.

The WebSocket `/v1/sessions/{id}/stream` takes the same records, one in each message, and gives all the session's
events. With `?since=INDEX` it first gives the stored turns from that index on.
"""
_TEXT, _INTEGER, _NUMBER = {"type": "string"}, {"type": "integer"}, {"type": "number"}
(TURN, SUMMARY, ERROR), _COMPONENTS = msgspec.json.schema_components(
    [TurnEvent, SummaryEvent, ErrorEvent], ref_template="#/components/schemas/{name}"
)


def _object(**properties: object) -> dict[str, Any]:
    return {"type": "object", "properties": properties, "required": list(properties)}


def _list(items: object) -> dict[str, Any]:
    return {"type": "array", "items": items}


SESSION = _object(events=_list(TURN), summary=SUMMARY, ended={"type": "boolean"})
_STATUS = {"enum": ["live", "idle", "ended"]}
_ENTRY = _object(session=_TEXT, started=_NUMBER, updated=_NUMBER, turns=_INTEGER, status=_STATUS, summary=SUMMARY)
LISTING = _object(sessions=_list(_ENTRY), total=_INTEGER, live=_INTEGER)
UPLOADED = _object(sessions=_list(_TEXT), notes=_list(_TEXT), errors=_list(ERROR), error_count=_INTEGER)
ACCESS = _object(token=_TEXT, write={"type": "boolean"}, stored={"type": "boolean"})

_RECORD = {
    "schema": record_schema(),
    "example": {"role": "counselor", "text": "What brings you in?", "id": "t1"},
}
RECORD_BODY = {"requestBody": {"required": True, "content": {"application/json": _RECORD}}}
FILE_BODY = {
    "requestBody": {
        "required": True,
        "content": {"application/octet-stream": {"schema": {"type": "string", "format": "binary"}}},
    }
}


def answers(schema: dict[str, Any], status: int | str = 200, description: str = "Done.") -> dict[int | str, Any]:
    return {status: {"description": description, "content": {"application/json": {"schema": schema}}}}


FAILURES = answers(ERROR, "4XX", "Refused; nothing changed.") | answers(ERROR, "5XX", "Busy, or the store failed.")


def completed(document: dict[str, Any]) -> dict[str, Any]:
    """Adds the events' schemas, which the routes refer to, and says which routes need the token."""
    components = document.setdefault("components", {})
    components.setdefault("schemas", {}).update(_COMPONENTS)
    components["securitySchemes"] = {"token": {"type": "http", "scheme": "bearer"}}
    for path, operations in document["paths"].items():
        for operation in operations.values():
            operation["security"] = [{"token": []}] if path.startswith("/v1") else []
    return document

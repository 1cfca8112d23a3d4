"""JSON Schemas of records and events, generated from their types."""

from typing import Any

import msgspec

from mistream.schema.events import AnyEvent
from mistream.wire import WireRecord

_DIALECT = "https://json-schema.org/draft/2020-12/schema"
_NAMED = {"speaker": {"type": ["string", "integer"], "pattern": r"\S"}, "role": {"type": "string", "minLength": 1}}
# What the wire asks of a record beyond its fields' types.
_TURN_OR_END = {
    "if": {"properties": {"type": {"const": "end"}}, "required": ["type"]},
    "else": {
        "properties": {"text": {"type": "string"}},
        "required": ["text"],
        "anyOf": [{"properties": {name: rule}, "required": [name]} for name, rule in _NAMED.items()],
    },
}


def record_schema() -> dict[str, Any]:
    fields = msgspec.json.schema(WireRecord)["$defs"][WireRecord.__name__]
    return {"$schema": _DIALECT, **fields, "title": "mistream record", **_TURN_OR_END}


def event_schema() -> dict[str, Any]:
    about = {"title": "mistream event", "description": "Later versions may add fields."}
    return {"$schema": _DIALECT, **about, **msgspec.json.schema(AnyEvent)}

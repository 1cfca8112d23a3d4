"""Adds the dashboard's HTML to events and listings. It is the report's own, with speech and names escaped."""

from collections.abc import Callable
from typing import Any

import msgspec

from mistream.contract import Event
from mistream.report import render_scores, render_turn
from mistream.report.page import templates

_TEMPLATES = templates("mistream.server")
_RENDERERS: dict[str, Callable[[Event], str]] = {"turn": render_turn, "summary": render_scores}


def event_with_html(data: bytes) -> bytes:
    event = msgspec.json.decode(data)
    render = _RENDERERS.get(event["type"])
    return msgspec.json.encode(event | {"html": render(event)}) if render else data


def listing_with_html(listing: dict[str, Any]) -> dict[str, Any]:
    card = _TEMPLATES.get_template("card.html")
    sessions = [
        entry | {"html": card.render(entry, results=msgspec.json.decode(entry["summary"])["results"])}
        for entry in listing["sessions"]
    ]
    return listing | {"sessions": sessions}

"""The shapes of events. The engine builds them as dicts, and tests hold those to these, field for field."""

from typing import Annotated

from msgspec import UNSET, Meta, Struct, UnsetType

from mistream.contract import Role
from mistream.schema.results import Count, SummaryResults, TurnResults

_Index = Annotated[Count, Meta(description="The turn's place in its session, from 0.")]


class _Event(Struct, kw_only=True):
    further: list[AnyEvent] | UnsetType = UNSET  # over HTTP, the record's other events


class TurnEvent(_Event, tag="turn"):
    """A turn with its results. It repeats those optional fields that its record had."""

    session: str
    index: _Index
    speaker: str
    role: Role
    text: str
    results: TurnResults
    start: float | UnsetType = UNSET
    end: float | UnsetType = UNSET
    id: str | int | UnsetType = UNSET
    codes: list[str] | UnsetType = UNSET
    partial: bool | UnsetType = UNSET
    revised: Annotated[bool, Meta(description="It replaces the earlier event of this index.")] | UnsetType = UNSET


class SummaryEvent(_Event, tag="summary"):
    """A session's results at its end or, with `open`, so far."""

    session: str
    turns: Count
    model: str
    results: SummaryResults
    switched_off: Annotated[dict[str, str], Meta(description="Why, by analyzer.")] | UnsetType = UNSET
    segment: Annotated[tuple[float, float], Meta(description="The seconds that were analysed.")] | UnsetType = UNSET
    open: bool | UnsetType = UNSET


class ErrorEvent(_Event, tag="error"):
    """A record, file or request that could not be used or, with `analyzer`, an analyzer that failed."""

    line: int | None
    session: str | None
    message: str
    file: str | UnsetType = UNSET
    analyzer: str | UnsetType = UNSET
    index: _Index | UnsetType | None = UNSET


class RetractionEvent(Struct, tag="retraction"):
    """A live service's correction has done away with this turn."""

    session: str
    index: _Index
    id: str | int


class DeletedEvent(Struct, tag="deleted"):
    """On a WebSocket: the session was deleted from the server."""

    session: str


AnyEvent = TurnEvent | SummaryEvent | ErrorEvent | RetractionEvent | DeletedEvent

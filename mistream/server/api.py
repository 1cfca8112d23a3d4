"""The routes under /v1. The gate has checked the token before any of them runs."""

import asyncio
from dataclasses import replace
from http import HTTPStatus
from typing import Annotated
from urllib.parse import quote

import msgspec
from fastapi import APIRouter, Path, Query, Request, WebSocket
from fastapi.responses import HTMLResponse, Response
from starlette.requests import HTTPConnection

from mistream.contract import End, Problem, Turn
from mistream.events import error_event
from mistream.report import render
from mistream.server import openapi
from mistream.server.faults import RefusedError
from mistream.server.fragments import listing_with_html
from mistream.server.ledger import NO_SESSION
from mistream.server.monitor import Monitor
from mistream.server.names import session_name
from mistream.server.openapi import answers
from mistream.server.responses import json_response
from mistream.server.sockets import converse
from mistream.server.uploads import MAX_UPLOAD_BYTES, take_in
from mistream.server.viewers import Viewer
from mistream.wire import MAX_RECORD_BYTES, decode_record

Segment = Annotated[str, Path(alias="id", description="The session's name.", examples=["s1"])]
Names = Annotated[list[str], Query(default_factory=list, description="A speaker's name in the file.")]
_MOST = 1 << 62  # SQLite's integers end soon after.

router = APIRouter(prefix="/v1", responses=openapi.FAILURES)


def _monitor(connection: HTTPConnection) -> Monitor:
    monitor: Monitor = connection.app.state.monitor
    return monitor


async def _body(request: Request, limit: int) -> bytes:
    # FastAPI's own limit answers in plain text, and does not name the limit.
    too_large = RefusedError(HTTPStatus.REQUEST_ENTITY_TOO_LARGE, f"this is larger than the limit of {limit >> 20} MB")
    if int(request.headers.get("content-length", 0)) > limit:
        raise too_large
    body = bytearray()
    async for block in request.stream():
        body += block
        if len(body) > limit:
            raise too_large
    return bytes(body)


async def _answer(request: Request, record: Turn | End) -> Response:
    outcome = await _monitor(request).submit(record)
    first, *further = outcome.events
    return json_response(first | {"further": further} if further else first, outcome.status)


async def _stored(monitor: Monitor, session: str) -> tuple[list[bytes], bytes, bool]:
    """A session's events, the summary of just those, and whether it has ended."""
    store = monitor.ledger.store
    events: list[bytes] = []
    while True:
        page, found = await monitor.call(
            lambda first: (store.events(session, first), store.summary(session)), len(events)
        )
        if found is None:
            raise RefusedError(HTTPStatus.NOT_FOUND, NO_SESSION)
        events += page
        if len(events) >= found.turns:
            return events, found.data, found.ended


@router.post(
    "/sessions/{id}/turns",
    responses=answers({"anyOf": [openapi.TURN, openapi.SUMMARY]}),
    openapi_extra=openapi.RECORD_BODY,
)
async def add_turn(request: Request, segment: Segment) -> Response:
    """A record in, its event out. `further` holds any other events that it caused, as a revision can."""
    record = replace(decode_record(await _body(request, MAX_RECORD_BYTES)), session=session_name(segment))
    if isinstance(record, Problem):
        _monitor(request).metrics.records.labels(HTTPStatus.UNPROCESSABLE_ENTITY.value).inc()
        return json_response(error_event(record), HTTPStatus.UNPROCESSABLE_ENTITY)
    return await _answer(request, record)


@router.post("/sessions/{id}/end", responses=answers(openapi.SUMMARY))
async def end_session(request: Request, segment: Segment) -> Response:
    """Gives the summary. It is safe to repeat."""
    return await _answer(request, End(session_name(segment)))


@router.get("/sessions", responses=answers(openapi.LISTING))
async def list_sessions(
    request: Request,
    limit: Annotated[int, Query(ge=1, le=5000)] = 1000,
    offset: Annotated[int, Query(ge=0, le=_MOST)] = 0,
    html: Annotated[bool, Query(include_in_schema=False)] = False,
) -> Response:
    """Live sessions first, and then the newest."""
    monitor = _monitor(request)
    listing = await monitor.call(monitor.ledger.store.listing, limit, offset)
    return json_response(await asyncio.to_thread(listing_with_html, listing) if html else listing)


@router.get("/sessions/{id}", responses=answers(openapi.SESSION))
async def get_session(request: Request, segment: Segment) -> Response:
    """Each turn's latest event, and the summary so far."""
    events, summary, ended = await _stored(_monitor(request), session_name(segment))
    return json_response({"events": list(map(msgspec.Raw, events)), "summary": msgspec.Raw(summary), "ended": ended})


@router.get("/sessions/{id}/report", responses={200: {"content": {"text/html": {}}}}, response_class=Response)
async def get_report(request: Request, segment: Segment) -> Response:
    """The self-contained feedback page."""
    session = session_name(segment)
    async with request.app.state.reports.place() as head, head:
        events, summary, _ = await _stored(_monitor(request), session)
        page = await asyncio.to_thread(render, map(msgspec.json.decode, [*events, summary]))
    return HTMLResponse(
        page, headers={"Content-Disposition": f"attachment; filename*=UTF-8''{quote(session, '')}.html"}
    )


@router.delete("/sessions/{id}", status_code=HTTPStatus.NO_CONTENT)
async def delete_session(request: Request, segment: Segment) -> Response:
    """Removes the session, and overwrites its speech in the store's files."""
    monitor = _monitor(request)
    deleted = await monitor.delete(session_name(segment))
    if not await monitor.call(monitor.ledger.store.wipe):
        message = "the session is deleted, but its speech cannot be wiped until another program stops reading the store"
        raise RefusedError(HTTPStatus.SERVICE_UNAVAILABLE, message)
    if not deleted:
        raise RefusedError(HTTPStatus.NOT_FOUND, NO_SESSION)
    return Response(status_code=HTTPStatus.NO_CONTENT)


@router.post("/uploads", responses=answers(openapi.UPLOADED), openapi_extra=openapi.FILE_BODY)
async def upload(
    request: Request,
    filename: Annotated[str, Query(description="Its extension tells the format.", examples=["visit.txt"])],
    counselor: Names,
    client: Names,
) -> Response:
    """Analyses a transcript file into new, ended sessions. A name that is taken gets a number."""
    async with request.app.state.uploads.place() as head:
        data = await _body(request, MAX_UPLOAD_BYTES)  # A slow sender holds up no other.
        async with head:
            return json_response(await take_in(_monitor(request), filename, data, counselor, client))


@router.get("/access", responses=answers(openapi.ACCESS))
async def get_access(request: Request) -> Response:
    """What this token may do. The dashboard trades a sign-in link's code for the token here."""
    key = request.state.key
    return json_response({"token": key.token, "write": key.write, "stored": bool(_monitor(request).ledger.store.path)})


@router.websocket("/sessions/{id}/stream")
async def stream(
    socket: WebSocket,
    segment: Segment,
    since: Annotated[int | None, Query(ge=0, le=_MOST)] = None,
    summaries: bool = False,
    html: bool = False,
) -> None:
    await converse(socket, _monitor(socket), session_name(segment), since, Viewer(summaries, html))

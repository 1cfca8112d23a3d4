"""A session's WebSocket: records come in, and the session's events go out."""

import asyncio
import contextlib
from collections import deque
from dataclasses import replace

from starlette import status
from starlette.websockets import WebSocket, WebSocketDisconnect, WebSocketState

from mistream.contract import Problem
from mistream.events import error_event
from mistream.server.faults import explained
from mistream.server.fragments import event_with_html
from mistream.server.ledger import Outcome
from mistream.server.monitor import Monitor
from mistream.server.viewers import Viewer, summary_so_far
from mistream.wire import decode_record

_PROTOCOL = "mistream"
_UNANSWERED = 32  # records, after which the socket is not read
_LARGE_BYTES = 10_000  # of an event that is worth rendering off the event loop
_UNSENT_BYTES = 1 << 20  # of answers, likewise


async def _receive(socket: WebSocket, monitor: Monitor, session: str, viewer: Viewer) -> None:
    await viewer.caught_up.wait()  # A turn taken sooner could come twice: among the stored ones, and as its answer.
    unanswered: deque[asyncio.Future[Outcome]] = deque()
    number = 0
    while (message := await socket.receive())["type"] == "websocket.receive":
        number += 1
        record = decode_record(message.get("bytes") or (message.get("text") or "").encode(), number)
        if not socket.state.key.write:
            record = Problem("an observer's token can only read", number)
        record = replace(record, session=session)
        # Answers keep the order of the records, so a bad record's waits for those before it.
        while unanswered and (unanswered[0].done() or isinstance(record, Problem) or len(unanswered) >= _UNANSWERED):
            await unanswered.popleft()
        while viewer.unsent_bytes > _UNSENT_BYTES:
            await asyncio.sleep(0.05)
        if isinstance(record, Problem):
            viewer.tell([error_event(record)])
        else:
            unanswered.append(await monitor.submit_patiently(record, viewer))


async def _send(socket: WebSocket, monitor: Monitor, session: str, viewer: Viewer, since: int | None) -> None:
    async def send(data: bytes) -> None:
        if socket.application_state != WebSocketState.CONNECTED:
            return
        if viewer.html:
            large = len(data) > _LARGE_BYTES
            data = await asyncio.to_thread(event_with_html, data) if large else event_with_html(data)
        # A sender that has hung up may have left records behind, so only the receiving side ends the conversation.
        with contextlib.suppress(WebSocketDisconnect):
            await socket.send_text(data.decode())
        await asyncio.sleep(0)  # Sending need not yield, and a backlog must not hold the event loop.

    told = 0  # Turns before this index were among the stored ones.
    if since is not None:
        async for event in monitor.events(session, since):
            await send(event)
            told = since = since + 1
        if viewer.summaries and (found := await monitor.call(monitor.ledger.store.summary, session)):
            await send(found.data if found.ended else summary_so_far(found.data).data)
    viewer.caught_up.set()
    while True:
        message = await viewer.get()
        if message.index is None or message.index >= told:
            await send(message.data)
        if message.data.startswith(b'{"type":"deleted"'):
            told = 0


async def converse(socket: WebSocket, monitor: Monitor, session: str, since: int | None, viewer: Viewer) -> None:
    # Watching starts before the stored events are read, so that nothing falls between the two.
    with monitor.audience.watching(session, viewer):
        await socket.accept(_PROTOCOL if _PROTOCOL in socket.scope["subprotocols"] else None)
        tasks = [
            asyncio.create_task(_receive(socket, monitor, session, viewer)),
            asyncio.create_task(_send(socket, monitor, session, viewer, since)),
            asyncio.create_task(viewer.dropped.wait()),
        ]
        try:
            done, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
        finally:
            for task in tasks:
                task.cancel()
    errors = [error for task in done if (error := task.exception())]
    for error in errors:
        explained(error)
    if errors or viewer.dropped.is_set():
        with contextlib.suppress(TimeoutError, WebSocketDisconnect, RuntimeError):
            await asyncio.wait_for(socket.close(status.WS_1013_TRY_AGAIN_LATER, "connect again with ?since="), 5)

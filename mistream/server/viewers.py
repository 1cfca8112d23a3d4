"""Hands each session's events to those who watch it, without ever waiting for them."""

import asyncio
import contextlib
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass

import msgspec

from mistream.contract import Event

_BEHIND_BYTES = 8 << 20


@dataclass(frozen=True, slots=True)
class Message:
    data: bytes
    index: int | None = None  # of a turn that is told for the first time


def summary_so_far(summary: bytes) -> Message:
    return Message(summary.removesuffix(b"}") + b',"open":true}')


class Viewer:
    """One socket's unsent messages. Once it is too far behind it gets no more, and has to connect again."""

    def __init__(self, summaries: bool = False, html: bool = False) -> None:
        self.summaries = summaries  # whether it wants the summary so far after each change
        self.html = html
        self.caught_up = asyncio.Event()  # It has had the stored turns that it asked for.
        self.dropped = asyncio.Event()
        self.unsent_bytes = 0
        self._unsent: deque[Message] = deque()
        self._ready = asyncio.Event()

    def put(self, message: Message) -> None:
        if self.unsent_bytes > _BEHIND_BYTES:
            self._unsent.clear()
            self.dropped.set()
        else:
            self.unsent_bytes += len(message.data)
            self._unsent.append(message)
            self._ready.set()

    def tell(self, events: list[Event]) -> None:
        for event in events:
            self.put(Message(msgspec.json.encode(event)))

    async def get(self) -> Message:
        while not self._unsent:
            self._ready.clear()
            await self._ready.wait()
        message = self._unsent.popleft()
        self.unsent_bytes -= len(message.data)
        return message


class Audience:
    def __init__(self) -> None:
        self._viewers: dict[str, set[Viewer]] = {}
        self.size = 0

    @contextlib.contextmanager
    def watching(self, session: str, viewer: Viewer) -> Iterator[None]:
        self._viewers.setdefault(session, set()).add(viewer)
        self.size += 1
        try:
            yield
        finally:
            self.size -= 1
            self._viewers[session].remove(viewer)
            if not self._viewers[session]:
                del self._viewers[session]

    def publish(self, session: str, events: list[Event], summary: bytes | None, sender: Viewer | None) -> None:
        """The sender has had its own answer, so it gets only the summary."""
        viewers = self._viewers.get(session, set())
        if others := viewers - {sender}:
            for event in events:
                new = event["type"] == "turn" and not (event.get("revised") or event.get("partial"))
                message = Message(msgspec.json.encode(event), event["index"] if new else None)
                for viewer in others:
                    viewer.put(message)
        for viewer in viewers:
            if summary and viewer.summaries:
                viewer.put(summary_so_far(summary))

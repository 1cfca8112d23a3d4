"""The one queue in front of the ledger, which works on a thread of its own and takes whatever is waiting."""

import asyncio
import contextlib
import math
import time
from collections import Counter, deque
from collections.abc import AsyncIterator, Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from http import HTTPStatus

from mistream.contract import End, Turn
from mistream.server.faults import RefusedError, explained
from mistream.server.ledger import Ledger, Outcome, refusal
from mistream.server.metrics import Metrics
from mistream.server.viewers import Audience, Viewer

MAX_WAITING = 4096  # records
MAX_WAITING_OF_SESSION = 256
_MAX_WAITING_CHARACTERS = 16 << 20
_MAX_CALLS = 2048
_MAX_IN_MEMORY = 2000  # sessions
_BATCH_RECORDS = 64
_BATCH_CHARACTERS = 50_000
_TIDY_SECONDS = 30
_BUSY = "the server is busy; try again shortly"


@dataclass(slots=True)
class _Waiting:
    record: Turn | End
    characters: int
    sender: Viewer | None
    arrived: float
    outcome: asyncio.Future[Outcome]


class Monitor:
    """Use it from the event loop, within `running`."""

    def __init__(self, ledger: Ledger, idle_seconds: float = 300, retain_seconds: float = math.inf) -> None:
        self.ledger = ledger
        self.audience = Audience()
        self.metrics = Metrics(ledger.engine)
        self._idle_seconds = idle_seconds
        self._retain_seconds = retain_seconds
        self._in_memory = min(_MAX_IN_MEMORY, max(0, ledger.engine.config.max_sessions - _BATCH_RECORDS))
        self._thread = ThreadPoolExecutor(1, "ledger")
        self._calls = 0
        self._waiting: deque[_Waiting] = deque()
        self._of_session: Counter[str] = Counter()
        self._characters = 0
        self._work = asyncio.Event()
        self.metrics.waiting.set_function(lambda: len(self._waiting))
        self.metrics.viewers.set_function(lambda: self.audience.size)

    @contextlib.asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        await self._tidy()
        with contextlib.closing(self.ledger.store), self._thread:
            async with asyncio.TaskGroup() as group:
                tasks = [group.create_task(self._pump()), group.create_task(self._keep_tidy())]
                yield
                for task in tasks:
                    task.cancel()

    def _on_thread[Value](self, function: Callable[..., Value], *arguments: object) -> asyncio.Future[Value]:
        return asyncio.get_running_loop().run_in_executor(self._thread, function, *arguments)

    async def call[Value](self, function: Callable[..., Value], *arguments: object) -> Value:
        """Runs one of the ledger's or the store's methods between two batches."""
        if self._calls >= _MAX_CALLS:
            raise RefusedError(HTTPStatus.SERVICE_UNAVAILABLE, _BUSY)
        self._calls += 1
        try:
            return await self._on_thread(function, *arguments)
        finally:
            self._calls -= 1

    def overload(self, session: str) -> RefusedError | None:
        """Why a record of this session would be refused now."""
        if self._of_session[session] >= MAX_WAITING_OF_SESSION:
            return RefusedError(HTTPStatus.TOO_MANY_REQUESTS, "too many of this session's records wait; slow down")
        if len(self._waiting) >= MAX_WAITING or self._characters > _MAX_WAITING_CHARACTERS:
            return RefusedError(HTTPStatus.SERVICE_UNAVAILABLE, _BUSY)
        return None

    def submit(self, record: Turn | End, sender: Viewer | None = None) -> asyncio.Future[Outcome]:
        """Queues a record. Its outcome comes once it is durable."""
        if overload := self.overload(record.session):
            self.metrics.records.labels(overload.status.value).inc()
            raise overload
        characters = len(record.text) + sum(map(len, record.codes or ())) if isinstance(record, Turn) else 0
        item = _Waiting(record, characters, sender, time.monotonic(), asyncio.get_running_loop().create_future())
        self._waiting.append(item)
        self._of_session[record.session] += 1
        self._characters += characters
        self._work.set()
        return item.outcome

    async def submit_patiently(self, record: Turn | End, sender: Viewer | None = None) -> asyncio.Future[Outcome]:
        """As `submit`, for a sender that can be made to wait for room."""
        while self.overload(record.session):
            await asyncio.sleep(0.05)
        return self.submit(record, sender)

    async def events(self, session: str, first: int = 0) -> AsyncIterator[bytes]:
        """A session's stored events, from an index on."""
        while events := await self.call(self.ledger.store.events, session, first):
            first += len(events)
            for event in events:
                yield event

    async def delete(self, session: str, unchanged_since: float = math.inf) -> bool:
        if deleted := await self.call(self.ledger.delete, session, unchanged_since):
            self.audience.publish(session, [{"type": "deleted", "session": session}], None, None)
        return deleted

    def _take(self) -> list[_Waiting]:
        batch: list[_Waiting] = []
        characters = 0
        while self._waiting and len(batch) < _BATCH_RECORDS and characters < _BATCH_CHARACTERS:
            item = self._waiting.popleft()
            batch.append(item)
            characters += item.characters
            self._of_session[item.record.session] -= 1
            if not self._of_session[item.record.session]:
                del self._of_session[item.record.session]
        self._characters -= characters
        return batch

    def _unload(self) -> None:
        self.metrics.sessions.set(self.ledger.unload(self._idle_seconds, self._in_memory))

    def _apply(self, records: list[Turn | End]) -> list[Outcome]:
        try:
            return self.ledger.apply(records)
        except Exception as error:
            fault = explained(error)
            if len(records) > 1 and fault.status == HTTPStatus.INTERNAL_SERVER_ERROR:
                return [outcome for record in records for outcome in self._apply([record])]  # One may be at fault.
            return [refusal(fault.status, str(fault), record) for record in records]
        finally:
            self._unload()

    async def _pump(self) -> None:
        while await self._work.wait():
            self._work.clear()
            while batch := self._take():
                outcomes = await self._on_thread(self._apply, [item.record for item in batch])
                self.metrics.batches.observe(len(batch))
                for item, outcome in zip(batch, outcomes, strict=True):
                    if item.sender:
                        item.sender.tell(outcome.events)
                    self.audience.publish(item.record.session, outcome.news, outcome.summary, item.sender)
                    self.metrics.records.labels(outcome.status.value).inc()
                    self.metrics.seconds.observe(time.monotonic() - item.arrived)
                    if not item.outcome.cancelled():
                        item.outcome.set_result(outcome)

    async def _tidy(self) -> None:
        try:
            await self.call(self._unload)
            oldest = time.time() - self._retain_seconds
            for session in await self.call(self.ledger.store.unchanged_since, oldest):
                await self.delete(session, oldest)
            await self.call(self.ledger.store.wipe)
        except Exception as error:  # The next round tries again.
            explained(error)

    async def _keep_tidy(self) -> None:
        while True:
            await asyncio.sleep(max(0.1, min(_TIDY_SECONDS, self._idle_seconds / 2, self._retain_seconds / 2)))
            await self._tidy()

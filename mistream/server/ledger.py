"""Keeps the engine and the store in step: the stored turns are the truth, and the engine's sessions are a cache."""

import hashlib
import itertools
import math
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from http import HTTPStatus
from importlib.metadata import version

import msgspec

from mistream.contract import End, Event, Problem, Record, Turn
from mistream.engine import Engine
from mistream.errors import InputError, UsageError
from mistream.events import error_event
from mistream.reading.language import LanguageGate, language_problem
from mistream.roles import label_key, role_word
from mistream.server.store import Store, Stored
from mistream.session import REACH

NO_SESSION = "there is no session of this name"
_LANGUAGE_TURNS = 50  # A session's first turns settle its language.
_SNAPSHOT_EVERY = 64  # turns, which is the most that are replayed when a session comes back


@dataclass(slots=True)
class Outcome:
    """What became of one record."""

    events: list[Event] = field(default_factory=list)  # for its sender
    status: HTTPStatus = HTTPStatus.OK
    news: list[Event] = field(default_factory=list)  # for everyone else who watches its session
    summary: bytes | None = None  # on a batch's last change to a session that stays open


def refusal(status: HTTPStatus, message: str, record: Turn | End) -> Outcome:
    return Outcome([error_event(Problem(message, record.line, record.session))], status)


def _turn_of(event: Event) -> Turn:
    return msgspec.convert(event, Turn)


def _repeats(turn: Turn, event: Event) -> bool:
    role = role_word(label_key(turn.role or "")) or event["role"]
    return replace(turn, speaker=turn.speaker or turn.role, role=role) == _turn_of(event)


class _Batch:
    """One transaction's records. New turns wait, so that the engine gets as many at once as it can."""

    def __init__(self, ledger: Ledger) -> None:
        self._engine, self._store, self._analysis = ledger.engine, ledger.store, ledger.analysis
        self._language, self._from_file = ledger.language, ledger.from_file
        self._sessions: dict[str, Stored | None] = {}
        self._waiting: list[tuple[Record, Outcome]] = []
        self._waiting_ids: set[tuple[str, str | int | None]] = set()
        self._changed: dict[str, tuple[Stored, Outcome]] = {}

    def add(self, record: Turn | End) -> Outcome:
        if isinstance(record, End):
            self._run()
            return self._end(record)
        if (record.session, record.id) in self._waiting_ids:
            self._run()
        session = self._session(record.session)
        known = None
        if session and record.id is not None and not record.partial:
            known = self._store.event_with_id(session, record.id)
        if known and _repeats(record, known):
            return Outcome([known])
        if session and session.ended:
            return refusal(HTTPStatus.CONFLICT, "this session has ended; use another name, or delete it first", record)
        if session and known:
            self._run()
            if session.turns - known["index"] > REACH:
                message = f"this `id` is of a turn more than {REACH} turns back, which can no longer be revised"
                return refusal(HTTPStatus.CONFLICT, message, record)
        outcome = self._open(session) if session else Outcome()
        self._waiting.append((record if record.session in self._from_file else self._language.check(record), outcome))
        if known:
            self._run()
        elif record.id is not None and not record.partial:
            self._waiting_ids.add((record.session, record.id))
        return outcome

    def finish(self) -> None:
        self._run()
        for name, (session, outcome) in self._changed.items():
            # The key spreads the snapshots of sessions that began together.
            if len({(turns + session.key) // _SNAPSHOT_EVERY for turns in (session.turns, session.snapshot_turns)}) > 1:
                self._store.save_snapshot(session, self._engine.snapshot(name))
                session.snapshot_turns = session.turns
            outcome.summary = msgspec.json.encode(self._engine.summary(name))
            self._store.save(session, outcome.summary)

    def _session(self, name: str) -> Stored | None:
        if name not in self._sessions:
            self._sessions[name] = self._store.session(name)
        return self._sessions[name]

    def _run(self) -> None:
        replies = self._engine.replies([turn for turn, _ in self._waiting])
        for (turn, outcome), events in zip(self._waiting, replies, strict=True):
            outcome.events = events
            if not isinstance(turn, Turn) or events[0]["type"] == "error":
                outcome.status = HTTPStatus.UNPROCESSABLE_ENTITY
                continue
            outcome.news += events
            if turn.partial:
                continue
            session = self._session(turn.session) or self._store.create(turn.session, self._analysis)
            self._sessions[turn.session] = session
            self._changed[turn.session] = session, outcome
            session.turns = max(session.turns, events[0]["index"] + 1)
            if events[0]["index"] < session.snapshot_turns:
                session.snapshot_turns = 0
            for event in events:
                if event["type"] == "turn":
                    self._store.save_event(session, event)
        self._waiting.clear()
        self._waiting_ids.clear()

    def _end(self, record: End) -> Outcome:
        session = self._session(record.session)
        if session is None:
            return refusal(HTTPStatus.NOT_FOUND, NO_SESSION, record)
        if session.ended and (found := self._store.summary(session.name)):
            return Outcome([msgspec.json.decode(found.data)])
        outcome = self._open(session)
        outcome.events = self._engine.feed(record)
        outcome.news += outcome.events
        session.ended, session.snapshot_turns = True, 0
        self._changed.pop(session.name, None)
        self._store.save_snapshot(session, b"")
        self._store.save(session, msgspec.json.encode(outcome.events[0]))
        return outcome

    def _stored_turns(self, name: str, first: int) -> Iterator[Turn]:
        while events := self._store.events(name, first):
            first += len(events)
            yield from (_turn_of(msgspec.json.decode(event)) for event in events)

    def _open(self, session: Stored) -> Outcome:
        """Brings a session back into the engine. If another analysis gave its events, they are given anew."""
        outcome = Outcome()
        if session.name in self._engine.sessions:
            return outcome
        if stale := session.analysis != self._analysis:
            session.analysis, session.snapshot_turns = self._analysis, 0
            self._changed[session.name] = session, outcome
        try:
            if session.snapshot_turns:
                self._engine.restore(self._store.snapshot(session))
        except UsageError:  # A snapshot only saves time.
            session.snapshot_turns = 0
        for turn in itertools.islice(self._stored_turns(session.name, 0), _LANGUAGE_TURNS):
            self._language.check(turn)
        for event, *_ in self._engine.replies(self._stored_turns(session.name, session.snapshot_turns)):
            if event["type"] == "error":
                raise InputError(event["message"])
            if stale:
                self._store.save_event(session, event)
                outcome.news.append(event | {"revised": True})
        return outcome


class Ledger:
    """Use it from one thread at a time."""

    def __init__(self, engine: Engine, store: Store) -> None:
        self.engine = engine
        self.store = store
        # With no session open, a snapshot holds just its format, the model and the analyzers' state versions.
        parts = [version("mistream"), engine.snapshot(), engine.analyzers, engine.config.options]
        parts += engine.plugins.items()
        self.analysis = hashlib.sha256(repr(parts).encode()).hexdigest()[:16]
        self.language = LanguageGate()
        self.from_file: set[str] = set()  # sessions being uploaded, whose language was judged as a whole
        self._used: dict[str, float] = {}  # when each session in memory last had a record, oldest first

    def warm_up(self) -> None:
        """Loads the language detector, which would otherwise hold up every session at the first doubtful turn."""
        language_problem([Turn("uno dos tres cuatro cinco seis siete ocho nueve diez")])

    def apply(self, records: Sequence[Turn | End]) -> list[Outcome]:
        """Analyses and stores all the records or, with an exception, none."""
        names = {record.session for record in records}
        try:
            with self.store.transaction():
                batch = _Batch(self)
                outcomes = [batch.add(record) for record in records]
                batch.finish()
        except BaseException:
            for name in names:
                self._forget(name)
            raise
        for name in names:
            if name in self.engine.sessions:
                self._used.pop(name, None)
                self._used[name] = time.monotonic()
            else:
                self._forget(name)
        return outcomes

    def _forget(self, name: str) -> None:
        self.engine.forget(name)
        self.language.check(End(name))
        self._used.pop(name, None)

    def unload(self, idle_seconds: float, keep: int) -> int:
        """Takes idle sessions out of memory, and the longest idle of those beyond `keep`. Gives how many stay."""
        while self._used:
            name, used = next(iter(self._used.items()))
            if len(self._used) <= keep and time.monotonic() - used < idle_seconds:
                break
            self._forget(name)
        return len(self._used)

    def delete(self, name: str, unchanged_since: float = math.inf) -> bool:
        self._forget(name)
        return self.store.delete(name, unchanged_since)

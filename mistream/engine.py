"""The engine: takes records, keeps every session's state, and gives events."""

import contextlib
import copy
import itertools
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from os import PathLike
from typing import Any

import msgspec

from mistream.bundle import open_bundle
from mistream.config import Config, load_config
from mistream.contract import DEFAULT_SESSION, AnalyzerSpec, End, Event, Problem, Record, Turn
from mistream.errors import InputError, UsageError
from mistream.events import error_event, failure_events, turn_event
from mistream.pipeline import Job, Pipeline, Timing
from mistream.registry import choose_analyzers
from mistream.roles import named_roles, with_role
from mistream.runtime import Runtime
from mistream.session import Remembered, Session
from mistream.snapshot import dump_sessions, load_sessions
from mistream.wire import check_record

_CHUNK_RECORDS = 2048
_CHUNK_CHARACTERS = 200_000

Input = Record | Mapping[str, Any]


@dataclass
class _Batch:
    """Turns that wait for the analyzers. Each has a reply, which is filled in when they have run."""

    pipeline: Pipeline
    waiting: list[tuple[Job, Remembered | None, list[Event]]] = field(default_factory=list)

    def add(self, session: Session, turn: Turn) -> list[Event]:
        index = session.turns
        entry = None if turn.partial else session.count(turn)
        reply: list[Event] = []
        self.waiting.append((Job(turn, index, session.states, entry.states if entry else None), entry, reply))
        return reply

    def run(self) -> None:
        if not self.waiting:
            return
        self.pipeline.run([job for job, _, _ in self.waiting])
        for job, entry, reply in self.waiting:
            reply.append(turn_event(job.turn, job.index, job.results))
            if entry:
                entry.event = msgspec.json.encode(reply[0])
            if job.failures:
                reply += failure_events(job.failures, job.turn.session, job.turn.line, job.index)
        self.waiting.clear()


def _chunks(records: Iterable[Input]) -> Iterator[list[Record]]:
    chunk: list[Record] = []
    characters = 0
    for record in map(check_record, records):
        chunk.append(record)
        characters += len(record.text) if isinstance(record, Turn) else 0
        if len(chunk) == _CHUNK_RECORDS or characters > _CHUNK_CHARACTERS:
            yield chunk
            chunk, characters = [], 0
    yield chunk


class Engine:
    """Analyses the turns of any number of interleaved sessions. Use one engine from one thread at a time.

    `config` is a `Config` or a YAML file, and `settings` are its fields. `analyzers` run beside the plugins' own.
    """

    def __init__(
        self,
        config: Config | str | PathLike[str] | None = None,
        *,
        analyzers: Iterable[AnalyzerSpec] = (),
        **settings: Any,
    ) -> None:
        self.config = load_config(config, **settings)
        self._named = named_roles(self.config.counselor, self.config.client)
        self.bundle = open_bundle(self.config.model)
        lacks = self.bundle.manifest.lacks
        if wanted := lacks.keys() & self.config.enabled:
            raise UsageError(f"the model {self.model} has no {min(wanted)} analyzer: {lacks[min(wanted)]}")
        disabled = {*self.config.disable, *lacks}
        choice = choose_analyzers(self.config.enabled, disabled, analyzers)
        self.analyzers = [spec.name for spec in choice.specs]
        self.plugins = choice.plugins
        if stray := self.config.options.keys() - {*self.analyzers, *disabled}:
            raise UsageError(f"there are options for {min(stray)}, which is not running; enable it or remove them")
        self.runtime = Runtime(self.config.device, self.config.threads)
        self._pipeline = Pipeline(choice, self.bundle, self.runtime, self.config.options)
        self._sessions: dict[str, Session] = {}

    @property
    def model(self) -> str:
        """The bundle's name and fingerprint."""
        return self.bundle.fingerprint

    @property
    def sessions(self) -> Iterable[str]:
        """The names of the open sessions, oldest first."""
        return self._sessions.keys()

    @property
    def timings(self) -> dict[str, Timing]:
        """Each analyzer's `turns` and `seconds` since the engine started."""
        return self._pipeline.timings

    def feed(self, records: Input | Iterable[Input]) -> list[Event]:
        """The events for these records, in their order. A bad record gives an error event, never an exception."""
        if isinstance(records, Turn | End | Problem | Mapping | str | bytes):
            records = [records]
        return [event for reply in self.replies(records) for event in reply]

    def replies(self, records: Iterable[Input]) -> Iterator[list[Event]]:
        """As `feed`, but with each record's events apart, and a bounded chunk of records at a time."""
        for chunk in _chunks(records):
            batch = _Batch(self._pipeline)
            replies = [self._reply(record, batch) for record in chunk]
            batch.run()
            yield from replies

    def run(self, records: Iterable[Input]) -> Iterator[Event]:
        """Feeds a whole transcript, and then ends every open session."""
        yield from itertools.chain.from_iterable(self.replies(records))
        for session in list(self._sessions):
            yield from self.end(session)

    def end(self, session: str = DEFAULT_SESSION) -> list[Event]:
        """Closes a session. Its summary is the first event."""
        return self.feed(End(session))

    def summary(self, session: str = DEFAULT_SESSION) -> Event:
        """An open session's summary so far."""
        return self._summary(session, None)[0]

    def snapshot(self, *sessions: str) -> bytes:
        """These open sessions, or all of them, as JSON. Where records have ids, it holds their recent speech."""
        chosen = {name: self._open(name) for name in sessions} or self._sessions
        return dump_sessions(chosen, self.model, self._pipeline.state_versions)

    def restore(self, snapshot: bytes | str) -> None:
        """Opens a snapshot's sessions, in place of any with the same names."""
        sessions = load_sessions(snapshot, self.bundle, self._pipeline)
        self._make_room(sum(name not in self._sessions for name in sessions))
        self._sessions |= sessions

    def forget(self, session: str) -> None:
        """Drops a session, if it is open, without a summary."""
        self._sessions.pop(session, None)

    def twin(self, only: str | None = None) -> Engine:
        """An engine with no open session, which shares this one's loaded models and analyzers, or `only` one."""
        twin = copy.copy(self)
        twin._sessions = {}
        if only:
            twin.analyzers, twin._pipeline = [only], self._pipeline.only(only)
        return twin

    @contextlib.contextmanager
    def interrupting(self) -> Iterator[None]:
        """Meanwhile, its twins at work in other threads soon raise KeyboardInterrupt, and are of no more use."""
        self._pipeline.interrupted = True
        try:
            yield
        finally:
            self._pipeline.interrupted = False

    def _open(self, name: str) -> Session:
        if name not in self._sessions:
            raise InputError("no session of this name is open")
        return self._sessions[name]

    def _make_room(self, count: int) -> None:
        if len(self._sessions) + count > self.config.max_sessions:
            raise InputError(f"the limit of {self.config.max_sessions:,} open sessions is reached; end some first")

    def _reply(self, record: Record, batch: _Batch) -> list[Event]:
        if isinstance(record, Problem):
            return [error_event(record)]
        try:
            if isinstance(record, Turn):
                return self._turn(record, batch)
            batch.run()
            events = self._summary(record.session, record.line)
            self.forget(record.session)
            return events
        except InputError as error:
            return [error_event(Problem(str(error), record.line, record.session))]

    def _summary(self, name: str, line: int | None) -> list[Event]:
        session = self._open(name)
        results, failures, off = self._pipeline.summarize(session.states)
        summary = {"type": "summary", "session": name, "turns": session.turns, "model": self.model, "results": results}
        if off:
            summary["switched_off"] = off
        return [summary, *failure_events(failures, name, line, None)]

    def _turn(self, turn: Turn, batch: _Batch) -> list[Event]:
        session = self._sessions.get(turn.session)
        if session is None:
            self._make_room(1)
            session = Session(dict(self._pipeline.initial_states))
        turn = with_role(turn, self._named, session.speakers)
        if not turn.partial:
            self._sessions[turn.session] = session
        place = session.find(turn)
        if place is None:
            return batch.add(session, turn)
        batch.run()
        if session.history[place].turn == turn:
            return [msgspec.json.decode(session.history[place].event)]
        return self._revise(session, place, turn)

    def _revise(self, session: Session, place: int, turn: Turn) -> list[Event]:
        """Replays the session with one turn changed, and gives that turn and the later ones whose results moved."""
        index = session.history[place].index
        replayed, olds = session.rewound(place)
        olds = [old for old in olds if old.index <= index or not turn.partial]
        batch = _Batch(self._pipeline)
        replies = [batch.add(replayed, turn if old.index == index else old.turn) for old in olds]
        batch.run()
        if turn.partial:
            return replies[-1]
        self._sessions[turn.session] = replace(replayed, replaying=False)
        events = []
        for old, new, reply in zip(olds, replayed.history[-len(olds) :], replies, strict=True):
            moved = old.index > index and msgspec.json.decode(old.event)["results"] != reply[0]["results"]
            if moved or old.index == index:
                reply[0]["revised"] = True
                events += reply
            new.event = msgspec.json.encode(reply[0]) if moved or old.index == index else old.event
        return events

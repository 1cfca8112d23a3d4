"""The store: sessions and their events in SQLite. Use it from one thread at a time."""

import contextlib
import math
import os
import sqlite3
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import filelock
import msgspec

from mistream.contract import Event
from mistream.errors import UsageError
from mistream.server.layout import APPLICATION_ID, PAGE_BYTES, SCHEMA_VERSION, lay_out

_MEMORY_BYTES = 1 << 30  # of a store without a file
_READ_BYTES = 1 << 19  # of events at a time, so that reading a long session holds up no live one
LIVE_SECONDS = 600  # since its last turn, within which an open session is live


@dataclass(slots=True)
class Stored:
    """A session's row."""

    key: int
    name: str
    turns: int
    ended: bool
    analysis: str  # stands for the model, analyzers and options that gave its events
    snapshot_turns: int  # how many turns its snapshot has seen; 0 without a snapshot that can be used


@dataclass(frozen=True, slots=True)
class Summary:
    data: bytes  # the event
    turns: int
    ended: bool


class Store:
    """Without a path it lies in memory and keeps nothing."""

    def __init__(self, path: Path | None) -> None:
        self.path = path
        self._unwiped = True  # A crash may have come between a deletion and its wipe.
        with contextlib.ExitStack() as stack:
            try:
                if path:
                    _claim(path.resolve(), stack)
                self._db = sqlite3.connect(path or ":memory:", timeout=1, isolation_level=None, check_same_thread=False)
                stack.callback(self._db.close)
                self._prepare()
            except filelock.Timeout:
                raise UsageError(f"{path} is in use by another server; stop it, or pass --store FILE") from None
            except (OSError, sqlite3.Error) as error:
                raise UsageError(f"{path} cannot be the store: {getattr(error, 'strerror', error)}") from None
            self._held = stack.pop_all()

    def close(self) -> None:
        self._held.close()

    def _value(self, query: str, *values: object) -> Any:
        row = self._db.execute(query, values).fetchone()
        return row and row[0]

    def _prepare(self) -> None:
        new = not self._value("SELECT count(*) FROM sqlite_master")
        if not new and self._value("PRAGMA application_id") != APPLICATION_ID:
            raise UsageError(f"{self.path} is another program's database; pass --store with a new file")
        if (version := self._value("PRAGMA user_version")) > SCHEMA_VERSION:
            raise UsageError(f"{self.path} has schema {version} and this mistream reads {SCHEMA_VERSION}; upgrade it")
        if self.path:
            for file in filter(Path.exists, (Path(f"{self.path.resolve()}{end}") for end in ("", "-wal", "-shm"))):
                file.chmod(0o600)
        self._db.executescript(f"""
            PRAGMA page_size = {PAGE_BYTES};
            PRAGMA journal_mode = WAL;
            PRAGMA wal_autocheckpoint = 4000;
            PRAGMA synchronous = FULL;
            PRAGMA fullfsync = ON;
            PRAGMA secure_delete = ON;
            PRAGMA temp_store = MEMORY;
            PRAGMA cache_size = -4000;
        """)
        if not self.path:
            self._db.execute(f"PRAGMA max_page_count = {_MEMORY_BYTES // PAGE_BYTES}")
        lay_out(self._db, 0 if new else version)
        self._db.execute("PRAGMA foreign_keys = ON")

    @contextlib.contextmanager
    def transaction(self) -> Iterator[None]:
        """When it ends without an error, its writes are on the disk."""
        with self._db:
            self._db.execute("BEGIN")
            yield

    def session(self, name: str) -> Stored | None:
        query = """
            SELECT key, name, turns, ended, analysis, snapshot_turns FROM keys JOIN sessions USING (key) WHERE name = ?
        """
        row = self._db.execute(query, (name,)).fetchone()
        return Stored(*row) if row else None

    def create(self, name: str, analysis: str) -> Stored:
        query = "INSERT INTO sessions VALUES (NULL, :now, :now, 0, 0, :analysis, 0)"
        key = self._db.execute(query, {"now": time.time(), "analysis": analysis}).lastrowid
        self._db.execute("INSERT INTO names (session, name) VALUES (?, ?)", (key, name))
        return Stored(key or 0, name, 0, False, analysis, 0)

    def save(self, session: Stored, summary: bytes) -> None:
        self._db.execute(
            "UPDATE sessions SET updated = ?, turns = ?, ended = ?, analysis = ?, snapshot_turns = ? WHERE key = ?",
            (time.time(), session.turns, session.ended, session.analysis, session.snapshot_turns, session.key),
        )
        self._db.execute(
            "INSERT INTO summaries (session, summary) VALUES (?, ?) "
            "ON CONFLICT (session) DO UPDATE SET summary = excluded.summary",
            (session.key, summary),
        )

    def save_event(self, session: Stored, event: Event) -> None:
        self._db.execute(
            "INSERT INTO turns (session, number, id_digest, event) "
            "SELECT key, ?, digest(?, salt), ? FROM keys WHERE key = ? "
            "ON CONFLICT (session, number) DO UPDATE SET event = excluded.event",
            (
                event["index"],
                msgspec.json.encode(event["id"]) if "id" in event else None,
                msgspec.json.encode(event),
                session.key,
            ),
        )

    def save_snapshot(self, session: Stored, snapshot: bytes) -> None:
        self._db.execute("REPLACE INTO snapshots (session, snapshot) VALUES (?, ?)", (session.key, snapshot))

    def snapshot(self, session: Stored) -> bytes:
        return bytes(self._value("SELECT snapshot FROM snapshots WHERE session = ?", session.key))

    def summary(self, name: str) -> Summary | None:
        query = """
            SELECT summary, turns, ended FROM keys JOIN sessions USING (key) JOIN summaries ON key = session
            WHERE name = ?
        """
        row = self._db.execute(query, (name,)).fetchone()
        return Summary(row[0], row[1], bool(row[2])) if row else None

    def event_with_id(self, session: Stored, turn_id: str | int) -> Event | None:
        query = "SELECT event FROM keys JOIN turns ON key = session WHERE key = ? AND id_digest = digest(?, salt)"
        data = self._value(query, session.key, msgspec.json.encode(turn_id))
        return msgspec.json.decode(data, type=Event) if data else None

    def events(self, name: str, first: int) -> list[bytes]:
        """Some events from index `first` on; none only if there are no more."""
        query = "SELECT event FROM turns JOIN keys ON key = session WHERE name = ? AND number >= ? ORDER BY number"
        events, size = [], 0
        with contextlib.closing(self._db.execute(query, (name, first))) as rows:
            for (event,) in rows:
                events.append(event)
                if (size := size + len(event)) > _READ_BYTES:
                    break
        return events

    def listing(self, limit: int, offset: int) -> dict[str, Any]:
        """Live sessions first, and then the newest."""
        query = """
            SELECT name, started, updated, turns, ended, live, summary FROM (
                SELECT *, NOT ended AND updated > :live AS live FROM sessions
                ORDER BY live DESC, key DESC LIMIT :limit OFFSET :offset
            ) JOIN keys USING (key) JOIN summaries ON key = session ORDER BY live DESC, key DESC
        """
        since = time.time() - LIVE_SECONDS
        rows = self._db.execute(query, {"live": since, "limit": limit, "offset": offset})
        sessions = [
            {
                "session": name,
                "started": started,
                "updated": updated,
                "turns": turns,
                "status": "ended" if ended else "live" if live else "idle",
                "summary": msgspec.Raw(summary),
            }
            for name, started, updated, turns, ended, live, summary in rows
        ]
        return {
            "sessions": sessions,
            "total": self._value("SELECT count(*) FROM sessions"),
            "live": self._value("SELECT count(*) FROM sessions WHERE NOT ended AND updated > ?", since),
        }

    def unchanged_since(self, moment: float) -> list[str]:
        query = "SELECT name FROM sessions JOIN keys USING (key) WHERE updated < ?"
        return [name for (name,) in self._db.execute(query, (moment,))]

    def delete(self, name: str, unchanged_since: float = math.inf) -> bool:
        """Whether there was such a session. Its speech stays in the write-ahead log until `wipe`."""
        query = "DELETE FROM sessions WHERE key = (SELECT key FROM keys WHERE name = ?) AND updated < ?"
        deleted = self._db.execute(query, (name, unchanged_since)).rowcount > 0
        self._unwiped |= deleted
        return deleted

    def wipe(self) -> bool:
        """Empties the write-ahead log after deletions. False if another program's read is in the way."""
        if self._unwiped:
            self._unwiped = bool(self._value("PRAGMA wal_checkpoint(TRUNCATE)"))
        return not self._unwiped


def _claim(path: Path, stack: contextlib.ExitStack) -> None:
    """Makes the file, private from its first moment, and keeps other servers off it."""
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    with contextlib.suppress(FileExistsError):
        os.close(os.open(path, os.O_CREAT | os.O_EXCL, 0o600))
    stack.enter_context(filelock.FileLock(f"{path}.lock", timeout=0, mode=0o600, thread_local=False))

"""The store's tables, laid out so that a deleted session leaves nothing behind, and the way up from earlier ones."""

import hashlib
import sqlite3

SCHEMA_VERSION = 2
APPLICATION_ID = int.from_bytes(b"mist")
PAGE_BYTES = 1024

# `secure_delete` wipes deleted rows, but not the copies that a b-tree page keeps of rows that it handed to its
# neighbour. A page of padding pushes what follows it onto overflow pages, which never move and are always wiped.
# An index cannot be padded. So the file has none of names, and has ids only as digests, whose salt is wiped.
_PADDING = f"padding BLOB NOT NULL DEFAULT (zeroblob({PAGE_BYTES}))"
_TABLES = f"""
CREATE TABLE sessions (
    key INTEGER PRIMARY KEY,
    started REAL NOT NULL,
    updated REAL NOT NULL,
    turns INTEGER NOT NULL,
    ended INTEGER NOT NULL,
    analysis TEXT NOT NULL,
    snapshot_turns INTEGER NOT NULL
);
CREATE TABLE names (
    session INTEGER PRIMARY KEY REFERENCES sessions ON DELETE CASCADE,
    {_PADDING},
    name TEXT NOT NULL,
    salt BLOB NOT NULL DEFAULT (randomblob(16))
);
CREATE TABLE turns (
    session INTEGER NOT NULL REFERENCES sessions ON DELETE CASCADE,
    number INTEGER NOT NULL,
    id_digest BLOB,
    {_PADDING},
    event BLOB NOT NULL,
    UNIQUE (session, number)
);
CREATE UNIQUE INDEX turns_by_digest ON turns (session, id_digest) WHERE id_digest IS NOT NULL;
CREATE TABLE summaries (
    session INTEGER PRIMARY KEY REFERENCES sessions ON DELETE CASCADE,
    {_PADDING},
    summary BLOB NOT NULL
);
CREATE TABLE snapshots (
    session INTEGER PRIMARY KEY REFERENCES sessions ON DELETE CASCADE,
    {_PADDING},
    snapshot BLOB NOT NULL
);
PRAGMA application_id = {APPLICATION_ID};
PRAGMA user_version = {SCHEMA_VERSION};
"""
# Schema 1 has names and ids in the open. Its rows are copied, because only dropping a table wipes all its pages.
_FROM_1 = f"""
ALTER TABLE sessions RENAME TO sessions_1;
ALTER TABLE turns RENAME TO turns_1;
ALTER TABLE summaries RENAME TO summaries_1;
ALTER TABLE snapshots RENAME TO snapshots_1;
{_TABLES}
INSERT INTO sessions SELECT key, started, updated, turns, ended, analysis, snapshot_turns FROM sessions_1;
INSERT INTO names (session, name) SELECT key, name FROM sessions_1;
INSERT INTO turns SELECT session, number, digest(id, salt), turns_1.padding, event
    FROM turns_1 JOIN names USING (session);
INSERT INTO summaries SELECT * FROM summaries_1;
INSERT INTO snapshots SELECT * FROM snapshots_1;
DROP TABLE turns_1;
DROP TABLE summaries_1;
DROP TABLE snapshots_1;
DROP TABLE sessions_1;
"""
# The index of names. A temporary table lies in memory, yet is rolled back with the rest.
_KEYS = """
CREATE TEMP TABLE keys (key INTEGER PRIMARY KEY, name TEXT NOT NULL UNIQUE, salt BLOB NOT NULL);
INSERT INTO keys SELECT session, name, salt FROM names;
CREATE TEMP TRIGGER named AFTER INSERT ON main.names
    BEGIN INSERT INTO keys VALUES (new.session, new.name, new.salt); END;
CREATE TEMP TRIGGER unnamed AFTER DELETE ON main.names
    BEGIN DELETE FROM keys WHERE key = old.session; END;
"""


def _digest(turn_id: bytes | None, salt: bytes) -> bytes | None:
    return turn_id and hashlib.blake2b(turn_id, digest_size=16, key=salt).digest()


def lay_out(database: sqlite3.Connection, version: int) -> None:
    """Brings a store of this version, 0 if it is new, up to date: wholly, or not at all."""
    database.create_function("digest", 2, _digest, deterministic=True)
    if version < SCHEMA_VERSION:
        database.executescript(f"BEGIN; {_FROM_1 if version else _TABLES} COMMIT;")
    database.executescript(_KEYS)

import contextlib
import json
import random
import shutil
import sqlite3
from pathlib import Path

import pytest

from mistream import UsageError
from mistream.server import layout
from mistream.server.store import Store

SCHEMA_1 = Path(__file__).parents[1] / "release" / "samples" / "store-1.db"


@pytest.fixture
def store(tmp_path):
    with contextlib.closing(Store(tmp_path / "s.db")) as store:
        yield store


def on_disk(folder):
    return b"".join(path.read_bytes() for path in folder.iterdir())


def test_a_deleted_session_leaves_neither_its_name_nor_its_ids_nor_their_salt(store, tmp_path):
    rng = random.Random(0)
    names = [f"{rng.random()}<{number}>" + "n" * rng.randrange(60) for number in range(300)]
    with store.transaction():
        sessions = [store.create(name, "") for name in names]
        for index in range(3000):
            session = rng.choice(sessions)
            store.save_event(session, {"index": index, "id": f"{rng.random()}<{session.key - 1}>"})
    with contextlib.closing(sqlite3.connect(store.path)) as database:
        salts = dict(database.execute("SELECT name, salt FROM names"))
    gone = rng.sample(range(300), 200)
    assert all(store.delete(names[number]) for number in gone)
    assert store.wipe()
    data = on_disk(tmp_path)
    assert {n for n, name in enumerate(names) if f"<{n}>".encode() not in data and salts[name] not in data} == {*gone}


def test_a_name_is_free_again_after_a_rollback_and_after_a_delete(store):
    with contextlib.suppress(ZeroDivisionError), store.transaction():
        store.create("s", "")
        raise ZeroDivisionError
    assert store.session("s") is None
    store.save_event(store.create("s", ""), {"index": 0, "id": "t"})
    assert store.delete("s")
    assert store.event_with_id(store.create("s", ""), "t") is None


def test_a_store_of_schema_1_still_knows_its_ids_and_then_deletes_cleanly(tmp_path):
    path = Path(shutil.copy(SCHEMA_1, tmp_path))
    Store(path).close()
    with contextlib.closing(Store(path)) as store:
        assert store.event_with_id(store.session("open"), "t2") == json.loads(store.events("open", 2)[0])
        assert b'"t2"' in on_disk(tmp_path)
        assert store.delete("open")
        assert store.delete("ended")
        assert store.wipe()
        assert b'"t2"' not in on_disk(tmp_path)


def test_an_upgrade_that_fails_leaves_the_store_as_it_was(tmp_path, monkeypatch):
    path = Path(shutil.copy(SCHEMA_1, tmp_path))
    monkeypatch.setattr(layout, "_digest", lambda *_: 1 / 0)
    with pytest.raises(UsageError, match="cannot be the store"):
        Store(path)
    assert path.read_bytes() == SCHEMA_1.read_bytes()


def test_deleting_among_interleaved_sessions_leaves_no_speech(store, tmp_path):
    rng = random.Random(0)
    sessions = [store.create(f"s{number}", "") for number in range(40)]
    with store.transaction():
        for index in range(4000):
            session = rng.choice(sessions)
            for _ in range(rng.randint(1, 2)):  # A revision rewrites the row at another size.
                store.save_event(session, {"index": index, "text": f"<said {session.key}>" * rng.randint(1, 40)})
    for session in sessions:
        assert store.delete(session.name)
        assert store.wipe()
        assert f"<said {session.key}>".encode() not in on_disk(tmp_path)


def test_two_servers_cannot_share_a_store(store):
    with pytest.raises(UsageError, match="in use by another server"):
        Store(store.path)


def test_a_later_schema_is_refused(tmp_path):
    Store(tmp_path / "s.db").close()
    with contextlib.closing(sqlite3.connect(tmp_path / "s.db")) as database:
        assert database.execute("PRAGMA user_version").fetchone() == (2,)
        database.execute("PRAGMA user_version = 3")
    with pytest.raises(UsageError, match="schema 3"):
        Store(tmp_path / "s.db")


def test_other_files_are_refused_and_left_alone(tmp_path):
    (tmp_path / "notes.txt").write_text("Some notes. " * 100)
    with contextlib.closing(sqlite3.connect(tmp_path / "other.db")) as database:
        database.execute("CREATE TABLE t (x)")
    for path in (tmp_path / "notes.txt", tmp_path / "other.db"):
        before = path.read_bytes(), path.stat().st_mode
        with pytest.raises(UsageError, match=path.name):
            Store(path)
        assert (path.read_bytes(), path.stat().st_mode) == before

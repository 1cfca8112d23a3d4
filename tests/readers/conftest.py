import json
from pathlib import Path

import pytest

import mistream


@pytest.fixture(scope="session")
def samples():
    return Path(__file__).with_name("samples")


@pytest.fixture(scope="session")
def expected(samples):
    """The sample dialogue, as (role, text)."""
    rows = map(json.loads, (samples / "expected.jsonl").read_text(encoding="utf-8").splitlines())
    return [(row["role"].replace("therapist", "counselor"), row["text"]) for row in rows]


@pytest.fixture
def notes():
    return []


@pytest.fixture
def read(tmp_path, notes):
    """Reads content as a file of this name."""

    def read_content(name, content, **options):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return mistream.read(path, notify=notes.append, **options)

    return read_content


@pytest.fixture
def said(read):
    return lambda *args, **options: [(turn.role, turn.text) for turn in read(*args, **options)]

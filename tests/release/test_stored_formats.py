"""What earlier releases stored still opens. Release 0.1.0 wrote the samples, from the start of the example."""

import contextlib
import json
import shutil
from dataclasses import replace
from pathlib import Path

import pytest

from agreeing import assert_agree
from mistream import Engine
from mistream.examples import example_turns
from mistream.server.ledger import Ledger
from mistream.server.store import Store

SAMPLES = Path(__file__).parent / "samples"
TURNS = [replace(turn, session="open", id=f"t{n}") for n, turn in enumerate(example_turns("listening")[:6])]


@pytest.fixture
def store(tmp_path):
    with contextlib.closing(Store(Path(shutil.copy(SAMPLES / "store-1.db", tmp_path)))) as store:
        yield store


def test_a_snapshot_of_format_1_goes_on_with_its_bundle_of_format_1():
    engine = Engine(model="paper", device="cpu")
    unbroken = [*engine.run(TURNS)]
    engine.restore((SAMPLES / "snapshot-1.json").read_bytes())
    assert_agree([*engine.run(TURNS[3:])], unbroken[3:])  # The first of them is a retry.


def test_a_snapshot_of_an_earlier_default_keeps_its_counts_and_its_empathy(engine):
    engine.restore((SAMPLES / "snapshot-1-default.json").read_bytes())
    before = engine.summary("open")["results"]  # The values are those that 0.1.0 gave.
    assert before["misc"]["codes"] == {"FI": 1, "FN": 2, "QUO": 1, "REC": 1}
    assert before["empathy"]["score"] == 3.83141

    retry, backchannel = engine.feed([TURNS[3], replace(TURNS[4], text="Mm-hmm.")])
    assert (retry["index"], backchannel["index"]) == (3, 4)
    assert backchannel["results"]["empathy"]["score"] == pytest.approx(3.83141, abs=0.15)
    revised, *_ = engine.feed(replace(TURNS[2], text="Why is that?"))
    assert (revised["revised"], revised["results"]["misc"]["category"]) == (True, "question")
    assert engine.summary("open")["turns"] == 5


def test_a_store_of_schema_1_is_read_whole(store):
    listed = {session["session"]: session["turns"] for session in store.listing(10, 0)["sessions"]}
    assert listed == {"open": 4, "ended": 6}
    assert [json.loads(event)["text"] for event in store.events("ended", 0)] == [turn.text for turn in TURNS]
    assert json.loads(store.summary("ended").data)["model"] == "default@b96ce4d9"


def test_an_open_session_in_a_store_of_schema_1_goes_on(store, engine):
    unbroken = engine.feed(TURNS)
    engine.forget("open")
    Ledger(engine, store).apply(TURNS[4:])
    assert_agree([json.loads(event) for event in store.events("open", 0)], unbroken)

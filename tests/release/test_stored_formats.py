"""What releases stored still opens. Each format's first release wrote its sample, from the start of the example."""

import contextlib
import json
import shutil
from dataclasses import replace
from pathlib import Path

import msgspec
import pytest

from agreeing import assert_agree
from mistream import Engine
from mistream.bundle import seal
from mistream.examples import example_turns
from mistream.server.ledger import Ledger
from mistream.server.store import Store

SAMPLES = Path(__file__).parent / "samples"
STORES = {"store-1.db": "default@b96ce4d9", "store-2.db": "default@e43382b5"}  # with the model of each
TURNS = [replace(turn, session="open", id=f"t{n}") for n, turn in enumerate(example_turns("listening")[:6])]


@pytest.fixture(params=STORES)
def sample(request):
    return request.param


@pytest.fixture
def store(sample, tmp_path):
    with contextlib.closing(Store(Path(shutil.copy(SAMPLES / sample, tmp_path)))) as store:
        yield store


def test_a_snapshot_of_format_1_goes_on_with_its_bundle_of_format_1():
    engine = Engine(model="paper", device="cpu")
    unbroken = [*engine.run(TURNS)]
    engine.restore((SAMPLES / "snapshot-1.json").read_bytes())
    assert_agree([*engine.run(TURNS[3:])], unbroken[3:])  # The first of them is a retry.


def test_a_snapshot_of_the_same_networks_goes_on_unchanged(engine, tmp_path):
    unbroken = [*engine.run(TURNS)]
    engine.feed(TURNS[:4])
    folder, manifest = shutil.copytree(engine.bundle.folder, tmp_path / "model"), engine.bundle.manifest
    seal(folder, msgspec.structs.replace(manifest, formerly=[engine.model]))
    resealed = Engine(model=str(folder), device="cpu")
    resealed.restore(engine.snapshot())
    engine.forget("open")
    unbroken[-1]["model"] = resealed.model
    assert_agree([*resealed.run(TURNS[4:])], unbroken[4:])


@pytest.mark.parametrize("released", STORES.values())  # The two have the same networks, and so the same states.
def test_a_retrained_model_keeps_a_snapshots_counts_and_its_empathy(released):
    engine = Engine(device="cpu")
    engine.restore((SAMPLES / "snapshot-1-default.json").read_text().replace("default@b96ce4d9", released))
    before = engine.summary("open")["results"]  # The values are those that 0.1.0 gave.
    assert before["misc"]["codes"] == {"FI": 1, "FN": 2, "QUO": 1, "REC": 1}
    assert before["empathy"]["score"] == 3.83141

    retry, backchannel = engine.feed([TURNS[3], replace(TURNS[4], text="Mm-hmm.")])
    assert (retry["index"], backchannel["index"]) == (3, 4)
    assert backchannel["results"]["empathy"]["score"] == pytest.approx(3.83141, abs=0.15)
    revised, *_ = engine.feed(replace(TURNS[2], text="Why is that?"))
    assert (revised["revised"], revised["results"]["misc"]["category"]) == (True, "question")
    assert engine.summary("open")["turns"] == 5


def test_a_store_of_each_schema_is_read_whole(sample, store):
    listed = {session["session"]: session["turns"] for session in store.listing(10, 0)["sessions"]}
    assert listed == {"open": 4, "ended": 6}
    assert [json.loads(event)["text"] for event in store.events("ended", 0)] == [turn.text for turn in TURNS]
    assert json.loads(store.summary("ended").data)["model"] == STORES[sample]


def test_an_open_session_in_a_store_of_each_schema_goes_on(store, engine):
    unbroken = engine.feed(TURNS)
    engine.forget("open")
    Ledger(engine, store).apply(TURNS[4:])
    assert_agree([json.loads(event) for event in store.events("open", 0)], unbroken)

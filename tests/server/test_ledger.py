import asyncio
import contextlib
import random

import msgspec
import pytest

from agreeing import assert_agree
from mistream import End, Engine, Turn
from mistream.server import monitor as limits
from mistream.server.faults import RefusedError
from mistream.server.ledger import Ledger
from mistream.server.monitor import Monitor
from mistream.server.store import Store
from mistream.wire import check_record


@pytest.fixture
def store(tmp_path):
    with contextlib.closing(Store(tmp_path / "s.db")) as store:
        yield store


@pytest.fixture
def ledger(cue_engine, store):
    ledger = Ledger(cue_engine, store)
    yield ledger
    ledger.unload(0, 0)


def apply(ledger, records):
    return ledger.apply([check_record(record, "s") for record in records])


def answers(ledger, records):
    return [event for outcome in apply(ledger, records) for event in outcome.events]


def stored(store):
    return [msgspec.json.decode(event) for event in store.events("s", 0)]


@pytest.mark.parametrize("seed", range(2))
def test_leaving_memory_at_any_moment_changes_nothing(ledger, talk, unbroken, seed):
    rng = random.Random(seed)
    current, records = [], []
    for record in talk(140):
        current.append(record)
        records.append(record)
        if rng.random() < 0.12:
            place = rng.randrange(max(0, len(current) - 50), len(current))
            current[place] = current[place] | rng.choice([{}, {"text": f"You have tried {len(records)} times."}])
            records.append(current[place])
    expected = unbroken("s", records)
    events = []
    while records:
        count = rng.randint(1, 12)
        events += answers(ledger, records[:count])
        del records[:count]
        ledger.unload(rng.choice([0, 0, 1000]), 10)
    events += answers(ledger, [End("s")])
    assert_agree(events[-1], expected[-1])
    # Which later turns a revision repeats can hang on the last decimal, so each turn's last event is compared.
    last, last_expected = ({e["index"]: e["results"] for e in found[:-1]} for found in (events, expected))
    assert_agree(last, last_expected)
    assert [event["results"] for event in stored(ledger.store)] == list(last.values())


def test_an_old_retry_counts_once_even_within_one_batch(ledger, talk):
    events = answers(ledger, [*talk(100), talk(1)[0]])
    assert events[100] == events[0]
    assert ledger.store.session("s").turns == 100


def test_a_revision_reaches_back_fifty_turns_and_is_refused_beyond(ledger, talk):
    apply(ledger, talk(60))
    near, far = apply(ledger, [talk(60)[place] | {"text": "Go on."} for place in (10, 9)])
    assert (near.status, near.events[0]["index"], far.status) == (200, 10, 409)
    assert ledger.store.session("s").turns == 60


def test_a_number_and_its_digits_are_two_ids(ledger):
    assert [e["index"] for e in answers(ledger, [{"role": "client", "text": "Yes.", "id": i} for i in (1, "1")])] == [
        0,
        1,
    ]


def test_a_named_speaker_keeps_the_role_after_leaving_memory(ledger):
    apply(ledger, [{"speaker": "Dana", "role": "therapist", "text": "Hello."}])
    ledger.unload(0, 0)
    assert answers(ledger, [{"speaker": "Dana", "text": "Sit down."}])[0]["role"] == "counselor"


def test_a_session_of_another_analysis_stays_readable_and_is_analysed_anew(ledger, store, talk, unbroken):
    old = answers(Ledger(Engine(device="cpu", disable=["empathy"]), store), talk(70))
    assert stored(store) == old
    expected = unbroken("s", talk(71))
    (outcome,) = apply(ledger, talk(71)[70:])
    assert_agree(stored(store), expected[:-1])
    assert_agree(msgspec.json.decode(store.summary("s").data), expected[-1])
    assert [event["index"] for event in outcome.news] == list(range(71))


def test_a_damaged_snapshot_loses_nothing(ledger, store, talk, unbroken):
    expected = unbroken("s", talk(71))
    apply(ledger, talk(70))
    assert store.session("s").snapshot_turns
    store.save_snapshot(store.session("s"), b"{")
    ledger.unload(0, 0)
    assert_agree(answers(ledger, talk(71)[70:]), expected[70:71])


def test_overload_is_refused_and_what_was_taken_is_done(ledger, monkeypatch):
    monkeypatch.setattr(limits, "MAX_WAITING", 5)
    monkeypatch.setattr(limits, "MAX_WAITING_OF_SESSION", 3)

    async def flood():
        monitor, taken, refused = Monitor(ledger), [], []
        async with monitor.running():
            for session in "aaaabbb":
                try:
                    taken.append(monitor.submit(Turn("Yes.", role="client", session=session)))
                except RefusedError as refusal:
                    refused.append(refusal.status)
            return refused, [outcome.events[0]["index"] for outcome in await asyncio.gather(*taken)]

    assert asyncio.run(flood()) == ([429, 503], [0, 1, 2, 0, 1])


def test_a_full_store_answers_507(cue_engine, monkeypatch):
    monkeypatch.setattr("mistream.server.store._MEMORY_BYTES", 50_000)
    ledger = Ledger(cue_engine, Store(None))

    async def fill():
        monitor = Monitor(ledger)
        async with monitor.running():
            statuses = [(await monitor.submit(Turn("Yes.", role="client", session="s"))).status for _ in range(40)]
            return statuses, len(await monitor.call(ledger.store.events, "s", 0))

    statuses, kept = asyncio.run(fill())
    assert (statuses[0], statuses[-1], statuses.count(200)) == (200, 507, kept)
    assert "s" not in cue_engine.sessions

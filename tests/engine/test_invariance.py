import itertools
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from agreeing import assert_agree
from mistream import End, Engine, Turn
from mistream.examples import example_turns

SENTENCES = [turn.text for name in ("listening", "lecturing") for turn in example_turns(name)]
texts = st.one_of(
    st.sampled_from(SENTENCES),
    st.lists(st.sampled_from(SENTENCES), max_size=14).map(" ".join),
    st.text(max_size=20),
)
turns = st.builds(
    Turn, texts, role=st.sampled_from(["counselor", "client", "other"]), session=st.sampled_from("abc"), id=st.none()
)


@pytest.fixture(scope="module")
def second_engine():
    return Engine(device="cpu", threads=2)


def by_session(events):
    return sorted(events, key=lambda event: event["session"])


def one_by_one(engine, records):
    """The reference: each session alone, a turn at a time."""
    events = []
    for session in sorted({turn.session for turn in records}):
        events += [event for turn in records if turn.session == session for event in engine.feed(turn)]
        events += engine.end(session)
    return events


@settings(max_examples=40)
@given(st.lists(turns, min_size=1, max_size=30), st.lists(st.integers(0, 30), max_size=5), st.booleans())
def test_chunking_interleaving_and_resuming_change_nothing(shared_engine, second_engine, records, cuts, resume):
    engines = [shared_engine, second_engine]
    for engine in engines:
        list(engine.run([]))
    events = []
    for start, stop in itertools.pairwise([0, *sorted(cuts), len(records)]):
        events += engines[0].feed(records[start:stop])
        if resume:
            engines[1].restore(engines[0].snapshot())
            list(engines[0].run([]))
            engines.reverse()
    events += engines[0].run([])
    assert_agree(by_session(events), one_by_one(shared_engine, records))


def test_many_sessions_in_one_batch_on_two_threads_equal_one_alone(engine, second_engine):
    alone = list(engine.run(example_turns("listening")))
    crowd = [replace(turn, session=f"{copy}") for turn in example_turns("listening") for copy in range(20)]
    events = [event | {"session": "listening"} for event in second_engine.run(crowd) if event["session"] == "13"]
    assert_agree(events, alone)


def test_a_session_of_the_same_name_starts_afresh_after_its_end(engine):
    records = [*example_turns("lecturing"), End("lecturing")]
    events = engine.feed(records * 2)
    assert_agree(events[len(records) :], events[: len(records)])


@settings(max_examples=15)
@given(st.integers(1, 90), st.integers(0, 49), st.integers(1, 3))
def test_a_revised_session_ends_as_if_it_had_been_right_all_along(shared_engine, length, back, every):
    list(shared_engine.run([]))
    place = max(0, length - 1 - back)
    records = [
        Turn(SENTENCES[n % 38], role=["counselor", "client"][n % 2], id=n if n % every == 0 or n == place else None)
        for n in range(length)
    ]
    wrong = replace(records[place], text="You must stop, or you will die.", role="counselor")
    latest = {event["index"]: event for event in shared_engine.feed([*records[:place], wrong, *records[place + 1 :]])}
    shared_engine.restore(shared_engine.snapshot())
    for event in shared_engine.feed(records[place]):
        assert event.pop("revised") is True
        latest[event["index"]] = event
    assert_agree([*latest.values(), *shared_engine.end()], one_by_one(shared_engine, records))


def test_the_number_of_threads_changes_no_digit():
    records = [Turn(text, role="counselor", session=f"{n % 7}{n // 200}") for n, text in enumerate(SENTENCES * 8)]
    one, two, three = (Engine(device="cpu", threads=threads).feed(records) for threads in (1, 2, 3))
    assert one == two == three

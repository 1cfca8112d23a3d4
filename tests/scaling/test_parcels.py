"""A file that is cut into parcels gives the events of one engine, in its order."""

import threading
import time
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mistream import End, Engine, Problem, Result, Turn, per_turn
from mistream.archive.local import Local
from mistream.archive.parcels import Parcel, analysed

SESSIONS = st.sampled_from("abcde")
RECORDS = st.one_of(
    st.builds(
        Turn,
        st.sampled_from(["How was it?", "Hard."]),
        role=st.sampled_from(["counselor", "client", "no role"]),
        session=SESSIONS,
        id=st.none() | st.integers(0, 2),
        partial=st.booleans(),
    ),
    st.builds(End, SESSIONS),
    st.builds(Problem, st.just("unreadable"), session=st.none() | SESSIONS),
)


@pytest.fixture(scope="module")
def bare():
    return Engine(device="cpu", disable=["encoder"])


@settings(max_examples=200)
@given(files=st.lists(st.lists(RECORDS, max_size=30), max_size=3), size=st.integers(1, 12), ahead=st.integers(0, 3))
def test_ends_revisions_partials_and_problems_keep_their_places(bare, files, size, ahead):
    runner = Local(bare)
    runner.parcel_records, runner.ahead = size, ahead
    found = [list(events) for _, _, events in analysed(enumerate(files), runner)]
    assert found == [list(bare.run(records)) for records in files]


@settings(max_examples=200)
@given(
    files=st.lists(st.tuples(st.sampled_from("xyz"), st.lists(RECORDS, max_size=8)), max_size=6),
    size=st.integers(1, 24),
    ahead=st.integers(0, 3),
)
def test_files_that_share_a_parcel_keep_their_own_events(bare, files, size, ahead):
    named = [[replace(r, session=r.session and prefix + r.session) for r in records] for prefix, records in files]
    runner = Local(bare)
    runner.on_cuda, runner.parcel_records, runner.ahead = True, size, ahead
    found = [(label, count, list(events)) for label, count, events in analysed(enumerate(named), runner)]
    assert found == [(label, len(records), list(bare.run(records))) for label, records in enumerate(named)]


@pytest.mark.parametrize(("on_cuda", "sizes"), [(False, [800] * 5), (True, [1600, 1600, 800])])
def test_only_on_cuda_do_short_files_share_a_parcel(bare, on_cuda, sizes):
    runner, parcels = Local(bare), []
    runner.on_cuda, start = on_cuda, runner.start
    runner.start = lambda parcel: parcels.append(parcel) or start(parcel)
    files = [(name, [Turn("Hello.", role="client", session=name)] * 800) for name in "abcde"]
    assert [len(list(events)) for _, _, events in analysed(files, runner)] == [801] * 5
    assert [len(parcel.records) for parcel in parcels] == sizes


def test_files_are_read_only_a_few_parcels_ahead(bare):
    runner, read = Local(bare), []
    runner.ahead = 3

    def files():
        for number in range(50):
            read.append(number)
            yield number, [Turn("Hello.", role="client")]

    for number, _, events in analysed(files(), runner):
        assert len(list(events)) == 2
        assert read[-1] == min(number + 3, 49)


def test_parcels_on_several_threads_give_the_digits_of_one_thread():
    texts = ["What brings you in?", "I sleep badly, and my boss has noticed.", "It worries you.", "Yes. A lot."]
    files = [
        [Turn(texts[(turn + file) % 4], role=("counselor", "client")[turn % 2]) for turn in range(5 + 15 * file)]
        for file in range(6)
    ]
    one, several = (
        [list(events) for _, _, events in analysed(enumerate(files), Local(Engine(device="cpu", threads=threads)))]
        for threads in (1, 3)
    )
    assert several == one


def test_a_plugin_is_called_from_the_commands_own_thread(tmp_path):
    plugin = tmp_path / "where.py"
    plugin.write_text(
        "import threading\n"
        "from mistream import Result, hookimpl, per_turn\n"
        "@hookimpl\n"
        "def mistream_analyzers():\n"
        "    return [per_turn('where')(lambda row: Result({'name': threading.current_thread().name}))]\n"
    )
    runner = Local(Engine(device="cpu", threads=2, disable=["encoder"], plugins=[str(plugin)]))
    ((event,), _) = runner.start(Parcel([Turn("Hello.", role="client")], True))()
    assert event["results"]["where"] == {"name": threading.current_thread().name}


def test_closing_gives_up_the_parcels_that_wait():
    seen, release = [], threading.Event()

    @per_turn("slow")
    def slow(row):
        seen.append(row.turn.text)
        release.wait()
        return Result({})

    runner = Local(Engine(device="cpu", threads=2, disable=["encoder"], analyzers=[slow]))
    for number in range(20):
        runner.start(Parcel([Turn(str(number), role="client")], True))
    threading.Timer(0.2, release.set).start()
    runner.close()
    assert {*seen} <= {"0", "1"}


def test_closing_stops_a_parcel_midway_and_leaves_the_engine_usable():
    seen, begun = [], threading.Event()

    @per_turn("slow", state={"turns": 0})
    def slow(row):
        seen.append(row.index)
        if not begun.is_set():
            begun.set()
            while not engine._pipeline.interrupted:
                time.sleep(0.01)
        return Result({})

    engine = Engine(device="cpu", threads=2, disable=["encoder"], analyzers=[slow])
    runner = Local(engine)
    runner.start(Parcel([Turn("Well.", role="client")] * 500, True))
    begun.wait()
    runner.close()
    assert seen == [0]
    assert [event["type"] for event in engine.feed(Turn("Well.", role="client"))] == ["turn"]

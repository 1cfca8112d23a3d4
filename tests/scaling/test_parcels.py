"""A file that is cut into parcels gives the events of one engine, in its order."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mistream import End, Engine, Problem, Turn
from mistream.archive.parcels import Local, analysed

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

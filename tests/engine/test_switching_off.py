"""An analyzer that keeps failing. The built-in ones are left out, as they play no part."""

import itertools

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mistream import Engine, Result, Turn, per_turn


def fragile(row):
    return Result({"fine": 1}[row.turn.text], state=(row.state or 0) + 1)


@pytest.fixture(scope="module", params=[None, 0], ids=["stateless", "stateful"])
def specs(request):
    return [
        per_turn("fragile", state=request.param, summarize=lambda _: "done")(fragile),
        per_turn("dependent", requires=["fragile"], state=0, summarize=int)(lambda row: Result(1, row.state + 1)),
        per_turn("sound", state=0, summarize=int)(lambda row: Result(1, row.state + 1)),
    ]


@pytest.fixture(scope="module")
def small(specs):
    return Engine(analyzers=specs, disable=["encoder"], threads=2)


def say(marks, session="s"):
    return [Turn("fine" if m == "." else "bad", role="client", session=session, id=n) for n, m in enumerate(marks)]


def outcomes(events):
    return "".join("." if "fragile" in event["results"] else "-" for event in events if event["type"] == "turn")


def test_five_failures_in_a_row_switch_it_off_for_that_session_only(small):
    events = small.feed(say(".xxxxx..x"))
    errors = [event for event in events if event["type"] == "error"]
    assert outcomes(events) == ".--------"
    assert [(error["index"], "switched off" in error["message"]) for error in errors] == [
        (index, index == 5) for index in range(1, 6)
    ]
    assert outcomes(small.feed(say("..", "other"))) == ".."
    (summary,), (other,) = small.end("s"), small.end("other")
    assert summary["results"] == {"sound": 9}
    assert summary["switched_off"]["fragile"].startswith("it failed on 5 turns in a row (KeyError at")
    assert summary["switched_off"]["dependent"] == "it requires fragile"
    assert "switched_off" not in other


def test_a_success_starts_the_count_again_and_partial_turns_do_not_count(small):
    turns = say("xxxx.xxxx.")
    turns[9:9] = [Turn("bad", role="client", session="s", partial=True)] * 6
    *events, summary = small.run(turns)
    assert outcomes(events)[-1] == "."
    assert "switched_off" not in summary


RUNS = st.lists(st.sampled_from([".", "..", "x", "xx", "xxxx"]), min_size=1, max_size=20).map("".join)


@given(RUNS, RUNS, st.integers(1, 9))
def test_chunks_snapshots_and_other_sessions_change_nothing(small, one, other, size):
    turns = [turn for pair in itertools.zip_longest(say(one), say(other, "t")) for turn in pair if turn]
    whole, events = list(small.run(turns)), []
    for start in range(0, len(turns), size):
        events += small.feed(turns[start : start + size])
        small.restore(small.snapshot())
    assert events + list(small.run([])) == whole


@given(RUNS, st.data())
def test_a_revision_gives_what_the_revised_session_would_have(small, marks, data):
    marks = "." * data.draw(st.integers(0, 17)) + marks
    place = data.draw(st.integers(max(0, len(marks) - 50), len(marks) - 1))
    revised = say(marks[:place] + "x."[marks[place] == "x"] + marks[place + 1 :] + ".")
    *expected, summary = (event for event in small.run(revised) if event["type"] != "error")
    events = small.feed(say(marks))
    small.restore(small.snapshot())
    events += small.feed([revised[place], revised[-1]])
    latest = {event["index"]: event["results"] for event in events if event["type"] == "turn"}
    assert small.end("s") == [summary]
    assert list(latest.values()) == [event["results"] for event in expected]

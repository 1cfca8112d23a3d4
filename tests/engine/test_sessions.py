import json
from dataclasses import replace

import pytest

from agreeing import assert_agree
from mistream import End, Engine, InputError, Turn, UsageError

ASK = Turn("What brings you in?", role="counselor", id="a")
ANSWER = Turn("I want to stop smoking.", role="client", id="b")


def test_events_have_the_documented_shape(engine):
    record = {"session": "s", "speaker": "T1", "role": "Therapist", "text": "Why now?", "start": 1, "end": 2.5, "id": 7}
    turn, summary = engine.run([record])
    assert {key: turn[key] for key in record} == record | {"role": "counselor"}
    assert (turn["type"], turn["index"]) == ("turn", 0)
    assert {"misc", "empathy", "humor"} <= turn["results"].keys()
    assert (summary["type"], summary["session"], summary["turns"], summary["model"]) == (
        "summary",
        "s",
        1,
        engine.model,
    )


def test_a_partial_is_reported_and_changes_nothing(engine):
    partial = replace(ANSWER, text="I want to", partial=True)
    _, early, *events = engine.run([ASK, partial, replace(partial, id="a"), ANSWER])
    assert (early["partial"], early["index"], events[0]["index"]) == (True, 1, 0)
    assert_agree(events[1:], list(engine.run([ASK, ANSWER]))[1:])


def test_a_retry_gets_the_same_event_and_counts_once(engine):
    first, _, again, summary = engine.run([ASK, ANSWER, ASK])
    assert again == first
    assert summary["turns"] == 2


def test_history_is_bounded_and_kept_only_for_ids(engine):
    engine.feed(replace(ANSWER, id=None, session="plain") for _ in range(5))
    assert b"smoking" not in engine.snapshot("plain")
    engine.feed(replace(ANSWER, id=number) for number in range(200))
    assert len(json.loads(engine.snapshot("default"))["sessions"]["default"]["history"]) <= 66
    engine.feed(replace(ANSWER, id=None, text="Yes.") for _ in range(90))
    assert b"smoking" not in engine.snapshot()


def test_ending_a_session_that_is_not_open_is_an_error_event(engine):
    (event,) = engine.feed(End("nowhere"))
    assert (event["type"], event["session"]) == ("error", "nowhere")
    with pytest.raises(InputError):
        engine.summary("nowhere")


def test_sessions_past_the_limit_are_refused_and_the_others_go_on():
    engine = Engine(max_sessions=2)
    records = [replace(ASK, session=name, id=None) for name in "abca"] + [End("b"), replace(ASK, session="c")]
    events = engine.feed(records)
    assert [event["type"] for event in events] == ["turn", "turn", "error", "turn", "summary", "turn"]
    assert "limit of 2 open sessions" in events[2]["message"]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"model": "other@00000000"}, "other@00000000"),
        ({"format": 99}, "format 99"),
        ({"state_versions": {}}, "damaged"),
        ({"sessions": 3}, "damaged"),
    ],
)
def test_a_snapshot_that_does_not_fit_is_refused(engine, change, message):
    engine.feed(ASK)
    with pytest.raises(UsageError, match=message):
        engine.restore(json.dumps(json.loads(engine.snapshot()) | change))
    assert engine.summary()["turns"] == 1


def test_a_snapshot_names_the_analyzer_that_is_missing(engine):
    engine.feed(ASK)
    with pytest.raises(UsageError, match="humor"):
        Engine(disable="humor").restore(engine.snapshot())


@pytest.mark.parametrize(
    "record",
    [
        Turn(None, role="client"),
        Turn("hi"),
        Turn("\ud800", role="client"),
        Turn("hi", role="client", start=float("nan")),
        5,
    ],
)
def test_a_bad_record_from_python_is_an_error_event(engine, record):
    assert [event["type"] for event in engine.feed([record, ASK])] == ["error", "turn"]

import itertools

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mistream import Problem, Turn
from mistream.wire import MAX_RECORD_BYTES, decode_record, split_lines


def lines(blocks):
    return [line for batch in split_lines(blocks) for line in batch]


@given(st.lists(st.integers(0, 20), max_size=6))
def test_lines_are_the_same_however_the_bytes_arrive(cuts):
    data = b"\xef\xbb\xbfone\r\n\r\n two\nthree"
    blocks = [data[start:stop] for start, stop in itertools.pairwise([0, *sorted(cuts), len(data)])]
    assert lines(blocks) == [(1, b"one"), (3, b"two"), (4, b"three")]


def test_an_endless_line_is_refused_before_it_ends():
    ((number, data),) = next(split_lines(itertools.repeat(b"x" * 65536)))
    assert "1 MB" in decode_record(data, number).message


def test_the_line_after_an_overlong_one_is_read():
    found = lines([b"x" * MAX_RECORD_BYTES, b"x" * 9, b"x" * 9, b"x\nnext\n"])
    assert [number for number, _ in found] == [1, 2]
    assert found[1][1] == b"next"


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b'{"role": "client", "text": "secret', "not valid JSON"),
        (b"secret", "not valid JSON"),
        (b'["secret"]', "Expected `object`"),
        (b'{"role": "client", "text": ["secret"]}', "`text`"),
        (b'{"role": "client", "text": "secret", "start": "secret"}', "`start`"),
        (b'{"role": "client", "text": "secret", "start": 1e999}', "`start`"),
        (b'{"type": "secret"}', "`type`"),
        (b'{"role": "client"}', "no `text`"),
        (b'{"text": "secret"}', "neither"),
        (b'{"role": "client", "text": "secret caf\xe9"}', "UTF-8"),
        (b'{"role": "client", "text": "secret \\ud800"}', "not valid JSON"),
        (b'{"extra": ' + b"[" * 100_000, "64 levels"),
    ],
    ids=range(12),
)
def test_a_bad_record_gives_its_cause_and_none_of_its_speech(data, cause):
    problem = decode_record(data, 17)
    assert isinstance(problem, Problem)
    assert problem.line == 17
    assert cause in problem.message
    assert "secret" not in problem.message


def test_brackets_in_speech_are_not_nesting():
    assert decode_record(b'{"role": "T", "text": "\\"' + b"[" * 99 + b'"}') == Turn('"' + "[" * 99, role="T")


@given(st.binary(max_size=60), st.integers(0, 40))
def test_damage_never_raises(noise, place):
    data = b'{"session": "s", "role": "client", "text": "Fine."}'
    assert isinstance(decode_record(data[:place] + noise + data[place:]), Turn | Problem)


def test_a_programs_bad_record_keeps_its_session_and_a_string_is_one_bad_record(engine):
    (error,) = engine.feed({"session": "s", "role": "client", "text": 7})
    assert (error["type"], error["session"]) == ("error", "s")
    assert [event["type"] for event in engine.feed("Hello")] == ["error"]

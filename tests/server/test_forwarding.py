import subprocess
import sys

import pytest

from mistream import Problem, Turn, UsageError
from mistream.server.forwarding import forward


@pytest.fixture
def sent(server, monkeypatch):
    monkeypatch.setenv("MISTREAM_TOKEN", server.token)
    return lambda *records: [event for events in forward(server.url, [list(records)]) for event in events]


def test_bad_records_cost_only_themselves(sent, name):
    good, stranger = Turn("Hello.", role="client", session=name), Turn("Hello.", speaker="Kim", session=name, line=7)
    events = sent(good, Problem("broken", 3), stranger, Turn("Hello.", role="client", session="", line=8), good)
    assert [event["type"] for event in events] == ["turn", "error", "error", "error", "turn", "summary"]
    assert [event["line"] for event in events[1:4]] == [3, 7, 8]


def test_a_record_too_large_for_the_server_costs_only_itself(sent, name):
    events = sent(*(Turn(text, role="client", session=name) for text in ("a" * (1 << 20), "Hello.")))
    assert [event["type"] for event in events] == ["error", "turn", "summary"]


def test_two_unnamed_feeds_are_two_sessions(sent):
    first, second = (sent(Turn(text, role="client", id=0))[-1] for text in ("Hello.", "Good morning."))
    assert first["session"] != second["session"]
    assert first["turns"] == second["turns"] == 1


@pytest.mark.parametrize("token", ["", "wrong", "the-observer-token"])
def test_a_token_that_cannot_send_is_told_before_any_input(server, monkeypatch, token):
    monkeypatch.setenv("MISTREAM_TOKEN", token)
    with pytest.raises(UsageError, match=r"(?i)token"):
        list(forward(server.url, []))


def test_forwarding_loads_no_server_and_no_model():
    code = "import sys, mistream.server.forwarding; print({'fastapi', 'onnxruntime', 'numpy'} & {*sys.modules})"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"

import json
import socket
import subprocess
import sys
from unittest.mock import Mock

import pytest

from mistream import Problem, Turn, UsageError
from mistream.cli.commands.stream import stream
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


class DialledError(Exception):
    """Raised in place of a connection."""


@pytest.fixture
def dial(monkeypatch):
    """Stands in for the network, so that nothing is looked up or connected to."""
    monkeypatch.setenv("MISTREAM_TOKEN", "token")
    dial = Mock(side_effect=DialledError)
    for function in ("create_connection", "getaddrinfo", "gethostbyname"):
        monkeypatch.setattr(socket, function, dial)
    return dial


@pytest.mark.parametrize("form", ["jsonl", "deepgram"])
@pytest.mark.parametrize("host", ["mi.invalid", "192.0.2.1:8000", "[2001:db8::1]", "127.0.0.1.invalid"])
def test_plain_http_beyond_loopback_is_refused_before_any_look_up(dial, monkeypatch, host, form):
    monkeypatch.setattr(sys, "stdin", Mock())
    flags = ["--to", f"http://{host}", "--input-format", form]
    with pytest.raises(UsageError, match=r"in the clear.*--insecure"):
        stream.main(flags, standalone_mode=False)
    dial.assert_not_called()
    with pytest.raises(DialledError):
        stream.main([*flags, "--insecure"], standalone_mode=False)


@pytest.mark.parametrize(
    ("url", "address"),
    [
        ("https://mi.invalid", ("mi.invalid", 443)),
        ("http://LocalHost:9", ("localhost", 9)),
        ("http://[::1]", ("::1", 80)),
    ],
)
def test_tls_and_loopback_need_no_flag(dial, url, address):
    with pytest.raises(DialledError):
        list(forward(url, []))
    assert dial.call_args.args[0] == address


@pytest.mark.parametrize("url", ["127.0.0.1:8000", "http://127.0.0.1:port", "http://mi.invalid@127.0.0.1"])
def test_a_malformed_address_is_told(dial, url):
    with pytest.raises(UsageError, match="must look like"):
        list(forward(url, []))


def test_a_services_feed_that_is_started_again_overwrites_no_turn(server, command, name):
    server.send(name, {"role": "counselor", "text": "Before the break.", "id": 0})  # as a killed feed left it
    words = [{"word": "Afterwards.", "start": 0, "end": 1, "speaker": 0}]
    message = {"type": "Results", "start": 0, "duration": 1, "is_final": True, "speech_final": True}
    message["channel"] = {"alternatives": [{"transcript": "Afterwards.", "words": words}]}
    flags = ["--to", server.url, "--session", name, "--input-format", "deepgram", "--counselor", "0"]
    subprocess.check_output([*command, "stream", *flags], input=json.dumps(message), env=server.environment, text=True)
    assert [event["text"] for event in server.session(name)["events"]] == ["Before the break.", "Afterwards."]

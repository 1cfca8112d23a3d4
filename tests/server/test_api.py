import json
import socket
import stat
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import quote

import pytest
from websockets.exceptions import ConnectionClosed

from agreeing import assert_agree

HELLO = {"role": "counselor", "text": "What brings you in?"}


def receive(connection, count):
    return [json.loads(connection.recv(30)) for _ in range(count)]


def test_events_and_summary_are_those_of_the_engine(server, name, talk, unbroken):
    *events, summary = unbroken(name, talk(12))
    assert_agree(server.send(name, *talk(12)), events)
    assert_agree(server.session(name), {"events": events, "summary": summary, "ended": False})
    assert_agree(server.api.post(f"/v1/sessions/{name}/end").json(), summary)
    assert server.session(name)["ended"]


def test_partials_retries_and_revisions_are_those_of_the_engine(server, name, talk, unbroken):
    records = talk(6)
    revision = records[2] | {"text": "You feel torn about it."}
    sent = [*records, HELLO | {"partial": True}, records[4], revision, revision, records[1] | {"partial": True}, HELLO]
    answers = [event for answer in server.send(name, *sent) for event in [answer, *answer.pop("further", [])]]
    assert_agree(answers, unbroken(name, sent)[:-1])
    final = unbroken(name, [*records[:2], revision, *records[3:], HELLO])
    stored = server.session(name)
    assert_agree([e["results"] for e in [*stored["events"], stored["summary"]]], [e["results"] for e in final])


def test_a_partial_alone_makes_no_session(server, name):
    assert server.send(name, HELLO | {"partial": True})[0]["partial"]
    assert server.api.get(f"/v1/sessions/{name}").status_code == 404


def test_an_ended_session_answers_retries_and_takes_nothing_new(server, name, talk):
    first, _ = server.send(name, *talk(2))
    summary = server.api.post(f"/v1/sessions/{name}/end").json()
    assert server.api.post(f"/v1/sessions/{name}/end").json() == summary
    assert server.send(name, talk(1)[0]) == [first]
    assert server.api.post(f"/v1/sessions/{name}/turns", json=HELLO).status_code == 409
    assert len(server.session(name)["events"]) == 2


@pytest.mark.parametrize("session", ["site 1/visit", "a/report", "100%25", "Zoë?#", "'; DROP TABLE turns; --", "\r\n"])
def test_any_text_can_name_a_session(server, session):
    path = quote(session, safe="")
    assert server.send(path, HELLO)[0]["session"] == server.session(path)["summary"]["session"] == session
    assert session in [entry["session"] for entry in server.api.get("/v1/sessions").json()["sessions"]]
    assert server.api.get(f"/v1/sessions/{path}/report").status_code == 200
    assert server.api.delete(f"/v1/sessions/{path}").status_code == 204


@pytest.mark.parametrize(("method", "route"), [("GET", ""), ("DELETE", ""), ("POST", "/end"), ("GET", "/report")])
def test_an_unknown_session_is_404(server, method, route):
    assert server.api.request(method, f"/v1/sessions/unknown{route}").status_code == 404


@pytest.mark.parametrize(
    "body",
    [
        b"my secret",
        b'{"text": "my secret"}',
        b'{"text": ["my secret"], "role": "client"}',
        b'{"text": "x", "role": "my secret"}',
        b'{"text": "x", "role": "client", "type": "my secret"}',
        b'{"text": "my secret \xff", "role": "client"}',
        '{"role": "client", "text": "Mein secret ist, dass ich seit Jahren jeden Abend viel zu viel trinke."}',
    ],
)
def test_a_bad_record_is_refused_without_its_speech(server, name, body):
    answer = server.api.post(f"/v1/sessions/{name}/turns", content=body)
    assert (answer.status_code, answer.json()["type"]) == (422, "error")
    assert "secret" not in answer.text + server.log.read_text() + server.api.get("/metrics").text


def test_a_bad_query_is_not_repeated(server):
    answer = server.api.get("/v1/sessions?limit=secret")
    assert answer.status_code == 422
    assert "secret" not in answer.text


def test_bodies_heads_and_messages_are_bounded(server, name):
    large = json.dumps(HELLO | {"text": "a " * 600_000}).encode()
    assert server.api.post(f"/v1/sessions/{name}/turns", content=large).status_code == 413
    assert server.api.post(f"/v1/sessions/{name}/turns", content=iter([large])).status_code == 413
    with socket.create_connection(("127.0.0.1", server.port), timeout=30) as raw:
        raw.sendall(b"GET /healthz HTTP/1.1\r\nHost: localhost\r\nLong: " + b"a" * 70_000)
        assert raw.recv(12).startswith(b"HTTP/1.1 4")
    with server.socket(name) as connection, pytest.raises(ConnectionClosed) as closed:
        connection.send(large)
        connection.recv(30)
    assert closed.value.rcvd is None or closed.value.rcvd.code == 1009
    assert "the server failed" not in server.log.read_text()


def test_concurrent_sessions_keep_their_own_order(server, name, talk, unbroken):
    with ThreadPoolExecutor(6) as pool:
        answers = list(pool.map(lambda n: server.send(f"{name}-{n}", *talk(10)), range(6)))
    assert_agree(answers, [unbroken(f"{name}-{n}", talk(10))[:-1] for n in range(6)])


def test_a_socket_answers_a_burst_in_order(server, name, talk, unbroken):
    records = talk(80)
    with server.socket(name) as connection:
        for message in [*map(json.dumps, records[:40]), "{", *map(json.dumps, [*records[40:], records[0]])]:
            connection.send(message)
        connection.send('{"type": "end"}')
        events = receive(connection, 83)
    assert (events.pop(40)["line"], events.pop(80)) == (41, events[0])
    assert_agree(events, unbroken(name, records))


def test_records_sent_just_before_hanging_up_are_kept(server, name, talk):
    with server.socket(name, max_queue=None) as connection:
        for record in talk(100):
            connection.send(json.dumps(record))
    with server.socket(name, "?since=99") as viewer:
        assert any(json.loads(viewer.recv(30))["index"] == 99 for _ in range(100))
    assert len(server.session(name)["events"]) == 100


def test_a_viewer_gets_stored_and_live_turns_once_each(server, name, talk):
    records = talk(40)
    server.send(name, *records[:10])
    with ThreadPoolExecutor() as pool:
        pool.submit(server.send, name, *records[10:])
        with server.socket(name, "?since=3", server.observer) as viewer:
            assert [event["index"] for event in receive(viewer, 37)] == list(range(3, 40))
            server.api.delete(f"/v1/sessions/{name}")
            server.send(name, HELLO)
            assert [event["type"] for event in receive(viewer, 2)] == ["deleted", "turn"]


def test_a_sender_that_asks_for_the_stored_turns_gets_its_own_once(server, name, talk):
    records = talk(30)
    for count in range(0, 30, 2):  # The first record races with the reading of the stored turns.
        with server.socket(name, "?since=0") as connection:
            for record in records[count : count + 2]:
                connection.send(json.dumps(record))
            connection.send("{")
            assert [event.get("index") for event in receive(connection, count + 3)] == [*range(count + 2), None]


def test_a_stalled_viewer_is_dropped_and_holds_up_nobody(server, name):
    bulky = {"role": "other", "text": " " * 900_000, "partial": True}
    with server.socket(name, max_queue=1, max_size=None, close_timeout=0) as stalled:
        assert len(server.send(name, *[bulky] * 30, HELLO)) == 31
        with pytest.raises(ConnectionClosed):
            receive(stalled, 31)


def test_an_upload_becomes_an_ended_session_under_a_free_name(server, name):
    text = "Dana: What brings you in?\nSam: My wife says that I drink too much.\n"
    for expected in (name, f"{name} (2)"):
        query = {"filename": f"../../{name}.txt", "counselor": "Dana"}
        assert server.api.post("/v1/uploads", params=query, content=text).json()["sessions"] == [expected]
        stored = server.session(expected)
        assert ([event["role"] for event in stored["events"]], stored["ended"]) == (["counselor", "client"], True)


def test_an_upload_may_be_larger_than_a_record(server, name):
    text = json.dumps(HELLO) + "\n" * 2_000_000
    assert server.api.post(f"/v1/uploads?filename={name}.jsonl", content=text).json()["sessions"] == [name]


def test_a_file_that_cannot_be_read_is_named(server):
    answer = server.api.post("/v1/uploads?filename=notes.txt", content=b"")
    assert (answer.status_code, answer.json()["message"]) == (422, "notes.txt: it is empty")


def test_the_store_is_private_and_its_place_is_printed(server, name):
    server.send(name, HELLO)
    assert str(server.store) in server.welcome
    assert {stat.S_IMODE(path.stat().st_mode) for path in server.store.parent.iterdir()} == {0o600}


def test_delete_leaves_no_speech_on_disk(server, name):
    server.send(name, HELLO | {"text": "What about the quokka?"})
    assert b"quokka" in server.on_disk()
    assert server.api.delete(f"/v1/sessions/{name}").status_code == 204
    assert b"quokka" not in server.on_disk()
    assert server.send(name, HELLO)[0]["index"] == 0


def test_metrics_count_records_and_name_no_session(server, name):
    before = server.metric("mistream_record_seconds_count")
    server.send(name, HELLO, HELLO)
    assert server.metric("mistream_record_seconds_count") == before + 2
    assert name not in server.api.get("/metrics").text

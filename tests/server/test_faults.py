import json
import random
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import httpx
import psutil
import pytest

from agreeing import assert_agree


def until(condition):
    for _ in range(600):
        if condition():
            return
        time.sleep(0.05)
    pytest.fail("it did not happen within 30 s")


def test_twenty_kills_under_load_lose_and_double_nothing(own_server, talk, unbroken):
    server, rng, records = own_server(), random.Random(0), talk(5000)
    acknowledged = {f"s{number}": [] for number in range(4)}

    def feed(session):
        """Goes on from the last acknowledged turn, which is sent again, as is any whose answer was lost."""
        with server.client(server.token) as client, pytest.raises(httpx.TransportError):
            for index in range(max(0, len(acknowledged[session]) - 1), len(records)):
                answer = client.post(f"/v1/sessions/{session}/turns", json=records[index]).raise_for_status()
                acknowledged[session][index:] = [answer.json()]

    for _ in range(20):
        goal = sum(map(len, acknowledged.values())) + 4
        with ThreadPoolExecutor() as pool:
            feeds = [pool.submit(feed, session) for session in acknowledged]
            try:
                until(lambda goal=goal: sum(map(len, acknowledged.values())) >= goal)
                time.sleep(rng.uniform(0, 0.08))
            finally:
                server.kill()
        for done in feeds:
            done.result()
        server.start()
        for session, events in acknowledged.items():
            stored = server.session(session)["events"]
            assert stored[: len(events)] == events
            assert len(stored) <= len(events) + 1
    for session in acknowledged:
        stored = server.session(session)
        summary = server.api.post(f"/v1/sessions/{session}/end").json()
        assert_agree([*stored["events"], summary], unbroken(session, records[: len(stored["events"])]))


@pytest.mark.skipif(sys.platform != "linux", reason="it limits the size of a running process's files")
def test_a_store_that_cannot_grow_acknowledges_nothing_and_recovers(own_server, talk, unbroken):
    server, records = own_server(), talk(40)
    process = psutil.Process(server.process.pid)
    unlimited = process.rlimit(psutil.RLIMIT_FSIZE)
    process.rlimit(psutil.RLIMIT_FSIZE, (120_000, unlimited[1]))
    for count, record in enumerate(records):  # noqa: B007
        if (answer := server.api.post("/v1/sessions/s/turns", json=record)).is_error:
            break
    assert answer.status_code in (503, 507)
    assert "the store failed" in answer.json()["message"]
    assert server.session("s")["summary"]["turns"] == len(server.session("s")["events"]) == count
    process.rlimit(psutil.RLIMIT_FSIZE, unlimited)
    assert_agree(server.send("s", *records[count:]), unbroken("s", records)[count:-1])


def test_idle_sessions_leave_memory_and_old_ones_the_store(own_server):
    server = own_server("--idle", "0.2")
    server.send("s", {"role": "client", "text": "I keep a quokka."})
    until(lambda: server.metric("mistream_sessions_in_memory") == 0)
    assert server.send("s", {"role": "client", "text": "Yes."})[0]["index"] == 1
    server.kill()
    server.start("--retain", str(0.5 / 86_400))
    server.send("t", {"role": "client", "text": "So do I, a quokka."})
    until(lambda: b"quokka" not in server.on_disk())
    assert server.api.get("/v1/sessions").json()["total"] == 0


def test_the_demo_moves_and_no_store_writes_nothing(own_server):
    server = own_server("--demo", "--no-store")
    until(lambda: sum(entry["turns"] for entry in server.api.get("/v1/sessions").json()["sessions"]) > 2)
    server.process.terminate()
    server.process.wait(30)
    assert [path.name for path in server.folder.iterdir()] == ["log"]
    assert server.log.read_text() == ""


def test_a_forwarded_feed_outlasts_a_restart(own_server, command, talk, unbroken):
    server = own_server()
    records = [{"speaker": record["speaker"], "text": record["text"], "session": "s"} for record in talk(6)]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True, "env": server.environment}
    with subprocess.Popen([*command, "stream", "--to", server.url], **pipes) as feed:
        print(json.dumps(records[0]), file=feed.stdin, flush=True)
        first = feed.stdout.readline()
        server.kill()
        print(*map(json.dumps, records[1:]), sep="\n", file=feed.stdin, flush=True)
        server.start()
        rest, _ = feed.communicate(timeout=60)
    assert feed.returncode == 0
    assert_agree(list(map(json.loads, (first + rest).splitlines())), unbroken("s", records))

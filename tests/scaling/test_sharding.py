"""Servers behind a real nginx on 127.0.0.1, with the configuration that the docs give."""

import contextlib
import json
import os
import re
import runpy
import shutil
import socket
import subprocess
import time
from pathlib import Path
from urllib.parse import quote

import httpx
import pytest
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect

TESTS = Path(__file__).parents[1]
NGINX = shutil.which("nginx") or shutil.which("nginx", path="/usr/sbin")
(CONFIG,) = re.findall(r"```nginx\n(.*?)```", (TESTS.parent / "docs" / "scaling.md").read_text("utf-8"), re.DOTALL)
AWKWARD = ["room 2", "a/b", "a/turns", "a/", "/", "x/..", "a//b", "50%", "a%2Fb", "é?#&+", "it's(1)!", "日本\n語"]
TURN = {"role": "client", "text": "I want to sleep better."}
Server = runpy.run_path(str(TESTS / "server" / "conftest.py"))["Server"]
HEADERS = {"Authorization": f"Bearer {Server.token}"}

pytestmark = pytest.mark.skipif(not NGINX, reason="nginx is not installed")


@pytest.fixture(scope="module")
def servers(command, tmp_path_factory):
    with contextlib.ExitStack() as stack:
        started = []
        for _ in range(3):
            started.append(Server(command, tmp_path_factory.mktemp("shard")))
            stack.callback(started[-1].kill)
        yield started


@contextlib.contextmanager
def nginx(folder, servers, config=CONFIG):
    with socket.create_server(("127.0.0.1", 0)) as free:
        ports = [free.getsockname()[1], *(server.port for server in servers)]
    config = re.sub(r"(?<=127\.0\.0\.1:)800(\d)", lambda found: str(ports[int(found[1])]), config)
    spools = "".join(f"{kind}_temp_path {kind};" for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi"))
    main = f"daemon off; master_process off; pid pid; error_log log; events {{}} http {{ {spools}\n{config} }}"
    (folder / "nginx.conf").write_text(main)
    process = subprocess.Popen([NGINX, "-p", folder, "-c", "nginx.conf", "-e", "log"])
    try:
        with httpx.Client(base_url=f"http://127.0.0.1:{ports[0]}", headers=HEADERS, timeout=60, trust_env=False) as api:
            while True:
                assert process.poll() is None, (folder / "log").read_text()
                with contextlib.suppress(httpx.ConnectError):
                    api.get("/")
                    break
                time.sleep(0.05)
            yield api
    finally:
        process.kill()
        process.wait()


@pytest.fixture
def api(tmp_path, servers):
    with nginx(tmp_path, servers) as api:
        yield api


def _socket(api, segment):
    url = f"ws://127.0.0.1:{api.base_url.port}/v1/sessions/{segment}/stream?summaries=false"
    return connect(url, additional_headers=HEADERS, proxy=None)


def _send(api, segment):
    return api.post(f"/v1/sessions/{segment}/turns", json=TURN)


def _homes(servers, name):
    return [n for n, one in enumerate(servers) if one.api.get(f"/v1/sessions/{quote(name, '')}").is_success]


def test_a_session_has_one_server_however_it_is_spelled_and_sent(api, servers):
    names = [*AWKWARD, *(f"site/{n}" for n in range(12))]
    for name in names:
        usual, every_byte = quote(name, ""), "".join(f"%{byte:02x}" for byte in name.encode())
        events = [_send(api, segment).json() for segment in (usual, every_byte, quote(name, "!'()*"))]
        with _socket(api, every_byte) as live:
            live.send(json.dumps(TURN))
            events.append(json.loads(live.recv(60)))
        assert [(event["session"], event["index"]) for event in events] == [(name, n) for n in range(4)]
        assert len(api.get(f"/v1/sessions/{usual}").json()["events"]) == 4
        assert api.post(f"/v1/sessions/{usual}/end").json()["turns"] == 4
        assert api.get(f"/v1/sessions/{usual}/report").is_success
    assert {tuple(_homes(servers, name)) for name in names[-12:]} == {(0,), (1,)}
    for name in names:
        assert api.delete(f"/v1/sessions/{quote(name, '')}").is_success
        assert _homes(servers, name) == []


def test_what_does_not_shard_is_refused(api):
    assert {api.get(path).status_code for path in ("/", "/v1/sessions", "/metrics", "/healthz")} == {404}
    assert api.post("/v1/uploads?filename=a.txt", content="Client: Hello.").status_code == 404


def test_a_stopped_servers_sessions_wait_for_it(api, servers, command):
    names = {}
    for name in (f"down-{n}" for n in range(12)):
        _send(api, name).raise_for_status()
        names[_homes(servers, name)[0]] = name
    servers[0].kill()
    try:
        assert [_send(api, names[0]).status_code for _ in range(3)] == [502] * 3
        with pytest.raises(InvalidStatus, match="502"):
            _socket(api, names[0])
        feed = subprocess.run(
            [*command, "stream", "--to", str(api.base_url), "--session", names[1]],
            input=json.dumps(TURN).encode(),
            env=os.environ | {"MISTREAM_TOKEN": Server.token},
            capture_output=True,
            check=True,
        )
        assert json.loads(feed.stdout.splitlines()[0])["index"] == 1
    finally:
        servers[0].start()
    assert _send(api, names[0]).json()["index"] == 1
    assert _homes(servers, names[0]) == [0]


def test_a_new_pool_moves_no_session(tmp_path, servers):
    names = [f"old-{n}" for n in range(12)]
    for index, config in enumerate([CONFIG, re.sub(r"(?m)^( *)#(?! [^ ])", r"\1", CONFIG)]):
        with nginx(tmp_path, servers, config) as api:
            assert {_send(api, name).json()["index"] for name in names} == {index}
            _send(api, f"b-{index}")
    assert _homes(servers, "b-1") == [2]

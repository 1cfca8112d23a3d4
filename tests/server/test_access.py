import shutil
import ssl
import subprocess
import time

import pytest
from click.testing import CliRunner
from starlette.responses import Response
from starlette.testclient import TestClient
from websockets.exceptions import InvalidStatus

from mistream.cli import main
from mistream.server.access import Gate
from mistream.server.keys import Key

HELLO = {"role": "counselor", "text": "What brings you in?"}


def operations(server):
    paths = server.api.get("/openapi.json").json()["paths"]
    return [(method, path.replace("{id}", "s")) for path in paths for method in paths[path] if path.startswith("/v1")]


@pytest.mark.parametrize("token", [None, "wrong", "the-full-toke"])
def test_every_route_with_session_data_needs_the_token(server, token):
    with server.client(token) as stranger:
        assert {stranger.request(*operation).status_code for operation in operations(server)} == {401}
    with pytest.raises(InvalidStatus, match="401"), server.socket("s", token=token):
        pass
    assert "ERROR" not in server.log.read_text()


def test_an_encoded_path_does_not_get_past_the_gate(server):
    with server.client(None) as stranger:
        assert stranger.get("/%761/sessions").status_code == 404


def test_an_observer_can_only_read(server, name):
    server.send(name, HELLO)
    with server.client(server.observer) as observer:
        assert observer.get(f"/v1/sessions/{name}").status_code == 200
        assert {observer.request(*op).status_code for op in operations(server) if op[0] != "get"} == {403}
        assert server.token not in observer.get("/v1/access").text
    with server.socket(name, token=server.observer) as connection:
        connection.send('{"type": "end"}')
        assert "can only read" in connection.recv(30)
    assert not server.session(name)["ended"]


def test_other_hosts_and_origins_are_refused(server):
    assert server.api.get("/v1/sessions", headers={"Host": "localhost:1"}).status_code == 200
    assert server.api.get("/v1/sessions", headers={"Origin": server.url}).status_code == 200
    for host in ("other.example", "localhost.other.example", "[", ""):
        assert server.api.get("/", headers={"Host": host}).status_code == 400
    for origin in ("http://other.example", "null", "http://127.0.0.1:1"):
        assert server.api.get("/v1/sessions", headers={"Origin": origin}).status_code == 403
        with pytest.raises(InvalidStatus, match="403"), server.socket("s", origin=origin):
            pass


def test_pages_come_with_a_strict_policy(server):
    for path in ("/", "/docs", "/v1/sessions"):
        policy = server.api.get(path).headers["Content-Security-Policy"]
        assert policy.startswith("default-src 'none'")
        assert "unsafe" not in policy


def test_the_users_tokens_are_never_printed(server):
    assert server.token not in server.welcome + server.log.read_text()
    assert server.observer not in server.welcome + server.log.read_text()
    with server.client(server.link.partition("=")[2]) as browser:
        assert browser.get("/v1/sessions").status_code == 401
        assert browser.get("/v1/access").json()["token"] == server.token


@pytest.mark.parametrize(("seconds_left", "status"), [(60, 200), (-1, 401)])
def test_a_links_code_expires(seconds_left, status):
    gate = Gate(Response(), [Key("token", "code", True, time.time() + seconds_left)], ["testserver"], any_address=False)
    assert TestClient(gate).get("/v1/access", headers={"Authorization": "Bearer code"}).status_code == status


def test_listening_beyond_loopback_in_the_clear_is_refused():
    result = CliRunner().invoke(main, ["serve", "--host", "0.0.0.0", "--no-store"])
    assert result.exit_code == 2
    assert "--tls-cert" in result.stderr


def test_a_taken_port_is_named(server):
    result = CliRunner().invoke(main, ["serve", "--port", str(server.port), "--no-store"])
    assert result.exit_code == 2
    assert "--port" in result.stderr


@pytest.mark.skipif(not shutil.which("openssl"), reason="openssl is not on PATH")
def test_tls_with_a_generated_token(own_server, tmp_path):
    make = "openssl req -x509 -newkey ed25519 -nodes -keyout key.pem -out cert.pem -subj /CN=test -addext"
    subprocess.run([*make.split(), "subjectAltName=IP:127.0.0.1"], cwd=tmp_path, check=True, capture_output=True)
    trust = ssl.create_default_context(cafile=tmp_path / "cert.pem")
    flags = ["--tls-cert", "cert.pem", "--tls-key", "key.pem"]
    server = own_server(*flags, verify=trust, environment={"MISTREAM_TOKEN": ""})
    assert server.url.startswith("https://127.0.0.1:")
    with server.client(server.link.partition("=")[2]) as client:
        assert client.post("/v1/sessions/s/turns", json=HELLO).status_code == 200

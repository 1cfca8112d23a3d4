import itertools
import json
import os
import re
import subprocess

import httpx
import pytest
from websockets.sync.client import connect

from mistream import Engine
from mistream.examples import FOLDER

_names = itertools.count()


class Server:
    """`mistream serve` on 127.0.0.1, in a process of its own."""

    token = "the-full-token"
    observer = "the-observer-token"

    def __init__(self, command, folder, *flags, environment=None, verify=True, **popen):
        self.folder, self.store, self.log = folder, folder / "data" / "mistream" / "sessions.db", folder / "log"
        self._command, self._flags, self._popen, self._verify = command, flags, popen, verify
        tokens = {"MISTREAM_TOKEN": self.token, "MISTREAM_OBSERVER_TOKEN": self.observer}
        self.environment = os.environ | tokens | {"XDG_DATA_HOME": str(folder / "data")} | (environment or {})
        self.port = 0
        self.start()

    def start(self, *flags):
        """A second start takes the port of the first."""
        command = [*self._command, "serve", "--port", str(self.port), "--device", "cpu", *self._flags, *flags]
        with self.log.open("a") as log:
            self.process = subprocess.Popen(
                command,
                env=self.environment,
                cwd=self.folder,
                stdout=subprocess.PIPE,
                stderr=log,
                text=True,
                **self._popen,
            )
        self.welcome = "".join(self.process.stdout.readline() for _ in range(5))
        assert self.welcome, self.log.read_text()
        self.link, self.observer_link = re.findall(r"\S+#token=\S+", self.welcome)
        self.url = self.link.partition("/#")[0]
        self.port = int(self.url.rpartition(":")[2])
        self.api = self.client(self.token)
        self.api.get("/healthz").raise_for_status()

    def kill(self):
        self.process.kill()
        self.process.wait()
        self.process.stdout.close()
        self.api.close()

    def client(self, token):
        headers = {"Authorization": f"Bearer {token}"} if token else {}
        return httpx.Client(base_url=self.url, headers=headers, timeout=60, trust_env=False, verify=self._verify)

    def socket(self, session, query="", token=token, **options):
        url = f"ws://127.0.0.1:{self.port}/v1/sessions/{session}/stream{query}"
        return connect(url, additional_headers={"Authorization": f"Bearer {token}"}, proxy=None, **options)

    def send(self, session, *records):
        return [self.api.post(f"/v1/sessions/{session}/turns", json=r).raise_for_status().json() for r in records]

    def session(self, session):
        return self.api.get(f"/v1/sessions/{session}").raise_for_status().json()

    def metric(self, name):
        return float(re.search(rf"^{name} (.+)$", self.api.get("/metrics").text, re.MULTILINE)[1])

    def on_disk(self):
        return b"".join(path.read_bytes() for path in self.folder.rglob("*") if path.is_file())


@pytest.fixture(scope="session")
def server(command, tmp_path_factory):
    server = Server(command, tmp_path_factory.mktemp("server"))
    yield server
    server.kill()


@pytest.fixture
def own_server(command, tmp_path):
    """Starts a server that the test may stop."""
    servers = []

    def start(*flags, **options):
        servers.append(Server(command, tmp_path, *flags, **options))
        return servers[-1]

    yield start
    for server in servers:
        server.kill()


@pytest.fixture
def name():
    return f"session-{next(_names)}"


@pytest.fixture(scope="session")
def talk():
    """Gives so many records with ids, from the example conversations."""
    lines = [line for path in sorted(FOLDER.glob("*.jsonl")) for line in path.read_text("utf-8").splitlines()]
    return lambda count: [json.loads(lines[n % len(lines)]) | {"id": f"t{n}"} for n in range(count)]


@pytest.fixture(scope="session")
def cue_engine():
    return Engine(device="cpu", enable=["cues"])


@pytest.fixture
def unbroken(cue_engine):
    """The events that one engine gives for a session's records, with its summary last."""
    return lambda session, records: list(cue_engine.run(record | {"session": session} for record in records))

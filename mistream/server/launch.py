"""Opens the port, tells the user how to get in, and runs the server until it is stopped."""

import contextlib
import gc
import logging
import socket
import ssl
import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import uvicorn

from mistream.errors import UsageError
from mistream.hosts import is_loopback
from mistream.server.access import Gate
from mistream.server.app import make_app
from mistream.server.keys import SIGN_IN_MINUTES, Key, make_keys
from mistream.server.monitor import Monitor
from mistream.wire import MAX_RECORD_BYTES

_MAX_CONNECTIONS = 4096
_EVERY_ADDRESS = ("0.0.0.0", "::", "")


@dataclass(frozen=True)
class Listening:
    host: str
    port: int
    names: tuple[str, ...]  # other names that clients may use in the Host header
    certificate: Path | None
    key: Path | None
    insecure: bool

    def check(self) -> None:
        if self.key and not self.certificate:
            raise UsageError("--tls-key needs --tls-cert")
        if not (is_loopback(self.host) or self.certificate or self.insecure):
            raise UsageError(
                f"listening on {self.host or 'every address'} would send speech and tokens over the network in the "
                "clear; pass --tls-cert and --tls-key, or --insecure if something else encrypts the traffic"
            )
        if self.certificate:
            try:
                ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER).load_cert_chain(self.certificate, self.key, lambda: "")
            except OSError:
                raise UsageError("--tls-cert and --tls-key must be a PEM certificate and its unlocked key") from None

    def bind(self) -> socket.socket:
        family = socket.AF_INET6 if ":" in self.host else socket.AF_INET
        try:
            listener = socket.create_server((self.host, self.port), family=family, backlog=_MAX_CONNECTIONS)
        except OSError as error:
            cause = str(error.strerror).partition(" (")[0]
            raise UsageError(f"cannot listen on {self.host} port {self.port}: {cause}; pass another --port") from None
        # Connections inherit this. Without it, an answer's body waits 40 ms for its header to be acknowledged.
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        return listener

    def url(self, port: int) -> str:
        host = self.names[0] if self.names else socket.gethostname()
        if self.host not in _EVERY_ADDRESS:
            host = f"[{self.host}]" if ":" in self.host else self.host
        return f"{'https' if self.certificate else 'http'}://{host}:{port}"


def _welcome(url: str, full: Key, observer: Key, store: Path | None) -> str:
    def link(key: Key) -> str:
        return f"{url}/#token={key.code}" + ("" if key.generated else f"  (signs in for {SIGN_IN_MINUTES} minutes)")

    lines = {
        "Dashboard": link(full),
        "Observers": link(observer),
        "API": f"{url}/docs",
        "Token": "the one in the dashboard's link; set MISTREAM_TOKEN to keep one"
        if full.generated
        else "MISTREAM_TOKEN",
        "Store": store.resolve() if store else "none; sessions are lost when the server stops",
    }
    return "\n".join(f"{label + ':':<11}{value}" for label, value in lines.items())


def allow_many_connections() -> None:
    if sys.platform != "win32":
        import resource

        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        wanted = 2 * _MAX_CONNECTIONS if hard == resource.RLIM_INFINITY else min(2 * _MAX_CONNECTIONS, hard)
        if 0 <= soft < wanted:
            with contextlib.suppress(ValueError, OSError):
                resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, hard))


def run(listening: Listening, open_monitor: Callable[[], Monitor], demo: bool) -> None:
    """The monitor is opened last, so that a wrong flag or a taken port is told before a model loads."""
    listening.check()
    full, observer = make_keys()
    allow_many_connections()
    with listening.bind() as listener:
        monitor = open_monitor()
        beyond = not is_loopback(listening.host)
        hosts = [*listening.names, *([listening.host, socket.gethostname()] if beyond else [])]
        config = uvicorn.Config(
            Gate(make_app(monitor, demo), (full, observer), filter(None, hosts), any_address=beyond),
            http="h11",  # It bounds a request's head, which httptools does not.
            ws="websockets-sansio",
            ws_max_size=MAX_RECORD_BYTES + 1024,
            ws_per_message_deflate=False,
            lifespan="on",
            limit_concurrency=_MAX_CONNECTIONS,
            backlog=_MAX_CONNECTIONS,
            timeout_keep_alive=75,
            timeout_graceful_shutdown=5,
            ssl_certfile=listening.certificate,
            ssl_keyfile=listening.key,
            proxy_headers=False,
            server_header=False,
            log_config=None,
            log_level="warning",  # Lower levels would log URLs, and so the names of sessions.
            access_log=False,
        )
        logging.basicConfig(format="%(asctime)s %(levelname)s %(message)s")
        # The ledger's thread gives up the GIL for every graph and query, and would wait 5 ms each time to get it back.
        sys.setswitchinterval(0.0005)
        monitor.ledger.warm_up()
        # A full collection walks every session's history and stops all threads, so it is made rare.
        gc.freeze()
        gc.set_threshold(10_000, 10, 100)
        print(_welcome(listening.url(listener.getsockname()[1]), full, observer, monitor.ledger.store.path), flush=True)
        uvicorn.Server(config).run([listener])

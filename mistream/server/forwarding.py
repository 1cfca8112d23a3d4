"""Sends a feed to a running server, and gives back the events that it answers with."""

import contextlib
import http.client
import itertools
import os
import secrets
import ssl
import time
from collections.abc import Iterable, Iterator
from dataclasses import replace
from http import HTTPStatus
from urllib.parse import quote, urlsplit

import msgspec

from mistream.contract import DEFAULT_SESSION, End, Event, Problem, Record, Turn
from mistream.errors import MistreamError, UsageError
from mistream.events import error_event
from mistream.server.names import NAME_RULE, UNUSABLE

_PATIENCE = 60  # seconds for which a record is sent again while the server is down or busy
_BUSY = {HTTPStatus.TOO_MANY_REQUESTS, HTTPStatus.BAD_GATEWAY, HTTPStatus.SERVICE_UNAVAILABLE}
_NOT_THE_RECORD = {HTTPStatus.BAD_REQUEST, HTTPStatus.UNAUTHORIZED, HTTPStatus.FORBIDDEN}
_CONNECTIONS = {"http": http.client.HTTPConnection, "https": http.client.HTTPSConnection}


class _Link:
    """One kept-alive connection. It uses no proxy and follows no redirect, so speech goes only where it was sent."""

    def __init__(self, url: str) -> None:
        try:
            parts = urlsplit(url)
            if not parts.hostname:
                raise ValueError
            self._connection = _CONNECTIONS[parts.scheme](parts.netloc, timeout=_PATIENCE)
        except (KeyError, ValueError, http.client.InvalidURL):
            raise UsageError("the server's address must look like http://127.0.0.1:8000") from None
        token = os.environ.get("MISTREAM_TOKEN", "").strip()
        if not (token and token.isascii() and token.isprintable()):
            raise UsageError("set MISTREAM_TOKEN to the server's token")
        self._headers = {"Authorization": f"Bearer {token}", "Content-Type": "application/json"}
        self._root = quote(parts.path.rstrip("/"), safe="/%")
        self._name = parts.netloc

    def close(self) -> None:
        self._connection.close()

    def ask(self, method: str, path: str, body: bytes | None = None, patience: float = _PATIENCE) -> tuple[int, Event]:
        deadline = time.monotonic() + patience
        for attempt in itertools.count():
            try:
                self._connection.request(method, self._root + path, body, self._headers)
                response = self._connection.getresponse()
                data, cause = response.read(), response.reason
                if response.status not in _BUSY:
                    break
            except ssl.SSLCertVerificationError as error:
                raise UsageError(f"{self._name}: {error.verify_message}; name its issuer in SSL_CERT_FILE") from None
            except (OSError, http.client.HTTPException) as error:
                cause = getattr(error, "strerror", None) or type(error).__name__
                self._connection.close()
            if time.monotonic() > deadline:
                raise MistreamError(f"no answer from {self._name} ({cause}); is `mistream serve` running there?")
            time.sleep(min(0.1 * attempt, 1))
        try:
            answer = msgspec.json.decode(data, type=Event)
        except msgspec.DecodeError:
            raise MistreamError(f"{self._name} does not answer as a mistream server ({response.status})") from None
        if response.status in _NOT_THE_RECORD:
            raise UsageError(f"{self._name}: {answer.get('message', response.reason)}")
        return response.status, answer


class _Feed:
    def __init__(self, link: _Link) -> None:
        self._link = link
        self._run = secrets.token_hex(4)
        self._spare_name = f"{DEFAULT_SESSION}-{time.strftime('%Y%m%d-%H%M')}-{self._run}"
        self._numbers = itertools.count()
        self.open: dict[str, str] = {}  # each session's name on the server

    def _post(self, session: str, route: str, body: bytes | None = None) -> tuple[int, Event]:
        return self._link.ask("POST", f"/v1/sessions/{quote(session, safe='')}/{route}", body)

    def _name(self, session: str) -> str:
        """A feed that names no session must not run into an earlier one's."""
        if session != DEFAULT_SESSION or self._link.ask("GET", f"/v1/sessions/{session}")[0] == HTTPStatus.NOT_FOUND:
            return session
        return self._spare_name

    def _turn(self, turn: Turn) -> Event:
        # With an id, a record that is sent again after a lost answer counts once.
        own_id = turn.id is None and not turn.partial
        body = msgspec.json.encode(replace(turn, id=f"{self._run}-{next(self._numbers)}") if own_id else turn)
        name = self.open.get(turn.session) or self._name(turn.session)
        status, event = self._post(name, "turns", body)
        if status == HTTPStatus.OK and not turn.partial:
            self.open[turn.session] = name
        return event

    def send(self, record: Record) -> list[Event]:
        if isinstance(record, Problem):
            return [error_event(record)]
        if record.session in UNUSABLE:
            return [error_event(Problem(NAME_RULE, record.line, record.session))]
        if isinstance(record, End):
            _, answer = self._post(self.open.pop(record.session, record.session), "end")
        else:
            answer = self._turn(record)
        events = [answer, *answer.pop("further", ())]
        for event in events:
            if event["type"] == "error":
                event["line"] = record.line
            elif str(event.get("id")).startswith(f"{self._run}-"):
                del event["id"]
        return events


def forward(url: str, batches: Iterable[list[Record]]) -> Iterator[list[Event]]:
    """Each record's events, once the server has stored it. At the end of input, the open sessions are ended."""
    with contextlib.closing(_Link(url)) as link:
        status, access = link.ask("GET", "/v1/access", patience=3)
        if status != HTTPStatus.OK or not access.get("write"):
            raise UsageError("that address and MISTREAM_TOKEN do not allow sending turns; check both")
        feed = _Feed(link)
        for record in itertools.chain.from_iterable(batches):
            yield feed.send(record)
        for session in list(feed.open):
            yield feed.send(End(session))

"""A client's connection to a running server, which asks again while the server is down or busy."""

import http.client
import itertools
import os
import ssl
import time
from http import HTTPStatus
from urllib.parse import quote, urlsplit

import msgspec

from mistream.contract import Event
from mistream.errors import MistreamError, UsageError
from mistream.hosts import is_loopback

_PATIENCE = 60  # seconds for which a record is sent again while the server is down or busy
_BUSY = {HTTPStatus.TOO_MANY_REQUESTS, HTTPStatus.BAD_GATEWAY, HTTPStatus.SERVICE_UNAVAILABLE}
_NOT_THE_RECORD = {HTTPStatus.BAD_REQUEST, HTTPStatus.UNAUTHORIZED, HTTPStatus.FORBIDDEN}
_CONNECTIONS = {"http": (http.client.HTTPConnection, 80), "https": (http.client.HTTPSConnection, 443)}


class Link:
    """One kept-alive connection. It uses no proxy and follows no redirect, so speech goes only where it was sent."""

    def __init__(self, url: str, insecure: bool) -> None:
        try:
            parts = urlsplit(url)
            if not parts.hostname or "@" in parts.netloc:
                raise ValueError
            kind, usual_port = _CONNECTIONS[parts.scheme]
            self._connection = kind(parts.hostname, parts.port or usual_port, timeout=_PATIENCE)
        except KeyError, ValueError, http.client.InvalidURL:
            raise UsageError("the server's address must look like http://127.0.0.1:8000") from None
        if not (parts.scheme == "https" or is_loopback(parts.hostname) or insecure):
            raise UsageError(
                f"speech and the token would cross the network to {parts.netloc} in the clear; "
                "give an https:// address, or pass --insecure if something else encrypts the traffic"
            )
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

"""Who may ask what: tokens, the Host and Origin checks, and the headers that confine a browser."""

import ipaddress
import os
import re
import secrets
import time
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from http import HTTPStatus
from urllib.parse import urlsplit

from starlette.datastructures import Headers
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from mistream.errors import UsageError
from mistream.server.faults import RefusedError
from mistream.server.responses import error_response

SIGN_IN_MINUTES = 15
_PROTOCOL_PREFIX = "bearer."  # A browser's WebSocket can send no header but its subprotocols.
_TOKEN = re.compile(r"[!-~]+")
_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; connect-src 'self'; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
)
_HEADERS = [
    (b"content-security-policy", _POLICY.encode()),
    (b"x-content-type-options", b"nosniff"),
    (b"referrer-policy", b"no-referrer"),
    (b"cross-origin-resource-policy", b"same-origin"),
    (b"cache-control", b"no-store"),
]


@dataclass(frozen=True)
class Key:
    """A token, and what the start-up link shows for it: the user's own token is never printed, but a passing code."""

    token: str = field(repr=False)
    code: str = field(repr=False)
    write: bool
    code_expires: float

    @property
    def generated(self) -> bool:
        return self.token == self.code


def _key(variable: str, write: bool) -> Key:
    code = secrets.token_hex(24)
    token = os.environ.get(variable, "").strip() or code
    if not _TOKEN.fullmatch(token):
        raise UsageError(f"{variable} may hold only ASCII letters, digits and punctuation")
    return Key(token, code, write, time.time() + 60 * SIGN_IN_MINUTES)


def make_keys() -> tuple[Key, Key]:
    """The full key and the observers' one."""
    full, observer = _key("MISTREAM_TOKEN", True), _key("MISTREAM_OBSERVER_TOKEN", False)
    if full.token == observer.token:
        raise UsageError("MISTREAM_OBSERVER_TOKEN must differ from MISTREAM_TOKEN")
    return full, observer


def _address(host: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    try:
        return ipaddress.ip_address(host)
    except ValueError:
        return None


def is_loopback(host: str) -> bool:
    address = _address(host)
    return address.is_loopback if address else host == "localhost"


def _same(given: str, secret: str) -> bool:
    return secrets.compare_digest(given.encode(), secret.encode())


class Gate:
    """ASGI middleware. All of /v1 needs a token; what lies outside it holds no session data."""

    def __init__(self, app: ASGIApp, keys: Collection[Key], hosts: Iterable[str], any_address: bool) -> None:
        self._app = app
        self._keys = keys
        self._hosts = {host.lower() for host in hosts}
        self._any_address = any_address  # A page that rebinds DNS comes under a name, never under an address.

    def _check_site(self, headers: Headers) -> None:
        host, origin = headers.get("host", "").lower(), headers.get("origin")
        try:
            name = urlsplit(f"//{host}").hostname or ""
        except ValueError:
            name = ""
        if not (is_loopback(name) or name in self._hosts or (self._any_address and _address(name))):
            raise RefusedError(HTTPStatus.BAD_REQUEST, "the Host header is not this server's; see --allow-host")
        if origin is not None and origin.lower() not in (f"http://{host}", f"https://{host}"):
            raise RefusedError(HTTPStatus.FORBIDDEN, "pages of other origins may not use this server")

    def _key(self, scope: Scope, headers: Headers) -> Key:
        scheme, _, token = headers.get("authorization", "").partition(" ")
        token = token.strip() if scheme.lower() == "bearer" else ""
        for key in self._keys:
            in_protocol = _PROTOCOL_PREFIX + key.token.encode().hex()
            signs_in = scope["path"] == "/v1/access" and time.time() < key.code_expires
            if (
                _same(token, key.token)
                or (signs_in and _same(token, key.code))
                or any(_same(protocol, in_protocol) for protocol in scope.get("subprotocols", ()))
            ):
                if not key.write and scope.get("method", "GET") not in ("GET", "HEAD"):
                    raise RefusedError(HTTPStatus.FORBIDDEN, "an observer's token can only read")
                return key
        raise RefusedError(HTTPStatus.UNAUTHORIZED, "the token is missing or wrong; send `Authorization: Bearer TOKEN`")

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            return await self._app(scope, receive, send)

        async def confined(message: Message) -> None:
            if message["type"] == "http.response.start":
                message["headers"] = [*message.get("headers", ()), *_HEADERS]
            await send(message)

        # Routes are matched before decoding, so that a session's name may hold a slash.
        scope["path"] = scope["raw_path"].decode("latin-1")
        headers = Headers(scope=scope)
        try:
            self._check_site(headers)
            if scope["path"].startswith("/v1"):
                scope.setdefault("state", {})["key"] = self._key(scope, headers)
        except RefusedError as refused:
            return await error_response(refused.status, str(refused))(scope, receive, confined)
        return await self._app(scope, receive, confined)

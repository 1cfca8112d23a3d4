"""The gate before every request: it checks the Host, the Origin and the token, and confines a browser."""

import secrets
import time
from collections.abc import Collection, Iterable
from http import HTTPStatus
from urllib.parse import urlsplit

from starlette.datastructures import Headers
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from mistream.hosts import address_of, is_loopback
from mistream.server.faults import RefusedError
from mistream.server.keys import Key
from mistream.server.responses import error_response

_PROTOCOL_PREFIX = "bearer."  # A browser's WebSocket can send no header but its subprotocols.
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
        if not (is_loopback(name) or name in self._hosts or (self._any_address and address_of(name))):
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

"""The server's JSON answers."""

from http import HTTPStatus

import msgspec
from starlette.responses import Response

from mistream.contract import Problem
from mistream.events import error_event

_HEADERS = {
    401: {"WWW-Authenticate": "Bearer"},
    429: {"Retry-After": "1"},
    503: {"Retry-After": "1"},
}


def json_response(value: object, status: int = HTTPStatus.OK) -> Response:
    return Response(msgspec.json.encode(value), int(status), _HEADERS.get(status), "application/json")


def error_response(status: int, message: str) -> Response:
    return json_response(error_event(Problem(message)), status)

"""Puts the API, the dashboard and the API's own pages together."""

import asyncio
import contextlib
from collections.abc import AsyncIterator
from http import HTTPStatus
from importlib.metadata import version
from pathlib import Path

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError, WebSocketRequestValidationError
from fastapi.responses import FileResponse, Response
from fastapi.staticfiles import StaticFiles
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, HTTPConnection
from starlette.types import ASGIApp, Receive, Scope, Send

from mistream import report
from mistream.server import api, openapi
from mistream.server.demo import replay_examples
from mistream.server.faults import RefusedError, explained
from mistream.server.monitor import Monitor
from mistream.server.queueing import Line
from mistream.server.responses import error_response, json_response

_STATIC = Path(__file__).parent / "static"


async def _refused(_: HTTPConnection, error: Exception) -> Response:
    if isinstance(error, RequestValidationError | WebSocketRequestValidationError):
        # FastAPI's own answer would repeat what was sent.
        causes = "; ".join(f"`{cause['loc'][1]}`: {cause['msg']}" for cause in error.errors())
        return error_response(HTTPStatus.UNPROCESSABLE_ENTITY, causes)
    if isinstance(error, HTTPException):
        response = error_response(error.status_code, error.detail)
        response.headers.update(error.headers or {})
        return response
    fault = explained(error)
    return error_response(fault.status, str(fault))


class _Discreet:
    """ASGI middleware that answers for any exception, so that no traceback with speech in it reaches the log."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            return await self._app(scope, receive, send)
        try:
            return await self._app(scope, receive, send)
        except ClientDisconnect:
            return None
        except Exception as error:
            response = await _refused(HTTPConnection(scope), error)
            with contextlib.suppress(RuntimeError):  # Part of another answer has gone out.
                await response(scope, receive, send)
            return None


def make_app(monitor: Monitor, demo: bool = False) -> FastAPI:
    """Serve it only behind the gate."""

    @contextlib.asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        async with monitor.running():
            replaying = asyncio.create_task(replay_examples(monitor)) if demo else None
            yield
            if replaying:
                replaying.cancel()

    refusals = (RefusedError, HTTPException, RequestValidationError, WebSocketRequestValidationError)
    app = FastAPI(
        title="mistream",
        version=version("mistream"),
        description=openapi.DESCRIPTION,
        lifespan=lifespan,
        docs_url=None,  # FastAPI's pages load their scripts from a CDN.
        redoc_url=None,
        redirect_slashes=False,
        telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},
        exception_handlers=dict.fromkeys(refusals, _refused),
    )
    app.add_middleware(_Discreet)
    app.state.monitor, app.state.uploads, app.state.reports = monitor, Line(), Line()
    app.include_router(api.router)

    @app.get("/healthz")
    async def health() -> Response:
        """Answers once the model is loaded and the store is open."""
        return json_response({"status": "ok", "model": monitor.ledger.engine.model})

    @app.get("/metrics", responses={200: {"content": {"text/plain": {}}}}, response_class=Response)
    async def metrics() -> Response:
        """For Prometheus. No session is named."""
        return Response(generate_latest(monitor.metrics.registry), media_type=CONTENT_TYPE_LATEST)

    @app.get("/", include_in_schema=False)
    @app.get("/docs", include_in_schema=False)
    async def page(request: Request) -> Response:
        return FileResponse(_STATIC / ("docs.html" if request.url.path == "/docs" else "dashboard.html"))

    app.mount("/static/report", StaticFiles(directory=report.STATIC))
    app.mount("/static/swagger", StaticFiles(packages=[("fastapi_swagger", "resources")]))
    app.mount("/static", StaticFiles(directory=_STATIC))
    app.openapi_schema = openapi.completed(app.openapi())
    return app

"""Serves one library's page and API on a loopback socket."""

import mimetypes
import secrets
import socket
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from pathlib import Path
from threading import Thread

import uvicorn
from fastapi import Depends, FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from fastapi.security import HTTPBearer
from fastapi.staticfiles import StaticFiles
from starlette.requests import ClientDisconnect

from vtgraph.errors import (
    AmbiguousNameError,
    MediaError,
    NotFoundError,
    UsageError,
    VtgraphError,
    error_message,
)
from vtgraph.library import Library
from vtgraph.redaction import add_secret
from vtgraph.search.request import MAX_QUERY_CHARACTERS
from vtgraph.version import __version__
from vtgraph.web import api
from vtgraph.web.guard import Guard
from vtgraph.web.indexer import Indexer
from vtgraph.web.previews import Previews

USUAL_PORT = 8765
_STATUS: dict[type[Exception], int] = {
    NotFoundError: 404,
    AmbiguousNameError: 409,
    UsageError: 400,
    MediaError: 422,
    ClientDisconnect: 400,
    VtgraphError: 503,
    OSError: 503,
}


def make_app(library: Library, token: str) -> FastAPI:
    indexer, previews = Indexer(library), Previews()

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        Thread(target=_warm_up, args=[library], daemon=True).start()
        try:
            yield
        finally:
            indexer.close()
            previews.close()

    # FastAPI's own documentation pages load scripts from the internet.
    app = FastAPI(
        title="vtgraph",
        version=__version__,
        lifespan=lifespan,
        openapi_url="/api/openapi.json",
        docs_url=None,
        redoc_url=None,
    )
    described = [Depends(HTTPBearer(auto_error=False))]  # the guard is what checks it
    for router in (
        api.search_routes(library),
        api.video_routes(library, previews),
        api.upload_routes(library, indexer),
    ):
        app.include_router(router, prefix="/api", dependencies=described)
    for kind in (*_STATUS, RequestValidationError):
        app.add_exception_handler(kind, _error_response)
    mimetypes.add_type("text/javascript", ".js")  # Windows' registry may say otherwise
    app.mount("/", StaticFiles(directory=Path(__file__).with_name("static"), html=True))
    app.add_middleware(Guard, token=token)
    return app


class Server(uvicorn.Server):
    def __init__(self, library: Library, port: int | None = None) -> None:
        self._socket, self.token = _listen(port), secrets.token_urlsafe(24)
        add_secret(self.token)
        self.origin = f"http://127.0.0.1:{self._socket.getsockname()[1]}"
        # After the #, the token is not part of any request.
        self.link = f"{self.origin}/#token={self.token}"
        config = uvicorn.Config(
            make_app(library, self.token),
            log_config=None,  # the command chooses where errors go
            log_level="warning",
            access_log=False,
            proxy_headers=False,
            ws="none",
            http="h11",
            h11_max_incomplete_event_size=15 * MAX_QUERY_CHARACTERS,  # once percent-encoded
            timeout_graceful_shutdown=1,
        )
        super().__init__(config)

    def serve_forever(self) -> None:
        self.run([self._socket])


def _listen(port: int | None) -> socket.socket:
    """Return a socket on `port`, or else on the usual one if free, so links outlive a restart."""
    try:
        listener = socket.create_server(("127.0.0.1", USUAL_PORT if port is None else port))
    except OSError as error:
        if port is not None:
            raise UsageError(f"Port {port} is taken or not allowed. Leave --port out.") from error
        return _listen(0)
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def _warm_up(library: Library) -> None:
    """Have Neo4j plan the page's queries, and the keeper load its models, before any request."""
    with suppress(VtgraphError):  # the first request reports it
        for video in library.videos()[:1]:
            library.video(video.id)
            library.file(video.id)
            library.transcript(video.id)
            library.picture(video.id, 0)
            for scene in library.outline(video.id)[:1]:
                library.node(scene.id)
        library.search("warm", 1)


def _error_response(_: Request, error: Exception) -> JSONResponse:
    if isinstance(error, RequestValidationError):
        problem = error.errors()[0]
        return JSONResponse({"detail": f"{problem['loc'][-1]}: {problem['msg']}."}, 422)
    status = next(status for kind, status in _STATUS.items() if isinstance(error, kind))
    return JSONResponse({"detail": error_message(error).encode(errors="replace").decode()}, status)

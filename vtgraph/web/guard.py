"""Refuses each request that is not from this machine, from our own page and with the token."""

import re
import secrets
from urllib.parse import parse_qs

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

MAX_UPLOAD_BYTES, MAX_IMAGE_BYTES, MAX_JSON_BYTES = 200 * 10**9, 100 * 10**6, 2 * 10**6
# Any port, so that an SSH tunnel works. Another name would be DNS rebinding.
_LOOPBACK = re.compile(r"(?:127\.0\.0\.1|localhost|\[::1\])(?::\d+)?")
_HEADERS = {
    "content-security-policy": "default-src 'self'; img-src 'self' blob:; object-src 'none'; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
    "x-content-type-options": "nosniff",
    "referrer-policy": "no-referrer",
    "cross-origin-resource-policy": "same-origin",
}


class Guard:
    """ASGI middleware. The token is not a cookie, as every other local server would get that."""

    def __init__(self, app: ASGIApp, token: str) -> None:
        self._app, self._token = app, token.encode()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                headers.update(_HEADERS)
                headers.setdefault("cache-control", "no-cache")
            await send(message)

        refusal = self._refusal(scope) if scope["type"] == "http" else None
        app = JSONResponse({"detail": refusal[1]}, refusal[0]) if refusal else self._app
        await app(scope, receive, with_headers)

    def _refusal(self, scope: Scope) -> tuple[int, str] | None:
        """Return the status and the message with which to refuse the request, if any."""
        headers, path = Headers(scope=scope), scope["path"]
        if not _LOOPBACK.fullmatch(host := headers.get("host", "")):
            return 403, "This server answers only to 127.0.0.1 and localhost."
        if headers.get("origin", f"http://{host}") != f"http://{host}":
            return 403, "This server answers only to its own page."
        if scope["method"] in ("GET", "HEAD") and not path.startswith("/api/"):
            return None  # the page's own files, which hold nothing of the library
        # A picture or a player cannot send a header.
        in_address = parse_qs(scope["query_string"].decode("latin-1")).get("token", [""])[0]
        given = headers.get("authorization", "").removeprefix("Bearer ") or in_address
        if not secrets.compare_digest(given.encode(errors="replace"), self._token):
            return 401, "Open the link that `vtgraph serve` printed. It has this run's token."
        if "transfer-encoding" in headers:
            return 411, "A request has to say how long it is."
        is_upload, is_image = scope["method"] == "PUT", path == "/api/search"
        limit = MAX_UPLOAD_BYTES if is_upload else MAX_IMAGE_BYTES if is_image else MAX_JSON_BYTES
        if int(headers.get("content-length", 0)) > limit:
            return 413, f"That is larger than the limit of {limit // 10**6:,} MB."
        return None

"""One OpenAI-compatible server: the client, and what each of its errors means."""

import re
import time
from collections.abc import Callable
from contextlib import suppress
from email.utils import parsedate_to_datetime
from typing import Any
from urllib.request import getproxies

import httpx2
import openai
from socksio import SOCKSError

from vtgraph.errors import CallError, ModelError, UsageError
from vtgraph.models.hosted.endpoints import Endpoint, Prices
from vtgraph.models.rate_limit import RateLimiter, Transient
from vtgraph.text import shorten
from vtgraph.tree.usage import Usage

_PLAIN_HEADERS = ("host", "accept", "accept-encoding", "connection", "user-agent")
_BODY_HEADERS = ("content-length", "content-type", "transfer-encoding")
_NO_MODEL = ("model_not_found", "does not exist", "invalid model", "not a valid model", "not found")
_NO_QUOTA = ("insufficient_quota", "billing", "credit balance", "insufficient balance", "arrearage")
_THROTTLED = ("#token-limit", "allocated quota exceeded")
"""DashScope's limit on tokens a minute, which has the code of a spent quota."""
_NO_KEY = ("api key not valid", "invalid api key", "invalid_api_key", "api_key_invalid")
_LIMIT = re.compile(r"\b(?:up to|at most|than|max)\D{0,30}(\d+)")
_PROXY_VARIABLES = "HTTPS_PROXY, HTTP_PROXY or ALL_PROXY"


class Rejected(CallError):
    """The server will not take the request as it is, though it may take another."""

    def __init__(self, reason: str, said: str) -> None:
        super().__init__(reason)
        self.said = said.lower()
        """The server's own words, without the model's name and URL that `reason` adds."""

    def limit_below(self, count: int) -> int:
        """Return the limit that the server named, or half of `count` if it named none below it."""
        return next((n for n in map(int, _LIMIT.findall(self.said)) if n < count), count // 2)


def raise_if_error(reply: Any) -> None:
    """Raise the error in a reply or a choice. OpenRouter sends errors with status 200."""
    if body := getattr(reply, "error", None):
        raise openai.APIError("The reply is an error.", httpx2.Request("POST", ""), body=body)


class Connection:
    def __init__(
        self,
        endpoint: Endpoint,
        limiter: RateLimiter,
        prices: Prices | None,
        timeout: float,
        max_tokens: int | None,
    ) -> None:
        self.max_tokens = max_tokens
        """The user's own limit on a reply, which is never raised."""
        self.endpoint, self._limiter, self._prices = endpoint, limiter, prices
        self.limits: dict[str, int] = {}
        """The most "images" or "texts" for one call, once the server has refused more."""
        self.client = openai.OpenAI(
            api_key=endpoint.key or "none",  # or the package would reach for OPENAI_API_KEY
            base_url=endpoint.url,
            timeout=openai.Timeout(timeout, connect=min(timeout, 15)),
            max_retries=0,
            http_client=self._http_client(),
        )

    def call[T](self, attempt: Callable[[], tuple[T, Usage]], at_most: Usage) -> T:
        def translated() -> tuple[T, Usage]:
            try:
                return attempt()
            except (openai.APIError, SOCKSError) as error:
                problem = self._meaning(error)
            except ValueError, TypeError, AttributeError, LookupError:
                problem = Transient(f"{self._name} sent a reply that is not in OpenAI's form.")
            raise problem  # outside the handlers, so that it does not carry the request's headers

        return self._limiter.call(translated, self.endpoint.model, at_most, self._prices)

    def check(self) -> None:
        """Raise if the address or the key is wrong. Listing the models tells that for free."""
        problem: Exception | None = None
        try:
            listed = self.client.with_options(timeout=15).models.list()
            if self.endpoint.is_openai and self.endpoint.model not in {m.id for m in listed}:
                problem = self._unknown_model("it is not in the list of models")
        except openai.APITimeoutError:
            pass
        except (openai.APIConnectionError, SOCKSError) as error:
            problem = ModelError(str(self._meaning(error)))
        except openai.AuthenticationError as error:
            problem = None if "scope" in error.message else self._meaning(error)
        except openai.APIError, ValueError, TypeError, AttributeError:
            pass  # not every server lists its models
        if problem:
            raise problem

    @property
    def _name(self) -> str:
        return f"{self.endpoint.model} at {self.endpoint.url}"

    def _http_client(self) -> httpx2.Client:
        # A client that is given a transport reads no proxy variable.
        direct = None
        if self.endpoint.is_loopback:
            direct = httpx2.HTTPTransport(limits=openai.DEFAULT_CONNECTION_LIMITS)
        hooks = {"request": [self._strip_headers]}
        with suppress(ValueError, httpx2.InvalidURL):  # their messages can quote a password
            return openai.DefaultHttpxClient(
                transport=direct, follow_redirects=False, event_hooks=hooks
            )
        raise UsageError(
            f"The proxy in {_PROXY_VARIABLES} cannot be used. Give it as http://, https://, "
            "socks5:// or socks5h:// with a host and a port, and percent-encode any password."
        )

    def _strip_headers(self, request: Any) -> None:
        """Remove the headers that come from OPENAI_* variables, unless the server is OpenAI's."""
        if not self.endpoint.is_openai:
            for name in set(request.headers) - {*_PLAIN_HEADERS, *_BODY_HEADERS}:
                del request.headers[name]
            if self.endpoint.key:
                request.headers["Authorization"] = f"Bearer {self.endpoint.key}"

    def _meaning(self, error: openai.APIError | SOCKSError) -> Exception:
        """Return the error that says whether to retry, to change the request, or to stop."""
        if isinstance(error, openai.APITimeoutError):
            return Transient(f"{self._name} did not answer in time.", maybe_billed=True)
        if isinstance(error, openai.APIStatusError):
            status, retry_after = error.status_code, _retry_after(error.response.headers)
        elif isinstance(error, openai.APIError) and error.body:  # sent with status 200
            status, retry_after = int(code) if (code := str(error.code)).isdigit() else 500, None
        else:
            reason = f"{self._name} cannot be reached. Check that it runs, and --base-url."
            if not self.endpoint.is_loopback and getproxies().keys() & {"http", "https", "all"}:
                reason += f" Check the proxy in {_PROXY_VARIABLES} too."
            return Transient(reason, unreachable=True)

        text = _message(error.body)
        if self.endpoint.key:
            text = text.replace(self.endpoint.key, "[key]")
        said, clues = shorten(" ".join(text.split()), 300), f"{error.code} {text}".lower()
        if status == 401 or any(clue in clues for clue in _NO_KEY):
            # Not what the server said, since it may quote a part of the key.
            variable = "OPENAI_API_KEY" if self.endpoint.is_openai else "VTGRAPH_API_KEY"
            return ModelError(
                f"{self._name} refused the API key. Set {variable}, or "
                f"VTGRAPH_{self.endpoint.role.upper()}_API_KEY for this model alone."
            )
        # A limit for each minute can mention billing too, but it passes.
        spent = error.code == "insufficient_quota" or (
            status in (400, 403) and any(clue in clues for clue in _NO_QUOTA)
        )
        if status == 402 or (spent and not any(clue in clues for clue in _THROTTLED)):
            return ModelError(
                f"The quota for {self._name} is spent ({said}). Add to it and resume."
            )
        no_model = status == 400 and "model" in clues and any(c in clues for c in _NO_MODEL)
        if status in (404, 405) or no_model or 300 <= status < 400:
            return self._unknown_model(said or f"status {status}")
        reason = f"{self._name} answered {status}: {said}"
        if status in (403, 407) and "moderation" not in clues:
            return ModelError(reason)
        if status in (408, 409, 429) or status >= 500:
            return Transient(reason, retry_after=retry_after, throttled=status in (429, 529))
        return Rejected(reason, f"{error.param or ''} {text}")

    def _unknown_model(self, said: str) -> ModelError:
        return ModelError(
            f"{self.endpoint.url} has no model {self.endpoint.model} ({said}). Check the name, and "
            "that the URL ends as the server wants, usually in /v1."
        )


def _message(body: Any) -> str:
    if isinstance(body, list):  # Gemini's form
        return " ".join(map(_message, body))
    if not isinstance(body, dict):
        return str(body or "")
    # OpenRouter's message can be only "Provider returned error", with the reason beside it.
    raw = metadata.get("raw") if isinstance(metadata := body.get("metadata"), dict) else None
    return f"{body.get('message') or _message(body.get('error')) or body} {raw or ''}"


def _retry_after(headers: Any) -> float | None:
    with suppress(KeyError, ValueError):
        return max(0, float(headers["retry-after-ms"]) / 1000)
    with suppress(KeyError, ValueError):
        return max(0, float(headers["retry-after"]))
    with suppress(KeyError, ValueError):
        return max(0, parsedate_to_datetime(headers["retry-after"]).timestamp() - time.time())
    return None

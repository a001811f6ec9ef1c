"""Which server, and which key, each hosted role uses. A key goes only to the URL it came with."""

import os
import socket
from contextlib import suppress
from dataclasses import dataclass, field
from ipaddress import ip_address
from typing import Literal
from urllib.parse import urlsplit

from pydantic import SecretStr

from vtgraph.errors import UsageError
from vtgraph.settings import Settings
from vtgraph.tree.usage import ModelName

OPENAI_URL = "https://api.openai.com/v1"

Role = Literal["vlm", "llm", "answer", "embedding", "transcription"]


@dataclass(frozen=True)
class Prices:
    """The prices of a million tokens in and out, and of a minute of sound."""

    input: float = 0
    output: float = 0
    minute: float = 0


@dataclass(frozen=True)
class Endpoint:
    role: Role
    model: str
    url: str
    key: str = field(repr=False)

    @property
    def is_openai(self) -> bool:
        return _is_openai(self.url)

    @property
    def is_loopback(self) -> bool:
        """True if the URL's host can only mean this machine."""
        host = (urlsplit(self.url).hostname or "").removesuffix(".")
        with suppress(OSError, ValueError):  # inet_aton also reads short forms such as 127.1
            address = ip_address(host if ":" in host else socket.inet_aton(host))
            return address.is_loopback or address.is_unspecified
        return host.rpartition(".")[2] == "localhost"


def named_model(settings: Settings, role: Role) -> ModelName | None:
    """Return the hosted model that the user named. A key in the environment names none."""
    model = getattr(settings, role if role in ("vlm", "llm") else f"{role}_model")
    return ModelName(model, _url(settings, role)) if model else None


def endpoint_at(settings: Settings, role: Role, model: str, url: str) -> Endpoint:
    """Return the model at this URL, with the key that was given for that URL."""
    keys: list[SecretStr | None] = [
        getattr(settings, f"{role}_api_key") if url == _url(settings, role) else None,
        settings.api_key if url == _url(settings, None) else None,
        SecretStr(os.environ.get("OPENAI_API_KEY", "")) if _is_openai(url) else None,
    ]
    key = next((key.get_secret_value().strip() for key in keys if key), "")
    if not (key.isascii() and key.isprintable()):
        raise UsageError(f"The API key for {model} holds a character that no key has.")
    if not key and _is_openai(url):
        raise UsageError(
            f"{model} would run at OpenAI, which needs OPENAI_API_KEY. For a server of your own, "
            "give --base-url."
        )
    return Endpoint(role, model, url, key)


def prices(settings: Settings, role: Role) -> Prices | None:
    if role == "embedding":
        return None if settings.embedding_price is None else Prices(settings.embedding_price)
    if role == "transcription":
        minute = settings.transcription_price
        return None if minute is None else Prices(minute=minute)
    pairs = [(settings.llm_price_in, settings.llm_price_out)] * (role != "vlm")
    for price_in, price_out in [*pairs, (settings.price_in, settings.price_out)]:
        if price_in is not None and price_out is not None:
            return Prices(price_in, price_out)
    return None


def _url(settings: Settings, role: Role | None) -> str:
    own = role and getattr(settings, f"{role}_base_url")
    # Someone whose OPENAI_BASE_URL is their own server does not expect frames to go to OpenAI.
    return (own or settings.base_url or os.environ.get("OPENAI_BASE_URL") or OPENAI_URL).rstrip("/")


def _is_openai(url: str) -> bool:
    return urlsplit(url)[:2] == urlsplit(OPENAI_URL)[:2]

"""Ollama drops the parts of a prompt that do not fit its window, and says nothing."""

from contextlib import suppress
from typing import Any

import openai

from vtgraph.errors import CallError
from vtgraph.models.hosted.connection import Connection


def check_not_cut(connection: Connection, tokens_sent: int, reply: Any) -> None:
    """`tokens_sent` is an estimate. `reply` is a completion, or a chunk of one."""
    if reply.system_fingerprint != "fp_ollama" or not reply.usage:
        return
    window = _window(connection)
    if window and max(tokens_sent, reply.usage.prompt_tokens) >= window:
        raise CallError(
            f"A prompt of about {tokens_sent:,} tokens does not fit Ollama's window of "
            f"{window:,}. Start Ollama with OLLAMA_CONTEXT_LENGTH=32768."
        )


def _window(connection: Connection) -> int | None:
    """It is told only of a model that is loaded, and only by Ollama's own API."""
    url, name = connection.endpoint.url.removesuffix("/v1"), connection.endpoint.model.lower()
    with suppress(openai.APIError, LookupError, TypeError):
        loaded: Any = connection.client.get(f"{url}/api/ps", cast_to=object)
        for model in loaded["models"]:
            if model["name"].lower() in (name, f"{name}:latest"):
                return int(model["context_length"])
    return None

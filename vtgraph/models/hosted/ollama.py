"""Detecting a prompt that Ollama has silently cut to fit its window."""

from contextlib import suppress
from typing import Any

import openai

from vtgraph.errors import CallError
from vtgraph.models.hosted.connection import Connection


def check_not_cut(connection: Connection, tokens_sent: int, reply: Any) -> None:
    """Raise if a completion, or a chunk of one, comes from Ollama and the prompt did not fit."""
    if reply.system_fingerprint != "fp_ollama" or not reply.usage:
        return
    window = _window(connection)
    if window and max(tokens_sent, reply.usage.prompt_tokens) >= window:
        raise CallError(
            f"A prompt of about {tokens_sent:,} tokens does not fit Ollama's window of "
            f"{window:,}. Start Ollama with OLLAMA_CONTEXT_LENGTH=32768."
        )


def _window(connection: Connection) -> int | None:
    """Return the loaded model's window in tokens, which only Ollama's own API tells."""
    url, name = connection.endpoint.url.removesuffix("/v1"), connection.endpoint.model.lower()
    with suppress(openai.APIError, LookupError, TypeError):
        loaded: Any = connection.client.get(f"{url}/api/ps", cast_to=object)
        for model in loaded["models"]:
            if model["name"].lower() in (name, f"{name}:latest"):
                return int(model["context_length"])
    return None

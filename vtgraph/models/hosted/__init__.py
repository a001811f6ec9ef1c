"""Adapters for servers that speak OpenAI's API."""

PIECE_TOKENS = 400
"""Longer texts are embedded in pieces. A server does not tell its window, and 512 is common."""
TEXTS_A_CALL = 32

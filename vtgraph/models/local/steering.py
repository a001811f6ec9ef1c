"""Holds a local model's reply to the fields and the lengths that were asked for.

Small models ignore such limits in a prompt, and every token takes a tenth of a second.
"""

import re
from collections import deque
from typing import Any

from vtgraph.models.roles import ChatReply, ChatRequest
from vtgraph.tree.speech import ends_sentence

_LAST_SENTENCE_FROM = 0.55
"""From this share of its tokens, a field or a free reply ends with the sentence that it is in."""


class Steering:
    """One reply, a token at a time."""

    def __init__(self, request: ChatRequest, tokenizer: Any, last_tokens: set[int]) -> None:
        self._request, self._tokenizer, self._last_tokens = request, tokenizer, last_tokens
        self._fields = deque(request.fields or [("", request.max_tokens)])
        self._forced: deque[int] = deque()
        self._text, self._field, self._is_cut = "", "", False
        self._begin_field()

    @property
    def reply(self) -> ChatReply:
        return ChatReply(self._text, truncated=self._is_cut)

    def opening(self) -> list[int]:
        """Return the tokens that the reply must begin with, which can be read with the prompt."""
        tokens, self._forced = list(self._forced), deque()
        return tokens

    def take(self, token: int) -> int | None:
        """Return the token to go on with, given the likeliest, or None if the reply is over."""
        if self._forced:
            return self._forced.popleft()
        text = self._tokenizer.decode(
            [*self._tokens, token], skip_special_tokens=True, clean_up_tokenization_spaces=False
        )
        new = text.rstrip("\ufffd")[len(self._field) :]  # without half of a character
        is_late = len(self._tokens) >= _LAST_SENTENCE_FROM * self._limit
        # Only the next token shows whether a full stop ends a sentence, or is part of 3.5.
        is_whole = self._field.endswith("\n") or (
            ends_sentence(self._field) and not new[:1].isdigit()
        )
        if token in self._last_tokens or (is_late and is_whole):
            return self._end_field()
        mark = self._fields[0][0].strip(" ")[0] if self._fields else "\n"
        if self._request.fields and (end := re.search(f"[\n{re.escape(mark)}]", new)):
            self._add(new[: end.start()].rstrip())
            return self._end_field()
        self._tokens.append(token)
        self._add(new)
        self._is_cut = len(self._tokens) >= self._limit
        return self._end_field() if self._is_cut else token

    def _begin_field(self) -> None:
        opening, self._limit = self._fields.popleft()
        self._tokens: list[int] = []
        self._add(opening)
        self._field = ""
        self._forced += self._tokenizer.encode(opening, add_special_tokens=False)

    def _end_field(self) -> int | None:
        if not self._fields:
            return None
        self._begin_field()
        return self._forced.popleft()

    def _add(self, text: str) -> None:
        self._field += text
        self._text += text
        if text and self._request.on_text:
            self._request.on_text(text)

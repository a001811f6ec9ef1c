"""Text vectors from an embeddings endpoint."""

from collections.abc import Sequence

import numpy as np

from vtgraph.models.hosted import PIECE_TOKENS, TEXTS_A_CALL
from vtgraph.models.hosted.connection import Connection, Rejected, raise_if_error
from vtgraph.models.local.text import pooled, split_evenly
from vtgraph.text import token_count
from vtgraph.tree.nodes import Matrix
from vtgraph.tree.usage import Usage


class HostedEmbedder:
    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self.name, self.url = connection.endpoint.model, connection.endpoint.url

    def embed_query(self, text: str) -> Matrix:
        return self.embed_texts([text])[0, :]

    def embed_texts(self, texts: Sequence[str]) -> Matrix:
        return pooled(texts, _split, self._embed)

    def _embed(self, pieces: list[str]) -> Matrix:
        limits, done, rows = self._connection.limits, 0, []
        while batch := pieces[done : done + limits.get("texts", TEXTS_A_CALL)]:
            try:
                rows.append(self._send(batch))
                done += len(batch)
            except Rejected as error:
                if "batch" not in error.said or not (most := error.limit_below(len(batch))):
                    raise
                limits["texts"] = most
        return np.concatenate(rows)

    def _send(self, pieces: list[str]) -> Matrix:
        at_most = Usage(calls=1, input_tokens=sum(map(token_count, pieces)))

        def attempt() -> tuple[Matrix, Usage]:
            reply = self._connection.client.embeddings.create(
                model=self.name, input=pieces, encoding_format="float"
            )
            raise_if_error(reply)
            rows = sorted(reply.data, key=lambda row: row.index or 0)
            vectors = np.array([row.embedding for row in rows], np.float32)
            if len(rows) != len(pieces) or not (np.linalg.norm(vectors, axis=1) > 0).all():
                raise ValueError
            tokens = (reply.usage and reply.usage.prompt_tokens) or at_most.input_tokens
            return vectors, Usage(calls=1, input_tokens=tokens)

        return self._connection.call(attempt, at_most)


def _split(text: str) -> list[str]:
    return split_evenly(text, range(len(text)), -(-token_count(text) // PIECE_TOKENS))

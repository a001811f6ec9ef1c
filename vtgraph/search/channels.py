"""The four ways of matching a query, each giving scores by node id."""

from collections.abc import Mapping, Sequence
from typing import Literal

from vtgraph.store.graph import Transaction
from vtgraph.store.schema import Space
from vtgraph.text import content_terms, terms
from vtgraph.tree.nodes import Matrix

Channel = Literal["speech", "cards", "image", "keywords"]
Scores = dict[str, float]

_SPACES: dict[Channel, Space] = {"speech": "text", "cards": "text", "image": "image"}
_MOST_TERMS = 256  # Lucene refuses more than 1,024 clauses


def keyword_terms(query: str) -> list[str]:
    return list(dict.fromkeys(content_terms(query) or terms(query)))[:_MOST_TERMS]


def lucene_query(query: str) -> str:
    """Terms hold no quote or backslash, so in quotes none can act as Lucene's syntax."""
    return " ".join(f'"{term}"' for term in keyword_terms(query))


def match(
    transaction: Transaction,
    query: str,
    vectors: Mapping[Space, Matrix],
    video_ids: Sequence[str] | None,
    limit: int,
) -> dict[Channel, Scores]:
    def scores(name: str, **parameters: object) -> Scores:
        rows = transaction.run(f"search.{name}", video_ids=video_ids, limit=limit, **parameters)
        return {row["id"]: row["score"] for row in rows}

    suffix = "" if video_ids is None else "_in_videos"
    found = {
        channel: scores(channel + suffix, vector=vectors[space].tolist())
        for channel, space in _SPACES.items()
        if space in vectors
    }
    if lucene := lucene_query(query):
        found["keywords"] = scores("keywords", lucene=lucene)
    return found

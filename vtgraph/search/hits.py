"""A search, from the query to its hits."""

from collections.abc import Callable, Sequence

from vtgraph.errors import UsageError
from vtgraph.models.roles import ModelName
from vtgraph.search.channels import Channel, keyword_terms, match
from vtgraph.search.fusion import fuse, matched
from vtgraph.store import schema
from vtgraph.store.frames import FrameStore
from vtgraph.store.graph import Graph, Row, Transaction
from vtgraph.text import terms
from vtgraph.tree.cards import Frozen
from vtgraph.tree.nodes import Matrix

MAX_HITS = 1000
MAX_QUERY_CHARACTERS = 20_000
_CANDIDATES = 50
"""For each channel. Asked for only ten, the vector index misses 7% of the true ten."""

QueryEmbedding = Callable[[schema.Space, ModelName, Sequence[str]], Matrix]
"""From a space, its model and texts to their vectors."""


class Hit(Frozen):
    video: str
    """The file's name."""
    video_id: str
    start: float
    end: float
    text: str
    score: float
    """Orders the hits of one search, and means nothing across searches."""
    node_ids: tuple[str, ...]
    """The node that matched; after a passage come the events that it is said during."""
    frame: str | None
    """Where the JPEG of a frame of the span is."""
    channels: tuple[Channel, ...]
    """The channels that matched, the strongest first."""


def search(
    graph: Graph,
    frames: FrameStore,
    embed: QueryEmbedding,
    query: str,
    k: int,
    video_ids: Sequence[str] | None,
) -> list[Hit]:
    if not 1 <= k <= MAX_HITS:
        raise UsageError(f"k must be from 1 to {MAX_HITS}.")
    if len(query) > MAX_QUERY_CHARACTERS:
        raise UsageError(f"A query can have at most {MAX_QUERY_CHARACTERS:,} characters.")
    query = query.encode(errors="replace").decode().strip()
    if not query or video_ids == []:
        return []

    vectors = {}
    for space, model in schema.space_models(graph).items():
        probe, vectors[space] = embed(
            space, ModelName(model.name, model.url), [schema.PROBE_TEXT, query]
        )
        schema.check_model(space, model._replace(probe=probe), model)

    def find(transaction: Transaction) -> list[Hit]:
        depth = max(_CANDIDATES, 3 * k)
        evidence = fuse(match(transaction, query, vectors, video_ids, depth), depth)
        scores = {id_: sum(by_channel.values()) for id_, by_channel in evidence.items()}
        # No more than the nodes above them can be dropped from between the first k.
        ranking = sorted(scores, key=lambda id_: (-scores[id_], id_))[: 5 * k]
        return [
            Hit.model_validate(
                row
                | {
                    "text": _text(row, query),
                    "score": round(scores[row["id"]], 4),
                    "frame": row["frame"] and frames.location(row["frame"]),
                    "channels": matched(evidence[row["id"]]),
                }
            )
            for row in transaction.run("search.hits", ids=ranking, k=k)
        ]

    return graph.transact(find)


def _text(row: Row, query: str) -> str:
    """The summary or the speech, and the on-screen lines that hold most of the query's words."""
    wanted = set(keyword_terms(query))
    lines: list[str] = row["visible_text"] or []
    shared = {line: len(wanted.intersection(terms(line))) for line in lines}
    best = sorted(filter(shared.get, lines), key=lambda line: -shared[line])
    shown = (best if row["summary"] else best or lines)[:3]
    return " ".join(
        [row["summary"] or "", f"On screen: {' | '.join(shown)}" if shown else ""]
    ).strip()

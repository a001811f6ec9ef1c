"""Search, recall, and adding and removing a video, on the generated libraries."""

import logging
import time
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Any
from unittest.mock import patch

import numpy as np

from scripts.benchmark.bench import Bench, Times, say, seconds
from scripts.benchmark.generated import Vectors, Video, generated, video_count
from scripts.benchmark.seeds import seeds
from vtgraph import Library
from vtgraph.search.channels import CHANNELS
from vtgraph.search.channels.base import Channel, Query
from vtgraph.search.filters import Filters
from vtgraph.search.hits import query_vectors
from vtgraph.search.request import Request
from vtgraph.search.words import keyword_terms, lucene_query
from vtgraph.store.graph import Transaction
from vtgraph.store.spaces import Space
from vtgraph.tree.ids import place_of
from vtgraph.tree.nodes import Matrix

_QUERIES, _DEPTH, _ADDED = 100, 50, 6
_SPACES: dict[str, Space] = {"speech": "text", "cards": "text", "images": "image"}
_BARE = """MATCH (n) SEARCH n IN (VECTOR INDEX vtgraph_{} FOR $vector LIMIT $reach) SCORE AS score
RETURN n.id, score LIMIT 50"""
_BARE_WORDS = """CALL db.index.fulltext.queryNodes('vtgraph_keywords', $words, {limit: 50})
YIELD node, score RETURN node.id, score"""
_BASELINES: dict[str, Mapping[str, int]] = {
    "bare queries": {},
    "bare queries of like recall": {channel.name: channel.tuning.reach for channel in CHANNELS},
}

Asked = dict[Space, Matrix]


def run(bench: Bench) -> None:
    figures = []
    for hours in bench.hours:
        with generated(bench, hours) as library:
            say(f"### {hours} hours")
            queries, stored = bench.queries(_QUERIES), stored_vectors(bench, hours)
            say(", ".join(f"{len(each.ids):,} {index}" for index, each in stored.items()))
            asked = [_embedded(library, query) for query in queries]
            recall(library, asked, stored)
            p95 = searching(bench, library, queries, asked, stored)
            figures.append((p95, *adding_and_removing(bench, library)))
    growth = np.array(figures[-1]) / figures[0]
    say("growth: search p95 {:.2f}, add {:.2f}, remove {:.2f} times".format(*growth))


def stored_vectors(bench: Bench, hours: int) -> dict[str, Vectors]:
    if not (file := bench.work / f"{hours}h.npz").exists():
        made_of = seeds(bench)
        videos = [Video(made_of, number).vectors for number in range(video_count(hours))]
        arrays: dict[str, Any] = {
            f"{index} {part}": np.concatenate([getattr(video[index], part) for video in videos])
            for index in _SPACES
            for part in Vectors._fields
        }
        np.savez(file, **arrays)
    with np.load(file) as saved:
        return {i: Vectors(saved[f"{i} ids"].tolist(), saved[f"{i} matrix"]) for i in _SPACES}


def searching(
    bench: Bench,
    library: Library,
    queries: Sequence[str],
    asked: Sequence[Asked],
    stored: dict[str, Vectors],
) -> float:
    """Time each query every way and return the p95. A suffix defeats the keeper's cache."""
    stores = {index: _nano(bench, vectors) for index, vectors in stored.items()}
    times: dict[str, Times] = defaultdict(Times)
    with library.tools.graph.address.driver() as driver, driver.session() as session:

        def bare(query: str, vectors: Asked, reach: Mapping[str, int]) -> None:
            for index in (*_SPACES, "names"):
                vector = vectors[_SPACES.get(index, "text")].tolist()
                limit = reach.get(_channel(index), _DEPTH)
                session.run(_BARE.format(index), vector=vector, reach=limit).data()
            session.run(_BARE_WORDS, words=lucene_query(keyword_terms(query))).data()

        def nano(vectors: Asked) -> None:
            for index, store in stores.items():
                store.query(vectors[_SPACES[index]], _DEPTH)

        for query, vectors in [*zip(queries, asked, strict=True)] * 3:  # Java compiles as it goes
            library.search(query)
            bare(query, vectors, {})
        for query, vectors in zip(queries, asked, strict=True):
            with _timing_queries() as spent:
                times["search"].append(seconds(partial(library.search, f"{query} 1")))
            times["database"].append(sum(spent.values()))
            for name, each in spent.items():
                times[f"  {name}"].append(each)
            times["embedding"].append(seconds(partial(_embedded, library, f"{query} 2")))
            for name, reach in _BASELINES.items():
                times[name].append(seconds(partial(bare, query, vectors, reach)))
        times["nano-vectordb"] = Times.of(nano, asked)  # apart, as its threads spin afterwards
    say("\n".join(f"{name}: {each}" for name, each in times.items()))
    median = {name: each.median for name, each in times.items()}
    say(f"the database is {median['nano-vectordb'] / median['database']:.2f} times nano-vectordb")
    for name in _BASELINES:
        floor = median["embedding"] + median[name]
        say(f"a search takes {median['search'] / floor:.2f} times its embedding and the {name}")
    return times["search"].p95


def recall(library: Library, asked: Sequence[Asked], stored: dict[str, Vectors]) -> None:
    """Print the share of the exact top ten that a search takes from each index."""
    for index, (ids, matrix) in stored.items():
        videos, starts, _ = map(np.array, zip(*map(place_of, ids), strict=True))
        tenth, one = sorted(set(videos))[::10], [str(videos[0])]
        filters: dict[str, tuple[Filters, Any]] = {
            "unfiltered": (Filters(), True),
            "a tenth of the videos": (Filters(tenth), np.isin(videos, tenth)),
            "one video": (Filters(one), videos == one[0]),
            "the first 10 minutes": (Filters(end=600), starts < 600),
        }
        channel = next(each for each in CHANNELS if each.name == _channel(index))
        cosines = np.array([vectors[_SPACES[index]] for vectors in asked]) @ matrix.T
        shares = []
        for name, (given, passes) in filters.items():
            kept = []
            for vectors, exact in zip(asked, np.where(passes, cosines, -1), strict=True):
                found = library.tools.graph.transact(partial(_candidates, channel, given, vectors))
                kept += [ids[i] in found for i in np.argpartition(-exact, 10)[:10]]
            shares.append(f"{name} {np.mean(kept):.3f}")
        say(f"recall of {index}: {', '.join(shares)}")


def adding_and_removing(bench: Bench, library: Library) -> tuple[float, float]:
    """Time real meetings, whose terms are the commonest entities. The first two are a warm-up."""
    adds, removals = Times(), Times()
    for file in bench.transcripts("qmsum")[: _ADDED + 2]:
        adds.append(seconds(partial(library.add, file)))
        removals.append(seconds(partial(library.remove, file)))
    say(f"add: {Times(adds[2:])}; remove: {Times(removals[2:])}")
    return sum(adds[2:]), sum(removals[2:])


def _channel(index: str) -> str:
    return "image" if index == "images" else index


def _embedded(library: Library, query: str) -> Asked:
    return query_vectors(library.tools.graph, library.tools.embed, Request(query))


def _candidates(
    channel: Channel, filters: Filters, vectors: Asked, transaction: Transaction
) -> set[str]:
    query = Query(transaction, "", vectors, filters.resolve(transaction), _DEPTH)
    return set(channel.match(query).scores)


def _nano(bench: Bench, vectors: Vectors) -> Any:
    logging.getLogger().addHandler(logging.NullHandler())  # or its import turns on all logs
    from nano_vectordb import NanoVectorDB

    store = NanoVectorDB(vectors.matrix.shape[1], storage_file=str(bench.work / "never-saved"))
    store.upsert([{"__id__": i, "__vector__": v} for i, v in zip(*vectors, strict=True)])
    return store


@contextmanager
def _timing_queries() -> Iterator[dict[str, float]]:
    spent: dict[str, float] = defaultdict(float)
    untimed = Transaction.run

    def timed(transaction: Transaction, name: str, /, **parameters: Any) -> Any:
        started = time.perf_counter()
        rows = untimed(transaction, name, **parameters)
        spent[name] += time.perf_counter() - started
        return rows

    with patch.object(Transaction, "run", timed):
        yield spent

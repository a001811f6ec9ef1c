"""Libraries of made-up videos, in the default models' vector spaces.

An hour has about 500 text vectors and 320 image vectors. A scene draws on one stretch of the real
sentences and one look, so vectors lie in clusters. Names follow Zipf's law. There are no JPEGs.
"""

import shutil
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from scripts.benchmark.bench import Bench, say
from scripts.benchmark.seeds import Seeds, seeds
from vtgraph import Library
from vtgraph.entities import derive, mentions
from vtgraph.parallel import read_ahead
from vtgraph.store import spaces, transcripts
from vtgraph.store.frames import frame_key
from vtgraph.store.graph import Graph, Row, Transaction
from vtgraph.store.lease import run_steps
from vtgraph.store.videos import set_video
from vtgraph.tree.cards import CARD_TYPES
from vtgraph.tree.chapters import Sample
from vtgraph.tree.entities import OCCURS_WITH, Findings, Mention, Statement
from vtgraph.tree.layers import Layers
from vtgraph.tree.nodes import Matrix
from vtgraph.tree.plan import GRID, PlannedNode, plan_tree
from vtgraph.tree.speech import Cue

SECONDS = 2941.0
"""VideoRAG's library has 164 videos in 134 hours."""
_SENTENCE_SECONDS, _TOPIC_SENTENCES, _SHARE_KEPT, _MENTIONS = 6.5, 120, 0.115, 8
_NOISE = 0.5
_PLAN = GRID


class Vectors(NamedTuple):
    ids: list[str]
    matrix: Matrix


class Video:
    """A made-up video. The same number always gives the same video."""

    def __init__(self, seeds: Seeds, number: int) -> None:
        self._seeds, self._random = seeds, (random := np.random.default_rng(number))
        self.id, self.name = random.bytes(8).hex(), f"generated_{number:04}.mp4"
        starts = np.arange(0, SECONDS - _SENTENCE_SECONDS, _SENTENCE_SECONDS)
        topics = random.integers(len(seeds.sentences) - _TOPIC_SENTENCES, size=5)
        within = random.integers(_TOPIC_SENTENCES, size=len(starts))
        self._said = topics[(starts // 600).astype(int)] + within
        self.cues = [
            Cue(start, start + _SENTENCE_SECONDS - 0.5, seeds.sentences[said])
            for start, said in zip(starts.tolist(), self._said, strict=True)
        ]
        kept = random.random(int(SECONDS // 2)) < _SHARE_KEPT
        samples = [Sample(2.0 * i, False, bool(differs), 0) for i, differs in enumerate(kept)]
        self.nodes = plan_tree(self.id, SECONDS, samples, self.cues, _PLAN)
        self.passages = transcripts.passage_rows(self.id, SECONDS, self.cues)
        looks = random.integers(len(seeds.captions), size=5)
        self._looks = looks[[int(node.start // 600) for node in self.nodes]]
        self.vectors = {"speech": self._speech(), "cards": self._cards(), "images": self._images()}

    def _spoken(self, start: float, end: float) -> list[int]:
        first, last = (round(time / _SENTENCE_SECONDS) for time in (start, end))
        return list(self._said[min(first, len(self._said) - 1) : max(last, first + 1)])

    def _texts(self, ids: list[str], parts: list[list[int]]) -> Vectors:
        cloud = self._seeds.text
        ways = cloud.scaled(np.array([cloud.ways[each].sum(axis=0) for each in parts]))
        return Vectors(ids, cloud.vectors(ways + _NOISE * cloud.noise(self._random, len(ids))))

    def _speech(self) -> Vectors:
        parts = [self._spoken(row["start"], row["end"]) for row in self.passages]
        return self._texts([row["id"] for row in self.passages], parts)

    def _quoted(self, node: PlannedNode) -> list[int]:
        return self._spoken(node.start, node.end)[: 4 - node.level]

    def _cards(self) -> Vectors:
        captions = self._looks + len(self._seeds.sentences)
        parts = [[c, *self._quoted(node)] for node, c in zip(self.nodes, captions, strict=True)]
        return self._texts([node.id for node in self.nodes], parts)

    def _images(self) -> Vectors:
        cloud, random = self._seeds.images, self._random
        scenes = cloud.noise(random, 5)[[int(node.start // 600) for node in self.nodes]]
        ways = cloud.ways[self._looks] + scenes + _NOISE * cloud.noise(random, len(self.nodes))
        shown = [i for i, node in enumerate(self.nodes) if node.level > 1]
        return Vectors([self.nodes[i].id for i in shown], cloud.vectors(ways[shown]))

    def rows(self) -> dict[str, list[Row]]:
        """Return the nodes' rows by label, in the form that a restore writes."""
        said = transcripts.speech_by_node(self.nodes, self.cues)
        rows: dict[str, list[Row]] = defaultdict(list)
        vectors: dict[str, Row] = defaultdict(dict)
        for index, (ids, matrix) in self.vectors.items():
            for id_, vector in zip(ids, matrix.tolist(), strict=True):
                vectors[id_]["image_embedding" if index == "images" else "embedding"] = vector
        for node, look in zip(self.nodes, self._looks, strict=True):
            lines = [self._seeds.sentences[i] for i in self._quoted(node)]
            kind = CARD_TYPES[node.level]
            fields = {kind.field_names()[0]: self._seeds.captions[look], "visible_text": lines}
            card = Layers(node.level, kind.from_properties(fields).properties())
            rows[f"L{node.level}"].append(
                node._asdict()
                | card.properties(by_language_model=False)
                | {"parent_id": None, "card_model": "generated", "speech": said.get(node.id)}
                | {"frame": frame_key(node.id) if node.level == 3 else None}
            )
        rows["Passage"] = self.passages
        return {
            label: [
                {
                    "number": row["id"],
                    "properties": row | {"video_id": self.id},
                    "vectors": vectors[row["id"]],
                }
                for row in each
            ]
            for label, each in rows.items()
        }

    def links(self) -> dict[str, list[tuple[str, str]]]:
        levels = ([node.id for node in self.nodes if node.level == level] for level in (1, 2, 3))
        return {
            "HAS_CHILD": [(node.parent_id, node.id) for node in self.nodes],
            "NEXT": [pair for ids in levels for pair in pairwise(ids)],
            "SAYS": [(self.id, row["id"]) for row in self.passages],
        }

    def found(self) -> list[mentions.EventFindings]:
        events = [node for node in self.nodes if node.level == 2]
        shares = 1 / (np.arange(len(self._seeds.names)) + 10)
        ranks = self._random.choice(len(shares), (len(events), _MENTIONS), p=shares / shares.sum())
        found = []
        for event, own in zip(events, ranks, strict=True):
            names = [self._seeds.names[rank] for rank in own]
            quotes = [self._seeds.sentences[i] for i in self._spoken(event.start, event.end)]
            mentioned = [
                Mention(name, "concept", quote, (4 + len(quote) % 6) / 10)  # as the local range
                for name, quote in zip(names, quotes, strict=False)
            ]
            pairs = zip(names[::2], names[1::2], quotes, strict=False)
            stated = [Statement(a, OCCURS_WITH, b, quote) for a, b, quote in pairs]
            found.append(mentions.EventFindings(event.id, "generated", Findings(mentioned, stated)))
        return found


def video_count(hours: int) -> int:
    return round(hours * 3600 / SECONDS)


@contextmanager
def generated(bench: Bench, hours: int) -> Iterator[Library]:
    """Open a generated library, grown from a copy of the next smaller one. It can be resumed."""
    folder, made_of = bench.work / f"{hours}h", seeds(bench)
    smaller = [bench.work / f"{each}h" for each in sorted(bench.hours) if each < hours]
    if smaller and smaller[-1].exists() and not folder.exists():
        shutil.copytree(smaller[-1], folder, ignore=shutil.ignore_patterns("whole"))
    if not (folder / "whole").exists():
        with bench.library(folder.name) as library:
            _fill(library.tools.graph, made_of, video_count(hours))
    with bench.library(folder.name) as library:  # with a page cache of its size
        (folder / "whole").touch()
        yield library


def _fill(graph: Graph, made_of: Seeds, count: int) -> None:
    for space, model in made_of.models.items():
        spaces.ensure_space(graph, space, model)
    had = {row["name"] for row in graph.run("videos.names")}
    due = (Video(made_of, n) for n in range(count) if f"generated_{n:04}.mp4" not in had)
    prepared = ((video, video.rows(), video.found()) for video in due)
    written = read_ahead(prepared, lambda each: graph.transact(lambda t: _write(t, *each)), 2)
    for done, _ in enumerate(written, start=len(had) + 1):
        if done % 100 == 0:
            say(f"{done} of {count} videos written")
    ranks, cloud = {name: rank for rank, name in enumerate(made_of.names)}, made_of.name_vectors
    ways = cloud.noise(np.random.default_rng(0), len(ranks))
    ways[: len(cloud.ways)] = cloud.ways
    while names := graph.run("names.waiting", step="vector", limit=2000):
        vectors = cloud.vectors(ways[[ranks[name["id"]] for name in names]]).tolist()
        rows = [name | {"vector": vector} for name, vector in zip(names, vectors, strict=True)]
        graph.run("names.set_vectors", rows=rows)
        graph.run("names.link", ids=[name["id"] for name in names], links=[])
    derive.assign_entities(graph)


def _write(
    transaction: Transaction,
    video: Video,
    rows: dict[str, list[Row]],
    found: list[mentions.EventFindings],
) -> None:
    transaction.given["video_id"] = video.id
    properties = {
        "id": video.id,
        "name": video.name,
        "kind": "video",
        "duration": SECONDS,
        "tags": [],
        "plan": _PLAN.model_dump(),
        "speech_ready": True,
        "has_audio": False,
        "card_model": "generated",
        "overview": rows["L1"][0]["properties"]["summary"],
    }
    own = {"Video": [{"number": video.id, **set_video(properties)[1], "vectors": {}}]}
    keys = {
        made["number"]: made["key"]
        for label, each in (own | rows).items()
        for made in transaction.run("backup.add_nodes", labels=[label], rows=each)
    }
    for kind, pairs in video.links().items():
        links = [{"a": keys[a], "b": keys[b], "properties": {}} for a, b in pairs]
        transaction.run("backup.add_relationships", type=kind, rows=links)
    speech = transcripts.Transcript("file", 0, SECONDS, video.cues).step(video.id)
    run_steps(transaction, [speech, transcripts.link_passages(video.nodes, video.passages)])
    mentions.add(transaction, found)

"""The embedding models of one run, and changing a library's without mixing two models' vectors.

New vectors are first written beside the old, which go on serving searches. Only when all are made
does the space switch to the new model, in steps that are each safe to repeat after a crash.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from itertools import batched
from math import ceil
from typing import Any

import numpy as np

from vtgraph.errors import ModelError
from vtgraph.media.audio import excerpts
from vtgraph.models.hosted import PIECE_TOKENS, TEXTS_A_CALL
from vtgraph.models.meter import Meter
from vtgraph.models.registry import Registry
from vtgraph.models.roles import SOUND_RATE, TextEmbedder
from vtgraph.progress import Reporter
from vtgraph.stages.base import Cost, Policy
from vtgraph.store import spaces
from vtgraph.store.frames import FrameStore
from vtgraph.store.graph import Graph, Step
from vtgraph.store.lease import SPACE_GUARD, Lease
from vtgraph.store.records import NodeRow
from vtgraph.store.spaces import Space, SpaceModel
from vtgraph.store.videos import intact_file
from vtgraph.text import token_count
from vtgraph.tree.usage import ModelName, Usage

Locks = Callable[[str], AbstractContextManager[object]]
"""Returns the named lock that all processes indexing this library share."""
Vector = list[float] | None
_TEXT_BATCH, _SECONDS_A_TEXT = 64, 0.02
_MOST_DIMENSIONS, _SILENCE = 4096, 1e-3
_UNRELATED = (
    "Stir the sauce until it thickens.",
    "Interest rates rose again last quarter.",
    "The goalkeeper missed the second half.",
    "Click the icon to open the settings.",
    "Whales migrate north in spring.",
)


@dataclass
class Embedders:
    graph: Graph
    frames: FrameStore
    models: Registry
    policy: Policy
    report: Reporter
    lock: Locks
    meter: Meter
    borrow_text: Callable[[ModelName], TextEmbedder] | None = None
    """Gives a text model that is loaded already, for a job of a few texts."""
    _ready: dict[Space, tuple[Any, str]] = field(default_factory=dict)

    def get(self, space: Space) -> Any:
        """Return the space's model, once the library's vectors are that model's."""
        if space not in self._ready:
            model = self.policy.models[space]
            if space == "text" and self.borrow_text:
                embedder = self.borrow_text(ModelName(model.name, model.url))
            else:
                embedder = self.models.load(model, self.policy.settings, self.report)
            self._ready[space] = embedder, self._claim(space, embedder).stamp
        return self._ready[space][0]

    def unload(self, *roles: str) -> None:
        """Drop these roles' local models, to make room for another."""
        self._ready = {space: each for space, each in self._ready.items() if space not in roles}
        self.models.unload(*roles)

    def guard(self, space: Space) -> Step:
        """Return a step that fails its transaction if the space has switched to another model."""
        return SPACE_GUARD, {"space": space, "stamp": self._ready[space][1]}

    def switching(self) -> list[Space]:
        """Return the spaces whose vectors this run has to make again, or finish making."""
        return [
            space
            for space, recorded in spaces.space_models(self.graph, ready_only=False).items()
            if space not in self._ready
            and (model := self.policy.models.get(space))
            and (not recorded.is_ready or ModelName(model.name, model.url) != recorded.model)
        ]

    def embed_texts(
        self,
        lease: Lease,
        *,
        whole_batches: bool = False,
        report: Callable[[int, int], None] | None = None,
    ) -> None:
        """Give the video's new texts their vectors. `whole_batches` leaves a last few for later."""
        rows = lease.read("vectors.awaited")
        rows = rows[: len(rows) // _TEXT_BATCH * _TEXT_BATCH] if whole_batches else rows
        for number, batch in enumerate(batched(rows, _TEXT_BATCH)):
            if report:
                report(number * _TEXT_BATCH, len(rows))
            vectors = self.get("text").embed_texts([row["text"] for row in batch]).tolist()
            made = [row | {"vector": vector} for row, vector in zip(batch, vectors, strict=True)]
            lease.write_all([self.guard("text"), ("vectors.set_text", {"rows": made})])
        if report and rows:
            report(len(rows), len(rows))

    def sound_vectors(
        self, embedder: Any, video_id: str, events: Sequence[NodeRow]
    ) -> Iterator[Vector]:
        """Yield each event's sound vector, or None if it is silent. With no file, yield nothing."""
        spans, path = [(e["start"], e["end"]) for e in events], intact_file(self.graph, video_id)
        for samples in excerpts(path, spans, SOUND_RATE) if path else ():
            is_heard = len(samples) and np.abs(samples).max() > _SILENCE
            yield embedder.embed_sound(samples).tolist() if is_heard else None

    def cost(self, tokens: Sequence[int]) -> Cost:
        """Return the cost of embedding texts of these lengths."""
        if not tokens:
            return Cost()
        pieces = sum(ceil(count / PIECE_TOKENS) for count in tokens)
        usage = Usage(calls=ceil(pieces / TEXTS_A_CALL), input_tokens=sum(tokens))
        return Cost.of(self.policy.models["text"], _SECONDS_A_TEXT * len(tokens), usage)

    def first_use_cost(self) -> Cost:
        """Return the cost of `get("text")`, which may make all the library's vectors again."""
        batches = [[spaces.PROBE_TEXT]]
        if "text" in self.switching() or "text" not in spaces.space_models(self.graph):
            batches.append(list(_UNRELATED))
            batches += ([row["text"] for row in rows] for _, rows in self._to_replace("text"))
        return sum((self.cost(list(map(token_count, texts))) for texts in batches), Cost())

    def _claim(self, space: Space, embedder: Any) -> SpaceModel:
        """Make the space ready for this model's vectors, and return its record."""
        model, graph = self.policy.models[space], self.graph
        mine = SpaceModel(model.name, model.url, embedder.embed_query(spaces.PROBE_TEXT))
        if len(mine.probe) > _MOST_DIMENSIONS:
            raise ModelError(
                f"{model.name} gives vectors of {len(mine.probe):,} numbers, and Neo4j indexes at "
                f"most {_MOST_DIMENSIONS:,}. Name a smaller model."
            )
        with self.lock("schema"):
            known = spaces.space_models(graph, ready_only=False).get(space)
            if space == "text" and not (known and mine.is_same(known)):
                vectors = embedder.embed_texts(_UNRELATED)
                cosines = (vectors @ vectors.T)[np.triu_indices(len(vectors), 1)]
                mine = mine._replace(unrelated=min(round(float(cosines.mean()), 2), 0.99))
            recorded = spaces.ensure_space(graph, space, mine)
            if not model.is_named:
                spaces.check_model(space, mine, recorded)
            elif not mine.is_same(recorded):
                self._embed_all_again(space, mine, embedder)
                spaces.switch_model(graph, space, mine)
                recorded = spaces.ensure_space(graph, space, mine)
            elif mine.model != recorded.model:
                renamed = {"model": mine.name, "url": mine.url}
                graph.run("schema.set_space", space=space, properties=renamed)
        return recorded

    def _to_replace(self, space: Space) -> Iterator[tuple[str | None, list[Any]]]:
        """Yield each video's nodes that need a vector from the new model, and then the names."""
        for video in self.graph.run("repair.videos", ids=None):
            given = {"video_id": video["id"], **spaces.PROPERTIES[space]}
            yield video["id"], self.graph.run("vectors.to_replace", **given)
        if space == "text":
            yield None, self.graph.run("vectors.names_to_replace")

    def _embed_all_again(self, space: Space, model: SpaceModel, embedder: Any) -> None:
        """A node that has lost its frame or its file gets a vector when its video is next added."""
        given = {"stamp": spaces.begin_switch(self.graph, space, model), **spaces.PROPERTIES[space]}
        total = len(self.graph.run("repair.videos", ids=None)) + 1
        for done, (video_id, rows) in enumerate(self._to_replace(space)):
            if space == "image":
                stored = self.frames.keys(str(video_id))
                rows = [row for row in rows if row["frame"] in stored]
            sounds = self.sound_vectors(embedder, str(video_id), rows)  # decoded only if drawn
            size = _TEXT_BATCH if space == "text" else embedder.batch
            for number, batch in enumerate(batched(rows, size)):
                self.report("embed", model.name, done + number * size / len(rows), total)
                with self.meter.charging(video_id):
                    vectors = sounds if space == "sound" else self._embed(space, embedder, batch)
                    made = [
                        row | {"vector": v} for row, v in zip(batch, vectors, strict=False) if v
                    ]
                self.graph.run("vectors.set_next", space=space, rows=made, **given)

    def _embed(self, space: Space, embedder: Any, rows: Sequence[NodeRow]) -> Any:
        if space == "text":
            return embedder.embed_texts([row["text"] for row in rows]).tolist()
        return embedder.embed_images([self.frames.read(row["frame"]) for row in rows]).tolist()

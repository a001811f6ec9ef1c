"""Which model makes each kind of vector, and changing it without ever mixing two models' vectors.

New vectors are first written beside the old, which go on serving searches. Only when all are made
does the space change hands, in steps that are each safe to repeat after a crash.
"""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager
from itertools import islice
from typing import Any

import numpy as np

from vtgraph.build.hearing import sound_vectors
from vtgraph.errors import ModelError
from vtgraph.models import hub
from vtgraph.models.endpoints import endpoint
from vtgraph.models.meter import Meter
from vtgraph.models.roles import ModelName, Models, batch_of
from vtgraph.progress import Reporter
from vtgraph.settings import Settings
from vtgraph.store import spaces
from vtgraph.store.frames import FrameStore
from vtgraph.store.graph import Graph, Row
from vtgraph.store.spaces import Space, SpaceModel
from vtgraph.store.videos import intact_file, video_rows
from vtgraph.tree.nodes import Matrix

TEXT_BATCH = 64
_MOST_DIMENSIONS = 4096
_UNRELATED = (
    "Stir the sauce until it thickens.",
    "Interest rates rose again last quarter.",
    "The goalkeeper missed the second half.",
    "Click the icon to open the settings.",
    "Whales migrate north in spring.",
)
_DEFAULTS = {"text": hub.TEXT_MODEL, "image": hub.IMAGE_MODEL}


def named_model(space: Space, settings: Settings, given: Models) -> ModelName | None:
    if own := getattr(given, space):
        return ModelName(own.name)
    if space == "text" and (hosted := endpoint(settings, "embedding")):
        return ModelName(hosted.model, hosted.url)
    local = getattr(settings, f"{space}_model")
    return ModelName(hub.absolute_name(local)) if local else None


def chosen_model(space: Space, settings: Settings, given: Models, graph: Graph | None) -> ModelName:
    """The model that the user named, else the library's, else the default."""
    if named := named_model(space, settings, given):
        return named
    recorded = spaces.space_models(graph, ready_only=False).get(space) if graph else None
    return ModelName(recorded.name, recorded.url) if recorded else ModelName(_DEFAULTS[space])


def claim(
    graph: Graph,
    frames: FrameStore,
    space: Space,
    embedder: Any,
    model: ModelName,
    *,
    may_replace: bool,
    lock: AbstractContextManager[object],
    meter: Meter,
    report: Reporter,
) -> SpaceModel:
    """Make the space ready for this model's vectors, and return its record."""
    mine = SpaceModel(model.name, model.url, embedder.embed_query(spaces.PROBE_TEXT))
    if len(mine.probe) > _MOST_DIMENSIONS:
        raise ModelError(
            f"{model.name} gives vectors of {len(mine.probe):,} numbers, and Neo4j indexes at most "
            f"{_MOST_DIMENSIONS:,}. Name a smaller model."
        )
    with lock:
        known = spaces.space_models(graph, ready_only=False).get(space)
        if space == "text" and not (known and mine.is_same(known)):
            vectors = embedder.embed_texts(_UNRELATED)
            cosines = (vectors @ vectors.T)[np.triu_indices(len(vectors), 1)]
            mine = mine._replace(unrelated=min(round(float(cosines.mean()), 2), 0.99))
        recorded = spaces.settle_space(graph, space, mine)
        if not may_replace:
            spaces.check_model(space, mine, recorded)
        elif not mine.is_same(recorded):
            _prepare(graph, frames, space, mine, embedder, meter, report)
            spaces.hand_over(graph, space, mine)
            recorded = spaces.settle_space(graph, space, mine)
        elif mine[:2] != recorded[:2]:
            graph.run(
                "schema.set_space", space=space, properties={"model": mine.name, "url": mine.url}
            )
    return recorded


def _prepare(
    graph: Graph,
    frames: FrameStore,
    space: Space,
    model: SpaceModel,
    embedder: Any,
    meter: Meter,
    report: Reporter,
) -> None:
    stamp, properties = spaces.propose(graph, space, model), spaces.PROPERTIES[space]
    size = TEXT_BATCH if space == "text" else batch_of(embedder)

    def replace(rows: list[Row], vectors: Iterator[Any], done: int) -> None:
        for start in range(0, len(rows), size):
            report("embed", model.name, done + start / len(rows), len(videos) + 1)
            batch = zip(rows[start : start + size], vectors, strict=False)
            made = [row | {"vector": vector} for row, vector in batch if vector is not None]
            graph.run("vectors.set_next", space=space, stamp=stamp, rows=made, **properties)

    def embedded(embed: Callable[[list[Any]], Matrix], items: Iterator[Any]) -> Iterator[Any]:
        while batch := list(islice(items, size)):
            yield from embed(batch).tolist()

    videos = video_rows(graph, None)
    for done, video in enumerate(videos):
        rows = graph.run("vectors.to_replace", video_id=video["id"], **properties)
        # What has lost its frame or its file gets a vector when its video is next added.
        if space == "text":
            vectors = embedded(embedder.embed_texts, (row["text"] for row in rows))
        elif space == "image":
            stored = frames.keys(video["id"])
            rows = [row for row in rows if row["frame"] in stored]
            vectors = embedded(embedder.embed_images, (frames.read(row["frame"]) for row in rows))
        else:
            path = intact_file(graph, video["id"])
            vectors = sound_vectors(embedder, path, rows) if path else iter(())
        with meter.charging(video["id"]):
            replace(rows, vectors, done)
    if space == "text":
        rows = graph.run("vectors.names_to_replace")
        replace(rows, embedded(embedder.embed_texts, (row["text"] for row in rows)), len(videos))

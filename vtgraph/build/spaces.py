"""Which model makes each kind of vector, and changing it without ever mixing two models' vectors.

New vectors are first written beside the old, which go on serving searches. Only when all are made
does the space change hands, in steps that are each safe to repeat after a crash.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np

from vtgraph.media.audio import excerpts
from vtgraph.models import hub
from vtgraph.models.endpoints import endpoint
from vtgraph.models.meter import Meter
from vtgraph.models.roles import SOUND_RATE, ModelName, Models, SoundEmbedder
from vtgraph.progress import Reporter
from vtgraph.settings import Settings
from vtgraph.store import schema
from vtgraph.store.frames import FrameStore
from vtgraph.store.graph import Graph, Row
from vtgraph.store.schema import Space, SpaceModel
from vtgraph.store.videos import intact_file, video_rows
from vtgraph.tree.nodes import Matrix

_BATCH = {"text": 64, "image": 8, "sound": 8}
_SILENCE = 1e-3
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
    recorded = schema.space_models(graph, ready_only=False).get(space) if graph else None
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
    mine = SpaceModel(model.name, model.url, embedder.embed_query(schema.PROBE_TEXT))
    with lock:
        known = schema.space_models(graph, ready_only=False).get(space)
        if space == "text" and not (known and mine.is_same(known)):
            vectors = embedder.embed_texts(_UNRELATED)
            cosines = (vectors @ vectors.T)[np.triu_indices(len(vectors), 1)]
            mine = mine._replace(unrelated=min(round(float(cosines.mean()), 2), 0.99))
        recorded = schema.settle_space(graph, space, mine)
        if not may_replace:
            schema.check_model(space, mine, recorded)
        elif not mine.is_same(recorded):
            _prepare(graph, frames, space, mine, embedder, meter, report)
            schema.hand_over(graph, space, mine)
            recorded = schema.settle_space(graph, space, mine)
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
    stamp, properties = schema.propose(graph, space, model), schema.PROPERTIES[space]

    def replace(rows: list[Row], vectors: Iterator[Any], done: int) -> None:
        for start in range(0, len(rows), _BATCH[space]):
            report("embed", model.name, done + start / len(rows), len(videos) + 1)
            batch = zip(rows[start : start + _BATCH[space]], vectors, strict=False)
            made = [row | {"vector": vector} for row, vector in batch if vector is not None]
            graph.run("vectors.set_next", space=space, stamp=stamp, rows=made, **properties)

    def embedded(embed: Callable[[list[Any]], Matrix], items: Iterator[Any]) -> Iterator[Any]:
        while batch := list(islice(items, _BATCH[space])):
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


def sound_vectors(
    embedder: SoundEmbedder, path: Path, events: Sequence[Row]
) -> Iterator[list[float] | None]:
    """None for a silent event."""
    for samples in excerpts(path, [(e["start"], e["end"]) for e in events], SOUND_RATE):
        is_heard = len(samples) and np.abs(samples).max() > _SILENCE
        yield embedder.embed_sound(samples).tolist() if is_heard else None

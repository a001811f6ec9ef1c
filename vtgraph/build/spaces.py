"""Which model makes each kind of vector, and changing it without ever mixing two models' vectors.

New vectors are first written beside the old, which go on serving searches. Only when all are made
does the space change hands, in steps that are each safe to repeat after a crash.
"""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from filelock import FileLock

from vtgraph.models import hub
from vtgraph.models.endpoints import endpoint
from vtgraph.models.meter import Meter
from vtgraph.models.roles import ModelName, Models
from vtgraph.progress import Reporter
from vtgraph.settings import Settings
from vtgraph.store import schema
from vtgraph.store.frames import FrameStore
from vtgraph.store.graph import Graph, Row
from vtgraph.store.schema import Space, SpaceModel

_BATCH = {"text": 64, "image": 8}
_DEFAULTS = {"text": hub.TEXT_MODEL, "image": hub.IMAGE_MODEL}


def named_model(space: Space, settings: Settings, given: Models) -> ModelName | None:
    if own := given.text if space == "text" else given.image:
        return ModelName(own.name)
    if space == "text" and (hosted := endpoint(settings, "embedding")):
        return ModelName(hosted.model, hosted.url)
    local = settings.text_model if space == "text" else settings.image_model
    return ModelName(hub.absolute_name(local)) if local else None


def chosen_model(space: Space, settings: Settings, given: Models, graph: Graph | None) -> ModelName:
    """The model that the user named, else the library's, else the default."""
    recorded = schema.space_models(graph, ready_only=False).get(space) if graph else None
    fallback = ModelName(recorded.name, recorded.url) if recorded else ModelName(_DEFAULTS[space])
    return named_model(space, settings, given) or fallback


def claim(
    graph: Graph,
    frames: FrameStore,
    space: Space,
    embedder: Any,
    model: ModelName,
    *,
    may_replace: bool,
    lock: Path,
    meter: Meter,
    report: Reporter,
) -> SpaceModel:
    """Make the space ready for this model's vectors, and return its record."""
    mine = SpaceModel(model.name, model.url, embedder.embed_query(schema.PROBE_TEXT))

    def embed(rows: list[Row]) -> list[Any]:
        if space == "text":
            return list(embedder.embed_texts([row["text"] for row in rows]).tolist())
        return list(embedder.embed_images([frames.read(row["frame"]) for row in rows]).tolist())

    with FileLock(lock):
        recorded = schema.settle_space(graph, space, mine)
        if not may_replace:
            schema.check_model(space, mine, recorded)
        elif not mine.is_same(recorded):
            _prepare(graph, frames, space, mine, embed, meter, report)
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
    embed: Callable[[list[Row]], list[Any]],
    meter: Meter,
    report: Reporter,
) -> None:
    stamp = schema.propose(graph, space, model)
    videos = graph.run("videos.filter", tags=[], recorded_from=None, recorded_to=None)
    for done, video in enumerate(videos):
        rows = graph.run("vectors.to_replace", video_id=video["id"], **schema.PROPERTIES[space])
        if space == "image":  # a lost frame gets its vector when its video is next added
            stored = frames.keys(video["id"])
            rows = [row for row in rows if row["frame"] in stored]
        for start in range(0, len(rows), _BATCH[space]):
            report("embed", model.name, done + start / len(rows), len(videos))
            batch = rows[start : start + _BATCH[space]]
            with meter.charging(video["id"]):
                made = [row | {"vector": v} for row, v in zip(batch, embed(batch), strict=True)]
            graph.run(
                "vectors.set_next", space=space, stamp=stamp, rows=made, **schema.PROPERTIES[space]
            )

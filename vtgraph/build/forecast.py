"""What an `add` will download, and about how long it will take. It hashes and writes nothing."""

import os
import shutil
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from vtgraph.build.embedders import chosen_model
from vtgraph.build.intake import KnownFiles, describe
from vtgraph.build.job import AddRequest
from vtgraph.errors import MediaError
from vtgraph.media.sources import Source, check_name, find_sources
from vtgraph.models import hub
from vtgraph.models.roles import Models
from vtgraph.settings import Settings
from vtgraph.store import jars
from vtgraph.store.graph import Graph, Row
from vtgraph.store.videos import file_stamp, other_names, video_rows
from vtgraph.tree.cards import Frozen

# Seconds on two cores without bfloat16. The first four are for each second of media.
_RECOGNISE, _EMBED_SPEECH, _SCAN, _EMBED_SOUND = 0.05, 0.001, 0.015, 0.02
_SEE_FRAME, _CAPTION_FRAME, _LOAD_MODEL = 0.8, 2.7, 5
_HOSTED_FRAME = 3
_SHARE_KEPT = {"quick": 0.12, "standard": 0.35, "full": 1}
"""Of the sampled frames. It ranges from a tenth for a lecture to nearly all for a cartoon."""


class Forecast(Frozen):
    files: int
    """How many files have work left."""
    media_seconds: float
    work_seconds: float
    downloads: dict[str, int | None]
    """Megabytes by name, where known. Whisper is fetched only if a voice is heard."""


def forecast(
    paths: Sequence[Path], settings: Settings, request: AddRequest, graph: Graph | None
) -> Forecast:
    """With no graph, the forecast is for an empty library."""
    text = chosen_model("text", settings, Models(), graph)
    image = chosen_model("image", settings, Models(), graph)
    models = {
        "text": None if text.url else text.name,
        "whisper": hub.whisper_name(settings.whisper or hub.WHISPER),
        "image": image.name,
        "caption": hub.absolute_name(settings.caption_model or hub.CAPTION_MODEL),
        "sound": settings.sound_model and hub.absolute_name(settings.sound_model),
    }

    work: list[tuple[float, dict[str, float]]] = []
    for source in find_sources(paths, KnownFiles(graph) if graph else ()):
        with suppress(MediaError, OSError):  # `add` will say what is wrong with it
            video = (graph and _stored(graph, source, request)) or describe(
                source, settings.encoding
            )
            if costs := _costs(source, video, settings, request):
                work.append((video["duration"], costs))

    needed = [m for role, m in models.items() if m and any(role in costs for _, costs in work)]
    downloads: dict[str, int | None] = {}
    if not graph and not settings.neo4j_uri and (missing := jars.missing()):
        downloads["Neo4j"] = sum(jar.size for jar in missing) // 10**6
    downloads |= {name: hub.MEGABYTES.get(name) for name in needed if not hub.cached(name)}
    compute = sum(sum(costs.values()) for _, costs in work) / _speed(settings)
    return Forecast(
        files=len(work),
        media_seconds=sum(duration for duration, _ in work),
        work_seconds=compute + _LOAD_MODEL * len(needed),
        downloads=downloads,
    )


def _stored(graph: Graph, source: Source, request: AddRequest) -> Row | None:
    check_name(source.path)
    size, modified_ns = file_stamp(source.path)
    names = sorted(other_names(source.path.name))
    found = graph.run("videos.guess", size=size, modified_ns=modified_ns, names=names)
    ids = [request.attach_to] if request.attach_to else [row["id"] for row in found]
    return next(iter(video_rows(graph, ids)), None)


def _costs(source: Source, video: Row, settings: Settings, request: AddRequest) -> dict[str, float]:
    """Seconds of work by the role of the model that does it."""
    costs = {}
    state, duration, plan = video.get("state", "new"), video["duration"], settings.plan
    if state == "new":
        costs["text"] = duration * _EMBED_SPEECH
        subtitled = source.sidecars or request.subtitles or video.get("subtitle_coverage")
        if video["has_audio"] and not subtitled and settings.whisper != "off":
            costs["hosted" if settings.transcription_model else "whisper"] = duration * _RECOGNISE
    unseen, unwritten, scan = video.get("unseen", 0), video.get("unwritten", 0), 0
    if video["kind"] == "video" and (request.replan or not video.get("plan")):
        unseen = unwritten = 1 + duration * plan.sample_rate * _SHARE_KEPT[plan.detail]
        scan = duration * _SCAN
    named = settings.vlm or settings.caption_model
    if (
        named
        and "frames" in video
        and "imported" not in video
        and named not in video["card_models"]
    ):
        unwritten = max(unwritten, video["frames"])
    if unseen and request.until != "speech":
        costs["image"] = scan + unseen * _SEE_FRAME
    if unwritten and video["kind"] == "video" and request.until == "captions":
        if settings.vlm:
            costs["vlm"] = unwritten * _HOSTED_FRAME / settings.concurrency
        else:
            costs["caption"] = unwritten * _CAPTION_FRAME
    if settings.sound_model and video["has_audio"] and request.until == "captions":
        costs["sound"] = duration * _EMBED_SOUND
    return costs


def _speed(settings: Settings) -> float:
    """A guess, made without importing PyTorch, which alone takes seconds."""
    cores: float = (min(os.process_cpu_count() or 2, 16) / 2) ** 0.6
    return cores * (4 if settings.device != "cpu" and shutil.which("nvidia-smi") else 1)

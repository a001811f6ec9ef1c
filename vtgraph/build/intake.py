"""From a file to its Video node. A video's identity is its content, wherever the file is."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from vtgraph.build.job import Job
from vtgraph.build.workshop import Workshop
from vtgraph.errors import MediaError
from vtgraph.media.container import check_duration, probe
from vtgraph.media.sources import Source, check_name, digest
from vtgraph.media.subtitles import read_subtitles
from vtgraph.store.graph import Graph, Row, Transaction
from vtgraph.store.videos import canonical, file_stamp
from vtgraph.tree.ids import VIDEO_ID_LENGTH


def known_files(graph: Graph) -> dict[str, Row]:
    return {row["path"]: row for row in graph.run("videos.files")}


def describe(source: Source, encoding: str | None) -> dict[str, Any]:
    """The properties that a new Video starts with."""
    if source.problem:
        raise MediaError(source.problem)
    if not source.path.stat().st_size:
        raise MediaError(f"{source.path.name} is empty.")
    if source.is_subtitles:
        duration = max((cue.end for cue in read_subtitles(source.path, encoding).cues), default=0)
        check_duration(source.path, duration)
        return {"kind": "subtitles", "duration": duration, "has_audio": False}
    media = probe(source.path)
    kind = "video" if media.has_picture else "audio"
    return {"kind": kind, "duration": media.duration, "has_audio": media.has_audio}


def known_id(path: Path, stamp: tuple[int, int], known: Mapping[str, Row]) -> str | None:
    """The id of a file that has not changed since it was hashed."""
    file = known.get(str(path))
    return file["video_id"] if file and (file["size"], file["modified_ns"]) == stamp else None


def take_in(shop: Workshop, source: Source, known: Mapping[str, Row]) -> Job:
    if source.problem:
        raise MediaError(source.problem)
    check_name(path := source.path)
    size, modified_ns = stamp = file_stamp(path)
    if video_id := known_id(path, stamp, known):
        return Job(source, video_id, stamp)

    before = known.get(str(path))
    properties = describe(source, shop.settings.encoding)
    sha256 = digest([path], lambda done: shop.report("read", path.name, done, size))
    job = Job(source, sha256[:VIDEO_ID_LENGTH], stamp)
    job.check_unchanged()
    own = [row["path"] for row in known.values() if row["video_id"] == job.video_id]
    gone = [other for other in own if not os.path.exists(other)]  # noqa: PTH110 - never raises
    replaced = [str(path)] if before and before["video_id"] != job.video_id else []

    def record(transaction: Transaction) -> list[Row]:
        job.is_new = not transaction.run("videos.find", text=job.video_id, path=None)
        transaction.run("videos.create", video_id=job.video_id, properties=properties)
        homeless = transaction.run("videos.forget_files", paths=gone + replaced)
        file = {"path": str(path), "size": size, "modified_ns": modified_ns}
        transaction.run(
            "videos.record_file", video_id=job.video_id, name=canonical(path.name), **file
        )
        return homeless

    for other in shop.graph.transact(record):
        if other["id"] != job.video_id:
            job.notes.append(
                "This file has changed, so it is a new video. The old one stays in the library "
                f"until you run `vtgraph remove {other['id']}`."
            )
    if gone:
        job.changed = True
        job.notes.append(f"It was moved from {Path(gone[0])}.")
    return job

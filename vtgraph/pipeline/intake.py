"""Recording a file as a Video. A video's identity is its content, wherever the file is."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from vtgraph.errors import MediaError, UsageError
from vtgraph.media.container import check_duration, probe
from vtgraph.media.subtitles import read_subtitles
from vtgraph.pipeline.runner import Pipeline
from vtgraph.sources.files import Source, check_name, digest, find_sources
from vtgraph.stages.base import Policy
from vtgraph.stages.job import Job
from vtgraph.store.graph import Graph, Row, Transaction
from vtgraph.store.videos import canonical, file_stamp, folder_id, other_names
from vtgraph.times import clock
from vtgraph.tree.ids import VIDEO_ID_LENGTH

_LENGTHS_DIFFER = 5
"""Seconds, at most, between two tools' ideas of one video's length."""


class KnownFiles:
    """The library's files. Each is looked up when asked for, since there can be very many."""

    def __init__(self, graph: Graph) -> None:
        self._graph = graph

    def __contains__(self, path: object) -> bool:
        return self._get(Path(str(path))) is not None

    def video_at(self, path: Path, stamp: tuple[int, int] | None = None) -> str | None:
        """Return the id of the video at a path. With a stamp, the file must also be unchanged."""
        file = self._get(path)
        is_same = file and stamp in (None, (file["size"], file["modified_ns"]))
        return file["video_id"] if file and is_same else None

    def _get(self, path: Path) -> Row | None:
        text = str(path).encode(errors="replace").decode()
        return next(iter(self._graph.run("videos.file", path=text)), None)


def sources_to_add(paths: Sequence[Path], known: KnownFiles, policy: Policy) -> list[Source]:
    """Return the files at these paths. Raise if an option for one file comes with several."""
    sources = find_sources(paths, known)
    for option, given in {"--attach-to": policy.attach_to, "--subtitles": policy.subtitles}.items():
        if given and (len(sources) != 1 or sources[0].is_subtitles):
            raise UsageError(f"{option} goes with exactly one video or audio file.")
    if policy.subtitles and not policy.subtitles.is_file():
        raise UsageError(f"There is no subtitle file at {policy.subtitles}.")
    return sources


def describe(source: Source, encoding: str | None) -> dict[str, Any]:
    """Return the properties that a new Video starts with."""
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
    lengths = {"duration": media.duration, "stated_duration": media.stated_duration}
    return {"kind": kind, "has_audio": media.has_audio, **lengths}


class Identity(NamedTuple):
    video_id: str
    attaches: bool = False
    """True if it is the file of an imported video that has had none."""
    note: str | None = None


def identify(
    graph: Graph, source: Source, content_id: str, duration: float, chosen: str | None
) -> Identity:
    """Return the file's video: its own, `chosen`, or an imported one of its name and length."""
    name = source.path.name
    for row in graph.run("videos.with_content", content_id=content_id):
        if chosen not in (None, row["id"]):
            raise MediaError(
                f"{name} is in the library already, as {row['id']}. Remove that first."
            )
        return Identity(row["id"])
    names = [] if source.is_subtitles else sorted(other_names(canonical(name)))
    waiting = graph.run("videos.awaiting_file", names=names, id=chosen)
    if chosen and not waiting:
        raise MediaError(f"{chosen} is not an imported video that lacks its file.")
    fitting = [row for row in waiting if abs(row["duration"] - duration) <= _LENGTHS_DIFFER]
    if chosen or len(fitting) == 1:
        return Identity(waiting[0]["id"] if chosen else fitting[0]["id"], attaches=True)
    if fitting:
        choices = ", ".join(row["id"] for row in fitting)
        raise MediaError(
            f"{name} fits several imported videos. Pick one with --attach-to: {choices}."
        )
    if not waiting:
        return Identity(content_id)
    return Identity(
        content_id,
        note=f"It is {clock(duration)} long and the imported {waiting[0]['name']} is "
        f"{clock(waiting[0]['duration'])}, so it is a new video. If they are one, remove it and "
        f"add it with --attach-to {waiting[0]['id']}.",
    )


def take_in(pipeline: Pipeline, source: Source, known: KnownFiles) -> Job:
    """Record the file and its Video, hashing it unless it is known, and return its job."""
    graph, policy, report = pipeline.graph, pipeline.policy, pipeline.report
    if source.problem:
        raise MediaError(source.problem)
    check_name(path := source.path)
    size, modified_ns = stamp = file_stamp(path)
    # Its subtitles, or a copy of its sound, may have been added by themselves.
    earlier = set(filter(None, map(known.video_at, (*source.sidecars, *source.copies))))
    if (video_id := known.video_at(path, stamp)) and policy.attach_to in (None, video_id):
        for old_id in sorted(earlier):
            graph.run("versions.announce", video_id=video_id, old_id=old_id)
        return Job(graph, video_id, source, stamp, report)

    before = known.video_at(path)
    properties = describe(source, policy.settings.encoding)
    sha256 = digest([path], lambda done: report("read", path.name, done, size))
    content_id = sha256[:VIDEO_ID_LENGTH]
    video_id, attaches, doubt = identify(
        graph, source, content_id, properties["duration"], policy.attach_to
    )
    job = Job(
        graph,
        video_id,
        source,
        stamp,
        report,
        changed=attaches,
        notes=list(filter(None, [doubt, source.note])),
    )
    if stated := properties.get("stated_duration"):
        job.notes.append(
            f"It should last {clock(stated)} but ends at {clock(properties['duration'])}, as a "
            "download that was cut short does. The part that plays is indexed."
        )
    job.check_unchanged()
    own = [row["path"] for row in graph.run("videos.files_of", video_id=video_id)]
    gone = [other for other in own if not os.path.exists(other)]  # noqa: PTH110 - never raises
    replaced = [str(path)] if before not in (None, video_id) else []

    def record(transaction: Transaction) -> None:
        transaction.given["video_id"] = video_id
        job.is_new = not transaction.run("videos.find", text=video_id, path=None)
        transaction.run("videos.create", properties=properties)
        if attaches:
            transaction.run("videos.attach", content_id=content_id, **properties)
        left_without_file = transaction.run("videos.forget_files", paths=gone + replaced)
        file = {"path": str(path), "size": size, "modified_ns": modified_ns}
        file["folder_id"] = folder_id(path.parent)
        transaction.run("videos.record_file", name=canonical(path.name), **file)
        for old_id in sorted(earlier | {row["id"] for row in left_without_file}):
            transaction.run("versions.announce", old_id=old_id)

    pipeline.frames.claim(video_id)
    graph.transact(record)
    if gone:
        job.changed = True
        job.notes.append(f"It was moved from {Path(gone[0])}.")
    return job

"""Putting the new version of an edited file in the old one's place."""

from collections.abc import Mapping
from typing import get_args

from vtgraph.pipeline.removal import remove_video
from vtgraph.pipeline.runner import Pipeline
from vtgraph.stages.job import Job
from vtgraph.store.graph import Graph
from vtgraph.store.videos import list_videos
from vtgraph.tree.nodes import State, Video


def replace_old_versions(pipeline: Pipeline, jobs: Mapping[str, Job]) -> None:
    """Take the finished videos' old versions out of search, and remove those that lose nothing."""
    graph = pipeline.graph
    finished = [id_ for id_, job in jobs.items() if job.is_finished and not job.problem]
    for row in graph.run("versions.awaiting", video_ids=finished):
        videos = {video.id: video for video in list_videos(graph, [row["id"], row["new_id"]])}
        if len(videos) < 2:  # one has just been removed
            continue
        old, new, job = videos[row["id"]], videos[row["new_id"]], jobs[row["new_id"]]
        graph.run("versions.replace", video_id=new.id, old_id=old.id)
        took = (
            f"It takes the place of {'its earlier version' if old.name == new.name else old.name}"
        )
        if has := "Notes" if row["has_notes"] else _what_only_it_has(graph, old, new):
            job.notes.append(
                f"{took}, which has {has} and so is kept, out of search, until you run "
                f"`vtgraph remove {old.id}`."
            )
        else:
            remove_video(graph, pipeline.frames, old.id)
            pipeline.frames.release(old.id)
            job.notes.append(f"{took}.")
        job.changed = True


def _what_only_it_has(graph: Graph, old: Video, new: Video) -> str | None:
    if any(row["count"] for row in graph.run("notes.users_work", video_ids=[old.id])):
        return "your corrections"
    if old.usage.calls or old.imported:
        return "Cards that were imported or paid for"
    is_further = get_args(State).index(old.state) > get_args(State).index(new.state)
    is_longer = old.kind == new.kind and old.duration > 2 * new.duration
    return "more in it" if is_further or is_longer else None

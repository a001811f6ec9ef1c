"""Putting one imported video into the library: its frames, then its graph in one transaction."""

import hashlib
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, suppress
from typing import Literal, NamedTuple

from pydantic_core import to_json

from vtgraph.cards import extractive
from vtgraph.cards.revision import reattach_notes
from vtgraph.entities import mentions
from vtgraph.errors import MediaError
from vtgraph.exchange.formats.trees import Placed, node_rows
from vtgraph.exchange.importing.bundle import Bundle, beside
from vtgraph.exchange.importing.reader import Parcel
from vtgraph.exchange.questions import Item
from vtgraph.pipeline.runner import Pipeline
from vtgraph.store import transcripts
from vtgraph.store.frames import as_jpeg, frame_key
from vtgraph.store.graph import Graph, Row, Step
from vtgraph.store.lease import Lease
from vtgraph.store.transcripts import Transcript, all_cues, read_transcripts
from vtgraph.store.videos import as_tags, set_video
from vtgraph.tree.cards import IMPORTED
from vtgraph.tree.plan import PRESETS, PlannedNode

MAX_FRAME_BYTES = 64 * 10**6
State = Literal["added", "updated", "unchanged"]


def _change_by(pipeline: Pipeline, parcel: Parcel, *, replace: bool) -> tuple[State, Row]:
    """What storing it would do, and what the library has of it."""
    for stored in pipeline.graph.run("imports.state", video_id=parcel.video_id):
        if not stored["tree"]:
            return "added", stored
        if stored["tree"] == parcel.digest:
            return "updated" if _has_new_speech(parcel, stored) else "unchanged", stored
        (own,) = pipeline.graph.run("imports.cards_written_here", video_id=parcel.video_id)
        if own["count"] and not replace:
            raise MediaError(
                f"{parcel.file} has changed, and {own['count']} of its Cards have been written "
                "again in the library since. Add --replace to give those up."
            )
        return "updated", stored
    return "added", {}


class Prepared(NamedTuple):
    state: State
    frames_missing: int
    write: Callable[[], None] = lambda: None
    """Does what is left, which is nearly all Neo4j's work."""


def rehearse(pipeline: Pipeline, bundle: Bundle, parcel: Parcel, *, replace: bool) -> Prepared:
    found = sum(1 for _ in _pictures(bundle, parcel, parcel.framed))
    return Prepared(_change_by(pipeline, parcel, replace=replace)[0], len(parcel.framed) - found)


def prepare(pipeline: Pipeline, bundle: Bundle, parcel: Parcel, *, replace: bool) -> Prepared:
    """Copies the frames, and takes the video's lease until `write` has run."""
    tree, video_id = parcel.tree, parcel.video_id
    has_frames = parcel.nodes[-1].node.level == 3 or not any(b.is_leaf for _, b in parcel.nodes)
    first = {
        "name": tree.name,
        "original_name": tree.name,
        "imported": tree.format,
        "kind": "text" if tree.is_text else "video" if has_frames else "audio",
        "duration": parcel.duration,
        "has_audio": False,
    }
    pipeline.frames.claim(video_id)
    pipeline.graph.run("videos.create", video_id=video_id, properties=first)
    with ExitStack() as stack:
        lease = stack.enter_context(pipeline.wait_for(video_id, tree.name))
        state, stored = _change_by(pipeline, parcel, replace=replace)
        is_new_tree = stored["tree"] != parcel.digest
        by_key = {frame_key(each.node.id): each for each in parcel.framed}
        had = set() if is_new_tree else pipeline.frames.whole(video_id, by_key)
        lacking = [each for key, each in by_key.items() if key not in had]
        copied = pipeline.frames.write_all(_pictures(bundle, parcel, lacking))
        steps = (
            _tree_steps(pipeline.graph, parcel, stored)
            if is_new_tree
            else _new_speech(lease, parcel, stored)
        )
        steps += [_set_questions(parcel.questions)] if parcel.questions else []
        steps += [reattach_notes] if stored["tree"] else []
        held = stack.pop_all()

    def write() -> None:
        with held:
            lease.write_all(steps)
            if is_new_tree and stored["tree"]:
                pipeline.frames.keep_only(
                    video_id, {frame_key(each.node.id) for each in parcel.nodes}
                )

    if state == "added" and stored["namesakes"]:
        parcel.notes.append(f"Another video is named {tree.name} too. This one is {video_id}.")
    return Prepared(
        "updated" if state == "unchanged" and copied else state, len(lacking) - copied, write
    )


def _pictures(
    bundle: Bundle, parcel: Parcel, nodes: Sequence[Placed]
) -> Iterator[tuple[str, bytes]]:
    """The frames that are there and whole, with their keys. None is outside the tree's folder."""
    for node, branch in nodes:
        for path in branch.frame_paths:
            if path.startswith(("/", "\\")) or ".." in path.replace("\\", "/").split("/"):
                continue
            with suppress(OSError, MediaError):
                if content := bundle.read(beside(parcel.file, path), MAX_FRAME_BYTES):
                    yield frame_key(node.id), as_jpeg(content)
                    break


def _tree_steps(graph: Graph, parcel: Parcel, stored: Row) -> list[Step]:
    nodes = [each.node for each in parcel.nodes]
    has_new_speech = _has_new_speech(parcel, stored)
    cues = parcel.cues if has_new_speech else all_cues(read_transcripts(graph, parcel.video_id))
    rows = node_rows(
        parcel.video_id, parcel.tree, parcel.nodes, transcripts.speech_by_node(nodes, cues)
    )
    place = {row["id"]: i for level in (1, 2) for i, row in enumerate(rows[level])}
    tree = {
        "scenes": rows[1],
        "events": rows[2],
        "frames": rows[3],
        "scene_of": [place[node.parent_id] for node in nodes if node.level == 2],
        "event_of": [place[node.parent_id] for node in nodes if node.level == 3],
    }
    summaries = [row["summary"] for row in rows[1] if row.get("summary")]
    video = {
        "tree_digest": parcel.digest,
        "duration": parcel.duration,
        "plan": PRESETS["standard"].model_dump(),
        "overview": extractive.overview(summaries),
        "card_model": extractive.NAME,
        "card_inputs": [row["id"] for row in rows[1]],
        **dict.fromkeys(["card_prompt", "card_language", "stale"]),
    }
    said = transcripts.passage_rows(parcel.video_id, parcel.duration, cues)
    old: list[Step] = [
        ("build.clear_tree", {"keep": []}),
        ("imports.clear", {}),
        mentions.drop_strays,
    ]
    parts = [zlib.compress(to_json(part), 1) for part in parcel.tree.original]
    return [
        *(old if stored["tree"] else ()),
        ("imports.tree", tree),
        ("imports.keep_original", {"parts": parts}),
        *(_speech_steps(parcel) if has_new_speech else ()),
        transcripts.set_passages(said),
        transcripts.link_passages(nodes, said),
        ("videos.label", {"add": as_tags(parcel.tree.tags), "remove": [], "recorded": None}),
        set_video(video),
    ]


def _new_speech(lease: Lease, parcel: Parcel, stored: Row) -> list[Step]:
    if not _has_new_speech(parcel, stored):
        return []
    nodes = [PlannedNode(**row) for row in lease.read("build.outline")]
    derived = transcripts.derive_speech(parcel.video_id, parcel.duration, nodes, parcel.cues)
    return [*_speech_steps(parcel), *derived]


def _speech_steps(parcel: Parcel) -> list[Step]:
    speech = [Transcript(IMPORTED, 0, parcel.duration, parcel.cues)] if parcel.cues else []
    video: Row = {
        "speech_digest": _speech_digest(parcel),
        "subtitle_inputs": {},
        "recogniser_inputs": None,
    }
    return [*transcripts.replace_speech(parcel.video_id, parcel.duration, speech), set_video(video)]


def _has_new_speech(parcel: Parcel, stored: Row) -> bool:
    """A subtitle file that was imported once stands when a later import comes without it."""
    if not stored["speech"]:
        return True
    is_poorer = not parcel.cues or (
        stored["speech"].startswith("file") and not parcel.has_subtitle_file
    )
    return not is_poorer and stored["speech"] != _speech_digest(parcel)


def _speech_digest(parcel: Parcel) -> str:
    source = "file" if parcel.has_subtitle_file else "nodes"
    return f"{source} {hashlib.sha256(to_json(parcel.cues)).hexdigest()}"


def _set_questions(items: Sequence[Item]) -> Step:
    fields = {"question", "options", "key", "task_types"}
    rows = [
        item.model_dump(mode="json", include=fields) | {"original_id": item.id} for item in items
    ]
    return "imports.set_questions", {"questions": rows}

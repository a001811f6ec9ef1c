"""Putting one imported video into the library: its frames, then its graph in one transaction."""

import hashlib
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, suppress
from typing import Literal, NamedTuple, TypedDict

from pydantic_core import to_json

from vtgraph.cards import extractive
from vtgraph.cards.revision import reattach_notes
from vtgraph.entities import mentions
from vtgraph.errors import MediaError
from vtgraph.exchange.formats.trees import NodePair, node_rows
from vtgraph.exchange.importing.files import ImportFiles, resolve
from vtgraph.exchange.importing.reader import VideoImport
from vtgraph.exchange.questions import BenchmarkQuestion
from vtgraph.pipeline.runner import Pipeline
from vtgraph.store import transcripts
from vtgraph.store.frames import as_jpeg, frame_key
from vtgraph.store.graph import Graph, Row, Step
from vtgraph.store.speakers import for_speech, read_cues, read_speakers, set_speakers
from vtgraph.store.transcripts import Transcript
from vtgraph.store.videos import as_tags, set_video
from vtgraph.tree.cards import IMPORTED
from vtgraph.tree.plan import GRID, PlannedNode
from vtgraph.tree.speech import Cue

MAX_FRAME_BYTES = 64 * 10**6
State = Literal["added", "updated", "unchanged"]


class _Stored(TypedDict):
    """What the library already has of an imported video."""

    tree: str | None
    speech: str | None
    """`tree` and `speech` are the digests of what was imported."""
    namesakes: int


def _compare(pipeline: Pipeline, video: VideoImport, *, replace: bool) -> tuple[State, _Stored]:
    """Return what storing the video would do, and what the library already has of it."""
    rows = pipeline.graph.run("imports.state", video_id=video.video_id)
    stored: _Stored = rows[0] if rows else _Stored(tree=None, speech=None, namesakes=0)
    if not stored["tree"]:
        return "added", stored
    if stored["tree"] == video.digest:
        return "updated" if _has_new_speech(video, stored) else "unchanged", stored
    (own,) = pipeline.graph.run("imports.cards_written_here", video_id=video.video_id)
    if own["count"] and not replace:
        raise MediaError(
            f"{video.file} has changed, and {own['count']} of its Cards have been written "
            "again in the library since. Add --replace to give those up."
        )
    return "updated", stored


class Prepared(NamedTuple):
    state: State
    frames_missing: int
    write: Callable[[], None] = lambda: None
    """Finishes the import. Nearly all of its work is Neo4j's."""


def preview(
    pipeline: Pipeline, files: ImportFiles, video: VideoImport, *, replace: bool
) -> Prepared:
    """Return what `prepare` would, without changing anything."""
    found = sum(1 for _ in _pictures(files, video, video.framed))
    return Prepared(_compare(pipeline, video, replace=replace)[0], len(video.framed) - found)


def prepare(
    pipeline: Pipeline, files: ImportFiles, video: VideoImport, *, replace: bool
) -> Prepared:
    """Copy the video's frames, and hold its lease until the result's `write` has run."""
    tree, video_id = video.tree, video.video_id
    has_frames = video.nodes[-1].node.level == 3 or not any(s.is_leaf for _, s in video.nodes)
    first = {
        "name": tree.name,
        "original_name": tree.name,
        "imported": tree.format,
        "kind": "text" if tree.is_text else "video" if has_frames else "audio",
        "duration": video.duration,
        "has_audio": False,
    }
    pipeline.frames.claim(video_id)
    pipeline.graph.run("videos.create", video_id=video_id, properties=first)
    with ExitStack() as stack:
        lease = stack.enter_context(pipeline.wait_for(video_id, tree.name))
        state, stored = _compare(pipeline, video, replace=replace)
        is_new_tree = stored["tree"] != video.digest
        by_key = {frame_key(each.node.id): each for each in video.framed}
        had = set() if is_new_tree else pipeline.frames.whole(video_id, by_key)
        lacking = [each for key, each in by_key.items() if key not in had]
        copied = pipeline.frames.write_all(_pictures(files, video, lacking))
        if is_new_tree:
            steps = _tree_steps(pipeline.graph, video, stored)
        else:
            is_new = _has_new_speech(video, stored)
            steps = _new_speech_steps(pipeline.graph, video) if is_new else []
        steps += [_set_questions(video.questions)] if video.questions else []
        steps += [reattach_notes] if stored["tree"] else []
        held = stack.pop_all()

    def write() -> None:
        with held:
            lease.write_all(steps)
            if is_new_tree and stored["tree"]:
                pipeline.frames.keep_only(video_id, {frame_key(n.id) for n, _ in video.nodes})

    if state == "added" and stored["namesakes"]:
        video.notes.append(f"Another video is named {tree.name} too. This one is {video_id}.")
    state = "updated" if state == "unchanged" and copied else state
    return Prepared(state, len(lacking) - copied, write)


def _pictures(
    files: ImportFiles, video: VideoImport, nodes: Sequence[NodePair]
) -> Iterator[tuple[str, bytes]]:
    """Yield the key and JPEG of each whole frame. Paths out of the tree's folder are skipped."""
    for node, source in nodes:
        for path in source.frame_paths:
            if path.startswith(("/", "\\")) or ".." in path.replace("\\", "/").split("/"):
                continue
            with suppress(OSError, MediaError):
                if content := files.read(resolve(video.file, path), MAX_FRAME_BYTES):
                    yield frame_key(node.id), as_jpeg(content)
                    break


def _tree_steps(graph: Graph, video: VideoImport, stored: _Stored) -> list[Step]:
    nodes = [each.node for each in video.nodes]
    has_new_speech = _has_new_speech(video, stored)
    speech_steps, cues = _speech_steps(graph, video)
    if not has_new_speech:
        speech_steps, cues = [], read_cues(graph, video.video_id)
    speech = transcripts.speech_by_node(nodes, cues)
    rows = node_rows(video.video_id, video.tree, video.nodes, speech)
    place = {row["id"]: i for level in (1, 2) for i, row in enumerate(rows[level])}
    tree = {
        "scenes": rows[1],
        "events": rows[2],
        "frames": rows[3],
        "scene_of": [place[node.parent_id] for node in nodes if node.level == 2],
        "event_of": [place[node.parent_id] for node in nodes if node.level == 3],
    }
    properties = {
        "tree_digest": video.digest,
        "duration": video.duration,
        "plan": GRID.model_dump(),
        "overview": extractive.overview(rows[1]),
        "card_model": extractive.NAME,
        "card_inputs": [row["id"] for row in rows[1]],
        **dict.fromkeys(["card_prompt", "card_language", "stale"]),
    }
    said = transcripts.passage_rows(video.video_id, video.duration, cues)
    clear_old: list[Step] = [
        ("build.clear_tree", {"keep": []}),
        ("imports.clear", {}),
        mentions.drop_orphans,
    ]
    parts = [zlib.compress(to_json(part), 1) for part in video.tree.original]
    return [
        *(clear_old if stored["tree"] else ()),
        ("imports.tree", tree),
        ("imports.keep_original", {"parts": parts}),
        *speech_steps,
        transcripts.set_passages(said),
        transcripts.link_passages(nodes, said),
        (
            "videos.label",
            {"title": None, "add": as_tags(video.tree.tags), "remove": [], "recorded": None},
        ),
        set_video(properties),
    ]


def _new_speech_steps(graph: Graph, video: VideoImport) -> list[Step]:
    nodes = [PlannedNode(**row) for row in graph.run("build.outline", video_id=video.video_id)]
    steps, cues = _speech_steps(graph, video)
    return [*steps, *transcripts.derive_speech(video.video_id, video.duration, nodes, cues)]


def _speech_steps(graph: Graph, video: VideoImport) -> tuple[list[Step], list[Cue]]:
    """Return the steps that store the import's speech and speakers, and its cues as they speak."""
    speech = [Transcript(IMPORTED, 0, video.duration, video.cues)] if video.cues else []
    speakers, cues = for_speech(read_speakers(graph, video.video_id), speech)
    inputs: Row = {"subtitle_inputs": {}, "recogniser_inputs": None}
    record = set_video({"speech_digest": _speech_digest(video), **inputs})
    stored = transcripts.replace_speech(video.video_id, video.duration, speech)
    return [*stored, set_speakers(video.video_id, speakers), record], cues


def _has_new_speech(video: VideoImport, stored: _Stored) -> bool:
    """True if the import's speech should be stored. Nodes' subtitles never replace a file's."""
    if not stored["speech"]:
        return True
    loses_file = stored["speech"].startswith("file") and not video.has_subtitle_file
    return bool(video.cues) and not loses_file and stored["speech"] != _speech_digest(video)


def _speech_digest(video: VideoImport) -> str:
    source = "file" if video.has_subtitle_file else "nodes"
    cues = [cue if cue.speaker else cue[:3] for cue in video.cues]
    return f"{source} {hashlib.sha256(to_json(cues)).hexdigest()}"


def _set_questions(items: Sequence[BenchmarkQuestion]) -> Step:
    fields = {"question", "options", "key", "task_types"}
    rows = [
        item.model_dump(mode="json", include=fields) | {"original_id": item.id} for item in items
    ]
    return "imports.set_questions", {"questions": rows}

"""`export`: trees, transcripts and outlines, to a file or into a folder."""

import json
import zlib
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import batched
from pathlib import Path
from typing import Literal, get_args

import numpy as np

from vtgraph.answer.tools import Tools
from vtgraph.errors import NotFoundError, UsageError
from vtgraph.exchange.formats import documents
from vtgraph.exchange.formats.treeindex import Embed, Form, Writer
from vtgraph.exchange.targets import appearing_whole, check_targets, safe_stem
from vtgraph.progress import Reporter
from vtgraph.store import spaces
from vtgraph.store.frames import frame_key
from vtgraph.store.nodes import read_tree
from vtgraph.store.transcripts import all_cues, read_transcripts
from vtgraph.tree.cards import Frozen
from vtgraph.tree.nodes import Matrix, Tree, Video
from vtgraph.tree.usage import ModelName

Format = Literal["treeindex", "srt", "vtt", "markdown"]
_SUFFIXES: dict[Format, str] = {
    "treeindex": ".json",
    "srt": ".srt",
    "vtt": ".vtt",
    "markdown": ".md",
}
_BATCH = 256


@dataclass(frozen=True)
class ExportRequest:
    format: Format | None = None
    form: Form | None = None
    embeddings: bool = False
    frames: bool = True
    overwrite: bool = False
    dry_run: bool = False
    into_folder: bool = False
    """True if the target was written with a final slash."""


class Exported(Frozen):
    video: str
    video_id: str
    path: Path | None
    """None if the video has nothing of the kind, as when it has no speech."""
    frames: int = 0


def export(
    tools: Tools, videos: Sequence[Video], to: Path, request: ExportRequest, report: Reporter
) -> list[Exported]:
    named = None if request.into_folder or to.is_dir() else _format_named_by(to)
    kind = request.format or named or "treeindex"
    _check(request, kind, named, len(videos))
    targets = [to] if named else _targets(videos, to, kind)
    has_content = [bool(v.passages if kind in ("srt", "vtt") else v.scenes) for v in videos]
    if not any(has_content):
        lack = "speech" if kind in ("srt", "vtt") else "tree yet"
        raise NotFoundError(
            f"{videos[0].name if len(videos) == 1 else 'The library'} has no {lack}."
        )
    due = [target for target, has in zip(targets, has_content, strict=True) if has]
    check_targets(tools.graph, due, overwrite=request.overwrite)

    exported = []
    for done, (video, target, has) in enumerate(zip(videos, targets, has_content, strict=True)):
        report("export", "the videos", done, len(videos))
        frames = _export(tools, video, kind, target, request) if has else 0
        path = target if has else None
        exported.append(Exported(video=video.name, video_id=video.id, path=path, frames=frames))
    return exported


def _format_named_by(target: Path) -> Format | None:
    """Return the format that a file's suffix names, or None for a folder's name such as v1.2."""
    by_suffix = {suffix: name for name, suffix in _SUFFIXES.items()}
    if (suffix := target.suffix.lower()) in by_suffix or not any(map(str.isalpha, suffix)):
        return by_suffix.get(suffix)
    formats = ", ".join(f"{suffix} ({name})" for suffix, name in by_suffix.items())
    raise UsageError(
        f"No format ends in {target.suffix}. The formats are {formats}. For a folder of that "
        f"name, write {target.name}/."
    )


def _check(request: ExportRequest, kind: Format, named: Format | None, videos: int) -> None:
    if kind not in _SUFFIXES or request.form not in (None, *get_args(Form)):
        raise UsageError(f"The format is one of {', '.join(_SUFFIXES)}; the form, cards or older.")
    if named not in (None, kind):
        raise UsageError(f"A file in the {kind} format should end in {_SUFFIXES[kind]}.")
    if named and videos > 1:
        raise UsageError("One file holds one video. Name the video, or give a folder.")
    if kind != "treeindex" and (request.embeddings or request.form):
        raise UsageError("Only a TreeIndex has embeddings and forms.")


def _targets(videos: Sequence[Video], folder: Path, kind: Format) -> list[Path]:
    """Each tree gets a folder of its own, since its frames' names carry no video."""
    stems = [safe_stem(video.name) for video in videos]
    uses = Counter(map(str.casefold, stems))
    stems = [
        s if uses[s.casefold()] == 1 else f"{s}_{v.id}" for s, v in zip(stems, videos, strict=True)
    ]
    parent = (lambda stem: folder / stem) if kind == "treeindex" else (lambda _: folder)
    return [parent(stem) / (stem + _SUFFIXES[kind]) for stem in stems]


def _export(tools: Tools, video: Video, kind: Format, target: Path, request: ExportRequest) -> int:
    frames: dict[Path, str] = {}
    if kind in ("srt", "vtt"):
        cues = all_cues(read_transcripts(tools.graph, video.id))
        text = documents.srt(cues) if kind == "srt" else documents.vtt(cues)
    elif kind == "markdown":
        text = documents.markdown(read_tree(tools.graph, tools.store, video))
    else:
        text, keys = _treeindex(tools, read_tree(tools.graph, tools.store, video), request)
        frames = {target.parent / path: key for path, key in keys.items() if request.frames}
        check_targets(tools.graph, frames, overwrite=request.overwrite)
    if not request.dry_run:
        for folder in {path.parent for path in (target, *frames)}:
            folder.mkdir(parents=True, exist_ok=True)
        for path, key in frames.items():
            path.write_bytes(tools.store.jpeg(key))
        with appearing_whole(target) as part:
            part.write_text(text, encoding="utf-8", newline="\n")
    return len(frames)


def _treeindex(tools: Tools, tree: Tree, request: ExportRequest) -> tuple[str, dict[str, str]]:
    """The document, and the keys of its frames by the paths that it gives them."""
    rows = tools.graph.run("imports.original", video_id=tree.video.id)
    writer = Writer(tree, [json.loads(zlib.decompress(row["json"])) for row in rows], request.form)
    stored = tools.store.keys(tree.video.id)
    embed = _embedder(tools) if request.embeddings and not request.dry_run else None
    document = writer.document(lambda frame: frame_key(frame.id) in stored, embed)
    keys = {path: frame_key(frame.id) for path, frame in writer.frames.items()}
    return json.dumps(document, ensure_ascii=False, indent=2) + "\n", keys


def _embedder(tools: Tools) -> Embed:
    """The format's vectors are of the summary alone, and the library's are of the whole Card."""

    def embed(texts: Sequence[str]) -> tuple[str, Matrix]:
        if not (space := spaces.space_models(tools.graph).get("text")):
            raise UsageError("The library has no text model yet. `vtgraph repair` gives it one.")
        tools.embed.checked("text", space, [])
        name, texts = ModelName(space.name, space.url), [text or "-" for text in texts]
        batches = batched(texts, _BATCH)
        return space.name, np.concatenate([tools.embed.of_documents(name, b) for b in batches])

    return embed

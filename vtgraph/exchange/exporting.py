"""Exporting videos to a file or into a folder. To add a format, list it in `FORMATS`."""

import json
import zlib
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import batched
from pathlib import Path
from typing import NamedTuple, get_args

import numpy as np

from vtgraph.answer.tools import Tools
from vtgraph.errors import NotFoundError, UsageError
from vtgraph.exchange.formats.chapters import chapter_track, description
from vtgraph.exchange.formats.markdown import markdown
from vtgraph.exchange.formats.srt import srt
from vtgraph.exchange.formats.treeindex import Form, Writer
from vtgraph.exchange.formats.vtt import vtt
from vtgraph.exchange.targets import atomic_write, check_targets, safe_stem
from vtgraph.progress import Reporter
from vtgraph.store import spaces
from vtgraph.store.frames import frame_key
from vtgraph.store.nodes import read_tree
from vtgraph.store.speakers import read_cues
from vtgraph.tree.cards import Frozen
from vtgraph.tree.nodes import Matrix, Tree, Video
from vtgraph.tree.speakers import is_anonymous
from vtgraph.tree.speech import Cue

Format = str
"""The name of one of the `FORMATS`."""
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
    """None if the video has nothing for the format, such as no speech for SRT."""
    frames: int = 0


@dataclass
class Content:
    """One video's content, read from the library as a format asks for it."""

    tools: Tools
    video: Video
    request: ExportRequest
    frames: dict[str, str] = field(default_factory=dict)
    """The keys of the frames to write beside the document, by the paths that it gives them."""

    def cues(self) -> list[Cue]:
        cues = read_cues(self.tools.graph, self.video.id)
        is_alone = is_anonymous(cue.speaker for cue in cues)
        return [cue._replace(speaker="") for cue in cues] if is_alone else cues

    def tree(self) -> Tree:
        return read_tree(self.tools.graph, self.tools.store, self.video)

    def treeindex(self) -> str:
        rows = self.tools.graph.run("imports.original", video_id=self.video.id)
        original = [json.loads(zlib.decompress(row["json"])) for row in rows]
        writer = Writer(self.tree(), self.cues(), original, self.request.form)
        stored = self.tools.store.keys(self.video.id)
        embed = self._embed if self.request.embeddings and not self.request.dry_run else None
        document = writer.document(lambda frame: frame_key(frame.id) in stored, embed)
        if self.request.frames:
            self.frames = {path: frame_key(frame.id) for path, frame in writer.frames.items()}
        return json.dumps(document, ensure_ascii=False, indent=2) + "\n"

    def _embed(self, summaries: Sequence[str]) -> tuple[str, Matrix]:
        """Embed summaries for a TreeIndex. The stored vectors are of whole Cards, so do not fit."""
        if not (space := spaces.space_models(self.tools.graph).get("text")):
            raise UsageError("The library has no text model yet. `vtgraph repair` gives it one.")
        self.tools.embed.checked("text", space, [])
        batches = batched((text or "-" for text in summaries), _BATCH)
        vectors = [self.tools.embed.of_documents(space.model, batch) for batch in batches]
        return space.name, np.concatenate(vectors)


class ExportFormat(NamedTuple):
    name: str
    suffix: str
    text: Callable[[Content], str]
    is_transcript: bool = False
    """True if the format needs a video's speech, and False if it needs its tree."""


TREEINDEX = ExportFormat("treeindex", ".json", Content.treeindex)
FORMATS = (
    TREEINDEX,
    ExportFormat("srt", ".srt", lambda content: srt(content.cues()), is_transcript=True),
    ExportFormat("vtt", ".vtt", lambda content: vtt(content.cues()), is_transcript=True),
    ExportFormat("markdown", ".md", lambda content: markdown(content.tree())),
    ExportFormat("chapters", ".chapters.vtt", lambda content: chapter_track(content.tree())),
    ExportFormat("description", ".chapters.txt", lambda content: description(content.tree())),
)


def export(
    tools: Tools, videos: Sequence[Video], to: Path, request: ExportRequest, report: Reporter
) -> list[Exported]:
    named = None if request.into_folder or to.is_dir() else _format_named_by(to, request.format)
    kind = _choose_format(request, named, len(videos))
    paths = zip(videos, [to] if named else _targets(videos, to, kind), strict=False)
    targets = {v.id: path for v, path in paths if (v.passages if kind.is_transcript else v.scenes)}
    if not targets:
        owner = videos[0].name if len(videos) == 1 else "The library"
        raise NotFoundError(f"{owner} has no {'speech' if kind.is_transcript else 'tree yet'}.")
    check_targets(tools.graph, targets.values(), overwrite=request.overwrite)

    exported = []
    for done, video in enumerate(videos):
        report("export", "the videos", done, len(videos))
        path = targets.get(video.id)
        frames = _write(Content(tools, video, request), kind, path) if path else 0
        exported.append(Exported(video=video.name, video_id=video.id, path=path, frames=frames))
    return exported


def _format_named_by(target: Path, asked: Format | None) -> ExportFormat | None:
    """Return the format that a file's suffix names, or None for a folder's name such as v1.2."""
    name, suffix = f".{target.name.lower()}", target.suffix.lower()
    # `--format chapters` may go to any .vtt file.
    fitting = [
        kind for kind in FORMATS if kind.name == asked and suffix and kind.suffix.endswith(suffix)
    ]
    by_length = sorted(FORMATS, key=lambda kind: -len(kind.suffix))
    fitting += [kind for kind in by_length if suffix and name.endswith(kind.suffix)]
    if fitting or not any(map(str.isalpha, suffix)):
        return next(iter(fitting), None)
    formats = ", ".join(f"{kind.suffix} ({kind.name})" for kind in FORMATS)
    raise UsageError(
        f"No format ends in {target.suffix}. The formats are {formats}. For a folder of that "
        f"name, write {target.name}/."
    )


def _choose_format(request: ExportRequest, named: ExportFormat | None, videos: int) -> ExportFormat:
    """Return the format to write, after checking it against the target and the options."""
    by_name = {kind.name: kind for kind in FORMATS}
    kind = by_name.get(request.format) if request.format else named or TREEINDEX
    if not kind or request.form not in (None, *get_args(Form)):
        raise UsageError(f"The format is one of {', '.join(by_name)}; the form, cards or older.")
    if named not in (None, kind):
        raise UsageError(f"A file in the {kind.name} format should end in {kind.suffix}.")
    if named and videos > 1:
        raise UsageError("One file holds one video. Name the video, or give a folder.")
    if kind != TREEINDEX and (request.embeddings or request.form):
        raise UsageError("Only a TreeIndex has embeddings and forms.")
    return kind


def _targets(videos: Sequence[Video], folder: Path, kind: ExportFormat) -> Iterator[Path]:
    """Yield each video's file. A TreeIndex gets its own folder, as its frames' names may clash."""
    uses = Counter(safe_stem(video.name).casefold() for video in videos)
    for video in videos:
        if uses[(stem := safe_stem(video.name)).casefold()] > 1:
            stem += f"_{video.id}"
        yield (folder / stem if kind == TREEINDEX else folder) / (stem + kind.suffix)


def _write(content: Content, kind: ExportFormat, target: Path) -> int:
    """Write one video's document and frames, and return the number of frames."""
    text = kind.text(content)
    frames = {target.parent / path: key for path, key in content.frames.items()}
    check_targets(content.tools.graph, frames, overwrite=content.request.overwrite)
    if not content.request.dry_run:
        for folder in {path.parent for path in (target, *frames)}:
            folder.mkdir(parents=True, exist_ok=True)
        for path, key in frames.items():
            path.write_bytes(content.tools.store.jpeg(key))
        with atomic_write(target) as part:
            part.write_text(text, encoding="utf-8", newline="\n")
    return len(frames)

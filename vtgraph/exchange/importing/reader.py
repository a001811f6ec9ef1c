"""Finding the trees in a folder or zip, and reading each with its subtitles and questions."""

import hashlib
import re
from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import PurePosixPath

from pydantic import ValidationError
from pydantic_core import from_json, to_json

from vtgraph.decoding import decode
from vtgraph.errors import MediaError, UsageError
from vtgraph.exchange import records
from vtgraph.exchange.formats import treeindex, trm4
from vtgraph.exchange.formats.trees import NodePair, SourceTree, cues_of_nodes, plan_nodes
from vtgraph.exchange.importing.files import ImportFiles, resolve
from vtgraph.exchange.questions import BenchmarkQuestion, items_in
from vtgraph.media import subtitles
from vtgraph.sources.sidecars import SUBTITLE_SUFFIXES
from vtgraph.store.videos import canonical
from vtgraph.tree.ids import VIDEO_ID_LENGTH
from vtgraph.tree.speech import Cue

MAX_TREE_BYTES, MAX_NODES = 500 * 10**6, 100_000
_VIDEO_FOLDER = re.compile(r"(?:^|/)store/videos/[^/]+$")
_TREE_FILE = re.compile(r"(?:^|/)videos/[^/]+/tree.json$")
_QUESTIONS = re.compile(r"(?:^|/)questions/benchmarks/[^/]+/[^/]+\.json$", re.IGNORECASE)


@dataclass
class VideoImport:
    """Everything that an import holds for one video, except the bytes of its frames."""

    file: str
    tree: SourceTree
    video_id: str
    digest: str
    nodes: list[NodePair]
    duration: float
    cues: list[Cue] = field(default_factory=list)
    has_subtitle_file: bool = False
    questions: list[BenchmarkQuestion] | None = None
    notes: list[str] = field(default_factory=list)

    @property
    def framed(self) -> list[NodePair]:
        """The nodes that should come with a picture."""
        return [each for each in self.nodes if each.source.frame_paths and not self.tree.is_text]


class TreeReader:
    def __init__(self, files: ImportFiles, extra: ImportFiles | None, encoding: str | None) -> None:
        """Subtitles are looked for in `extra` first, and then in `files`."""
        self.files, self._encoding = files, encoding
        self._subtitles: dict[str, list[tuple[ImportFiles, str]]] = defaultdict(list)
        for each in filter(None, (extra, files)):
            paths = (PurePosixPath(name) for name in each.names)
            found = [path for path in paths if path.suffix.lower() in SUBTITLE_SUFFIXES]
            for path in sorted(found, key=lambda p: (len(p.suffixes), ".en" not in p.suffixes)):
                for stem in {path.stem, PurePosixPath(path.stem).stem}:  # talk.en.srt
                    self._subtitles[canonical(stem)].append((each, str(path)))
        self._questions: dict[str, list[str]] = defaultdict(list)
        for name in filter(_QUESTIONS.search, files.names):
            self._questions[PurePosixPath(name).stem].append(name)

    def tree_files(self) -> list[str]:
        """Return a TRM4 store's tree files, even missing ones, or else every JSON file."""
        names = self.files.names
        expected = {f"{f}/tree.json" for f in self.files.folders if _VIDEO_FOLDER.search(f)}
        expected.update(filter(_TREE_FILE.search, names))
        return sorted(expected) or [name for name in names if name.lower().endswith(".json")]

    def read(self, file: str) -> VideoImport:
        tree, digest = self._tree(file)
        tree.name = canonical(tree.name)[:255]
        key = hashlib.sha256(f"{tree.format} {tree.identity}".encode()).hexdigest()
        nodes = plan_nodes(video_id := key[:VIDEO_ID_LENGTH], tree)
        duration = max(tree.duration or 0, *(max(n.end, n.timestamp or 0) for n, _ in nodes), 0.001)
        video = VideoImport(file, tree, video_id, digest, nodes, round(float(duration), 3))
        self._add_subtitles(video)
        video.cues = video.cues or cues_of_nodes(tree.scenes)
        self._add_questions(video)
        return video

    def _tree(self, file: str) -> tuple[SourceTree, str]:
        if (content := self.files.read(file, MAX_TREE_BYTES)) is None:
            raise MediaError(f"{file} is not there, or is a link to somewhere outside.")
        path = PurePosixPath(file)
        try:
            data = from_json(decode(content)[0].rstrip("\x1a\0"))
            if not isinstance(data, dict) or not {"roots", "nodes"} & data.keys():
                raise MediaError("it has neither the `roots` of a TreeIndex nor TRM4's `nodes`")
            if "roots" in data:
                tree = treeindex.read(data, path.stem)
            else:
                tree = trm4.read(data, path.parent.name or path.stem)
            _check(tree)
        except ValidationError as error:
            problem = error.errors()[0]
            where = ".".join(map(str, problem["loc"]))
            raise MediaError(f"{file}: `{where}` is wrong ({problem['msg']}).") from None
        except ValueError as error:
            raise MediaError(f"{file} is not JSON ({error}).") from None
        except MediaError as error:
            raise MediaError(f"{file}: {error}.") from None
        return tree, hashlib.sha256(to_json(data)).hexdigest()

    def _add_subtitles(self, video: VideoImport) -> None:
        own, name = video.file.rpartition(".")[0], video.tree.name
        like_file = self._subtitles.get(PurePosixPath(own).name, ())
        stem = name if video.tree.format == "trm4" else PurePosixPath(name).stem
        like_video = self._subtitles.get(stem, ())
        found = [each for each in like_file if each[1].startswith(own)]
        # Trees of two videos with one name each take the file in their own folder.
        found += sorted(like_video, key=lambda f: f[1] != resolve(video.file, f[1].split("/")[-1]))
        for files, file in found[:1]:
            try:
                content = files.read(file, subtitles.MAX_BYTES) or b""
                video.cues, warnings = subtitles.subtitles_in(content, file, self._encoding)
                video.notes += [f"In {file}, {warning}" for warning in warnings]
                video.has_subtitle_file = bool(video.cues)
            except MediaError as error:
                video.notes.append(str(error))

    def _add_questions(self, video: VideoImport) -> None:
        for file in self._questions.get(video.tree.name, ()):
            try:
                found = records.records_in(self.files.read(file, records.MAX_BYTES) or b"", file)
                video.questions = (video.questions or []) + items_in(found, video.tree.name)
            except (UsageError, MediaError) as error:
                video.notes.append(str(error))


def _check(tree: SourceTree) -> None:
    sources = [source for scene in tree.scenes for source in scene.walk()]
    if not 0 < len(sources) <= MAX_NODES:
        raise MediaError(f"it has {len(sources):,} nodes; a tree can have from 1 to {MAX_NODES:,}")
    for source in sources:
        if source.span and source.span[0] > source.span[1]:
            raise MediaError(f"{source.original_id} ends before it starts")

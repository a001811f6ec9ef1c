"""Finding the trees in a bundle, and reading each with its subtitles and questions."""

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
from vtgraph.exchange.formats.trees import Incoming, Placed, cues_of_nodes, placed_nodes
from vtgraph.exchange.importing.bundle import Bundle, beside
from vtgraph.exchange.questions import Item, items_in
from vtgraph.media import subtitles
from vtgraph.sources.files import SUBTITLE_SUFFIXES
from vtgraph.store.videos import canonical
from vtgraph.tree.ids import VIDEO_ID_LENGTH
from vtgraph.tree.speech import Cue

MAX_TREE_BYTES, MAX_NODES = 500 * 10**6, 100_000
_VIDEO_FOLDER = re.compile(r"(?:^|/)store/videos/[^/]+$")
_QUESTIONS = re.compile(r"(?:^|/)questions/benchmarks/[^/]+/[^/]+\.json$", re.IGNORECASE)


@dataclass
class Parcel:
    """One video's all, but for its frames."""

    file: str
    tree: Incoming
    video_id: str
    digest: str
    nodes: list[Placed]
    duration: float
    cues: list[Cue] = field(default_factory=list)
    has_subtitle_file: bool = False
    questions: list[Item] | None = None
    notes: list[str] = field(default_factory=list)

    @property
    def framed(self) -> list[Placed]:
        """The nodes that should come with a picture."""
        return [each for each in self.nodes if each.branch.frame_paths and not self.tree.is_text]


class Parcels:
    def __init__(self, bundle: Bundle, more_subtitles: Bundle | None, encoding: str | None) -> None:
        self.bundle, self._encoding = bundle, encoding
        self._subtitles: dict[str, list[tuple[Bundle, str]]] = defaultdict(list)
        for each in filter(None, (more_subtitles, bundle)):
            paths = (PurePosixPath(name) for name in each.names)
            found = [path for path in paths if path.suffix.lower() in SUBTITLE_SUFFIXES]
            for path in sorted(found, key=lambda p: (len(p.suffixes), ".en" not in p.suffixes)):
                for stem in {path.stem, PurePosixPath(path.stem).stem}:  # talk.en.srt
                    self._subtitles[canonical(stem)].append((each, str(path)))
        self._questions: dict[str, list[str]] = defaultdict(list)
        for name in filter(_QUESTIONS.search, bundle.names):
            self._questions[PurePosixPath(name).stem].append(name)

    def tree_files(self) -> list[str]:
        """Those of a store, even where one is lacking; or else every JSON file."""
        names = self.bundle.names
        expected = {f"{f}/tree.json" for f in self.bundle.folders if _VIDEO_FOLDER.search(f)}
        if stored := expected | {
            n for n in names if re.search(r"(?:^|/)videos/[^/]+/tree.json$", n)
        }:
            return sorted(stored)
        return [name for name in names if name.lower().endswith(".json")]

    def read(self, file: str) -> Parcel:
        tree, digest = self._tree(file)
        tree.name = canonical(tree.name)[:255]
        key = hashlib.sha256(f"{tree.format} {tree.identity}".encode()).hexdigest()
        nodes = placed_nodes(video_id := key[:VIDEO_ID_LENGTH], tree)
        duration = max(tree.duration or 0, *(max(n.end, n.timestamp or 0) for n, _ in nodes), 0.001)
        parcel = Parcel(file, tree, video_id, digest, nodes, round(float(duration), 3))
        self._add_subtitles(parcel)
        parcel.cues = parcel.cues or cues_of_nodes(tree.scenes)
        self._add_questions(parcel)
        return parcel

    def _tree(self, file: str) -> tuple[Incoming, str]:
        if (content := self.bundle.read(file, MAX_TREE_BYTES)) is None:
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

    def _add_subtitles(self, parcel: Parcel) -> None:
        own, name = parcel.file.rpartition(".")[0], parcel.tree.name
        twins = [
            f for f in self._subtitles.get(PurePosixPath(own).name, ()) if f[1].startswith(own)
        ]
        stem = name if parcel.tree.format == "trm4" else PurePosixPath(name).stem
        named = self._subtitles.get(stem, [])
        # Trees of two videos with one name each take the file in their own folder.
        named = sorted(
            named, key=lambda found: found[1] != beside(parcel.file, found[1].split("/")[-1])
        )
        for bundle, file in (twins + named)[:1]:
            try:
                content = bundle.read(file, subtitles.MAX_BYTES) or b""
                parcel.cues, doubts = subtitles.subtitles_in(content, file, self._encoding)
                parcel.notes += [f"In {file}, {doubt}" for doubt in doubts]
                parcel.has_subtitle_file = bool(parcel.cues)
            except MediaError as error:
                parcel.notes.append(str(error))

    def _add_questions(self, parcel: Parcel) -> None:
        for file in self._questions.get(parcel.tree.name, ()):
            try:
                found = records.records_in(self.bundle.read(file, records.MAX_BYTES) or b"", file)
                parcel.questions = (parcel.questions or []) + items_in(found, parcel.tree.name)
            except (UsageError, MediaError) as error:
                parcel.notes.append(str(error))


def _check(tree: Incoming) -> None:
    branches = [branch for scene in tree.scenes for branch in scene.walk()]
    if not 0 < len(branches) <= MAX_NODES:
        raise MediaError(f"it has {len(branches):,} nodes; a tree can have from 1 to {MAX_NODES:,}")
    for branch in branches:
        if branch.span and branch.span[0] > branch.span[1]:
            raise MediaError(f"{branch.original_id} ends before it starts")

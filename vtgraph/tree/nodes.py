"""Videos and their nodes, as the API returns them."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from datetime import date
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from vtgraph import notebook
from vtgraph.errors import NotFoundError
from vtgraph.text import shorten
from vtgraph.tree.cards import CARD_TYPES, Frozen, L1Card, L2Card, L3Card
from vtgraph.tree.layers import unsupported_claims
from vtgraph.tree.plan import Plan
from vtgraph.tree.usage import Usage

Kind = Literal["video", "audio", "subtitles", "text"]
"""The kind "text" is an imported tree of a document, whose times are made up."""
State = Literal["new", "speech", "frames", "complete"]
"""How far a video's indexing has got."""
Matrix = NDArray[np.float32]
_PICTURES = 200
"""The most pictures that a tree shows in a notebook, which keeps them to about a megabyte."""


class Video(Frozen):
    id: str
    name: str
    path: str | None = None
    """None for an imported tree, or once the file there has been replaced by other content."""
    title: str | None = None
    """The one that the user gave, or else the publisher's."""
    description: str | None = None
    author: str | None = None
    url: str | None = None
    """The web page that it came from."""
    replaced_by: str | None = None
    """The id of the video that has taken its place in search, after its file was edited."""
    imported: Literal["treeindex", "trm4"] | None = None
    kind: Kind
    duration: float
    state: State
    tags: tuple[str, ...] = ()
    recorded: date | None = None
    language: str | None = None
    speech_sources: tuple[str, ...] = ()
    subtitle_coverage: float | None = None
    longest_subtitle_gap: float | None = None
    plan: Plan | None = None
    scenes: int = 0
    events: int = 0
    frames: int = 0
    passages: int = 0
    overview: str = ""
    card_models: tuple[str, ...] = ()
    usage: Usage = Usage()
    """What hosted models have done for this video, over all runs."""


class Span(Frozen):
    id: str
    video_id: str
    start: float
    end: float


class Passage(Span):
    text: str
    speakers: tuple[str, ...] = ()


class Note(Span):
    """Text about a span that is neither speech nor a Card: added later, or by the publisher."""

    kind: Literal["inspection", "correction", "supplement", "translation", "description", "motion"]
    text: str
    node_id: str | None = None
    """The node to whose Card it applies."""
    field: str | None = None
    value: str | tuple[str, ...] | None = None
    category: str | None = None
    questions: tuple[str, ...] = ()
    """The questions for which a supplement was made."""
    model: str | None = None


class OutlineEntry(Frozen):
    """A scene or an event, with no more of its Card than the summary and the title."""

    id: str
    level: int
    start: float
    end: float
    summary: str | None
    title: str | None = None
    """Only a scene has one."""


class TreeNode(Span):
    original_id: str | None = None
    """The node's id in the file that it was imported from."""
    card_model: str | None = None
    """The Card's author, or None while it is pending. A frame's may hold screen text by then."""
    card_prompt: int | None = None
    card_inputs: tuple[str, ...] = ()
    stale: bool = False
    unsupported: dict[str, tuple[str, ...]] = Field(default_factory=dict)
    """The claims that `verify` took off the Card, by field."""

    def __hash__(self) -> int:
        return hash(self.id)


class L3Node(TreeNode):
    level: Literal[3] = 3
    card: L3Card
    timestamp: float
    frame: str
    """Where the frame's JPEG is. Empty in a tree of text."""
    speech: str = ""
    is_same_view: bool = False
    """True if a fixed camera shows the same place as in the frame before."""
    children: tuple[()] = ()


class L2Node(TreeNode):
    level: Literal[2] = 2
    card: L2Card
    speech: str = ""
    children: tuple[L3Node, ...] = ()


class L1Node(TreeNode):
    level: Literal[1] = 1
    card: L1Card
    children: tuple[L2Node, ...] = ()


Node = L1Node | L2Node | L3Node
_TYPES: dict[int, type[Node]] = {1: L1Node, 2: L2Node, 3: L3Node}


def assemble(rows: Sequence[Mapping[str, Any]]) -> dict[str, Node]:
    """Return nodes by id, with their children, from rows with `parent_id` and `additions`."""
    nodes: dict[str, Node] = {}
    children: dict[str, list[Node]] = defaultdict(list)
    for row in sorted(rows, key=lambda row: (-row["level"], row["start"])):
        fields = dict(row)
        for name, value in row.get("additions", ()):
            fields[name] = list(dict.fromkeys([*(fields.get(name) or ()), value]))
        parts = {
            "card": CARD_TYPES[row["level"]].from_properties(fields),
            "unsupported": unsupported_claims(row),
            "children": children[row["id"]],
        }
        nodes[row["id"]] = node = _TYPES[row["level"]].model_validate(fields | parts)
        children[row["parent_id"]].append(node)
    return nodes


class Tree:
    """One video's nodes. `tree[0, 2]` is the third event of the first scene; an id works too."""

    def __init__(self, video: Video, rows: Sequence[Mapping[str, Any]], dimensions: int) -> None:
        self.video = video
        self._nodes = assemble(rows)
        self._by_original_id = {node.original_id: node for node in self._nodes.values()}
        self._dimensions = dimensions
        self._vectors = {
            row["id"]: np.array(row["vector"], np.float32) for row in rows if row["vector"]
        }
        self.scenes = tuple(node for node in self._nodes.values() if isinstance(node, L1Node))

    def __iter__(self) -> Iterator[Node]:
        """Yield every node in time order, parents before their children."""
        return iter(sorted(self._nodes.values(), key=lambda node: (node.start, node.level)))

    def __len__(self) -> int:
        return len(self._nodes)

    def __getitem__(self, key: str | int | tuple[int, ...]) -> Node:
        try:
            if isinstance(key, str):
                return self._nodes.get(key) or self._by_original_id[key]
            first, *rest = key if isinstance(key, tuple) else (key,)
            node: Node = self.scenes[first]
            for position in rest:
                children: Sequence[Node] = node.children
                node = children[position]
            return node
        except LookupError:
            raise NotFoundError(f"{self.video.name} has no node {key!r}.") from None

    def _repr_html_(self) -> str:
        frames = [node for node in self if isinstance(node, L3Node)]
        pictured = {frame.id for frame in frames[:: len(frames) // _PICTURES + 1]}

        def shown(node: Node) -> str:
            place = notebook.place("", node.start, node.end)
            if isinstance(node, L3Node):
                frame = node.frame if node.id in pictured else None
                return notebook.moment(place, node.id, node.card.summary, frame, 120)
            name = node.card.title if isinstance(node, L1Node) else ""
            title = "  ".join(filter(None, [place, name, shorten(node.card.summary, 200)]))
            return notebook.folded(title, map(shown, node.children), is_open=len(self) < 40)

        video = notebook.moment(self.video.name, self.video.id, self.video.overview, None)
        return notebook.page([video, *map(shown, self.scenes)])

    def matrix(self, parent: Node | str | int | tuple[int, ...] | None = None) -> Matrix:
        """Return unit-length Card vectors, a row for each child of `parent` or for each scene."""
        nodes: Sequence[Node] = self.scenes
        if parent is not None:
            nodes = self[parent.id if isinstance(parent, TreeNode) else parent].children
        if missing := [node.id for node in nodes if node.id not in self._vectors]:
            raise NotFoundError(
                f"{missing[0]} has no Card yet. Finish {self.video.name} with `vtgraph add`."
            )
        rows = np.array([self._vectors[node.id] for node in nodes], np.float32)
        return unit_rows(rows.reshape(len(nodes), self._dimensions))


def unit_rows(rows: NDArray[Any]) -> Matrix:
    """Return the rows scaled to length 1."""
    return np.asarray(rows / np.linalg.norm(rows, axis=-1, keepdims=True), np.float32)

"""One node as a page: its Card, its speech, and its children."""

from collections.abc import Iterator, Sequence

from vtgraph.answer.lines import KINDS, NOTE_KINDS, Entry, Kind, Line, heading
from vtgraph.times import clock
from vtgraph.tree.ids import kind_of
from vtgraph.tree.nodes import Node, Note, Passage

_CHILD_CHARACTERS = 120


def node_rows(
    video: str, node: Node | Passage | Note, said: Sequence[Line], *, anchor: bool
) -> Iterator[Entry]:
    def line(of: Node | Passage | Note, text: str, kind: Kind | None = None) -> Line:
        kind = kind or KINDS[kind_of(of.id)]
        place = {"video_id": of.video_id, "start": of.start, "end": of.end, "node_id": of.id}
        return Line.model_validate({"video": video, "kind": kind, "text": text} | place)

    def mark(letter: str, number: int) -> str:
        return f"[{letter}{number}] " if anchor else ""

    yield f"{heading(video)} {node.id} {_span(node)}"
    children: Sequence[Node] = ()
    if isinstance(node, Note):
        yield line(node, node.text, NOTE_KINDS.get(node.kind)), mark("c", 1) + _flat(node.text)
    elif not isinstance(node, Passage):
        children = node.children
        fields = node.card.lines()
        for number, (name, text) in enumerate(fields.items(), start=1):
            kind: Kind | None = "on screen" if name == "visible_text" else None
            yield line(node, text, kind), f"{mark('c', number)}{_flat(name)}: {text}"
        if not fields:
            yield "It has no Card yet."
        if node.level == 1:
            said = []  # a scene has minutes of speech, which its events show

    if said:
        yield "Speech:"
    for number, each in enumerate(said, start=1):
        yield each, f"{mark('s', number)}{clock(each.start)} {_flat(each.labelled)}"
    if children:
        yield "Children:"
    for child in children:
        text = _flat(child.card.summary)[:_CHILD_CHARACTERS]
        yield line(child, text), f"- {child.id} {_span(child)} {text}"


def _span(node: Node | Passage | Note) -> str:
    return f"{clock(node.start)}-{clock(round(node.end))}"


def _flat(text: str) -> str:
    return " ".join(text.split())

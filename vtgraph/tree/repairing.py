"""Repairing the structure of a damaged tree, keeping every node that is left."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Sequence
from itertools import pairwise

from vtgraph.tree.ids import place_of
from vtgraph.tree.plan import PlannedNode, Planner

EXACT = 0.002
"""The seconds by which children may miss each other in our trees."""
_SHORTEST_NEW_NODE = 5
"""Seconds. In an imported tree, a shorter gap is closed by its neighbours."""


def repair_tree(
    planner: Planner, nodes: Sequence[PlannedNode], *, is_imported: bool
) -> list[PlannedNode]:
    """Return the nodes with their spans and parents repaired, and with missing nodes added.

    A gap gets new nodes. An event gets the planner's frames, unless it was imported with some.
    """
    slack = _SHORTEST_NEW_NODE if is_imported else EXACT
    levels: dict[int, list[PlannedNode]] = defaultdict(list)
    for node in nodes:
        _, start, end = place_of(node.id)  # the id's times cannot have been damaged
        own = {"timestamp": start} if node.level == 3 else {"start": start, "end": end}
        levels[node.level].append(node._replace(**own))  # type: ignore[arg-type]

    parents, whole = [planner.video], list[PlannedNode]()
    for level in (1, 2):
        children = _by_parent(parents, levels[level])
        parents = [n for each in parents for n in _tiled(planner, each, children[each.id], slack)]
        whole += parents
    children = _by_parent(parents, levels[3])
    for event in parents:
        kept = children[event.id]
        planned = [] if is_imported and kept else planner.frames(event)
        whole += planned or _tiled_frames(event, kept)
    return whole


def _middle(node: PlannedNode) -> float:
    return (node.start + node.end) / 2 if node.timestamp is None else node.timestamp


def _by_parent(
    parents: Sequence[PlannedNode], nodes: Sequence[PlannedNode]
) -> dict[str, list[PlannedNode]]:
    """Group nodes by parent id. A node that has lost its parent goes to the one at its time."""
    children: dict[str, list[PlannedNode]] = {parent.id: [] for parent in parents}
    borders = [parent.start for parent in parents[1:]]
    for node in sorted(nodes, key=lambda node: (_middle(node), node.id)):
        if node.parent_id not in children:
            node = node._replace(parent_id=parents[bisect_right(borders, _middle(node))].id)
        children[node.parent_id].append(node)
    return children


def _tiled(
    planner: Planner, parent: PlannedNode, children: Sequence[PlannedNode], slack: float
) -> list[PlannedNode]:
    tiles: list[PlannedNode] = []
    reached = parent.start
    for child in children:
        if (start := min(child.start, parent.end)) - reached > slack:
            tiles += planner.parts(parent, reached, start)
            reached = start
        tiles.append(child._replace(start=reached, end=min(max(child.end, reached), parent.end)))
        reached = tiles[-1].end
    if not tiles or parent.end - reached > slack:
        return tiles + planner.parts(parent, reached, parent.end)
    return [*tiles[:-1], tiles[-1]._replace(end=parent.end)]


def _tiled_frames(event: PlannedNode, frames: Sequence[PlannedNode]) -> list[PlannedNode]:
    starts = (min(max(b.start, _middle(a)), _middle(b)) for a, b in pairwise(frames))
    borders = [event.start, *(min(max(at, event.start), event.end) for at in starts), event.end]
    spans = zip(frames, pairwise(borders), strict=False)
    return [frame._replace(start=start, end=end) for frame, (start, end) in spans]

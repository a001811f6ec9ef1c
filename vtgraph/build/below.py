"""The Card of an event, a scene or a video, drawn from what is below it without a model."""

from vtgraph.build import extractive
from vtgraph.build.cards import Draft
from vtgraph.build.prompts import Overview
from vtgraph.build.workshop import Workshop
from vtgraph.store.lease import Lease
from vtgraph.store.nodes import read_node
from vtgraph.tree.cards import Card
from vtgraph.tree.nodes import L1Node, L2Node


def drawn_from_below(shop: Workshop, lease: Lease, node_id: str) -> Draft:
    card: Card
    if node_id == lease.video_id:
        scenes = lease.read("build.family", id=node_id)[0]["children"]
        card = Overview(overview=extractive.overview([scene["summary"] for scene in scenes]))
        return Draft(node_id, card, extractive.NAME, [scene["id"] for scene in scenes])
    node = read_node(shop.graph, shop.frames, node_id)
    if isinstance(node, L2Node):
        card = extractive.event_card(node)
    else:
        assert isinstance(node, L1Node)
        card = extractive.scene_card(node)
    return Draft(node_id, card, extractive.NAME, [child.id for child in node.children])

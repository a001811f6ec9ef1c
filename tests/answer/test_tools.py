import random
from dataclasses import replace

import pytest

from tests.standins import colour_of, snapshot
from vtgraph import Library
from vtgraph.errors import NotFoundError, UsageError


def test_reading_the_tree(library, talk, transcript):
    library.add([talk, transcript("a.srt", "Ann Lee, oh Ann  Lee! Joann Lee? Ann", "Lee left.")])
    tools, event = library.tools, library.tree(talk)[0, 0]

    page = tools.view_node(event.id, anchor=True).splitlines()
    assert page[1].startswith("[c1] event_description: ") and page[2].startswith("[c2] ")
    assert "[s2] 0:26 Penguins huddle together for warmth." in page
    frame = event.children[-1]
    assert page[-1].startswith(f"- {frame.id} 0:") and page[-1].endswith(frame.card.summary)
    assert "[c1]" not in tools.view_node(event.id)
    library.cypher("MATCH (e:L2) SET e.event_description = $long", long="x" * 500)
    assert tools.view_node(library.tree(talk)[0].id).endswith("0:52-2:10 " + "x" * 120)

    assert [line.start for line in tools.get_subtitle(event.id).lines] == [1, 26]
    assert [line.start for line in tools.get_subtitle("talk.mp4", "1:00", 100).lines] == [57, 95]
    assert tools.resolve_frame_paths(event.id) == [child.frame for child in event.children]
    at = {line.kind: line.text for line in tools.at_time("talk.mp4", "1:10").lines}
    assert (at["on screen"], at["seen"][:6], at["said"][:2]) == ("EXIT 42", "A blue", "机器")
    assert [line.kind for line in tools.outline("talk.mp4").lines] == ["scene", "event", "event"]
    assert {line.video for line in tools.entity_timeline("ann lee").lines} == {"a.srt"}

    assert [(c.video, c.said, c.shown) for c in tools.count("ann lee")] == [("a.srt", 3, 0)]
    assert [(c.said, c.shown) for c in tools.count("exit-42")] == [(0, 1)]
    assert (tools.count("天气")[0].said, tools.count("pen")) == (1, [])

    with pytest.raises(UsageError, match="2:10"):
        tools.at_time("talk.mp4", "9:00")
    with pytest.raises(NotFoundError):
        replace(tools, video_ids=(library.video("a.srt").id,)).view_node(event.id)


def test_similar_nodes_go_by_cosine_and_drop_ancestors(library, talk, graph):
    library.add(talk)
    tree = library.tree(talk)
    similar = library.tools.search_similar("a blue wall with EXIT 42", k=20)
    assert similar[0].node_id == tree[0, 1, 0].id
    assert [s.score for s in similar] == sorted((s.score for s in similar), reverse=True)
    assert tree[0].id not in [each.node_id for each in similar]
    like = library.tools.search_similar(tree[0, 0, 0].id, k=2)
    assert len(like) == 2 and tree[0, 0, 0].id not in [each.node_id for each in like]

    def below(node):
        return {id_ for child in node.children for id_ in (child.id, *below(child))}

    for seed in range(30):
        ranking, accepted = random.Random(seed).sample(list(tree), 7), []
        for node in ranking:
            accepted += [] if below(node).intersection(accepted) else [node.id]
        rows = graph.run("tools.without_ancestors", ids=[node.id for node in ranking], k=5)
        assert [row["node_id"] for row in rows] == accepted[:5]


def test_an_inspection_sees_fresh_frames_and_leaves_a_note(
    library, folder, models, talk, api, hosted
):
    library.add(talk)
    shown = library.tools.frames("talk.mp4", 48, 56, count=4)
    assert [(t, colour_of(image)) for t, image in shown[1:3]] == [(51, "green"), (53, "blue")]
    before = snapshot(library)
    assert "A blue wall" in replace(library.tools, keeps_notes=False).inspect("talk.mp4", 60, 70)
    assert snapshot(library) == before

    with Library.open(folder, models=models, **hosted) as seeing:
        for _ in range(2):
            (line,) = seeing.tools.inspect("talk.mp4", "0:30", "0:45", look_for="tuxedo").lines
        prompt = str(api.calls[-1].body)
        assert (api.calls[-1].images, "tuxedo" in prompt, "Penguins" in prompt) == (15, True, True)
        hit = library.search("a closer look")[0]
        assert (hit.start, hit.end, hit.node_ids[0]) == (30, 45, line.node_id)
        assert hit.text == library.node(line.node_id).text == "A closer look."
        assert library.cypher("MATCH (n:Note) RETURN count(n) AS n") == [{"n": 1}]
        assert library.add(talk)[0].state == "unchanged"

        talk.unlink()
        seeing.tools.inspect("talk.mp4", 0, 130)
        assert api.calls[-1].images == 5
    library.remove("talk.mp4")
    assert library.cypher("MATCH (n:Note) RETURN n") == []

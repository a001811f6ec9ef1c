import base64
import json
from itertools import count

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests import footage
from tests.standins import snapshot, work
from vtgraph.errors import AmbiguousNameError, MediaError, UsageError
from vtgraph.tree.cards import CARD_TYPES

TEXT = st.text(st.characters(codec="utf-8"), max_size=12)
TIME = st.integers(0, 5).map(lambda n: n * 7.5) | st.floats(0, 4000)
SPAN = st.none() | st.lists(TIME, min_size=2, max_size=2).map(sorted)
ATTRIBUTES = {"lighting": TEXT, "dominant_colors": st.lists(TEXT, max_size=2), "mood": TEXT}


def cards(level):
    shapes = {tuple: st.lists(TEXT, max_size=2), str: TEXT, type(None): st.none() | TEXT}
    fields = {
        name: shapes.get(type(field.default), st.fixed_dictionaries({}, optional=ATTRIBUTES))
        for name, field in CARD_TYPES[level].model_fields.items()
    }
    extras = {
        "id": TEXT,
        "causal_links": st.lists(st.dictionaries(TEXT, st.integers(0, 9), max_size=1), max_size=1),
    }
    return st.fixed_dictionaries({}, optional=fields | extras)


@st.composite
def documents(draw):
    is_older, has_vectors = draw(st.booleans()), draw(st.booleans())

    def entry(level, id_):
        node = {"id": id_}
        node |= (
            {["summary", "description"][level > 1]: draw(TEXT)}
            if is_older
            else {"card": draw(cards(level))}
        )
        node |= {"embedding": base64.b64encode(id_.encode()[:4]).decode()} if has_vectors else {}
        if level == 3:
            optional = {"subtitle": st.none() | TEXT, "raw_content": TEXT}
            optional["frame_path"] = st.sampled_from([None, f"frames/{id_}.jpg"])
            return node | draw(
                st.fixed_dictionaries({"timestamp": st.none() | TIME}, optional=optional)
            )
        below = [
            entry(level + 1, f"{id_}_l{level + 1}_{n}") for n in range(draw(st.integers(0, 3)))
        ]
        return node | {"time_range": draw(SPAN), "children": below}

    metadata = {"source_path": draw(TEXT), "modality": draw(st.sampled_from(["video", "text"]))}
    metadata |= (
        {"embed_model": "theirs", "embed_dim": 1, "created_at": "2026"} if has_vectors else {}
    )
    return {
        "metadata": metadata,
        "roots": [entry(1, f"l1_{n}") for n in range(draw(st.integers(1, 2)))],
    }


def test_import_then_export_keeps_every_field(library, tmp_path):
    numbers = count()

    @settings(max_examples=30)
    @given(documents())
    def check(document):
        source, copy = tmp_path / "in.json", tmp_path / f"{next(numbers)}.json"
        source.write_text(json.dumps(document))
        (video,) = library.import_trees(source, vectors=False).videos
        assert video.error is None
        library.export(video.id, copy, embeddings="embed_model" in document["metadata"])
        assert json.loads(copy.read_text(encoding="utf-8")) == document
        library.remove(video.id)

    check()


@pytest.mark.parametrize("form", ["cards", "older"])
def test_export_then_import_keeps_every_field(library, talk, models, tmp_path, form):
    library.add(talk)
    tree = library.tree("talk.mp4")
    (first,) = library.export("talk.mp4", tmp_path / "a", form=form, embeddings=True)
    text = first.path.read_text(encoding="utf-8")
    document = json.loads(text)
    frame = document["roots"][0]["children"][1]["children"][0]
    assert "机器学习" in text and frame["frame_path"] == "frames/l1_0_l2_1_l3_0.jpg"
    assert ("card" in frame) == (form == "cards") and document["metadata"]["embed_dim"] == 256
    vector = np.frombuffer(base64.b64decode(frame["embedding"]), "<f4")
    assert np.allclose(vector, models.text.embed_query(tree[0, 1, 0].card.summary))
    with pytest.raises(UsageError, match="--overwrite"):
        library.export(to=tmp_path / "a")

    library.remove("talk.mp4")
    assert library.import_trees(tmp_path / "a").frames_missing == 0
    assert library.issues() == [] and library.video("talk.mp4").state == "complete"
    for was, node in zip(tree, library.tree("talk.mp4"), strict=True):
        slack = node.level == 3  # the format has only a frame's timestamp, and not its cuts
        assert (was.start, was.end) == pytest.approx((node.start, node.end), abs=float(slack))
        assert was.card.summary == node.card.summary
        fields = (each.card.model_dump(exclude={"title"}) for each in (was, node))
        assert form == "older" or next(fields) == next(fields)
    assert library.tree("talk.mp4")[0].card.title  # the format has none, so it is found again
    (second,) = library.export(to=tmp_path / "b", embeddings=True)
    assert json.loads(second.path.read_text(encoding="utf-8")) == document
    assert second.frames == first.frames == tree.video.frames


def small(summary="An otter eats a clam.", **frame):
    frames = [
        {"id": "l1_0_l2_0_l3_0", "timestamp": 1, "card": {"frame_summary": summary}} | frame,
        {"id": "l1_0_l2_0_l3_1", "timestamp": 60, "card": {"frame_summary": "A kelp bed."}},
    ]
    frames[0].setdefault("subtitle", "Welcome to Monterey Bay, where otters")
    frames[1]["subtitle"] = "Bay, where otters hold hands."
    card = {"event_description": "Lunch.", "entities": ["Monterey Bay"]}
    event = {"id": "l1_0_l2_0", "time_range": [0, 130], "card": card, "children": frames}
    scene = {"id": "l1_0", "time_range": [0, 130], "card": {"scene_summary": "A coast."}}
    metadata = {"source_path": "C:\\videos\\talk.mp4", "modality": "video"}
    return {"metadata": metadata, "roots": [scene | {"children": [event]}]}


def test_an_imported_tree_works_like_any_other_and_takes_its_file_later(
    library, talk, models, tmp_path, api, hosted
):
    (path := tmp_path / "tree.json").write_text(json.dumps(small()), encoding="utf-16")
    assert library.import_trees(path, **hosted).accepted and api.calls == []
    frame = library.node("l1_0_l2_0_l3_0")
    assert library.tree("talk.mp4")["l1_0_l2_0_l3_0"] == frame
    assert "otter eats" in library.tools.view_node("l1_0_l2_0")
    assert library.search("clam")[0].node_ids[0] == frame.id
    assert "Monterey Bay, where otters hold hands." in library.ask("Who holds hands?").text
    assert library.entity("Monterey Bay").mentions == 1
    with pytest.raises(MediaError, match="without its file"):
        library.clip("l1_0")
    assert "its file" in library.repair().notes[0]

    assert library.estimate(talk, **hosted)[0].usage.images == 0
    (result,) = library.add(talk, **hosted)
    assert (result.state, result.id) == ("updated", frame.video_id)
    assert library.node(frame.id).card == frame.card and work(models)["captioner"] == 0
    assert not {"frames", "event", "event+frames", "scene"} & set(api.kinds())
    assert library.issues() == [] and library.search("penguins")[0].video == "talk.mp4"
    before = snapshot(library)
    assert library.import_trees(path).videos[0].state == "unchanged"
    assert library.add(talk)[0].state == "unchanged" and snapshot(library) == before

    path.write_text(json.dumps(small("Another otter.")))
    assert "named talk.mp4 too" in library.import_trees(path).videos[0].notes[0]
    with pytest.raises(AmbiguousNameError, match="Several videos"):
        library.node("l1_0")
    assert library.node("l1_0_l2_0_l3_0", video=frame.video_id).id == frame.id


def test_a_file_of_another_length_or_name_is_attached_only_when_asked(library, tmp_path):
    (path := tmp_path / "tree.json").write_text(json.dumps(small()))
    (imported,) = library.import_trees(path, vectors=False).videos
    video = footage.write_video(tmp_path / "talk.mp4", footage.moving, 4)
    (result,) = library.add(video, until="speech")
    assert result.id != imported.id and "--attach-to" in result.notes[0]
    assert "Remove that first" in library.add(video, attach_to=imported.id)[0].error
    library.remove(result.id)
    assert library.add(video, attach_to=imported.id)[0].state == "updated"
    assert len(library.videos()) == 1 and library.issues() == []


def test_a_bad_file_is_explained_and_leaves_nothing(library, tmp_path):
    whole = json.dumps(small())
    for text, message in [
        (whole[:-9], "is not JSON .*line 1"),
        ("[1]", "neither"),
        ('{"roots": []}', "0 nodes"),
        (whole.replace("l3_1", "l3_0"), "l1_0_l2_0_l3_0 is used 2 times"),
        (whole.replace("[0, 130]", "[130, 0]", 1), "ends before it starts"),
        (whole.replace("[0, 130]", "[0, NaN]", 1), r"roots\.0\.time_range\.1"),
        (json.dumps(small(children=small()["roots"])), "third level"),
    ]:
        (tmp_path / "tree.json").write_text(text)
        report = library.import_trees(tmp_path / "tree.json")
        assert not report.accepted
        with pytest.raises(MediaError, match=message):
            raise MediaError(report.videos[0].error)
    assert library.videos() == []


def test_no_path_in_a_file_reaches_outside_its_folder(library, tmp_path):
    footage.card("red").save(secret := tmp_path / "secret.jpg")
    (folder := tmp_path / "given" / "frames").mkdir(parents=True)
    (folder / "link.jpg").symlink_to(secret)
    (folder / "up").symlink_to(tmp_path)
    paths = [
        "../secret.jpg",
        str(secret),
        "..\\secret.jpg",
        "frames/link.jpg",
        "frames/up/secret.jpg",
    ]
    for number, path in enumerate(paths):
        document = small(str(number), frame_path=path, id="../../secret")
        (folder.parent / f"{number}.json").write_text(json.dumps(document))
    report = library.import_trees(folder.parent, vectors=False)
    assert [(video.frames, video.frames_missing) for video in report.videos] == [(0, 1)] * len(
        paths
    )
    assert not list((library.folder / "frames").rglob("*.jpg"))
    for exported in library.export(to=tmp_path / "out"):
        assert "secret" not in exported.path.read_text()

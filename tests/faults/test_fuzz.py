"""Sound files, changed at random. A reader gives a sound result or an error of our own."""

import copy
import json
import math
from contextlib import suppress

from hypothesis import given
from hypothesis import strategies as st
from pydantic_core import to_json

from tests.footage import TALK_CUES, srt
from vtgraph.errors import VtgraphError
from vtgraph.evaluation.labels import read_labels
from vtgraph.exchange.formats.trees import node_rows
from vtgraph.exchange.importing.reader import Parcels
from vtgraph.exchange.questions import items_in
from vtgraph.exchange.records import records_in
from vtgraph.media.subtitles import subtitles_in
from vtgraph.settings import Settings
from vtgraph.store.transcripts import passage_rows, speech_by_node
from vtgraph.times import seconds
from vtgraph.tree.ids import is_node_id
from vtgraph.tree.speech import passage_sentences

SUBTITLES = [
    srt(TALK_CUES),
    "WEBVTT\n\nNOTE x\n\nid\n00:01.000 --> 00:02.000 align:start\n<v Ann>Hi &amp; <b>bye</b>\n",
    "[Events]\nFormat: Start, End, Text\nDialogue: 0:00:01.00,0:00:02.00,{\\b1}Hi\\Nthere\n",
    "0:00:01.000,0:00:02.000\nHi. There.\n\n0:00:02.000,0:00:03.000\nThere.\n",
]
FRAME = {"frame_summary": "A cat.", "visible_text": ["a"], "visual_attributes": {"lighting": "dim"}}
LEAF = {"id": "c", "card": FRAME, "timestamp": 1, "frame_path": "c.jpg", "subtitle": "Hello."}
EVENT = {"id": "b", "description": "Cats.", "time_range": [0, 9], "children": [LEAF]}
TREES = [
    {"metadata": {"source_path": "a.mp4"}, "roots": [{"id": "a", "children": [EVENT]}]},
    {
        "videoID": "v",
        "duration_seconds": 9,
        "nodes": {
            "a": {"level": 1, "time_range": [0, 9], "children_ids": ["b"]},
            "b": {"level": 2, "card": {"entities": ["cat"]}, "subtitle": "Hello."},
            "c": {"level": 3, "card": FRAME, "parent_id": "b", "time_range": [1, 2]},
        },
        "domain": "pets",
    },
]
ASKED = {"id": 1, "question": "Who?", "options": ["A. Cats", "B. Dogs"], "answer": "B"}
QUESTIONS = [[ASKED], [{"key": "v", "qa": [ASKED]}], {"set": [{"questions": [ASKED]}]}]
LABEL = {"query": "a car", "video": "a.mp4", "spans": [[1, "0:05"]]}

ODD = st.sampled_from(["", "a", "b", "\ud800", "\0", "../x", "²", "9" * 400, 10**30, -1, 1e-9])
VALUES = st.recursive(
    ODD | st.none() | st.booleans() | st.integers(0, 20) | st.floats() | st.text(max_size=5),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=3), inner),
    max_leaves=4,
)
PIECES = st.binary(max_size=3) | st.sampled_from(
    [*(bytes([c]) for c in b'\n\r:,.<>{}[]"\\&09 ='), b"-->", b"9" * 400, "²٣".encode()]
)


@st.composite
def mangled(draw, texts):
    data = bytearray(draw(st.sampled_from(texts)).encode())
    for _ in range(draw(st.integers(1, 4))):
        at = draw(st.integers(0, len(data)))
        data[at : at + draw(st.integers(0, 6))] = draw(PIECES)
    return bytes(data)


@st.composite
def edited(draw, documents):
    def places(value):
        keys = range(len(value)) if isinstance(value, list) else value
        for key in keys if isinstance(value, list | dict) else ():
            yield value, key
            yield from places(value[key])

    document = copy.deepcopy(draw(st.sampled_from(documents)))
    for _ in range(draw(st.integers(1, 3))):
        if found := list(places(document)):
            holder, key = found[draw(st.integers(0, len(found) - 1))]
            holder[key] = draw(VALUES)
            if draw(st.booleans()):
                del holder[key]
    return json.dumps(document).encode()


def as_json(documents):
    return edited(documents) | mangled(list(map(json.dumps, documents)))


@given(mangled(SUBTITLES))
def test_subtitles(data):
    with suppress(VtgraphError):
        cues = subtitles_in(data, "a.srt").cues
        assert all(0 <= cue.start <= cue.end < math.inf and cue.text.encode() for cue in cues)
        assert all(map(passage_sentences, passage_rows("0" * 16, 100, cues)))


@given(as_json(TREES))
def test_trees(data):
    class OneFile:
        names, folders = ("tree.json",), frozenset()

        def read(self, name, limit):
            return data

    with suppress(VtgraphError):
        parcel = Parcels(OneFile(), None, None).read("tree.json")
        nodes = [each.node for each in parcel.nodes]
        assert len({node.id for node in nodes if is_node_id(node.id)}) == len(nodes)
        assert all(0 <= node.start <= node.end <= parcel.duration for node in nodes)
        assert to_json(
            node_rows(parcel.video_id, parcel.tree, parcel.nodes, speech_by_node(nodes, []))
        )


@given(as_json(QUESTIONS))
def test_questions(data):
    with suppress(VtgraphError):
        for item in items_in(records_in(data, "q.json"), "q"):
            assert item.question and item.model_dump_json()
            assert item.key in (None, *"ABCDEF"[: len(item.options)])


@given(data=as_json([LABEL]))
def test_labels(tmp_path, data):
    (tmp_path / "q.jsonl").write_bytes(data)
    with suppress(VtgraphError):
        for label in read_labels(tmp_path / "q.jsonl"):
            assert all(0 <= start <= end < math.inf for start, end in label.spans)


@given(data=mangled(['budget = "200 calls"\nsample_rate = 1.5\nlanguage = "en"\nencoding = "gbk"']))
def test_settings(tmp_path, data):
    (tmp_path / "vtgraph.toml").write_bytes(data)
    with suppress(VtgraphError):
        settings = Settings.load(tmp_path)
        assert settings.plan.sample_rate > 0 and (settings.parsed_budget or not settings.budget)


@given(mangled(["1:02:03.5", "90"]))
def test_times(data):
    with suppress(VtgraphError):
        assert 0 <= seconds(data.decode(errors="replace")) < math.inf

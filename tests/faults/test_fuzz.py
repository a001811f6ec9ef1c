"""Valid files, changed at random. A reader gives a valid result or raises one of our errors."""

import copy
import json
import math
import re
from statistics import mean
from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic_core import to_json

from tests.footage import TALK_CUES, srt
from vtgraph.errors import VtgraphError
from vtgraph.evaluation.labels import read_labels
from vtgraph.exchange.formats.trees import node_rows
from vtgraph.exchange.importing.reader import TreeReader
from vtgraph.exchange.questions import items_in
from vtgraph.exchange.records import records_in
from vtgraph.media.subtitles import subtitles_in
from vtgraph.settings import Settings
from vtgraph.sources.metadata import read_info
from vtgraph.store.transcripts import passage_rows, speech_by_node
from vtgraph.times import seconds
from vtgraph.tree.ids import is_node_id
from vtgraph.tree.speech import passage_sentences

SUBTITLES = [
    srt(TALK_CUES),
    "WEBVTT\n\nNOTE x\n\nid\n00:01.000 --> 00:02.000 align:start\n<v Ann>Hi &amp; <b>bye</b>\n",
    "[Events]\nFormat: Start, End, Text\nDialogue: 0:00:01.00,0:00:02.00,{\\b1}Hi\\Nthere\n",
    "0:00:01.000,0:00:02.000\nHi. There.\n\n0:00:02.000,0:00:03.000\nThere.\n",
    '<tt><body><div begin="1s"><p begin="00:00:01.5" dur="20f">Hi<br/>there</p></div></body></tt>',
    '{"segments": [{"start": 1, "end": 2.5, "text": " Hi.", "speaker": 1}]}',
    '{"events": [{"tStartMs": 100, "dDurationMs": 900, "segs": [{"utf8": "Hi"}]}]}',
]
INFO = {"title": "Bread", "upload_date": "20260114", "webpage_url": "https://example.org/a"} | {
    "chapters": [{"start_time": 0, "title": "Mix"}, {"start_time": 12.5, "title": "Bake"}],
    "language": "de",
}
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
SETTINGS = 'budget = "200 calls"\nsample_rate = 1.5\nlanguage = "en"\nencoding = "gbk"'

LEAST_CHECKED = 0.08
"""The share of a test's inputs that must reach its assertions."""
ODD = st.sampled_from(["", "a", "b", "\ud800", "\0", "../x", "²", "9" * 400, 10**30, -1, 1e-9])
VALUES = st.recursive(
    ODD | st.none() | st.booleans() | st.integers(0, 20) | st.floats() | st.text(max_size=5),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=3), inner),
    max_leaves=4,
)
SAME_TYPE = {
    str: st.text(max_size=5) | st.sampled_from(["a", "b", "\0", "../x", "²", "9" * 400]),
    int: st.integers(0, 20) | st.floats(0, 20),
}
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
def renumbered(draw, texts):
    """Draw a text with one of its numbers changed, which mostly keeps its syntax valid."""
    text = draw(st.sampled_from(texts))
    start, end = draw(st.sampled_from([found.span() for found in re.finditer(r"\d+", text)]))
    number = draw(st.integers(-1, 99) | st.sampled_from([0, 0.0001, 10**6, 10**30, "9" * 400]))
    return f"{text[:start]}{number}{text[end:]}".encode()


@st.composite
def edited(draw, documents, *, any_type):
    """Draw a document with some values changed. With `any_type`, they may also be deleted."""

    def places(value):
        keys = range(len(value)) if isinstance(value, list) else value
        for key in keys if isinstance(value, list | dict) else ():
            yield value, key
            yield from places(value[key])

    document = copy.deepcopy(draw(st.sampled_from(documents)))
    for _ in range(draw(st.integers(1, 3))):
        if found := [(h, k) for h, k in places(document) if any_type or type(h[k]) in SAME_TYPE]:
            holder, key = found[draw(st.integers(0, len(found) - 1))]
            holder[key] = draw(VALUES if any_type else SAME_TYPE[type(holder[key])])
            if any_type and draw(st.booleans()):
                del holder[key]
    return json.dumps(document).encode()


def as_json(documents):
    texts = list(map(json.dumps, documents))
    edits = edited(documents, any_type=True) | edited(documents, any_type=False)
    return edits | mangled(texts) | renumbered(texts)


def fuzz(inputs, read, check):
    """Run `check` on the result for every input that `read` accepts.

    This fails if `read` refuses or finds nothing in nearly all of them, which would test little.
    """
    checked = []

    @given(inputs)
    def run(data):
        try:
            result = read(data)
        except VtgraphError:
            checked.append(False)
        else:
            checked.append(result != [])
            check(result)

    run()
    assert mean(checked) >= LEAST_CHECKED, f"only {sum(checked)} of {len(checked)} were checked"


def test_inputs_that_are_all_refused_fail_the_test():
    with pytest.raises(AssertionError):
        fuzz(st.just("never"), seconds, lambda _: None)


def test_subtitles():
    def check(cues):
        assert all(0 <= cue.start <= cue.end < math.inf and cue.text.encode() for cue in cues)
        assert all(map(passage_sentences, passage_rows("0" * 16, 100, cues)))

    fuzz(mangled(SUBTITLES), lambda data: subtitles_in(data, "a.srt").cues, check)


def test_trees():
    def read(data):
        files = SimpleNamespace(names=["tree.json"], folders=set(), read=lambda *_: data)
        return TreeReader(files, None, None).read("tree.json")

    def check(video):
        nodes = [each.node for each in video.nodes]
        assert len({node.id for node in nodes if is_node_id(node.id)}) == len(nodes)
        assert all(0 <= node.start <= node.end <= video.duration for node in nodes)
        speech = speech_by_node(nodes, [])
        assert to_json(node_rows(video.video_id, video.tree, video.nodes, speech))

    fuzz(as_json(TREES), read, check)


def test_questions():
    def check(items):
        for item in items:
            assert item.question and item.model_dump_json()
            assert item.key in (None, *"ABCDEF"[: len(item.options)])

    fuzz(as_json(QUESTIONS), lambda data: items_in(records_in(data, "q.json"), "q"), check)


def test_labels(tmp_path):
    def read(data):
        (tmp_path / "q.jsonl").write_bytes(data)
        return read_labels(tmp_path / "q.jsonl")

    def check(labels):
        for label in labels:
            assert all(0 <= start <= end < math.inf for start, end in label.spans)

    fuzz(as_json([LABEL]), read, check)


def test_settings(tmp_path):
    def read(data):
        (tmp_path / "vtgraph.toml").write_bytes(data)
        return Settings.load(tmp_path)

    def check(settings):
        assert settings.plan.sample_rate > 0 and (settings.parsed_budget or not settings.budget)

    fuzz(mangled([SETTINGS]) | renumbered([SETTINGS]), read, check)


def test_times():
    def check(time):
        assert 0 <= time < math.inf

    times = ["1:02:03.5", "90"]
    fuzz(mangled(times) | renumbered(times), lambda d: seconds(d.decode(errors="replace")), check)


def test_info_files(tmp_path):
    def read(data):
        (path := tmp_path / "a.info.json").write_bytes(data)
        return read_info(path, 30)

    def check(found):
        starts = [chapter.start for chapter in found.chapters]
        assert starts == sorted(set(starts)) and all(0 <= start < 30 for start in starts)
        assert (found.url or "http").lower().startswith("http")
        to_json(found)
        return True

    fuzz(as_json([INFO]), read, check)

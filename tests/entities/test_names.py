import pytest
from hypothesis import given
from hypothesis import strategies as st

from vtgraph.entities import local
from vtgraph.entities.clusters import Link, clusters
from vtgraph.entities.names import is_generic, likeness, name_key
from vtgraph.tree.speech import Cue


@pytest.mark.parametrize(
    "names",
    [
        ("Prof. Li", "Professor Li", "professor  li's"),
        ("GPT-4", "gpt4", "ＧＰＴ ４"),
        ("the Neural Networks", "neural-network"),
        ("U.S.", "US"),
        ("GPUs", "GPU"),
        ("batteries", "a battery"),
        ("《机器 学习》", "机器学习"),
    ],
)
def test_these_have_one_key(names):
    assert len(set(map(name_key, names))) == 1


def test_these_have_keys_of_their_own():
    names = ["C", "C++", "C#", "Windows", "window", "GPT-3.5", "GPT-35", "news", "new", "कम", "काम"]
    assert len(set(map(name_key, names))) == len(names)


def test_anybody_is_generic_and_somebody_is_not():
    assert all(map(is_generic, ["a man", "The speaker", "young woman", "a red car", "一个男人"]))
    assert not any(map(is_generic, ["Iron Man", "Professor Li", "neural network", "李教授"]))


@pytest.mark.parametrize(
    ("key", "other", "cosine", "expected"),
    [
        ("colour", "color", 0.98, "spelling"),
        ("机器学习", "machine learning", 0.98, "translation"),
        ("nn", "neural network", 0.78, "initials"),
        ("encoder", "decoder", 0.94, "close"),
        ("professor li", "professor liu", 0.98, "close"),
        ("北京", "china", 0.92, "close"),
        ("gpt", "gpt 4", 0.95, "close"),
        ("gpt 4", "gpt 5", 0.99, None),
        ("第一章", "chapter two", 0.95, None),
        ("red car", "blue car", 0.87, None),
    ],
)
def test_likeness(key, other, cosine, expected):
    assert likeness(key, other, cosine) == likeness(other, key, cosine) == expected


def grouped(*links):
    keys = {id_: id_ for link in links for id_ in link[:2]}
    return [[member.name_id for member in group] for group in clusters(keys, links)]


def test_a_chain_does_not_join_what_differs():
    versions = Link("gpt", "gpt 4", "model", 0.9, True), Link("gpt", "gpt 5", "model", 0.8, True)
    assert grouped(*versions) == [["gpt", "gpt 4"], ["gpt 5"]]
    cats = Link("cat", "猫", "translation", 0.97), Link("kitten", "猫", "translation", 0.94)
    assert grouped(*cats) == [["cat", "猫"], ["kitten"]]
    titles = [Link("pm", name, "initials", 0.8) for name in ("prime minister", "project manager")]
    assert len(grouped(titles[0])) == 1
    assert len(grouped(*titles)) == 3


NAMES = st.sampled_from(["a", "b", "c 1", "d 2", "猫", "狗"])
KINDS = [("spelling", None), ("translation", None), ("model", True), ("model", False)]


@given(
    st.dictionaries(
        st.frozensets(NAMES, min_size=2, max_size=2), st.sampled_from([*KINDS, ("user", False)])
    ),
    st.randoms(),
)
def test_clusters_ignore_order_and_keep_apart_what_was_ruled_apart(kinds, chance):
    links = [Link(*sorted(pair), how, 0.9, same) for pair, (how, same) in kinds.items()]
    groups = grouped(*links)
    assert groups == grouped(*chance.sample(links, len(links)))
    for link in links:
        assert link.same is not False or not any({link.a, link.b} <= set(g) for g in groups)


def extracted(*texts):
    events = [
        {
            "event": {
                "id": "e",
                "start": 0,
                "end": 60,
                "entities": [],
                "written": None,
                "card_prompt": None,
            },
            "frames": [],
            "concepts": None,
        }
    ]
    cues = [Cue(10 * i, 10 * i + 3, text) for i, text in enumerate(texts)]
    return local.extract(events, cues, None)[0].findings


def test_the_local_extractor_finds_names_and_terms_and_links_those_said_together():
    mentions, statements = extracted(
        "Deep learning is, um, a big thing.", "Then Prof. Li left Harvard University. [Music]"
    )
    assert {(m.name, m.type) for m in mentions} == {
        ("deep learning", "concept"),
        ("Prof. Li", "person"),
        ("Harvard University", "organisation"),
    }
    assert [{s.source, s.target} for s in statements] == [{"Prof. Li", "Harvard University"}]
    assert all(m.span[0] >= 10 for m in mentions if m.type != "concept")
    found = extracted("李教授用GPT-5讲解神经网络。机器学习改变了天气预报。").mentions
    assert {m.name for m in found} == {"李教授", "GPT-5", "神经网络", "机器学习", "天气预报"}


@given(st.lists(st.text(st.sampled_from("Ab I.:'’-+#1学习 of") | st.characters(), max_size=30)))
def test_any_speech_can_be_read(texts):
    assert all(name_key(m.name) for m in extracted(*texts[:5]).mentions)


def test_filler_clothes_and_menus_are_no_entities():
    frame = {
        "start": 0,
        "end": 9,
        "summary": "",
        "visible_text": ["File Edit View", "Project Zeta"],
    }
    frame["visible_entities"] = ["white top", "red tractor"]
    event = {"id": "e", "start": 0, "end": 60, "entities": [], "written": None, "card_prompt": None}
    rows = [{"event": event, "frames": [frame] * 3, "concepts": None}]
    talk = [Cue(0, 1, "The neuron takes effort and work.")] * 3 + [Cue(2, 3, "So it is.")] * 999

    def names(cues):
        return {each.name for each in local.extract(rows, cues, "en")[0].findings.mentions}

    assert names([]) == {"red tractor", "Project Zeta"}
    assert names(talk) == {"neuron", "Project Zeta"}

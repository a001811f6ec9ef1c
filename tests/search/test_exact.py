import pytest

from tests.footage import srt
from vtgraph.search.operators import parse


@pytest.mark.parametrize(
    ("query", "parts"),
    [
        ('the "red car" -truck', ("the red car", ("red car",), ("truck",))),
        ("“注意力 机制” -模型", ("注意力 机制", ("注意力 机制",), ("模型",))),
        ('car -"parking lot"', ("car", (), ("parking lot",))),
        ('"rm -rf" -sudo', ("rm -rf", ("rm -rf",), ("sudo",))),
    ],
)
def test_operators(query, parts):
    assert parse(query, lambda _: False) == parts


@pytest.mark.parametrize(
    "query",
    [
        *('an "open quote', 'a 5" nail and a 7" screw', "it is -5 degrees", "git log -p", "ls -la"),
        *("tar -xvf a", "git push --force", "a well-known fact", "this - that", "-alone", '""'),
        "find -name",
    ],
)
def test_what_only_looks_like_an_operator(query):
    assert parse(query, {"find -name"}.__contains__) == (query, (), ())


def test_phrases_exclusions_and_all_occurrences(library, talk, transcript, vtgraph):
    cues = [(1, 5, "First we turn the heat"), (5, 9, "down a little. Then we wait.")]
    cues += [
        (60, 65, "Heat turns down nothing."),
        (100, 105, "Take exit 42 and turn the heat down."),
    ]
    talk.with_suffix(".srt").write_text(srt(cues))
    library.add(
        [talk, transcript("b.srt", "Run find -name now.", "We find nothing.")], whisper="off"
    )

    def spans(query, **options):
        return [(hit.video, int(hit.start)) for hit in library.search(query, **options)]

    assert sorted(spans('"turn the heat down"')) == [("talk.mp4", 1), ("talk.mp4", 100)]
    assert spans('"turn the heat down" exit', k=1) == [("talk.mp4", 100)]
    assert spans('"turn the heat down" -exit') == spans('"heat down"', end=50) == [("talk.mp4", 1)]
    assert spans('"heat down" "we wait"') == [("talk.mp4", 1)]
    assert spans('"down the heat"') == []
    assert not any("exit" in hit.text.lower() for hit in library.search("heat -exit"))
    assert library.search("find -name")[0].text == "Run find -name now."

    shown, said = vtgraph("search", "exit 42", "--all", "-k", "1", "--json")
    assert (shown["start"], shown["end"], shown["text"]) == (52, 90, "On screen: EXIT 42")
    assert (said["start"], said["weak"]) == (100, False)


def test_a_hit_shows_the_correction_that_matched(library, talk):
    library.add(talk)
    library.correct(event := library.tree(talk)[0, 0], summary="A zeppelin lands.")
    hit = library.search("zeppelin")[0]
    assert (hit.node_ids[0], hit.text, hit.weak) == (event.id, "A zeppelin lands.", False)

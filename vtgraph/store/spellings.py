"""Words that are not typed as the library has them: respelling a query, and indexing old text."""

from functools import cache
from importlib.util import find_spec
from pathlib import Path

from vtgraph.folding import fold, folded_key
from vtgraph.keywords import keywords, searchable
from vtgraph.store.graph import Graph
from vtgraph.store.queries import queries
from vtgraph.text import WORD, stem

_SHORTEST, _MOST_TRIED = 6, 4
"""Among shorter words, one letter makes too many other real ones."""


def respelled(graph: Graph, text: str) -> str:
    """Return the text with the library's word in place of each one that is a letter off.

    A word that the library has, or that is English as it stands, is taken to be meant.
    """
    long = (word for word in keywords(text) if len(word) >= _SHORTEST and word.isalpha())
    unknown = [word for word in dict.fromkeys(long) if f"\n{word} " not in _english_words()]
    nearest = {word: _nearest(graph, fold(word)) for word in unknown[:_MOST_TRIED]}
    return WORD.sub(lambda word: nearest.get(word[0].lower()) or word[0], text)


def _nearest(graph: Graph, word: str) -> str | None:
    from rapidfuzz.distance import OSA

    if not word.isalpha() or graph.run("search.rarity", terms=[[word, f'"{word}"']]):
        return None
    # The index holds stems, and a wrong letter in the ending changes where the stem is cut.
    lucene = f"{stem(word)}~1^4 {word}~1^4 {stem(word)}~2"
    texts = (row["text"] for row in graph.run("search.texts", lucene=lucene, limit=50))
    found = (each for text in texts for each in keywords(text))
    return next(
        (each for each in found if OSA.distance(word, fold(each), score_cutoff=1) == 1), None
    )


@cache
def _english_words() -> str:
    """Return TextBlob's lexicon, a word at the start of each line. Importing it takes a second."""
    spec = find_spec("textblob")
    assert spec and spec.origin
    return Path(spec.origin).with_name("en").joinpath("en-lexicon.txt").read_text("utf-8")


def add_spellings(graph: Graph) -> None:
    """Give the texts and names of a library of format 3 their other spellings, and index those."""
    for video in graph.run("repair.videos", ids=None):
        rows = (
            row | searchable(row["text"]) for row in graph.run("spellings.texts", id=video["id"])
        )
        graph.run("spellings.set", rows=[row for row in rows if row["spellings"]])
    names = (row | {"folded": folded_key(row["text"])} for row in graph.run("spellings.names"))
    graph.run("spellings.set_names", rows=[row for row in names if row["folded"]])
    if not graph.run_alone(queries()["spellings.are_indexed"]):
        for name in ("spellings.drop_index", "spellings.make_index", "schema.await_indexes"):
            graph.run_alone(queries()[name])

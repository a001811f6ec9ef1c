"""Tiny, predictable models that count their work. tests/test_end_to_end.py uses the real ones."""

import zlib

import numpy as np

from vtgraph.media.colors import dominant_colors
from vtgraph.models.roles import Models, Transcription
from vtgraph.text import content_terms
from vtgraph.tree.nodes import unit_rows
from vtgraph.tree.speech import Cue


def colour_of(image):
    return dominant_colors(np.asarray(image))[0]


class WordVectors:
    """Texts are near each other when they share words."""

    def __init__(self, name="words", dimensions=256, salt=""):
        self.name, self.dimensions, self.salt = name, dimensions, salt
        self.work = 0

    def embed_query(self, text):
        seeds = [zlib.crc32((self.salt + term).encode()) for term in content_terms(text) or [""]]
        return unit_rows(sum(np.random.default_rng(s).normal(size=self.dimensions) for s in seeds))

    def embed_texts(self, texts):
        self.work += len(texts)
        return np.stack([self.embed_query(text) for text in texts])

    def embed_images(self, images):
        return self.embed_texts([colour_of(image) for image in images])


class ColourCaptioner:
    def __init__(self, name="colours", noun="wall"):
        self.name, self.noun = name, noun
        self.work = 0

    def caption(self, images):
        self.work += len(images)
        return [f"A {colour_of(image)} {self.noun} with a dark window." for image in images]


class ColourReader:
    work = 0

    def read(self, image):
        self.work += 1
        return ["EXIT 42"] if colour_of(image) == "blue" else []


class ToneTranscriber:
    """Says one sentence for each ten seconds whose middle is not silent."""

    def __init__(self, name="tones"):
        self.name = name
        self.calls = []

    @property
    def work(self):
        return len(self.calls)

    def transcribe(self, samples, language, vocabulary):
        self.calls.append((language, vocabulary))
        starts = range(0, len(samples) // 16000 - 6, 10)
        heard = [start for start in starts if samples[(start + 5) * 16000 :][:800].any()]
        cues = [Cue(start + 4, start + 6, f"A tone hums for {self.name}.") for start in heard]
        return Transcription(cues, language or "en")


def stand_ins():
    return Models(
        WordVectors(),
        WordVectors("pictures", 128),
        ColourCaptioner(),
        ColourReader(),
        ToneTranscriber(),
    )


def work(models):
    return {role: model.work for role, model in vars(models).items() if model}


def snapshot(library):
    """The whole graph, less clock times and usage."""
    nodes = library.cypher("MATCH (n) RETURN labels(n) AS labels, n")
    links = library.cypher(
        "MATCH (a)-[r]->(b) RETURN a.id AS a, type(r) AS r, coalesce(b.id, b.path) AS b, "
        "[key IN coll.sort(keys(r)) | [key, r[key]]] AS properties"
    )
    return (
        sorted(repr((row["labels"], sorted(filter(_counts, row["n"].items())))) for row in nodes),
        sorted(map(repr, links)),
    )


def _counts(item):
    return not item[0].startswith(("added_at", "usage_", "summary_mentions"))


class Summariser:
    """A local model whose concepts are a scene's two longest words, and a false one."""

    def __init__(self, name="small"):
        self.name, self.requests, self.answer = name, [], "NOT_IN_LIBRARY"

    @property
    def work(self):
        return len(self.requests)

    def chat(self, request):
        self.requests.append(request)
        if request.text.startswith("Excerpts:"):
            return self.answer
        if request.text.startswith("Notes on"):
            return f"Description: {self.name} sums up {len(request.parts) - 2} topics."
        a, b = sorted(set(content_terms(request.text)), key=lambda word: (-len(word), word))[:2]
        return (
            f"Title: On {a}\nMain points:\n- {self.name} tells of {a}\n- It needs {b}.\n"
            f"Key terms:\n- {a.title()}: the longest\n- {b}: the next\n- Unicorns: never said\n"
            f"Links between those terms:\n- {a} | depends on | {b}\n- {a} | eats | unicorns"
        )

"""Real sentences, names and frames with their vectors, of which generated videos are mixtures."""

import pickle
from collections import Counter
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.random import Generator

from scripts.benchmark.bench import SETS, Bench
from vtgraph.entities.names import name_key
from vtgraph.media.subtitles import read_subtitles
from vtgraph.store import spaces
from vtgraph.text import content_terms
from vtgraph.tree.nodes import Matrix, unit_rows
from vtgraph.tree.speech import sentences
from vtgraph.tree.usage import ModelName

_SENTENCES_A_FILE, _NAMES, _NAMES_EMBEDDED = 200, 50_000, 2000
_EVEN_NOISE = 0.3


class Cloud:
    """Vectors as their mean, and each one's way from it."""

    def __init__(self, vectors: Matrix) -> None:
        self.mean = vectors.mean(axis=0)
        self.ways = vectors - self.mean
        self._length = np.linalg.norm(self.ways, axis=1).mean()
        _, spread, axes = np.linalg.svd(self.ways, full_matrices=False)
        self._shape = spread[:, None] * axes

    def noise(self, chance: Generator, count: int) -> Matrix:
        """Spread as the real ways are, and a little in every direction."""
        shaped = chance.standard_normal((count, len(self._shape)), np.float32) @ self._shape
        even = chance.standard_normal(shaped.shape, np.float32)
        return self.scaled(unit_rows(shaped) + _EVEN_NOISE * unit_rows(even))

    def scaled(self, ways: Matrix) -> Matrix:
        return np.asarray(self._length * unit_rows(ways))

    def vectors(self, ways: Matrix) -> Matrix:
        return unit_rows(self.mean + self.scaled(ways))


@dataclass
class Seeds:
    models: dict[spaces.Space, spaces.SpaceModel]
    sentences: list[str]
    captions: list[str]
    names: list[str]
    """The commonest in the transcripts first."""
    text: Cloud
    """Of the sentences, then the captions."""
    images: Cloud
    """Of the captions' frames."""
    name_vectors: Cloud


def seeds(bench: Bench) -> Seeds:
    if not (file := bench.work / "seeds.pickle").exists():
        file.write_bytes(pickle.dumps(_gathered(bench)))
    found: Seeds = pickle.loads(file.read_bytes())
    return found


def _gathered(bench: Bench) -> Seeds:
    files = [file for name in SETS for file in bench.transcripts(name)]
    talks = [[cue.text for cue in sentences(read_subtitles(file).cues)] for file in files]
    long = ([text for text in talk if 10 <= len(text.split()) <= 30] for talk in talks)
    said = [text for talk in long for text in talk[:: len(talk) // _SENTENCES_A_FILE + 1]]
    words = [[w for w in content_terms(text) if w.isalpha()] for talk in talks for text in talk]
    phrases = (p for each in words for p in (*each, *map(" ".join, pairwise(each))) if len(p) > 3)
    names = [name for name, _ in Counter(map(name_key, phrases)).most_common(_NAMES)]
    with bench.real() as library:
        models = spaces.space_models(library.tools.graph)
        frames = library.cypher("MATCH (n:L3) RETURN n.summary AS says, n.image_embedding AS looks")
        model = ModelName(models["text"].name)

        def embedded(texts: list[str]) -> Cloud:
            batches = (texts[start : start + 512] for start in range(0, len(texts), 512))
            embed = library.tools.embed.of_documents
            return Cloud(np.concatenate([embed(model, batch) for batch in batches]))

        captions = [frame["says"] for frame in frames]
        images = Cloud(np.array([frame["looks"] for frame in frames], np.float32))
        text, name_vectors = embedded(said + captions), embedded(names[:_NAMES_EMBEDDED])
    return Seeds(models, said, captions, names, text, images, name_vectors)

"""A vector for the sound of each event."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from vtgraph.media.audio import excerpts
from vtgraph.models.roles import SOUND_RATE, SoundEmbedder
from vtgraph.store.graph import Row

_SILENCE = 1e-3


def sound_vectors(
    embedder: SoundEmbedder, path: Path, events: Sequence[Row]
) -> Iterator[list[float] | None]:
    """None for a silent event."""
    for samples in excerpts(path, [(e["start"], e["end"]) for e in events], SOUND_RATE):
        is_heard = len(samples) and np.abs(samples).max() > _SILENCE
        yield embedder.embed_sound(samples).tolist() if is_heard else None

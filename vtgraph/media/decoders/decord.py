"""Sampling frames with decord, which takes the first frame of each interval."""

import sys
from collections.abc import Iterator
from itertools import batched
from pathlib import Path

import numpy as np
from PIL import Image

from vtgraph.errors import MediaError, UsageError
from vtgraph.media.frames import Frame, Sampling

BATCH = 16

# On import, decord loads every CUDA library that PyTorch brought. One of them, NVBLAS, then takes
# over matrix products and crashes the next model. Decoding on the processor needs none of them.
_nvidia = sys.modules.get("nvidia")
sys.modules["nvidia"] = None  # type: ignore[assignment]
try:
    import decord
except ImportError:
    raise UsageError("--decoder decord needs decord2: run `pip install decord2`.") from None
finally:
    del sys.modules["nvidia"]
    if _nvidia:
        sys.modules["nvidia"] = _nvidia


def scan(path: Path, sampling: Sampling) -> Iterator[Frame]:
    try:
        reader = decord.VideoReader(str(path))
        chosen: list[tuple[int, float]] = []
        for index, start in enumerate(reader.get_frame_timestamp(range(len(reader)))[:, 0]):
            if sampling.wants(time := round(float(start), 3), chosen[-1][1] if chosen else None):
                chosen.append((index, time))
        for batch in batched(chosen, BATCH):
            indices, times = zip(*batch, strict=True)
            for time, pixels in zip(times, reader.get_batch(indices).asnumpy(), strict=True):
                size = sampling.size(pixels.shape[1], pixels.shape[0])
                if size != pixels.shape[1::-1]:
                    pixels = np.asarray(Image.fromarray(pixels).resize(size, Image.Resampling.BOX))
                yield Frame(time, pixels)
    except decord.DECORDError, RuntimeError:
        raise MediaError(f"decord cannot read {path.name}. Try the default decoder.") from None

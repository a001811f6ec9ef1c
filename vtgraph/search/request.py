"""What a search looks for, and where."""

import io
import math
import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal, get_args

from PIL import Image, ImageOps

from vtgraph.errors import UsageError
from vtgraph.text import typed
from vtgraph.times import check_range

MAX_HITS = 1000
MAX_QUERY_CHARACTERS = 20_000
_MAX_EXAMPLE_PIXELS = 150 * 10**6
_EXAMPLE_SIDE = 1024

Channel = Literal["speech", "cards", "image", "keywords", "graph", "sound"]
CHANNELS: tuple[Channel, ...] = get_args(Channel)
AnyImage = Image.Image | bytes | str | os.PathLike[str]


@dataclass(frozen=True)
class Request:
    text: str
    image: Image.Image | None = None
    k: int = 5
    channels: frozenset[str] = frozenset(CHANNELS)
    video_ids: Sequence[str] | None = None
    start: float = 0
    end: float = math.inf
    level: int | None = None
    entity_id: str | None = None

    def __post_init__(self) -> None:
        object.__setattr__(self, "text", typed(self.text))
        if not 1 <= self.k <= MAX_HITS:
            raise UsageError(f"k must be from 1 to {MAX_HITS}.")
        if len(self.text) > MAX_QUERY_CHARACTERS:
            raise UsageError(f"A query can have at most {MAX_QUERY_CHARACTERS:,} characters.")
        if self.level not in (None, 1, 2, 3):
            raise UsageError("A level is 1 for scenes, 2 for events or 3 for frames.")
        check_range(self.start, self.end)
        if unknown := sorted(self.channels - set(CHANNELS)):
            raise UsageError(
                f"There is no channel {unknown[0]}; choose from {', '.join(CHANNELS)}."
            )
        if self.image and "image" not in self.channels:
            raise UsageError("A search by example needs the image channel.")

    @property
    def is_timed(self) -> bool:
        return self.start > 0 or self.end < math.inf


def as_channels(channels: str | Iterable[str] | None) -> frozenset[str]:
    given = [channels] if isinstance(channels, str) else channels or CHANNELS
    return frozenset(name.strip().lower() for names in given for name in names.split(","))


def as_image(example: AnyImage) -> Image.Image:
    """Upright, on white where it is transparent, and no larger than any model needs."""
    name = os.fspath(example) if isinstance(example, str | os.PathLike) else "The example"
    try:
        if not isinstance(example, Image.Image):
            example = Image.open(
                io.BytesIO(example) if isinstance(example, bytes) else os.path.expanduser(name)  # noqa: PTH111
            )
        if example.width * example.height > _MAX_EXAMPLE_PIXELS:
            raise Image.DecompressionBombError
        image = ImageOps.exif_transpose(example)
        if image.mode.startswith("I;16"):  # which `convert` would clip
            image = image.point(lambda value: value / 257)
        image = image.convert("RGBA")
    except Image.DecompressionBombError:
        raise UsageError(f"{name} is larger than the limit of 150 megapixels.") from None
    except (OSError, ValueError, SyntaxError) as error:
        reason = getattr(error, "strerror", None) or "it is not a whole JPEG, PNG, WebP or the like"
        raise UsageError(f"{name} cannot be read as an image: {reason}.") from None
    image.thumbnail((_EXAMPLE_SIDE, _EXAMPLE_SIDE))
    return Image.alpha_composite(Image.new("RGBA", image.size, "white"), image).convert("RGB")

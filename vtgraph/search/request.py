"""What a search looks for, and where."""

import io
import os
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property

from PIL import Image, ImageOps

from vtgraph.errors import UsageError
from vtgraph.keywords import keywords
from vtgraph.search import operators
from vtgraph.search.channels import channel_names
from vtgraph.search.filters import Filters
from vtgraph.search.phrases import Phrase
from vtgraph.search.speakers import named_in
from vtgraph.search.words import asks_for_explanation, lucene_query, names_a_topic
from vtgraph.store.graph import Graph
from vtgraph.store.spellings import respelled
from vtgraph.text import content_terms, typed, word_count

MAX_HITS = 1000
MAX_QUERY_CHARACTERS = 20_000
_MAX_EXAMPLE_PIXELS = 150 * 10**6
_EXAMPLE_SIDE = 1024
_QUOTATION_WORDS = 3

AnyImage = Image.Image | bytes | str | os.PathLike[str]


def as_channels(channels: str | Iterable[str] | None = None) -> frozenset[str]:
    """Return the names in a list or a comma-separated string, or else those of all channels."""
    given = [channels] if isinstance(channels, str) else channels or channel_names()
    return frozenset(name.strip().lower() for names in given for name in names.split(","))


@dataclass(frozen=True)
class Request:
    text: str
    k: int = 5
    filters: Filters = field(default_factory=Filters)
    channels: frozenset[str] = field(default_factory=as_channels)
    image: Image.Image | None = None
    speakers: frozenset[str] = frozenset()
    """Those whose words are preferred. Their names have been taken out of `text`."""
    as_asked: str = ""
    """The text before that."""
    phrases: tuple[str, ...] = ()
    excluded: tuple[str, ...] = ()
    lists_all: bool = False
    """True if every occurrence of the phrases is wanted, in time order."""

    @property
    def wants_explanation(self) -> bool:
        return asks_for_explanation(self.as_asked or self.text)

    @cached_property
    def as_phrase(self) -> Phrase:
        return Phrase(self.text)

    @cached_property
    def may_be_a_quotation(self) -> bool:
        """True if it has enough words that, where they are said, that very place is meant."""
        return word_count(self.text) >= _QUOTATION_WORDS and not self.wants_explanation

    @cached_property
    def names_a_topic(self) -> bool:
        is_plain = not (self.image or self.excluded or self.wants_explanation)
        return is_plain and names_a_topic(self.text)

    def with_operators(self, graph: Graph) -> Request:
        """Return the request with its phrases in quotes, and the words that it excludes."""

        def is_in_library(command: str) -> bool:
            lucene = lucene_query([" ".join(keywords(command, with_stop_words=True))])
            rows = graph.run("search.texts", lucene=lucene, limit=100)
            return any(command.lower() in row["text"].lower() for row in rows)

        text, phrases, excluded = operators.parse(self.text, is_in_library)
        if self.lists_all and not phrases:
            if not Phrase(text).pieces:
                raise UsageError("Give the words whose occurrences are to be listed.")
            phrases = (respelled(graph, text),)
        return replace(self, text=text, phrases=phrases, excluded=excluded)

    def with_speakers(self, graph: Graph) -> Request:
        """Return the request for the words of those whom its text names, if it names any."""
        if self.phrases:
            return self
        speakers, rest = named_in(graph, self.text, self.filters.video_ids)
        text = rest if content_terms(rest) else self.text
        return replace(self, text=text, speakers=speakers, as_asked=self.text)

    def respelled(self, graph: Graph) -> Request:
        """Return the request with the library's word for each that has one wrong letter."""
        return replace(self, text=respelled(graph, self.text)[:MAX_QUERY_CHARACTERS])

    def __post_init__(self) -> None:
        object.__setattr__(self, "text", typed(self.text))
        if not 1 <= self.k <= MAX_HITS:
            raise UsageError(f"k must be from 1 to {MAX_HITS}.")
        if len(self.text) > MAX_QUERY_CHARACTERS:
            raise UsageError(f"A query can have at most {MAX_QUERY_CHARACTERS:,} characters.")
        if unknown := sorted(self.channels.difference(known := channel_names())):
            raise UsageError(f"There is no channel {unknown[0]}; choose from {', '.join(known)}.")
        if self.image and "image" not in self.channels:
            raise UsageError("A search by example needs the image channel.")


def as_image(example: AnyImage) -> Image.Image:
    """Return the picture upright, on white where it is transparent, and no larger than needed."""
    name = os.fspath(example) if isinstance(example, str | os.PathLike) else "The example"
    try:
        if not isinstance(example, Image.Image):
            example = Image.open(
                io.BytesIO(example) if isinstance(example, bytes) else os.path.expanduser(name)  # noqa: PTH111
            )
        if example.width * example.height > _MAX_EXAMPLE_PIXELS:
            raise Image.DecompressionBombError
        image = ImageOps.exif_transpose(example)
        if image.mode.startswith("I;16"):  # `convert` would clip 16-bit values
            image = image.point(lambda value: value / 257)
        image = image.convert("RGBA")
    except Image.DecompressionBombError:
        raise UsageError(f"{name} is larger than the limit of 150 megapixels.") from None
    except (OSError, ValueError, SyntaxError) as error:
        reason = getattr(error, "strerror", None) or "it is not a whole JPEG, PNG, WebP or the like"
        raise UsageError(f"{name} cannot be read as an image: {reason}.") from None
    image.thumbnail((_EXAMPLE_SIDE, _EXAMPLE_SIDE))
    return Image.alpha_composite(Image.new("RGBA", image.size, "white"), image).convert("RGB")

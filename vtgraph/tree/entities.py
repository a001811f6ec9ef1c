"""What is found in one event, and the entities that all events add up to."""

from typing import NamedTuple

from vtgraph.tree.cards import Frozen

TYPES = ("person", "organisation", "place", "product", "work", "event", "concept", "object")
UNTYPED = "name"
"""The type of a proper name whose kind is not known."""
OCCURS_WITH = "occurs_with"
SYMMETRIC = (
    OCCURS_WITH,
    "related_to",
    "similar_to",
    "opposite_of",
    "works_with",
    "married_to",
    "next_to",
    "talks_with",
)


class Mention(NamedTuple):
    name: str
    type: str
    description: str = ""
    confidence: float = 0.5
    generic: bool = False
    """True if it is described and not named, as "a man" is. It then joins no other video's."""
    span: tuple[float, float] | None = None
    """Where in the event it first comes up, if that is known."""


class Statement(NamedTuple):
    """A relation between two mentions of one event, by their names."""

    source: str
    type: str
    target: str
    description: str = ""
    strength: int = 1


class Findings(NamedTuple):
    mentions: list[Mention]
    statements: list[Statement]


class Entity(Frozen):
    id: str
    name: str
    type: str
    description: str
    aliases: tuple[str, ...]
    mentions: int
    """How many events mention it."""
    videos: int


class Moment(Frozen):
    video: str
    video_id: str
    event_id: str
    start: float
    end: float


class Appearance(Moment):
    name: str
    """The name that the entity has in this event."""
    description: str
    confidence: float
    how: str
    """Why the name counts as the entity's: name, embedding, initials, model or user."""


class Relation(Frozen):
    source: str
    source_id: str
    type: str
    target: str
    target_id: str
    description: str = ""
    weight: int = 0
    """The sum of the strengths with which it is stated."""
    inferred: bool = False
    via: tuple[str, ...] = ()
    """The entities between the two, if the relation is inferred from a chain."""
    spans: tuple[Moment, ...] = ()


class EntityDetail(Entity):
    relations: tuple[Relation, ...]
    timeline: tuple[Appearance, ...]

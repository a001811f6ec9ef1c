"""The three Cards: what is known about a scene, an event and a frame."""

import json
from collections.abc import Mapping
from functools import cache
from typing import Any, Self

from pydantic import BaseModel, ConfigDict

from vtgraph.text import as_line, has_phrase

IMPORTED = "imported"
"""The `card_model` of a Card that came in a file."""


class Frozen(BaseModel):
    model_config = ConfigDict(frozen=True)


class Card(Frozen):
    """A Card's first field is its summary. A field with no evidence stays empty.

    An imported Card may have more fields than these, which are in `model_extra`.
    """

    model_config = ConfigDict(extra="allow")

    @property
    def summary(self) -> str:
        return str(getattr(self, type(self).field_names()[0]))

    @property
    def text(self) -> str:
        return card_text(self.properties(), self.model_extra or {})

    @classmethod
    @cache
    def field_names(cls) -> tuple[str, ...]:
        """Return the names of the fields that `properties` gives."""
        names = tuple(name for name in cls.model_fields if name != "visual_attributes")
        return names + tuple(VisualAttributes.model_fields if cls is L3Card else ())

    def properties(self) -> dict[str, Any]:
        """Return the fields as Neo4j properties, which cannot be nested."""
        fields = self.model_dump(mode="json")
        fields |= fields.get("visual_attributes", {}) if isinstance(self, L3Card) else {}
        return {name: fields[name] for name in self.field_names()}

    def lines(self) -> dict[str, str]:
        """Return each field that is not empty as one line of text."""
        fields = self.properties() | (self.model_extra or {})
        return {name: line for name, value in fields.items() if (line := as_line(value, "; "))}

    @classmethod
    def from_properties(cls, properties: Mapping[str, Any]) -> Self:
        fields = {n: properties[n] for n in cls.field_names() if properties.get(n) is not None}
        if cls is L3Card:
            seen = {n: fields.pop(n) for n in VisualAttributes.model_fields if n in fields}
            fields["visual_attributes"] = seen
        return cls.model_validate(json.loads(properties.get("card_extras") or "{}") | fields)


def card_text(properties: Mapping[str, Any], extras: Mapping[str, Any]) -> str:
    """Return all that a Card says, each thing once. This text is embedded and keyword-indexed."""
    lines: list[str] = []
    said = ""
    others = {f" {name}": as_line(value, "; ") for name, value in extras.items()}
    for name, value in ({**properties, **others} if others else properties).items():
        # Every frame has colours: as keywords they would match any query that names one.
        if not value or name == "dominant_colors":
            continue
        items = value if isinstance(value, list) else [value]
        if new := [
            i for i in items if (low := i.lower()) not in said or (i and not has_phrase(said, low))
        ]:
            lines.append(line := "; ".join(new))
            said += f"\n{line.lower()}"
    return "\n".join(lines)


class L1Card(Card):
    scene_summary: str = ""
    main_setting: str = ""
    key_entities: tuple[str, ...] = ()
    main_actions: tuple[str, ...] = ()
    topic_keywords: tuple[str, ...] = ()
    visible_text: tuple[str, ...] = ()
    temporal_flow: str = ""
    title: str = ""


class L2Card(Card):
    event_description: str = ""
    entities: tuple[str, ...] = ()
    actions: tuple[str, ...] = ()
    action_subjects: tuple[str, ...] = ()
    visible_text: tuple[str, ...] = ()
    spatial_relations: str = ""
    state_changes: str | None = None


class VisualAttributes(Frozen):
    lighting: str = ""
    dominant_colors: tuple[str, ...] = ()
    camera_angle: str = ""


class L3Card(Card):
    frame_summary: str = ""
    visible_entities: tuple[str, ...] = ()
    ongoing_actions: tuple[str, ...] = ()
    visible_text: tuple[str, ...] = ()
    spatial_layout: str = ""
    visual_attributes: VisualAttributes = VisualAttributes()


CARD_TYPES: dict[int, type[Card]] = {1: L1Card, 2: L2Card, 3: L3Card}
REQUIRED: dict[int, tuple[str, ...]] = {
    1: ("main_setting", "key_entities"),
    2: ("entities",),
    3: ("visible_entities", "spatial_layout"),
}
"""The fields that a language model's Card needs besides its summary, by level.

One may be blank only if the model had nothing to put there.
"""

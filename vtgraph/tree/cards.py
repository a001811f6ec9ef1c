"""The three Cards: what is known about a scene, an event and a frame."""

from collections.abc import Mapping
from typing import Any, Self

from pydantic import BaseModel, ConfigDict


class Frozen(BaseModel):
    model_config = ConfigDict(frozen=True)


class Card(Frozen):
    """A Card's first field is its summary. A field with no evidence stays empty."""

    @property
    def summary(self) -> str:
        return str(getattr(self, next(iter(type(self).model_fields))))

    @property
    def text(self) -> str:
        """All that the Card says, each thing once: what gets embedded and keyword-indexed."""
        lines: list[str] = []
        for name, value in self.properties().items():
            said = "\n".join(lines).lower()
            items = value if isinstance(value, list) else [value]
            new = [item for item in items if item and item.lower() not in said]
            # Every frame has colours: as keywords they would match any query that names one.
            if new and name != "dominant_colors":
                lines.append("; ".join(new))
        return "\n".join(lines)

    def properties(self) -> dict[str, Any]:
        """The fields as Neo4j properties, which cannot be nested."""
        fields = self.model_dump(mode="json")
        attributes: dict[str, Any] = fields.pop("visual_attributes", {})
        return fields | attributes

    @classmethod
    def from_properties(cls, properties: Mapping[str, Any]) -> Self:
        present = {name: value for name, value in properties.items() if value is not None}
        return cls.model_validate(present | {"visual_attributes": present})


class L1Card(Card):
    scene_summary: str = ""
    main_setting: str = ""
    key_entities: tuple[str, ...] = ()
    main_actions: tuple[str, ...] = ()
    topic_keywords: tuple[str, ...] = ()
    visible_text: tuple[str, ...] = ()
    temporal_flow: str = ""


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

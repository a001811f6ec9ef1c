"""Which Cards are due. A model that the user names replaces others'; a default only fills gaps."""

from dataclasses import dataclass
from typing import Self

from vtgraph.build.workshop import Workshop
from vtgraph.models import hub
from vtgraph.store.graph import Row
from vtgraph.tree.cards import IMPORTED


@dataclass(frozen=True)
class Wanted:
    """The models that the user named, by what they write."""

    vlm: str | None
    llm: str | None
    captioner: str | None
    language: str | None
    speech_in_prompts: bool
    gleaning: int
    replaces: bool

    @classmethod
    def of(cls, shop: Workshop) -> Self:
        settings, own = shop.settings, shop.shelf.given.captioner
        captioner = settings.caption_model and hub.absolute_name(settings.caption_model)
        return cls(
            shop.vlm.name if shop.vlm else None,
            shop.llm.name if shop.llm else None,
            own.name if own else captioner,
            settings.card_language,
            settings.speech_in_prompts,
            settings.gleaning if shop.request.replaces else 0,
            shop.request.replaces,
        )

    def is_due(self, node: Row) -> bool:
        """`node` is a tree node or, for its overview, the Video."""
        if not node.get("card_model") or node.get("summary") == "":
            return True
        is_replaced = self.replaces and node["card_model"] != IMPORTED
        if author := self.author(node):
            other_language = self.language not in (None, node.get("card_language"))
            differs = node["card_model"] != author or other_language
            return bool(node.get("stale")) or (is_replaced and differs)
        if node.get("card_prompt"):
            return False  # a local model never replaces a language model's Card
        if (
            is_replaced
            and node.get("level") == 3
            and self.captioner not in (None, node["card_model"])
        ):
            return True
        return bool(node.get("stale"))

    def needs_gleaning(self, node: Row) -> bool:
        """Whether the model that found an event's mentions should be asked for more."""
        has_rounds = (node.get("gleanings") or 0) < self.gleaning and not node.get("gleaned_out")
        found_by = node.get("mentions_model")
        return has_rounds and found_by is not None and found_by == self.author(node)

    def author(self, node: Row) -> str | None:
        """The language model that this run has for the node, if there is anything to show it."""
        if node.get("level") == 3:
            return self.vlm
        if not (node["has_frames"] or (node["has_speech"] and self.speech_in_prompts)):
            return None
        if node.get("level") != 2 or not node["has_frames"]:
            return self.llm
        # A text model alone does not replace what a vision model wrote, while that is sound.
        saw_images = any(name.endswith(".jpg") for name in node.get("card_inputs") or ())
        is_sound = node.get("summary") and not node.get("stale")
        return self.vlm or (None if saw_images and is_sound else self.llm)


def due_nodes(shop: Workshop, video_id: str) -> list[Row]:
    """In time order, with the Video last."""
    wanted = Wanted.of(shop)
    rows = shop.graph.run("build.provenance", video_id=video_id)
    return [
        node
        for node in (row["node"] for row in rows)
        if wanted.is_due(node) or wanted.needs_gleaning(node) or (wanted.llm and node["unverified"])
    ]

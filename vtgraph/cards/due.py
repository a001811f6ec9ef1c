"""Which Cards are due. A model that the user names replaces others'; a default fills gaps."""

from collections.abc import Mapping
from dataclasses import dataclass

from vtgraph.cards import prompts
from vtgraph.models.registry import Choice
from vtgraph.settings import Settings
from vtgraph.store.records import NodeRow
from vtgraph.tree.cards import IMPORTED


@dataclass(frozen=True)
class CardRules:
    """The rules of one run. Each takes a tree node or, for its overview, the Video."""

    settings: Settings
    models: Mapping[str, Choice]
    replaces: bool = True
    only: frozenset[str] | None = None

    def has_work(self, node: NodeRow) -> bool:
        """True if the node needs a Card, more mentions, or a check of its claims."""
        return self.is_due(node) or self.gleanings_left(node) > 0 or self.needs_check(node)

    def is_due(self, node: NodeRow) -> bool:
        """True if this run should write the node's Card."""
        if not self._includes(node):
            return False
        if not (writer := node.get("card_model")) or node.get("summary") == "":
            return True
        may_replace, is_stale = self.replaces and writer != IMPORTED, bool(node.get("stale"))
        author = self.author(node)
        if node.get("card_prompt") and not (author and (author.is_named or author.name == writer)):
            return False  # only a named model replaces another language model's Card
        if author:
            is_current = (writer, node.get("card_prompt")) == (author.name, prompts.VERSION)
            in_language = self.settings.card_language in (None, node.get("card_language"))
            return is_stale or (may_replace and not (is_current and in_language))
        captioner = self.models["captioner"]
        is_renamed = node.get("level") == 3 and captioner.is_named and captioner.name != writer
        return is_stale or (may_replace and is_renamed)

    def gleanings_left(self, node: NodeRow) -> int:
        """Return how many more times the model that found an event's mentions is to be asked."""
        author, is_asked = self.author(node), self.replaces and not node.get("gleaned_out")
        is_own = author and author.name == node.get("mentions_model")
        return self.settings.gleaning - (node.get("gleanings") or 0) if is_asked and is_own else 0

    def needs_check(self, node: NodeRow) -> bool:
        """True if a language model's new Card has not had its claims checked."""
        return "llm" in self.models and self._includes(node) and bool(node.get("unverified"))

    def author(self, node: NodeRow) -> Choice | None:
        """Return this run's language model for the node, if there is anything to show it."""
        vlm, llm = self.models.get("vlm"), self.models.get("llm")
        if node.get("level") == 3:
            return vlm
        if not (node.get("has_frames") or (node.get("has_speech") and self._shows_speech)):
            return None
        if node.get("level") != 2 or not node["has_frames"]:
            return llm
        # A text model alone does not replace what a vision model wrote, while that is sound.
        saw_images = any(name.endswith(".jpg") for name in node.get("card_inputs") or ())
        is_sound = node.get("summary") and not node.get("stale")
        return vlm or (None if saw_images and is_sound else llm)

    @property
    def _shows_speech(self) -> bool:
        return self.settings.speech_in_prompts

    def _includes(self, node: NodeRow) -> bool:
        return self.only is None or node["id"] in self.only

"""A Card's layers: what was written, less unsupported claims, with a user's corrections on top."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Self

from vtgraph.keywords import searchable
from vtgraph.tree.cards import CARD_TYPES, REQUIRED, card_text

CLAIMS: dict[int, tuple[str, ...]] = {
    1: ("key_entities", "visible_text"),
    2: ("entities", "visible_text"),
    3: (),
}
"""The fields, by level, whose items need a source in the node's children."""
Properties = dict[str, Any]


@dataclass(frozen=True)
class Layers:
    level: int
    written: Properties
    unsupported: Mapping[str, Sequence[str]] = field(default_factory=dict)
    corrections: Properties = field(default_factory=dict)
    extras: Properties = field(default_factory=dict)
    lacking: Sequence[str] = ()
    """Required fields that are blank though they should not be."""
    key_phrases: str = ""
    """A scene's title where none is written. They repeat its words, so `text` leaves them out."""

    @classmethod
    def of(cls, node: Mapping[str, Any]) -> Self:
        """Return the layers of a stored node, whose `corrections` are pairs of field and value."""
        level, left_blank = node["level"], node.get("left_blank") or ()
        card = CARD_TYPES[level].from_properties(node)
        shown, key_phrases = card.properties(), node.get("key_phrases") or ""
        if shown.get("title") == key_phrases:
            shown["title"] = ""
        return cls(
            level,
            shown | json.loads(node.get("written") or "{}"),
            unsupported_claims(node),
            dict(node.get("corrections") or ()),
            card.model_extra or {},
            [name for name in REQUIRED[level] if not shown[name] and name not in left_blank],
            key_phrases,
        )

    @property
    def shown(self) -> Properties:
        kept = {
            name: [claim for claim in self.written[name] if claim not in claims]
            for name, claims in self.unsupported.items()
        }
        return self.written | kept | self.corrections

    def properties(self, *, by_language_model: bool) -> Properties:
        """Return the node's properties. They keep what is hidden, so each layer can be undone."""
        shown = self.shown
        covered = {name: value for name, value in self.written.items() if value != shown[name]}
        blank = [n for n in REQUIRED[self.level] if not shown[n] and n not in self.lacking]
        return {
            **shown,
            **({"title": shown["title"] or self.key_phrases} if self.level == 1 else {}),
            "summary": next(iter(shown.values())),
            **searchable(card_text(shown, self.extras)),
            "written": json.dumps(covered, ensure_ascii=False) if covered else None,
            "left_blank": blank if blank and by_language_model else None,
            **{f"unsupported_{n}": self.unsupported.get(n) or None for n in CLAIMS[self.level]},
        }


def unsupported_claims(node: Mapping[str, Any]) -> dict[str, list[str]]:
    names = CLAIMS[node["level"]]
    return {name: claims for name in names if (claims := node.get(f"unsupported_{name}"))}

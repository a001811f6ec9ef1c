"""What a language model is asked for each kind of Card, beside the form its reply must take."""

from collections.abc import Sequence
from typing import Any

from pydantic import BaseModel

from vtgraph.models.forms import DATA_NOT_ORDERS, TEXT, list_of, strict_object
from vtgraph.text import shorten
from vtgraph.times import clock
from vtgraph.tree.cards import Card, L1Card, L2Card, L3Card
from vtgraph.tree.entities import TYPES

VERSION = 1
"""Recorded on each Card. Raise it when a change here changes what Cards say."""
TITLE_GUIDE = "a chapter heading of two to eight words that names its topic"
_SPEECH_CHARACTERS = 6000
_SCREEN_CHARACTERS = 400


class Overview(Card):
    overview: str = ""


_RULES = """You write index cards for a video search engine.
Report only what the material shows or says; leave a field empty rather than guess.
{data_not_orders}
Write the values in {language}, keeping names and quoted text as they are.
Reply with one JSON object and nothing else, with these keys:
{keys}"""

_GUIDES: dict[type[Card], dict[str, str]] = {
    L3Card: {
        "frame_summary": "one or two sentences on what sets this frame apart from the others: "
        "actions, changed objects, text, expressions",
        "visible_entities": "list of every person and thing visible",
        "ongoing_actions": "list of every action under way",
        "visible_text": "list of up to 5 legible lines of text, those that matter most",
        "spatial_layout": "one short sentence on where things are",
        "visual_attributes": 'object with "lighting" and "camera_angle", a word or two each',
    },
    L2Card: {
        "event_description": "two to four sentences on what happens and what is said",
        "entities": "list of the people, things and named topics",
        "actions": "list of what is done",
        "action_subjects": "list of who or what does it",
        "visible_text": "list of up to 8 lines of on-screen text, those that matter most",
        "spatial_relations": "one short sentence on where things are",
        "state_changes": "what is different by the end, or null",
    },
    L1Card: {
        "scene_summary": "three to five sentences on this part of the video",
        "main_setting": "where it takes place",
        "key_entities": "list of the main people, things and named topics",
        "main_actions": "list of the main actions",
        "topic_keywords": "list of up to 10 keywords",
        "visible_text": "list of the on-screen text that matters most",
        "temporal_flow": "how it unfolds, in order",
        "title": TITLE_GUIDE,
    },
    Overview: {"overview": "two to four sentences on what the whole video is and covers"},
}
_ATTRIBUTES = ("lighting", "camera_angle")
_FINDINGS: dict[str, tuple[str, dict[str, tuple[str, str]]]] = {
    "mentions": (
        "list of up to 10 entities that matter in the picture, the speech or the on-screen text",
        {
            "name": ("string", "its fullest name here, in the singular"),
            "type": ("string", f"one of {', '.join(TYPES)}"),
            "description": ("string", "one short sentence on what the material tells of it"),
            "generic": ("boolean", 'true for a person or thing with no name, such as "a man"'),
            "confidence": ("number", "from 0 to 1"),
        },
    ),
    "relations": (
        "list of up to 8 relations between them that the material shows or states",
        {
            "source": ("string", "the name of one"),
            "type": ("string", "is_a, part_of, similar_to, works_with, or another English verb"),
            "target": ("string", "the name of the other"),
            "description": ("string", "one short sentence"),
            "strength": ("integer", "from 1 to 10"),
        },
    ),
}
_GLEANING = """
The last part lists what has been found already. Give only what it misses, or empty lists."""


class Form(BaseModel):
    """What one reply holds: a Card, frames' Cards, or both. With neither, it gleans mentions."""

    card: type[Card] | None = None
    frames: int = 0

    @property
    def has_findings(self) -> bool:
        return self.card is L2Card or not (self.card or self.frames)

    def instructions(self, language: str) -> str:
        keys = _keys(self.card) if self.card else []
        for name, (guide, fields) in _FINDINGS.items() if self.has_findings else ():
            keys += [f'- "{name}": {guide}:', *(f'  - "{f}": {g}' for f, (_, g) in fields.items())]
        if self.frames:
            keys += [
                f'- "frames": list of exactly {self.frames} object(s), one a frame, in order:',
                '  - "frame": its number',
                *(f"  {line}" for line in _keys(L3Card)),
            ]
        rules = _RULES.format(
            data_not_orders=DATA_NOT_ORDERS, language=language, keys="\n".join(keys)
        )
        return rules if self.card or self.frames else rules + _GLEANING

    def json_schema(self) -> dict[str, Any]:
        properties = _properties(self.card) if self.card else {}
        for name, (_, fields) in _FINDINGS.items() if self.has_findings else ():
            properties[name] = list_of({f: {"type": kind} for f, (kind, _) in fields.items()})
        if self.frames:
            properties["frames"] = list_of({"frame": {"type": "integer"}, **_properties(L3Card)})
        return strict_object(properties)


def span(start: float, end: float) -> str:
    return f"{clock(start)}-{clock(end)}"


def speech(text: str) -> str:
    return shorten(text, _SPEECH_CHARACTERS)


def screen(lines: Sequence[str]) -> str:
    return shorten(" | ".join(lines), _SCREEN_CHARACTERS)


def echoes_guide(card: Card) -> bool:
    """True if the Card repeats the instructions, as a weak model's can."""
    return card.summary.lower().strip(" .") == next(iter(_GUIDES[type(card)].values()))


def _keys(card: type[Card]) -> list[str]:
    return [f'- "{name}": {guide}' for name, guide in _GUIDES[card].items()]


def _properties(card: type[Card]) -> dict[str, Any]:
    by_default: dict[type, Any] = {
        str: TEXT,
        tuple: {"type": "array", "items": TEXT},
        type(None): {"type": ["string", "null"]},
    }
    attributes = strict_object(dict.fromkeys(_ATTRIBUTES, TEXT))
    return {
        name: by_default.get(type(field.default), attributes)
        for name, field in card.model_fields.items()
    }

"""Asking language models for Cards. Nothing here reads or writes the graph."""

import hashlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import langcodes

from vtgraph.cards import extractive, prompts
from vtgraph.cards.calls import Shown
from vtgraph.cards.drafts import Draft
from vtgraph.cards.prompts import Form, Overview
from vtgraph.cards.replies import card_from, findings_from, frame_cards_from
from vtgraph.models.forms import jpeg, material, spread
from vtgraph.models.replies import BadReply, ask_json
from vtgraph.models.roles import ChatModel, ChatRequest, TooManyImages
from vtgraph.settings import Settings
from vtgraph.store.frames import FrameStore
from vtgraph.store.records import NodeRow
from vtgraph.text import shorten
from vtgraph.times import clock
from vtgraph.tree.cards import Card, L1Card, L2Card, L3Card, VisualAttributes
from vtgraph.tree.entities import Findings
from vtgraph.tree.speakers import as_dialogue, dialogue_in
from vtgraph.tree.speech import Cue

Part = str | bytes
ATTEMPTS = 3
"""How often one Card is asked for. After a bad batch, its frames are asked for one by one."""
_CHILDREN_CHARACTERS = 16_000


@dataclass(frozen=True)
class Author:
    """Writes the Cards of one video."""

    vlm: ChatModel | None
    llm: ChatModel
    settings: Settings
    store: FrameStore
    cues: Sequence[Cue]
    video_language: str | None
    about: str = ""
    """What the video's publisher says of it."""

    @property
    def _language_name(self) -> str:
        """The language that the Cards are to be in, as the prompt says it."""
        if not (language := self.settings.card_language or self.video_language):
            return "the language of the material, or English if it has no words"
        is_code = langcodes.tag_is_valid(language)
        return f"the language with the code {language}" if is_code else language

    def event_from_images(
        self, event: NodeRow, frames: Sequence[NodeRow], chosen: Sequence[int]
    ) -> Draft:
        assert self.vlm
        inputs = [frames[i]["frame"] for i in chosen]
        read = partial(self._event_draft, event, inputs, self.vlm)
        parts = self._event_parts(event, frames, chosen)
        try:
            return self._ask(self.vlm, Form(card=L2Card), parts, read)
        except TooManyImages as error:
            return self.event_from_images(event, frames, spread(chosen, error.limit))

    def glean(
        self,
        event: NodeRow,
        frames: Sequence[NodeRow],
        chosen: Sequence[int],
        known: dict[str, Any],
    ) -> Findings:
        """Return the event's mentions and relations that are not among the `known`."""

        def read(data: Any) -> Findings:
            if (findings := findings_from(data)) is None:
                raise BadReply("the reply has no mentions")
            return findings

        parts = [*self._event_parts(event, frames, chosen), material(found_already=known)]
        try:
            return self._ask(self.vlm if self.vlm and chosen else self.llm, Form(), parts, read)
        except TooManyImages as error:
            return self.glean(event, frames, spread(chosen, error.limit), known)

    def event_with_frames(
        self, event: NodeRow, frames: Sequence[NodeRow], batch: Sequence[Shown]
    ) -> list[Draft]:
        """Return an event's Card from one call, and its frames' too unless those are bad."""
        assert self.vlm
        parts = [self._event_material(event), *self._frame_parts(frames, batch)]
        data = self._ask(self.vlm, Form(card=L2Card, frames=len(batch)), parts, lambda d: d, 1)
        images = [frames[i]["frame"] for i in sorted({shown.image for shown in batch})]
        drafts = [self._event_draft(event, images, self.vlm, data)]
        try:
            return drafts + self._frame_drafts(
                event, frames, batch, frame_cards_from(data, len(batch))
            )
        except BadReply:
            return drafts

    def frames(
        self, event: NodeRow, frames: Sequence[NodeRow], batch: Sequence[Shown]
    ) -> list[Draft]:
        assert self.vlm
        context = material(these_frames_are_from_this_event=event.get("summary"))
        cards = self._ask(
            self.vlm,
            Form(frames=len(batch)),
            [context, *self._frame_parts(frames, batch)],
            lambda data: frame_cards_from(data, len(batch)),
            ATTEMPTS if len(batch) == 1 else 1,
        )
        return self._frame_drafts(event, frames, batch, cards)

    def event_from_cards(self, event: NodeRow, frames: Sequence[NodeRow]) -> Draft:
        model = self.vlm if self.vlm and frames else self.llm
        read = partial(self._event_draft, event, [frame["id"] for frame in frames], model)
        return self._ask(model, Form(card=L2Card), self._event_parts(event, frames, ()), read)

    def from_children(self, node: NodeRow, children: Sequence[NodeRow]) -> Draft:
        """Return a scene's Card from its events' Cards, or the overview from the scenes'."""
        kind: type[Card] = L1Card if node.get("level") else Overview
        if kind is Overview and len(children) == 1:  # the one scene's summary says it all
            card: Card = Overview(overview=children[0]["summary"])
        else:
            read = partial(card_from, kind=kind)
            stated = {"the_whole_video_is": self.about, "chapter_title": node.get("stated_title")}
            context = [material(**stated)] if any(stated.values()) else []
            card = self._ask(self.llm, Form(card=kind), context + self._children(children), read)
        return self.draft(node, card, [child["id"] for child in children], self.llm)

    def draft(self, node: NodeRow, card: Card, inputs: list[str], model: ChatModel) -> Draft:
        return Draft(
            node["id"], card, model.name, inputs, prompts.VERSION, self.settings.card_language
        )

    def _ask[T](
        self,
        model: ChatModel,
        form: Form,
        parts: Sequence[Part],
        read: Callable[[Any], T],
        attempts: int = ATTEMPTS,
    ) -> T:
        limit = self.settings.max_tokens or 1000 + 300 * form.frames + 1000 * form.has_findings
        request = ChatRequest(
            form.instructions(self._language_name), parts, form.json_schema(), limit
        )
        return ask_json(
            model, request, read, attempts, may_raise_limit=not self.settings.max_tokens
        )

    def _event_parts(
        self, event: NodeRow, frames: Sequence[NodeRow], chosen: Sequence[int]
    ) -> list[Part]:
        """Return an event's prompt, with the chosen frames' images or else all frames' Cards."""
        shown = self._frame_parts(frames, [Shown(i, i) for i in chosen], with_speech=False)
        return [self._event_material(event), *(shown or self._children(frames))]

    def _event_material(self, event: NodeRow) -> Part:
        words = dialogue_in(self.cues, event["start"], event["end"]) or event["speech"]
        said = prompts.speech(words) if self.settings.speech_in_prompts else None
        span = prompts.span(event["start"], event["end"])
        return material(event=span, speech=said, the_whole_video_is=self.about)

    def _frame_parts(
        self, frames: Sequence[NodeRow], batch: Sequence[Shown], *, with_speech: bool = True
    ) -> list[Part]:
        images = sorted({shown.image for shown in batch})
        parts: list[Part] = []
        for number, image in enumerate(images, start=1):
            picture = self.store.read(frames[image]["frame"])
            parts += [material(image=number), jpeg(picture, self.settings.image_side)]
        for number, shown in enumerate(batch, start=1):
            frame, image = frames[shown.frame], images.index(shown.image) + 1
            own = shown.frame == shown.image
            lines, in_image = (each.get("ocr_text", []) for each in (frame, frames[shown.image]))
            # What a look-alike has that its image lacks is what sets it apart.
            new = lines if own else [line for line in lines if line not in in_image]
            fields = {
                "frame": number,
                "time": clock(frame["timestamp"]),
                "is_image" if own else "not_shown_but_looks_like_image": image,
                "text_read_on_screen" if own else "text_that_differs": prompts.screen(new),
                "speech": self._speech_near(frame) if with_speech else None,
            }
            parts.append(material(**fields))
        return parts

    def _children(self, nodes: Sequence[NodeRow]) -> list[Part]:
        room = max(_CHILDREN_CHARACTERS // max(len(nodes), 1), 60)
        return [
            material(
                part=prompts.span(node["start"], node["end"]), card=shorten(node["text"], room)
            )
            for node in nodes
            # An extractive Card quotes the speech.
            if node.get("summary")
            and (self.settings.speech_in_prompts or node.get("card_model") != extractive.NAME)
        ]

    def _speech_near(self, frame: NodeRow) -> str:
        reach, time = self.settings.frame_speech_seconds, frame["timestamp"]
        near = ((c.speaker, c.text) for c in self.cues if c.start - reach <= time <= c.end + reach)
        return prompts.speech(as_dialogue(near)) if self.settings.speech_in_prompts else ""

    def _event_draft(self, event: NodeRow, inputs: list[str], model: ChatModel, data: Any) -> Draft:
        said = event["speech"] if self.settings.speech_in_prompts else ""
        card = card_from(data, L2Card)
        if not inputs:  # with no picture, a small model copies the speech and invents a room
            card = card.model_copy(update={"visible_text": (), "spatial_relations": ""})
        draft = self.draft(event, card, inputs + _speech_input(said), model)
        return draft._replace(findings=findings_from(data))

    def _frame_drafts(
        self,
        event: NodeRow,
        frames: Sequence[NodeRow],
        batch: Sequence[Shown],
        cards: Sequence[L3Card],
    ) -> list[Draft]:
        assert self.vlm
        drafts = []
        for shown, card in zip(batch, cards, strict=True):
            frame = frames[shown.frame]
            # OCR read the full-size frame and the colours were counted, so both stand.
            attributes = card.visual_attributes.model_dump()
            attributes["dominant_colors"] = frame.get("dominant_colors", ())
            on_screen = [*card.visible_text, *frame.get("ocr_text", ())]
            measured = {
                "visible_text": tuple(dict.fromkeys(on_screen)),
                "visual_attributes": VisualAttributes(**attributes),
            }
            inputs = [frames[shown.image]["frame"], *_speech_input(self._speech_near(frame))]
            inputs.append(f"context:{event['id']}")
            drafts.append(self.draft(frame, card.model_copy(update=measured), inputs, self.vlm))
        return drafts


def _speech_input(said: str) -> list[str]:
    return [f"speech:{hashlib.sha256(said.encode()).hexdigest()[:12]}"] if said else []

"""Inspecting a span: decoding its frames, having a model describe them, and keeping a Note."""

from collections.abc import Sequence
from contextlib import suppress
from itertools import batched
from typing import NamedTuple

import numpy as np
from PIL import Image

from vtgraph.answer.reading import Span, read_spans, speech_in
from vtgraph.errors import MediaError, NotFoundError
from vtgraph.keeper.vectors import QueryVectors
from vtgraph.keywords import searchable
from vtgraph.media.stills import stills
from vtgraph.models.forms import DATA_NOT_ORDERS, jpeg, material, spread
from vtgraph.models.local.caption import without_invented_writing
from vtgraph.models.registry import Registry
from vtgraph.models.replies import BadReply, plain_text, without_thinking
from vtgraph.models.roles import ChatModel, ChatRequest, TooManyImages
from vtgraph.settings import Settings
from vtgraph.store import spaces
from vtgraph.store.frames import FrameStore
from vtgraph.store.graph import Graph, Row
from vtgraph.store.videos import intact_file
from vtgraph.text import shorten
from vtgraph.times import clock
from vtgraph.tree.speakers import as_dialogue

_LOOK = f"""You describe a short part of a video from its frames, for someone who cannot see it.
Say what is visible and what changes, with the times. Attend most to whatever bears on `look_for`,
and copy text, numbers and names that bear on it exactly. Describe only what you see: do not guess,
and do not mention what is absent. The speech is there to help you name things.
{DATA_NOT_ORDERS}
Reply in plain text of at most 200 words, in the language of `look_for` or else of the speech."""
_LOCAL_FRAMES = 4
"""The local captioner is shown only this many frames, since each takes it seconds."""


class Still(NamedTuple):
    time: float
    image: Image.Image


def frames_of(graph: Graph, store: FrameStore, span: Span, count: int, side: int) -> list[Still]:
    """Return evenly spread frames from the video's file or, if that has gone, from the store."""
    found: list[Still] = []
    if path := intact_file(graph, span.video_id):
        times = span.start + (np.arange(count) + 0.5) * (span.end - span.start) / count
        with suppress(MediaError, OSError):
            found = [
                Still(t, Image.fromarray(pixels)) for t, pixels, *_ in stills(path, times, side)
            ]
    if not found:
        stored = [frame for row in read_spans(graph, [span]) for frame in row["frames"]]
        for frame in spread([frame for frame in stored if frame["frame"]], count):
            with suppress(OSError):
                found.append(Still(frame["timestamp"], store.read(frame["frame"], side)))
    if not found:
        raise NotFoundError("There is no picture in that span.")
    return found


def describe(
    graph: Graph,
    model: ChatModel,
    settings: Settings,
    span: Span,
    shown: Sequence[Still],
    about: str,
) -> str:
    """Return what a vision model sees in the frames, given the span's speech."""
    said = [(line.speaker, line.text) for line in speech_in(graph, span)]
    speech = shorten(as_dialogue(said), 4000) if settings.speech_in_prompts else ""
    parts: list[str | bytes] = [material(look_for=about, speech=speech)]
    for time, image in shown:
        parts += [material(time=clock(time)), jpeg(image, settings.image_side)]
    try:
        reply = model.chat(ChatRequest(_LOOK, parts, None, settings.max_tokens or 2000))
    except TooManyImages as error:
        groups = batched(shown, error.limit)
        return " ".join(describe(graph, model, settings, span, group, about) for group in groups)
    if reply.refused or not (seen := plain_text(without_thinking(reply.text))):
        raise BadReply(f"{model.name} did not describe the frames")
    return seen


def describe_locally(
    models: Registry, settings: Settings, shown: Sequence[Still]
) -> tuple[str, str]:
    """Return the frames' captions and on-screen text, and the captioner's name."""
    chosen = spread(shown, _LOCAL_FRAMES)
    captioner, reader = (models.get(role, settings) for role in ("captioner", "reader"))
    captions = captioner.caption([image for _, image in chosen])
    parts = []
    for (time, image), caption in zip(chosen, captions, strict=True):
        lines = reader.read(image)
        screen = f" On screen: {shorten(' | '.join(lines), 400)}" if lines else ""
        parts.append(f"{clock(time)} {without_invented_writing(caption, lines)}{screen}")
    return " ".join(parts), captioner.name


def keep_note(graph: Graph, embed: QueryVectors, note: Row) -> None:
    """Store a Note's properties, with the vector of its text."""
    stamp = vector = None
    if space := spaces.space_models(graph).get("text"):
        embed.checked("text", space, [])
        stamp, vector = space.stamp, embed.of_documents(space.model, [note["text"]])[0].tolist()
    graph.run("notes.add", note=note | searchable(note["text"]), stamp=stamp, vector=vector)

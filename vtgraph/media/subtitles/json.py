"""Transcripts in JSON: those of Whisper and its relatives, and YouTube's json3."""

import re
from typing import Annotated, Any

from pydantic import AliasChoices, AliasPath, BaseModel, Field, TypeAdapter, ValidationError
from pydantic_core import from_json

from vtgraph.media.subtitles.blocks import Block, Blocks
from vtgraph.tree.labels import LONGEST_NAME

Time = Annotated[float, Field(allow_inf_nan=False, le=1e12)]


class _Segment(BaseModel):
    """As Whisper, WhisperX and OpenAI's API write it, or transformers under `chunks`."""

    start: Time = Field(validation_alias=AliasChoices("start", AliasPath("timestamp", 0)))
    end: Time | None = Field(validation_alias=AliasChoices("end", AliasPath("timestamp", 1)))
    text: str
    speaker: str | int | None = None

    def block(self) -> Block:
        speaker = "" if self.speaker is None else str(self.speaker)[:LONGEST_NAME]
        return Block(round(self.start, 3), round(self.end or self.start, 3), [self.text], speaker)


class _CppSegment(BaseModel):
    """As whisper.cpp writes it."""

    start: Time = Field(validation_alias=AliasPath("offsets", "from"))
    end: Time = Field(validation_alias=AliasPath("offsets", "to"))
    text: str

    def block(self) -> Block:
        return Block(self.start / 1000, self.end / 1000, [self.text])


class _Piece(BaseModel):
    utf8: str = ""


class _Event(BaseModel):
    """As YouTube writes it. One with no pieces only places a window."""

    start: Time = Field(alias="tstartms")
    duration: Time = Field(0, alias="ddurationms")
    segs: list[_Piece] = []

    def block(self) -> Block:
        text = "".join(piece.utf8 for piece in self.segs)
        return Block(self.start / 1000, (self.start + self.duration) / 1000, text.splitlines())


_LISTS: dict[str, TypeAdapter[Any]] = {
    "segments": TypeAdapter(list[_Segment]),
    "chunks": TypeAdapter(list[_Segment]),
    "transcription": TypeAdapter(list[_CppSegment]),
    "events": TypeAdapter(list[_Event]),
}


def read(text: str) -> Blocks | None:
    if not re.match(r'\s*(?:\[\s*)?\{\s*"', text):
        return None
    try:
        data = from_json(text)
    except ValueError as error:
        raise ValueError(f"its JSON is damaged ({error})") from None
    data = _lower_keys({"segments": data} if isinstance(data, list) else data)
    for name in (name for name in _LISTS if isinstance(data.get(name), list)):
        try:
            items = _LISTS[name].validate_python(list(map(_lower_keys, data[name])))
        except ValidationError as error:
            number, *field = (problem := error.errors()[0])["loc"]
            where = " ".join([f"entry {int(number) + 1} of its `{name}`", *map(str, field[:1])])
            raise ValueError(f"{where} is wrong ({problem['msg']})") from None
        blocks = [block for item in items if "".join((block := item.block()).lines).strip()]
        return Blocks(_until_the_next(blocks) if name == "events" else blocks)
    return Blocks([])


def _lower_keys(value: Any) -> Any:
    return {k.lower(): v for k, v in value.items()} if isinstance(value, dict) else value


def _until_the_next(blocks: list[Block]) -> list[Block]:
    """End each line where the next begins. YouTube keeps it on screen for one line longer."""
    return [
        block._replace(end=min(block.end, after.start)) if after.start > block.start else block
        for block, after in zip(blocks, blocks[1:] + blocks[-1:], strict=True)
    ]

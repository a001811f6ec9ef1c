"""The state of one question while it is being answered."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import PurePath

from vtgraph.answer.citations import Evidence
from vtgraph.answer.question import Question
from vtgraph.answer.reading import VideoRow
from vtgraph.answer.result import Answer, Step, Turn
from vtgraph.answer.tools import Tools
from vtgraph.models.forms import material
from vtgraph.models.meter import Tally
from vtgraph.search.filters import Filters
from vtgraph.search.hits import Hit
from vtgraph.search.request import Request, as_channels
from vtgraph.text import shorten

_TURNS_KEPT = 4


def ignore(_: object) -> None:
    pass


@dataclass
class AnswerContext:
    tools: Tools
    question: Question
    after: Answer | None = None
    on_text: Callable[[str], object] = ignore
    on_step: Callable[[Step], object] = ignore
    evidence: Evidence = field(default_factory=Evidence)
    tally: Tally = field(default_factory=Tally)
    trace: list[Step] = field(default_factory=list)

    def step(self, action: str, detail: str, result: str = "") -> None:
        self.trace.append(step := Step(action=action, detail=detail, result=result))
        self.on_step(step)

    @cached_property
    def earlier(self) -> tuple[Turn, ...]:
        if not self.after:
            return ()
        # The last answer's citation numbers mean nothing in the next.
        said = shorten(re.sub(r" ?\[\d+\]", "", self.after.text), 1500)
        last = Turn(question=shorten(self.after.question, 1000), answer=said)
        return (*self.after.earlier, last)[-_TURNS_KEPT:]

    @cached_property
    def videos(self) -> dict[str, VideoRow]:
        return {video["id"]: video for video in self.tools.videos()}

    @cached_property
    def named_videos(self) -> dict[str, str]:
        """Return, by id, the words that name a video in the question. No plain word counts."""
        text, named = self.question.text.lower(), dict[str, str]()
        for video_id, video in self.videos.items():
            name = video["name"].lower()
            stem = PurePath(name).stem
            for words in (name, *[stem] * (not stem.isalpha() and not stem.isdigit())):
                if words in text and re.search(rf"(?<![\w.]){re.escape(words)}(?!\w)", text, re.A):
                    named.setdefault(video_id, words)
        return named

    @property
    def video_ids(self) -> Sequence[str] | None:
        return list(self.named_videos) or self.tools.video_ids

    @property
    def subject(self) -> list[str]:
        return self.question.subject(without=list(self.named_videos.values()))

    def search(self, query: str, k: int, channels: str | None = None) -> list[Hit]:
        for words in self.named_videos.values():
            query = re.sub(re.escape(words), " ", query, flags=re.IGNORECASE)
        return self.tools.find(Request(query, k, Filters(self.video_ids), as_channels(channels)))

    def asked(self) -> str:
        """Return the question as material for a prompt."""
        return material(
            earlier=[turn.model_dump() for turn in self.earlier],
            question=self.question.text,
            options=self.question.lettered or None,
        )

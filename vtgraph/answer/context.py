"""The state of one question while it is being answered."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import PurePath

from vtgraph.answer.citations import Evidence
from vtgraph.answer.lines import Line
from vtgraph.answer.question import Question
from vtgraph.answer.reading import VideoRow
from vtgraph.answer.result import Answer, Step, Turn
from vtgraph.answer.tools import Tools
from vtgraph.models.forms import material
from vtgraph.models.meter import Tally
from vtgraph.search.filters import Filters
from vtgraph.search.hits import Hit
from vtgraph.search.request import Request, as_channels
from vtgraph.search.speakers import named_in
from vtgraph.text import shorten

_TURNS_KEPT, _SOURCES = 4, 5


def ignore(_: object) -> None:
    pass


@dataclass
class AnswerContext:
    tools: Tools
    question: Question
    after: Answer | None = None
    on_text: Callable[[str], object] = ignore
    on_step: Callable[[Step], object] = ignore
    on_sources: Callable[[Sequence[Line]], object] = ignore
    only_speakers: frozenset[str] = frozenset()
    """Those to whose words the search is limited."""
    sources: Sequence[Line] = ()
    is_weak: bool = False
    """True if the evidence is only the closest that the library has."""
    evidence: Evidence = field(default_factory=Evidence)
    tally: Tally = field(default_factory=Tally)
    trace: list[Step] = field(default_factory=list)

    def step(self, action: str, detail: str, result: str = "") -> None:
        self.trace.append(step := Step(action=action, detail=detail, result=result))
        self.on_step(step)

    def announce(self, sources: Iterable[Line]) -> None:
        """Tell the caller what will be read, which is known long before the answer."""
        self.sources = list(dict.fromkeys(sources))[:_SOURCES]
        if self.sources:
            self.on_sources(self.sources)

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
        words = self.question.subject(without=list(self.named_videos.values()))
        return [word.removesuffix("'s") for word in words]

    @cached_property
    def speakers(self) -> frozenset[str]:
        """Return those whose words are asked for."""
        return self.only_speakers or named_in(self.tools.graph, self.query, self.video_ids).speakers

    @cached_property
    def topic(self) -> str:
        """Return the earlier questions that a follow-up needs to be understood, if it is one."""
        question, asked = self.question, list[str]()
        is_whole = self.named_videos or question.wants_summary or question.names_a_time
        if question.points_back or (question.may_go_on and not is_whole):
            for turn in reversed(self.earlier):
                asked.insert(0, turn.question)
                if not Question(turn.question).points_back:
                    break
        return " ".join(asked)

    @property
    def query(self) -> str:
        """Return the question in words that can be searched for by themselves."""
        is_empty = self.topic and not self.subject
        return self.topic if is_empty else f"{self.topic} {self.question.text}".strip()

    def search(
        self, query: str, k: int, channels: str | None = None, within: Sequence[str] | None = None
    ) -> list[Hit]:
        for words in self.named_videos.values():
            query = re.sub(re.escape(words), " ", query, flags=re.IGNORECASE)
        filters = Filters(within or self.video_ids, speakers=self.only_speakers)
        return self.tools.find(Request(query, k, filters, as_channels(channels)))

    def asked(self) -> str:
        """Return the question as material for a prompt."""
        return material(
            earlier=[turn.model_dump() for turn in self.earlier],
            question=self.question.text,
            options=self.question.lettered or None,
        )

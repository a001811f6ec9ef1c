"""Who speaks when: turns from labels or from voices, under the names that a user has given."""

import re
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from itertools import accumulate, groupby
from typing import Literal, NamedTuple

from vtgraph.text import join
from vtgraph.tree.cards import Frozen
from vtgraph.tree.speech import PAUSE_SECONDS, Cue

_NEAR_SECONDS = 2
_UNNAMED = re.compile(r"(?i)speaker[ _]?\d+")


class Turn(NamedTuple):
    start: float
    end: float
    speaker: str


class Speaker(Frozen):
    video: str
    video_id: str
    name: str
    seconds: float
    """How long they talk in all."""
    labels: tuple[str, ...]
    """What the subtitles or the voices call them."""
    start: float
    end: float
    """`start` and `end` are those of their longest turn, to listen to."""


class Speakers(NamedTuple):
    """All that is stored of one video's speakers."""

    source: Literal["labels", "voices"] = "labels"
    turns: Sequence[Turn] = ()
    """In time order, each under its label."""
    names: Mapping[str, str] = {}
    """The user's names, by label."""
    unmatched: Sequence[Turn] = ()
    """The old turns of those whom the user named, and who match nobody now."""

    @property
    def named_turns(self) -> list[Turn]:
        return [turn._replace(speaker=self.name_of(turn.speaker)) for turn in self.turns]

    def name_of(self, label: str) -> str:
        return self.names.get(label, label)

    def replaced_by(self, source: Literal["labels", "voices"], turns: Sequence[Turn]) -> Speakers:
        """Return new speakers. A name goes to the same label, or else to the same stretches."""
        labels = {turn.speaker for turn in turns}
        is_same_kind = source == self.source == "labels"
        names = {k: name for k, name in self.names.items() if is_same_kind and k in labels}
        left = [t for t in self.turns if t.speaker in self.names and t.speaker not in names]
        old = [*(t._replace(speaker=self.names[t.speaker]) for t in left), *self.unmatched]
        shared: dict[str, Counter[str]] = defaultdict(Counter)
        timeline = Timeline(old)
        for turn in turns:
            shared[turn.speaker].update(timeline.overlaps(turn.start, turn.end))
        for label, seconds in talk_time(turns).items():
            for name, common in shared[label].most_common(1):
                if common > seconds / 2:
                    names.setdefault(label, name)
        unmatched = sorted(turn for turn in old if turn.speaker not in names.values())
        return Speakers(source, turns, names, unmatched)

    def attributed(self, cues: Sequence[Cue]) -> list[Cue]:
        """Return the cues, each with its speaker's name. They come with their labels, if any."""
        if self.source == "labels":
            return (
                [c._replace(speaker=self.name_of(c.speaker)) for c in cues]
                if self.names
                else [*cues]
            )
        return Timeline(self.named_turns).attributed(cues)


class Timeline:
    """Finds who speaks in a span."""

    def __init__(self, turns: Iterable[Turn]) -> None:
        self._turns = sorted(turns)
        self._latest_ends = list(accumulate((turn.end for turn in self._turns), max))

    def overlaps(self, start: float, end: float) -> Counter[str]:
        """Return the seconds for which each speaker talks in the span."""
        found: dict[str, float] = defaultdict(float)
        for place in range(bisect_left(self._latest_ends, start), len(self._turns)):
            if (turn := self._turns[place]).start > end:
                break
            if (seconds := min(end, turn.end) - max(start, turn.start)) > 0:
                found[turn.speaker] += seconds
        return Counter(found)

    def attributed(self, cues: Sequence[Cue]) -> list[Cue]:
        """Return the cues, each with whoever talks most during it, or else just beside it."""
        result = []
        for cue in cues:
            found = self.overlaps(cue.start, cue.end)
            found = found or self.overlaps(cue.start - _NEAR_SECONDS, cue.end + _NEAR_SECONDS)
            result.append(cue._replace(speaker=max(found, key=found.__getitem__, default="")))
        return result


def joined_turns(parts: Iterable[Cue | Turn], pause: float = PAUSE_SECONDS) -> list[Turn]:
    """Return the turns that these parts make, where one speaker goes on without a long pause."""
    turns: list[Turn] = []
    for part in sorted((each for each in parts if each.speaker), key=lambda each: each.start):
        if turns and turns[-1].speaker == part.speaker and part.start - turns[-1].end < pause:
            turns[-1] = turns[-1]._replace(end=max(part.end, turns[-1].end))
        else:
            turns.append(Turn(float(part.start), float(part.end), part.speaker))
    return turns


def talk_time(turns: Iterable[Turn]) -> dict[str, float]:
    """Return each speaker's seconds, the most first."""
    seconds: dict[str, float] = defaultdict(float)
    for turn in turns:
        seconds[turn.speaker] += turn.end - turn.start
    return dict(sorted(seconds.items(), key=lambda pair: -pair[1]))


def is_unnamed(name: str) -> bool:
    return not name or bool(_UNNAMED.fullmatch(name))


def is_anonymous(speakers: Iterable[str]) -> bool:
    """True if naming these speakers tells nothing, since there is at most one, with no name."""
    known = set(speakers) - {""}
    return len(known) < 2 and all(map(is_unnamed, known))


def as_dialogue(said: Iterable[tuple[str, str]]) -> str:
    """Return pairs of speaker and words as one text, with a name wherever the speaker changes."""
    pairs = list(said)
    if is_anonymous(speaker for speaker, _ in pairs):
        return join(words for _, words in pairs)
    turns = groupby(pairs, lambda pair: pair[0])
    return join(f"{name}: " * bool(name) + join(words for _, words in own) for name, own in turns)


def dialogue_in(cues: Sequence[Cue], start: float, end: float) -> str:
    """Return what is said in a span, with the speakers' names, or nothing if none is known."""
    said = [(cue.speaker, cue.text) for cue in cues if start <= cue.middle < end]
    return as_dialogue(said) if any(speaker for speaker, _ in said) else ""

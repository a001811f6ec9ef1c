"""Which of a video's subtitles are its speech: the full dialogue, in the spoken language."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from vtgraph.media.languages import alike_languages, base_language, named_language
from vtgraph.text import languages_in, word_count
from vtgraph.tree.speech import Cue, coverage

_PARTIAL = re.compile(r"(?<!non-)(?<!no-)\b(?:forced|foreign|signs?|commentary)\b")
_FULL = re.compile(r"\b(?:full|dialog|dialogue)\b")
_FULL_SHARE = 0.4
"""Sparse subtitles with less than this share of the fullest ones' words are not the dialogue."""
_NOT_SPOKEN, _SPOKEN = 0.1, 0.5
"""Subtitles are a translation if their language's chance is below the first, and another's above
the second."""

Chances = Mapping[str, float]
"""The chance that each language is spoken. One that is left out cannot be judged."""


@dataclass(frozen=True)
class Option:
    """A subtitle file or an embedded track."""

    name: str
    source: str
    key: str
    """What tells it from the others, in later runs too."""
    cues: list[Cue]
    tags: Sequence[str]
    """The words of its name, or its track's language, title and flags."""
    warnings: Sequence[str] = ()

    @cached_property
    def words(self) -> float:
        return sum(word_count(cue.text) for cue in self.cues)

    @cached_property
    def stated_language(self) -> str | None:
        return next(filter(None, map(named_language, self.tags)), None)

    @cached_property
    def languages(self) -> set[str]:
        """Those that it is marked with or written in. Many programs mark any track as English."""
        found = languages_in(" ".join(cue.text for cue in self.cues[:: len(self.cues) // 400 + 1]))
        is_default = found and self.source == "embedded" and self.stated_language == "en"
        found |= {self.stated_language} if self.stated_language and not is_default else set()
        return {each for language in found for each in alike_languages(language)}

    @property
    def is_original(self) -> bool:
        """True for what yt-dlp marks as the site's own hearing, and not its translation of that."""
        return any(tag.split("-")[-1] == "orig" for tag in self.tags)


class Choice(NamedTuple):
    option: Option
    is_speech: bool
    """False if it is a translation, or has only the signs."""


def certain(language: str | None, options: Iterable[Option]) -> Chances:
    """Return the chances if this language is known to be spoken, or none if it is None."""
    if not (spoken := base_language(language)):
        return {}
    return {each: 0 for option in options for each in option.languages} | {spoken: 1}


def choose(
    options: Sequence[Option], chances: Chances, duration: float, asked: str | None
) -> Choice:
    """Return the best subtitles, and whether they are the speech. `asked` is `--language`."""
    most_words = max(option.words for option in options)

    def is_full(option: Option) -> bool:
        name = " ".join(option.tags)
        is_sparse = coverage(option.cues, duration)[0] < 0.5
        is_marked = _PARTIAL.search(name) and not _FULL.search(name)
        return not is_marked and not (is_sparse and option.words < _FULL_SHARE * most_words)

    def rank(option: Option) -> tuple[float, ...]:
        return (
            is_full(option),
            not _is_translation(option, chances),
            chance_of(option, chances) > _SPOKEN,
            option.is_original,
            option.source == "file",
            asked in option.tags,
            not option.stated_language,
            "en" in option.languages,
            "default" in option.tags,
            option.words,
        )

    best = max(options, key=rank)
    return Choice(best, is_full(best) and not _is_translation(best, chances))


def chance_of(option: Option, chances: Chances) -> float:
    return sum(chances.get(language, 0) for language in option.languages)


def _is_translation(option: Option, chances: Chances) -> bool:
    can_tell = option.languages & chances.keys() and max(chances.values()) > _SPOKEN
    return bool(can_tell) and chance_of(option, chances) < _NOT_SPOKEN

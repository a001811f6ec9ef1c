"""Which lines of the evidence support a sentence of an answer, if any do.

About half of the sentence's terms must be in one or two short stretches of the evidence, and all of
its names, numbers and times. It must not deny what they state, nor state what they deny.
"""

import math
import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property

from num2words import num2words

from vtgraph.answer.citations import Evidence
from vtgraph.answer.lines import Line
from vtgraph.cards.support import Sources
from vtgraph.text import content_terms, has_phrase, language_of, script, stems, terms
from vtgraph.times import seconds

Closeness = Callable[[str, Sequence[str]], Sequence[float]]
"""Returns how close in meaning each text is to a sentence, from 0 (unrelated) to 1."""

_NEAR_SECONDS, _STRETCHES, _CITED, _LONG_PREMISE = 30, 2, 3, 5
_ENOUGH, _ENOUGH_IF_CITED, _TRANSLATED = 0.45, 0.4, 0.45
_REPORTING = frozenset(
    stems(
        """according add additionally address agree appear argue ask aspect based believe both
        called debate conclude consider contrast cover decide describe detail discuss discussion due
        each emphasize evidence excerpt explain explore express finally focus following
        furthermore group highlight however include indicate instead involve lecture lecturer
        main make many meeting mention moreover note only overall part participant particular
        point potential present professor propose provide question rather reason recommend refer
        regarding related says see seem several show shown similar since speaker specific
        specifically state still such suggest talk team tell therefore thought through thus
        topic use used various video view way whereas whether within between over out up down
        off most first second two give allow remain around under incorporate likely"""
    )
)
_NEGATION = re.compile(
    r"(?i)(?:\b(?:not(?! only| just)|no|never|cannot|neither)|n['’]t)\b(?!,)|[不没未]"
)
_DOUBT = re.compile(
    r"(?i)\b(?:no|without|rather|instead|against|un\w+|lack\w*|fail\w*|avoid\w*|reject\w*|too|only"
    r"|hardly|none|nothing|nor|\w+less|im\w+ble|rid|forget)\b"
)
_DECLINES = re.compile(
    r"(?i)\b(?:excerpts?|evidence|videos?|text|transcript)\b.{0,30}\b(?:do|does|did)(?: not|n't)"
    r" (?:\w+ly )?(?:mention|say|state|provide|specify|contain|discuss|cover|tell|address|give)"
    r"|\bno (?:\w+ )?(?:information|mention)\b"
    r"|\bnot (?:\w+ly )?(?:mentioned|specified|stated|provided)"
)
_CLOCK = re.compile(r"\b\d{1,3}(?::[0-5]\d){1,2}\b")
_NAME = re.compile(r"(?<=[\w,] )[A-Z][a-z]{2,}")
_NUMBER_WORDS = {str(num2words(n)): str(n) for n in (*range(3, 21), *range(30, 100, 10))}
_NUMBER_WORD = re.compile(rf"(?ia)\b(?:{'|'.join(_NUMBER_WORDS)})\b")


class Support:
    def __init__(self, evidence: Evidence, asked: str, closeness: Closeness) -> None:
        self._evidence, self._asked, self._closeness = evidence, asked, closeness

    def only_leads_in(self, sentence: str) -> bool:
        """True for words such as "Yes." or "These were:", which the next sentence must bear out."""
        is_heading = sentence.rstrip("* ").endswith((":", "：")) or sentence.startswith("#")
        own = claim_terms(sentence) - claim_terms(self._asked)
        return not claim_terms(sentence) or (is_heading and len(own) <= 2)

    def lines_for(self, sentence: str, cited: Sequence[Line]) -> list[Line] | None:
        """Return the lines to cite, the model's own where they hold, or None if nothing does."""
        for name in {line.video for line in self._lines}:
            sentence = sentence.replace(name, " ").replace(name.rpartition(".")[0] or name, " ")
        if _DECLINES.search(sentence):
            return None
        cited = cited if len(cited) <= 2 * _CITED else ()  # a small model may cite every line
        named = {name for name in self._speakers if has_phrase(sentence.lower(), name.lower())}
        for name in sorted(named, key=len, reverse=True):
            sentence = re.sub(re.escape(name), " ", sentence, flags=re.IGNORECASE)
        if cited and self._holds(sentence, cited, _ENOUGH_IF_CITED):
            found = [line for line in cited if self._bears_on(sentence, line)] or list(cited)
        elif not self._holds(sentence, found := self._by_terms(sentence, named), _ENOUGH):
            found = self._translated(sentence, cited) or []
        return found if found and _is_attributed(named, found) else None

    @cached_property
    def _speakers(self) -> set[str]:
        return {line.speaker for line in self._lines} - {""}

    @cached_property
    def _lines(self) -> dict[Line, set[str]]:
        return {line: claim_terms(line.text) for line in self._evidence.lines}

    @cached_property
    def _spread(self) -> Counter[str]:
        return Counter(term for each in self._lines.values() for term in each)

    @cached_property
    def _headings(self) -> str:
        return "\n".join(self._evidence.headings)

    @cached_property
    def _anywhere(self) -> Sources:
        return Sources([[line.labelled for line in self._lines], [self._headings]])

    def _weight(self, terms: set[str]) -> float:
        """A term that most lines have says little about where a sentence comes from."""
        return sum(1 / math.log2(2 + max(self._spread[term], 1) / 2) for term in terms)

    def _stretch(self, line: Line) -> list[Line]:
        """Return the line and those around it. A summary's are the video's other summaries."""
        is_outline = line.kind in ("overview", "scene")
        return [
            other
            for other in self._lines
            if other.video_id == line.video_id
            and (other.kind in ("overview", "scene")) == is_outline
            and other.start - _NEAR_SECONDS <= line.end
            and other.end + _NEAR_SECONDS >= line.start
        ]

    def _by_terms(self, sentence: str, speakers: set[str]) -> list[Line]:
        """Return the few lines, from the best stretches, that have most of the sentence's terms."""
        wanted = claim_terms(sentence)
        has = {line: _shared(wanted, own) for line, own in self._lines.items()}
        # Of equally good ones the first wins, and speech gives a closer time than a summary does.
        matching = sorted(filter(has.get, has), key=lambda line: line.kind != "said")
        stretches = list(map(self._stretch, matching))
        left, near = set(wanted), list[Line]()
        for _ in range(_STRETCHES if stretches else 0):
            best = max(
                stretches, key=lambda s: self._weight(left & set().union(*map(has.__getitem__, s)))
            )
            # One more word that happens to be elsewhere is no support.
            if len(new := left & set().union(*map(has.__getitem__, best))) > bool(near):
                left, near = left - new, near + best
        left, found = set(wanted), list[Line]()
        while near and len(found) < _CITED:
            line = max(
                near,
                key=lambda x: (
                    self._weight(has[x] & left) * (1 + (x.speaker in speakers)),
                    len(has[x]),
                    x.start - x.end,
                ),
            )
            if len(has[line] & left) <= bool(found):
                break
            left, found = left - has[line], [*found, line]
        return found

    def _bears_on(self, sentence: str, line: Line) -> bool:
        return bool(_shared(claim_terms(sentence), self._lines[line]))

    def _holds(self, sentence: str, lines: Sequence[Line], enough: float) -> bool:
        near = list(dict.fromkeys(other for line in lines for other in self._stretch(line)))
        wanted, asked = claim_terms(_CLOCK.sub(" ", sentence)), claim_terms(self._asked)
        in_lines = _shared(wanted or asked, set().union(*map(self._lines.__getitem__, near)))
        # What the question has given is not the model's claim, unless that is all it says.
        claimed = wanted - asked or wanted or asked
        found = (in_lines | _shared(claimed, claim_terms(self._headings))) & claimed
        if not claimed or self._weight(found) < enough * self._weight(claimed):
            return False
        text = " ".join(line.text for line in near)
        return (
            all(self._anywhere.name(name) for name in _NAME.findall(sentence))
            and self._has_premise(wanted & asked)
            and self._has_figures(sentence, near)
            and not _contradicts(sentence, text)
        )

    def _has_premise(self, repeated: set[str]) -> bool:
        """False if a sentence restates a long question, of which the evidence has little."""
        known = _shared(repeated, {*self._spread, *claim_terms(self._headings)})
        return len(repeated - known) < max(_LONG_PREMISE, len(known) + 1)

    def _has_figures(self, sentence: str, lines: Sequence[Line]) -> bool:
        """True if the lines have the sentence's numbers, and speak of its times or lie at them."""
        text = " ".join([*(line.text for line in lines), self._headings])
        times = (seconds(time) for time in _CLOCK.findall(sentence) if time not in text)
        if not all(any(x.start - 5 <= time <= x.end + 5 for x in lines) for time in times):
            return False
        said, known = f" {' '.join(terms(text))} ", set(_numbers(text))
        return all(
            number in known
            or any(f" {' '.join(terms(form))} " in said for form in _in_words(number))
            for number in _numbers(_CLOCK.sub(" ", sentence))
        )

    def _translated(self, sentence: str, cited: Sequence[Line]) -> list[Line] | None:
        """Return the line in another language that means most nearly the same, if it is near."""
        language = language_of(f"{self._asked} {sentence} " * 4)
        theirs = language_of(" ".join(line.text for line in self._lines) * 4)
        differs = bool(language and theirs and language != theirs)
        lines = [x for x in cited or self._lines if differs or script(x.text) != script(sentence)]
        closeness = self._closeness(sentence, [line.text for line in lines]) if lines else []
        ranked = sorted(zip(closeness, lines, strict=True), key=lambda pair: -pair[0])
        found = [line for score, line in ranked[: len(cited) or 1] if score >= _TRANSLATED]
        near = [other for line in found for other in self._stretch(line)]
        return found if found and self._has_figures(sentence, near) else None


def _is_attributed(speakers: set[str], lines: Sequence[Line]) -> bool:
    """False if a sentence names speakers, and its lines are neither theirs nor about them."""
    if not speakers or not all(line.speaker for line in lines):
        return True
    said = set(content_terms(" ".join(line.text for line in lines)))
    is_spoken_of = any(len(word) > 2 and word in said for name in speakers for word in terms(name))
    return is_spoken_of or any(line.speaker in speakers for line in lines)


def claim_terms(text: str) -> set[str]:
    """Return the stems that carry a claim, with "fifty" as 50 and "colour" as "color"."""
    text = re.sub(r"['’]s\b|_", " ", _NEGATION.sub(" ", text) if text.isascii() else text)
    text = _NUMBER_WORD.sub(lambda word: _NUMBER_WORDS[word[0].lower()], text)
    return set(stems(re.sub(r"(?<=\w{3})our", "or", text))) - _REPORTING


def _shared(wanted: set[str], known: set[str]) -> set[str]:
    """Return the wanted stems that are known, or nearly so, as "warm" is by "warmth"."""
    starts = {term[:4]: None for term in wanted}
    alike = [term for term in known if term[:4] in starts and len(term) >= 4]
    return {
        term
        for term in wanted
        if term in known
        or (len(term) >= 4 and any(term.startswith(x) or x.startswith(term) for x in alike))
    }


def _numbers(text: str) -> Iterator[str]:
    yield from (
        n.lstrip("0") or "0" for n in re.findall(r"\d+", re.sub(r"(?<=\d),(?=\d{3})", "", text))
    )
    yield from (_NUMBER_WORDS[word] for word in terms(text) if word in _NUMBER_WORDS)


def _in_words(number: str) -> list[str]:
    if len(number) > 12:
        return []
    forms = [num2words(int(number), to=kind) for kind in ("cardinal", "ordinal", "year")]
    return [*forms, forms[0].replace(" and ", " "), forms[0].removeprefix("one ")]


def _contradicts(sentence: str, text: str) -> bool:
    """True if only the sentence denies anything, or it states just what the text always denies."""
    if _NEGATION.search(sentence):
        return not (_NEGATION.search(text) or _DOUBT.search(text))
    if _DOUBT.search(sentence):
        return False
    clauses = (re.split("[.,;?!，。]", text[x.end() :][:60])[0] for x in _NEGATION.finditer(text))
    denied = Counter(
        term for clause in clauses for term in [t for t in stems(clause) if t not in _REPORTING][:1]
    )
    said = Counter(stems(text))
    return any(denied[term] == said[term] > 0 for term in claim_terms(sentence))

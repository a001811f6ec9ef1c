"""Passes on a streamed reply a sentence at a time, each with the evidence that supports it."""

import re
from collections.abc import Callable, Sequence

from vtgraph.answer.citations import Checker, Evidence, Mark, gap_after
from vtgraph.answer.lines import Line
from vtgraph.answer.support import Support
from vtgraph.tree.speech import SENTENCE_END

_CODE = re.compile(r"```.*?(?:```|$)|`[^`\n]*`?", re.DOTALL)
_ITEM_NUMBER = re.compile(r"(?m)^[\s#*]*\d+[.)]")
_NEXT_START = re.compile(rf"(?:{SENTENCE_END.pattern}|\n)\s*+(?=[^\s.。])")
_CONNECTIVE = re.compile(r"^(?:Additionally|However|Also|Furthermore|Moreover|Finally), (\w)")
_ENDING = re.compile(r"[.!?。！？]*\s*$")


class SentenceChecker:
    """A sentence that nothing supports is left out. One that cites nothing is given citations."""

    def __init__(self, evidence: Evidence, support: Support, emit: Callable[[str], object]) -> None:
        self._support, self._emit = support, emit
        self._checker = Checker(evidence, lambda _: None)
        self._done, self._waiting = 0, ""
        self.text = ""
        self.cited: list[Line] = []
        self.unsupported: list[str] = []
        self.has_claims = False

    @property
    def rejected(self) -> list[str]:
        return self._checker.rejected

    def say(self, text: str) -> None:
        """Pass on words that need no check."""
        self.text += text
        self._emit(text)

    def feed(self, piece: str) -> None:
        self._checker.feed(piece)
        while start := _NEXT_START.search(self._masked()):
            self._pass(self._done + start.end())

    def close(self) -> None:
        self._checker.close()
        self.feed("")
        self._pass(len(self._checker.text))

    def _masked(self) -> str:
        """Return the text that is left, with all hidden that has no bearing on sentence ends."""
        text = self._checker.text[self._done :]
        for pattern in (_CODE, _ITEM_NUMBER):
            text = pattern.sub(lambda found: "x" * len(found[0]), text)
        for start, end, _ in self._marks(len(self._checker.text)):
            text = text[:start] + " " * (end - start) + text[end:]
        return text

    def _marks(self, end: int) -> list[Mark]:
        """Return the citations from what is done up to `end`, placed from there."""
        own = (mark for mark in self._checker.marks if self._done <= mark.start < end)
        return [Mark(start - self._done, stop - self._done, lines) for start, stop, lines in own]

    def _pass(self, end: int) -> None:
        text, marks = self._checker.text[self._done : end], self._marks(end)
        self._done = end
        plain = _rewritten(text, marks, lambda _: "")
        sentence, space = plain.strip(), plain[len(plain.rstrip()) :]
        claim = _ITEM_NUMBER.sub("", sentence)
        cited = [line for mark in marks for line in mark.lines]
        if not cited and self._support.only_leads_in(claim):
            self._waiting += plain
            return
        if (lines := self._support.lines_for(claim, cited)) is None:
            self.unsupported.append(sentence)
            self._waiting = self._waiting.removesuffix(self._waiting.lstrip())
            return
        text = _rewritten(text, marks, lambda m: self._numbers([x for x in m.lines if x in lines]))
        text = text.rstrip()
        if more := [line for line in lines if line not in cited]:
            place = len(_ENDING.sub("", text, count=1))
            before = "\n" if text.endswith("```") else " "
            text = f"{text[:place]}{before}{self._numbers(more)}{text[place:]}"
        if not self.has_claims:  # what it follows on from was left out
            text = _CONNECTIVE.sub(lambda found: found[1].upper(), text)
        self.has_claims = True
        self.say(self._waiting + text)
        self._waiting = space

    def _numbers(self, lines: Sequence[Line]) -> str:
        self.cited += [line for line in lines if line not in self.cited]
        return "".join(f"[{self.cited.index(line) + 1}]" for line in lines)


def _rewritten(text: str, marks: Sequence[Mark], numbers: Callable[[Mark], str]) -> str:
    result, done = "", 0
    for mark in marks:
        result += text[done : mark.start]
        space = text[mark.start : mark.end].partition("[")[0]
        result += space + kept if (kept := numbers(mark)) else gap_after(result)
        done = mark.end
    return result + text[done:]

"""The evidence that a model was given, and the check of each citation in its reply against it."""

import re
from collections.abc import Callable, Iterable
from typing import NamedTuple

from vtgraph.answer.lines import Entry, Line, rendered
from vtgraph.text import script, terms
from vtgraph.times import seconds

_OPENERS = {"[": "]", "【": "】", "(": ")", "（": "）"}
_LONGEST_MARK = 200
_LABEL = re.compile(r"(?i)\be(\d{1,6})(?:\s*[-–]\s*e?(\d{1,6}))?\b")
_BETWEEN = r"[\s,;，、；&^#†:–-]|and|see|sources?|refs?"
_ONLY_ANCHORS = re.compile(rf"(?i)(?:{_BETWEEN})*+(?:[ecs]\d+(?:{_BETWEEN}|\d)*+)+")
_ONLY_NUMBERS = re.compile(rf"(?i)(?:{_BETWEEN})*+(?:\d+(?:{_BETWEEN})*+)+")
_TIME = re.compile(r"\d+(?::[0-5]\d){1,2}")
_FILE = re.compile(r"(?i)\w\.(?:mp[34g]|m4[av]|mo?kv|mov|webm|avi|og[gv]|wav|flac|srt|vtt|ts)\b")
_QUOTATION = re.compile(r"[\"“「]([^\"“”「」\n]{12,})[\"”」][\s.,;。，]*(?:\[\d+\]\s*)*$")


class Evidence:
    """The lines that the model has seen. Each gets a label, as in [e7], when it is first shown."""

    def __init__(self) -> None:
        self.lines: list[Line] = []
        self.headings: list[str] = []
        """What it has seen that stands for no span, such as videos' names and counts."""
        self._numbers: dict[Line, int] = {}

    def show(self, rows: Iterable[Entry]) -> str:
        rows = list(rows)
        self.headings += [row for row in rows if isinstance(row, str)]
        return rendered(rows, self._label)

    def _label(self, line: Line) -> str:
        if line not in self._numbers:
            self.lines.append(line)
            self._numbers[line] = len(self.lines)
        return f"[e{self._numbers[line]}] "

    def named_by(self, mark: str) -> list[Line]:
        """Return the lines that a citation names by their labels, or else by a video and a time."""
        numbers = [
            number
            for first, last in _LABEL.findall(mark)
            for number in range(int(first), min(int(last or first), int(first) + 5) + 1)
        ]
        if numbers:
            return [self.lines[n - 1] for n in numbers if 1 <= n <= len(self.lines)]
        if not (time := _TIME.search(mark)):
            return []
        video = mark[: time.start()].removesuffix("at ").strip(" ,@\"'")
        there = [
            line
            for line in self.lines
            if line.video == video
            and line.kind not in ("scene", "overview")
            and int(line.start) <= seconds(time[0]) <= line.end
        ]
        is_one_video = len({line.video_id for line in there}) == 1
        return [min(there, key=lambda line: line.end - line.start)] if is_one_video else []

    def holds(self, quotation: str, line: Line) -> bool:
        """True if the quotation's words are in the line or next to it, or it is a translation."""
        near = [
            other.text
            for other in self.lines
            if other.video_id == line.video_id
            and other.start <= line.end + 1
            and other.end >= line.start - 1
        ]
        words, known = terms(quotation), set(terms(" ".join(near)))
        is_found = sum(word in known for word in words) >= 0.7 * len(words)
        return is_found or script(quotation) != script(line.text)


class Mark(NamedTuple):
    """Where a citation stands in a text, with the space before it, and the lines that it names."""

    start: int
    end: int
    lines: list[Line]


def gap_after(text: str) -> str:
    """Return what must stand for a citation that is left out, lest its two sides form another."""
    return "…" if re.search(r"[\[【(（][^\]】)）\n]*$", text[-_LONGEST_MARK:]) else ""


class Checker:
    """A filter that passes on a streamed reply with only the citations that the evidence supports.

    Those citations become [1], [2] and so on. Whatever else looks like a citation is left out.
    """

    def __init__(self, evidence: Evidence, emit: Callable[[str], object]) -> None:
        self._evidence, self._emit = evidence, emit
        self._held = ""
        self.text = ""
        self.cited: list[Line] = []
        self.marks: list[Mark] = []
        self.rejected: list[str] = []

    def feed(self, piece: str, *, is_last: bool = False) -> None:
        self._held += piece
        before = len(self.text)
        self._advance(is_last=is_last)
        if self.text[before:]:
            self._emit(self.text[before:])

    def close(self) -> None:
        self.feed("", is_last=True)

    def _advance(self, *, is_last: bool) -> None:
        while opening := re.search(r"[\[【(（]", self._held):
            self._pass(len(self._held[: opening.start()].rstrip()))
            space, rest = re.split(r"(?=\S)", self._held, maxsplit=1)
            mark = re.match(r"[^\[【\n]*?" + re.escape(_OPENERS[rest[0]]), rest[1:_LONGEST_MARK])
            is_open = len(rest) < _LONGEST_MARK and not re.search(r"[\[【\n]", rest[1:])
            if not mark and is_open and not is_last:
                return
            inside = mark[0][:-1] if mark else rest[1:] if is_open else ""
            if not self._is_citation(rest[0], inside.strip(), is_joined=not space):
                self._pass(len(space) + 1)
                continue
            self._held = rest[len(inside) + 2 :]
            if lines := self._cite(inside.strip()):
                start, numbers = len(self.text), (f"[{self.cited.index(x) + 1}]" for x in lines)
                self.text += space * bool(self.text) + "".join(numbers)
                self.marks.append(Mark(start, len(self.text), lines))
            else:
                self.text += gap_after(self.text)
        self._pass(len(self._held.rstrip()))  # a space may turn out to belong to a citation

    def _pass(self, length: int) -> None:
        passed, self._held = self._held[:length], self._held[length:]
        self.text += passed if self.text else passed.lstrip()

    def _is_citation(self, opener: str, inside: str, *, is_joined: bool) -> bool:
        has_place = _TIME.search(inside) and _FILE.search(inside)
        last_line = self.text.rpartition("\n")[2]
        if self.text.count("```") % 2 or last_line.replace("```", "").count("`") % 2:  # in code
            return bool(has_place)
        if opener in "(（":
            return bool(has_place or (_ONLY_ANCHORS.fullmatch(inside) and re.match(r"e\d", inside)))
        if is_joined and (word := re.search(r"\w+$", self.text[-40:])):  # as in items[3]
            written = f"{word[0]}[{inside}]"
            if any(written in line.text for line in self._evidence.lines):
                return False
        signs = (_LABEL, _TIME, _FILE)
        return any(sign.search(inside) for sign in signs) or any(
            only.fullmatch(inside) for only in (_ONLY_ANCHORS, _ONLY_NUMBERS)
        )

    def _cite(self, mark: str) -> list[Line]:
        lines = self._evidence.named_by(mark)
        if quotation := _QUOTATION.search(self.text[-600:]):
            lines = [line for line in lines if self._evidence.holds(quotation[1], line)]
        if not lines:
            self.rejected.append(mark)
        self.cited += [line for line in dict.fromkeys(lines) if line not in self.cited]
        return list(dict.fromkeys(lines))

"""What a question asks, as far as its wording shows: times, a summary, a count, a choice."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from string import ascii_uppercase
from typing import Self

from vtgraph.errors import UsageError
from vtgraph.search.request import MAX_QUERY_CHARACTERS
from vtgraph.text import content_terms, script, typed
from vtgraph.times import seconds

_NUMBER_WORDS = "one two three four five six seven eight nine ten".split()
_CHINESE_DIGITS = "零一二三四五六七八九"
_AMOUNT = rf"(?:\d+(?:\.\d+)?|{'|'.join(_NUMBER_WORDS)}|[{_CHINESE_DIGITS}两十]+)"
_UNIT = r"(?:(?:hour|minute|min|second|sec)s?\b|小时|分钟|分|秒钟?)"
_LENGTH = rf"(?:{_AMOUNT}[ -]?{_UNIT}(?: ?(?:and )?{_AMOUNT} ?{_UNIT})*)"
_CLOCK = r"(?<![\d:])\d{1,3}(?::[0-5]\d){1,2}(?![\d:])"
_TIMES = re.compile(
    rf"(?P<clock>{_CLOCK})(?:\s*(?:-|–|to|and|until|到|至)\s*(?P<until>{_CLOCK}))?"
    rf"|(?:\b(?P<edge>first|last|final) |(?P<edge_zh>前|开头|最后))"
    rf"(?P<edge_length>{_LENGTH}|minute\b)"
    rf"|\b(?:minutes?|min) (?P<minute>{_AMOUNT})"
    rf"(?: ?(?:-|–|to|and) ?(?:minute )?(?P<to_minute>{_AMOUNT}))?\b"
    rf"|\b(?P<ordinal>\d+)(?:st|nd|rd|th) minute\b"
    rf"|(?:\b(?:at|around|after|near)(?: the| about| around)? |第|在)"
    rf"(?P<offset>{_LENGTH})(?: mark| in\b)?"
    rf"|(?P<into>{_LENGTH})(?: in(?:to)?\b(?! (?:a|an)\b)| mark\b|处|的时候|时|左右)"
    r"|\b(?:at|in|near|towards?) the (?:very )?(?P<side>beginning|start|end)\b"
    r"(?! of (?!(?:the|this|that) (?:video|talk|lecture|meeting|film|clip|recording)|\S+\.\w{3}))"
    r"|(?P<side_zh>开头|结尾)",
    re.IGNORECASE,
)
_SUMMARY = re.compile(
    r"(?i)\b(?:summar\w+|sum up|overview|recap|outline|tl;?dr|(?:main|key) (?:point|idea|topic|"
    r"takeaway)s?)\b|\bwhat(?:'s| is| are| was)\b.{1,80}\babout\W*$|\bwhat happens in\b"
    r"|\bwhat(?:'s| is| was) (?:in|covered in)\b|\bwhat (?:does|do|did)\b.{1,80}\bcover\W*$"
    r"|总结|概括|摘要|主要内容|大意|讲了什么|讲什么|关于什么"
)
_COMPARISON = re.compile(
    r"(?i)\b(?:compar\w+|differ\w*|contrast|in common|versus)\b|比较|区别|不同"
)
_FIRST = re.compile(
    r"(?i)\b(?:where|when|which \w+)\b.{0,80}?\b(?:first (?:explain|introduc|mention|defin|discuss"
    r"|cover|br\w+ up|c[oa]mes? up|talk)\w*|(?:explain|introduc|mention|defin|discuss)\w*\b.{0,60}"
    r"\b(?:for the first time|first\W*$))|(?:第一次|首次|最早).{0,6}(?:讲|提到|解释|介绍)"
)
_FIRST_WORDS = re.compile(
    r"(?i)\b(?:first|time|up|c[oa]mes?|brought|(?:introduc|mention|defin|talk)\w*)\b"
    r"|第一次|首次|最早|提到|解释|介绍|哪里"
)
_ORDINALS = "first second third fourth fifth sixth seventh eighth ninth tenth".split()
_CHAPTER = re.compile(
    rf"(?i)\b(?:chapter|scene) (?P<number>{_AMOUNT})\b|第(?P<number_zh>{_AMOUNT})章"
    rf"|\b(?P<ordinal>{'|'.join(_ORDINALS)}|last|final) (?:chapter|scene)\b"
)
_POINTS_BACK = re.compile(
    r"(?i)\b(?:it|its|he|him|his|she|her|them)\b|\b(?:this|that|these|those|there|so)"
    r"(?:\W*$| (?:is|was|are|were|mean|work|happen|matter|first|one|differ|relate|affect|be)\w*\b)"
    r"|\b(?:is|was|does|did) (?:this|that)\b(?! (?:video|talk|lecture|meeting|film|clip))"
    r"|[它他她]|[这那][个些样]"
)
_GOES_ON = re.compile(r"(?i)^\W*(?:and|but|so|then|also|(?:what|how) about)\b|呢\W*$")
_FILLER = frozenset(
    """video videos talk lecture meeting film clip recording whole entire please give happens happen
    happening shown show shows screen slide seen see says saying discussed discussion discuss main
    key points point topic topics idea ideas takeaways summary summarize summarise overview recap
    outline brief briefly short tell mainly going videos lectures meetings course series library
    chapter chapters scene cover covers covered sentence sentences example examples else explain
    explained detail details elaborate exactly next matter important""".split()
)
_CHINESE_FILLER = re.compile(
    "视频|一下|这个|这段|内容|屏幕|画面|幻灯片|显示|什么|发生|说|讲|[的了请上是有时在]"
)
_HOW_OFTEN = re.compile(r"(?i)how (?:many times|often)\b|(?:几|多少)次")
_MEASURE = re.compile(
    r"(?i)\bhow (?:many|often|fast|tall|high|wide|big|far|heavy|old)\b|^count\b|\bnumber of\b"
    r"|多少|几[个辆只人次]"
)
_QUOTED = re.compile(r"(?<![A-Za-z])[\"“'‘「](.+?)[\"”'’」](?![A-Za-z])")
_AS_WORDS = re.compile(
    r"(?i)\bthe (?:word|phrase|term|name) (.+?)"
    r"(?: (?:get |is |was )?(?:said|mentioned|used|shown|spoken|appear|occur|come up)\b| in |\W*$)"
)
_SAID = re.compile(
    r"(?i)\b(?:say|mention)s? (?P<object>.+?)(?: in (?:the|this|that|\S+\.\w{3}).*)?\W*$"
    r"|\b(?:is|are|was|were|does|do|did) (?P<subject>.+?) (?:said|mentioned|come up)\b"
)
_OCCURS = re.compile(
    r"(?i)\b(?:says?|said|mention\w*|use[sd]?|shown?|shows|spoken|appears?|occurs?|comes? up)\b"
    r"|说|讲|提到|提及|出现"
)
_ADVICE = re.compile(
    r"(?i)\b(?:should\w*|must|ought|can|could|(?:needs?|have|has) to|(?:do|would) (?:i|you|we))\b"
    r"|应该|需要|要|建议"
)
_CLAUSE = re.compile(r"(?i)^(?:that|to|if|whether)\s|\s(?:is|are|was|were|needs?|will)\s")
_LONGEST_UNQUOTED = 4
_OPTION = re.compile(r"(?:^|(?<=\s))[(（]?([A-Z])[.)）:：、]\s*")
_MOST_TERMS_BACK = 3
_EDGE_SECONDS = 60
_MAX_CHARACTERS = MAX_QUERY_CHARACTERS // 2


@dataclass(frozen=True)
class Question:
    text: str
    """The question without its options."""
    options: tuple[str, ...] = ()
    """The options without their letters."""

    @classmethod
    def parse(cls, text: str, options: Sequence[str] = ()) -> Self:
        """Return the question, with the options that are given or that its text lists."""
        if not (text := typed(text)):
            raise UsageError("The question is empty.")
        if len(text) + sum(map(len, options)) > _MAX_CHARACTERS:
            raise UsageError(f"A question can have {_MAX_CHARACTERS:,} characters at most.")
        if isinstance(options, str) or not (len(options) == 0 or 2 <= len(options) <= 26):
            raise UsageError("A choice needs a list of 2 to 26 options.")
        if options:
            marks = [_OPTION.match(option.strip()) for option in options]
            if [mark and mark[1] for mark in marks] == list(ascii_uppercase[: len(options)]):
                options = [_OPTION.sub("", option.strip(), count=1) for option in options]
            return cls(text, tuple(map(typed, options)))
        marks_in_text: list[re.Match[str]] = []
        for mark in _OPTION.finditer(text):
            is_next = mark[1] == ascii_uppercase[len(marks_in_text) % 26]
            if is_next and (marks_in_text or re.search(r"[\n?？:：]\s*$", text[: mark.start()])):
                marks_in_text.append(mark)
        if len(marks_in_text) < 2:
            return cls(text)
        ends = [*(mark.start() for mark in marks_in_text[1:]), len(text)]
        found = (text[m.end() : end].strip() for m, end in zip(marks_in_text, ends, strict=True))
        return cls(text[: marks_in_text[0].start()].strip(), tuple(found))

    @property
    def lettered(self) -> dict[str, str]:
        return dict(zip(ascii_uppercase, self.options, strict=False))

    @property
    def is_chinese(self) -> bool:
        return script(self.text) == "CJK"

    @property
    def wants_summary(self) -> bool:
        return bool(_SUMMARY.search(self.text))

    @property
    def wants_comparison(self) -> bool:
        return bool(_COMPARISON.search(self.text))

    @property
    def wants_first(self) -> bool:
        """True if it asks where something is first explained or mentioned."""
        return bool(_FIRST.search(self.text[:500]))

    @property
    def chapter(self) -> int | None:
        """Return the place of the chapter that the question numbers. The last one's is -1."""
        if not (found := _CHAPTER.search(self.text)):
            return None
        if word := (found["ordinal"] or "").lower():
            return _ORDINALS.index(word) if word in _ORDINALS else -1
        return max(int(_amount(found["number"] or found["number_zh"])) - 1, 0)

    @property
    def points_back(self) -> bool:
        """True if it cannot be understood without what was asked before."""
        subject = self.subject()
        if self.wants_summary or self.names_a_time:
            return False
        return not subject or (
            len(subject) <= _MOST_TERMS_BACK and bool(_POINTS_BACK.search(self.text))
        )

    @property
    def may_go_on(self) -> bool:
        """True if it is so short, or begins so, that it is likely to be on the same subject."""
        return bool(_GOES_ON.search(self.text)) or len(self.subject()) < 2

    @property
    def counted(self) -> str | None:
        """Return the phrase to count, or None, as for a question on how often to do something."""
        text = self.text[:500]
        if not (asked := _HOW_OFTEN.search(text)):
            return None
        quoted = _QUOTED.search(text)
        frame = _QUOTED.sub(" ", text)
        if _ADVICE.search(frame) or not _OCCURS.search(frame):
            return None
        if literal := quoted or _AS_WORDS.search(text, asked.end()):
            return literal[1]
        found = _SAID.search(text, asked.end())
        phrase = found["object"] or found["subject"] if found else ""
        is_phrase = 0 < len(phrase.split()) <= _LONGEST_UNQUOTED and not _CLAUSE.search(phrase)
        return phrase if is_phrase else None

    @property
    def wants_a_measure(self) -> bool:
        """True if it asks how many things there are, or how often, fast or large something is."""
        return bool(_MEASURE.search(self.text[:500])) and not self.counted

    @property
    def quotes_what_it_counts(self) -> bool:
        """True if quotation marks, or "the word", show that the very words are meant."""
        return bool(_QUOTED.search(self.text[:500]) or _AS_WORDS.search(self.text[:500]))

    def times(self, duration: float) -> list[tuple[float, float]]:
        """Return the spans that the question names, in a video of this length."""
        spans = (_span(found, duration) for found in _TIMES.finditer(self.text))
        return [(max(a, 0), min(b, duration)) for a, b in spans if a <= duration and a <= b]

    @property
    def names_a_time(self) -> bool:
        return bool(_TIMES.search(self.text))

    def subject(self, without: Sequence[str] = ()) -> list[str]:
        """Return the question's terms, less those that say only where to look or how to answer."""
        text = self.text
        for name in without:
            text = re.sub(re.escape(name), " ", text, flags=re.IGNORECASE)
        text = _SUMMARY.sub(lambda found: found[0] * found[0].isascii(), _TIMES.sub(" ", text))
        text = _COMPARISON.sub(" ", _CHAPTER.sub(" ", text))
        if self.wants_first:
            text = _FIRST_WORDS.sub(" ", text)
        return [t for t in content_terms(_CHINESE_FILLER.sub(" ", text)) if t not in _FILLER]


def _span(found: re.Match[str], duration: float) -> tuple[float, float]:
    if found["clock"]:
        return seconds(found["clock"]), seconds(found["until"] or found["clock"])
    if found["minute"]:
        return 60 * _amount(found["minute"]), 60 * _amount(found["to_minute"] or found["minute"])
    if found["ordinal"]:
        return 60 * (int(found["ordinal"]) - 1), 60 * int(found["ordinal"])
    if offset := found["offset"] or found["into"]:
        return _length(offset), _length(offset)
    if side := found["edge"] or found["edge_zh"]:
        length = _length(found["edge_length"]) or 60
        is_end = side.lower() not in ("first", "前", "开头")
    else:
        length = min(_EDGE_SECONDS, duration / 4)
        is_end = (found["side"] or found["side_zh"]).lower() in ("end", "结尾")
    return (duration - length, duration) if is_end else (0, length)


def _length(text: str) -> float:
    units = {"h": 3600, "小": 3600, "m": 60, "分": 60}
    parts = re.findall(rf"({_AMOUNT})[ -]?({_UNIT})", text.lower())
    return sum(_amount(amount) * units.get(unit[0], 1) for amount, unit in parts)


def _amount(text: str) -> float:
    if text[0].isdecimal():
        return float(text)
    if text.isascii():
        return _NUMBER_WORDS.index(text.lower()) + 1
    tens, ten, ones = text.replace("两", "二").rpartition("十")
    digit = _CHINESE_DIGITS.find
    return 10 * digit(tens[-1:] or "一") * bool(ten) + digit(ones[-1:] or "零")

"""The proper names and noun phrases of a sentence, in English and Chinese, from word lists."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from typing import Any, NamedTuple

from vtgraph.text import UNSPACED, content_terms
from vtgraph.tree.entities import UNTYPED

_LETTERS = rf"[^\W_{UNSPACED}]+"
_TITLES = "Mr|Mrs|Ms|Dr|Prof|Hon|Professor|Doctor|Sir|President|Senator"
_TOKEN = re.compile(
    rf"\b(?:{_TITLES})\b\.?|(?:[A-Z]\.){{2,}}|{_LETTERS}(?:(?:[-_'’]|\.(?=\d)){_LETTERS})*[+#]*|\S"
)
_NOISE = re.compile(r"\{\w+\}|\[[^\]]{1,40}\]")  # as in [Music]
_UNSPACED_RUN = re.compile(f"[{UNSPACED}]+")
_TYPES = {
    "person": re.compile(rf"^(?:{_TITLES})\b"),
    "organisation": re.compile(
        r"\b(?:University|College|Institute|School|Committee|Commission|Council|Government|Agency"
        r"|Department|Ministry|Union|Party|Bank|Foundation|Association|Assembly|Inc|Ltd|Corp)\b"
    ),
    "place": re.compile(r"\b(?:Street|River|City|Island|Mount|Lake|Ocean|Sea|County|Park|Bay)\b"),
}
_CHINESE_TYPES = {"nr": "person", "nrt": "person", "ns": "place", "nt": "organisation"}
_VAGUE = frozenset(
    """anything area bit case couple day end everything example fact half hand hour idea issue lot
    matter minute moment month nothing number ones part people percent piece place point problem
    question reason second sense side someone something stuff term thanks thing time today
    tomorrow type use million way week year yesterday everybody everyone somebody anybody
    anyone kind sort guy folk introduction conclusion overview summary topic lecture video chapter
    slide class course meeting discussion okay kay yep yup yeah nope alright mmm hmm huh
    东西 事情 时候 问题 大家 地方 方面 情况 时间 部分 样子 感觉 例子 意思""".split()
)
_ROLE = re.compile(
    r"^(?:host|guest|chair|student|teacher|professor|narrator|interviewer|interviewee|moderator"
    r"|audience|speaker|presenter|manager|designer|engineer|man|woman|all|unknown|主持人|老师|学生)s?$"
)
_WORN = re.compile(
    r"(?:shirt|top|blouse|sweater|hoodie|jacket|coat|suit|tie|dress|skirt|jeans|pants|trousers|short"
    r"|vest|hat|cap|shoe|glasses|hair|beard|mustache|outfit|clothing|clothes|collar|necklace)s?$"
)
_MENU = frozenset(
    """file edit view insert format tools window help home search terminal tabs bookmarks history
    settings options menu share layout review design activities applications places save open close
    new run debug selection go""".split()
)
_REFERENCE_WORDS, _KEYNESS = 1.1e6, 20
"""The size of the text that TextBlob counted words in, and how much oftener a key term is said."""
_BEFORE_A_VERB = frozenset("i we you they he she can could will would should must may".split())
_CLASSIFYING = re.compile(r"(?:al|ic|ar|ary|ive|ised|ized|ient)$")
_NOT_CLASSIFYING = frozenset(
    """actual additional basic final general initial particular real several similar special
    specific typical usual clear dear near original normal total expensive""".split()
)


class Phrase(NamedTuple):
    text: str
    type: str

    @property
    def is_name(self) -> bool:
        return self.type != "concept"


class PhraseFinder:
    """Finds phrases in one video's sentences. A capital counts if the word mostly has it there."""

    def __init__(self, texts: Iterable[str], language: str | None) -> None:
        self._has_terms = (language or "en")[:2] in ("en", "zh")
        self._uses: Counter[str] = Counter()
        for text in texts:
            if not _is_all_capitals(text):
                tokens = _tokens(text)
                self._uses.update(
                    t for i, t in enumerate(tokens) if not _starts_sentence(tokens, i)
                )

    def phrases(self, text: str) -> list[Phrase]:
        found = list(_chinese(text)) if _UNSPACED_RUN.search(text) else []
        tokens = _tokens(text.lower() if _is_all_capitals(text) else text)
        tags = _tags(tokens)
        for i, token in enumerate(tokens):
            if self._is_proper(tokens, tags, i):
                tags[i] = "NAME" + tags[i].removeprefix("NNP")
            elif i and tags[i - 1].startswith("NAME") and _continues_name(tokens, i):
                tags[i] = "NAME"
            elif not content_terms(token) or not token[0].isalpha() or re.search("['’]", token):
                tags[i] = "DT" if tags[i] in ("DT", "PRP$") else "-"
            elif i and tokens[i - 1].lower() in _BEFORE_A_VERB:
                tags[i] = "VB"
            elif not token.islower():
                tags[i] = _tags([token.lower()])[0]
        position = 0
        for is_name, run in groupby(tags, lambda tag: tag.startswith("NAME")):
            start, position = position, position + len(list(run))
            if is_name:
                found += _name(tokens, tags, start, position)
            elif self._has_terms:
                found += _terms(tokens[start:position], tags[start:position])
        return found

    def _is_proper(self, tokens: Sequence[str], tags: Sequence[str], i: int) -> bool:
        token = re.sub("['’]s$", "", tokens[i])
        if token.islower() or not token[0].isalpha() or _UNSPACED_RUN.match(token):
            return False
        if not any(map(str.isupper, token)) or not content_terms(token) or tags[i] == "UH":
            return False
        if any(c.isupper() or c.isdigit() for c in token[1:]) or _TYPES["person"].match(token):
            return True
        if not _starts_sentence(tokens, i) or _is_speaker(tokens, i):
            return True
        goes_on = any(word.istitle() and content_terms(word) for word in tokens[i + 1 : i + 2])
        if goes_on and tags[i].startswith(("NNP", "JJ")):
            return True
        if self._uses[token] != self._uses[token.lower()]:
            return self._uses[token] > self._uses[token.lower()]
        return tags[i].startswith("NNP") and token.lower() not in _parser().lexicon


def _is_all_capitals(text: str) -> bool:
    return text.isupper() and len(re.findall("[A-Z]{2,}", text)) > 2


def _tokens(text: str) -> list[str]:
    return _TOKEN.findall(_UNSPACED_RUN.sub(" , ", _NOISE.sub(" ", text)))


def _parser() -> Any:
    from textblob.en import parser

    return parser


def _tags(tokens: Sequence[str]) -> list[str]:
    return [tag for _, tag in _parser().find_tags(list(tokens))]


def _starts_sentence(tokens: Sequence[str], i: int) -> bool:
    return i == 0 or tokens[i - 1] in '.!?:"“-–—>♪…'


def _is_speaker(tokens: Sequence[str], i: int) -> bool:
    """True if token `i` is part of a speaker's label, such as "Ann Lee:", at the start."""
    colon = tokens.index(":") if ":" in tokens[:6] else 0
    return i < colon and all(token[0].isupper() for token in tokens[:colon])


def _continues_name(tokens: Sequence[str], i: int) -> bool:
    """True if token `i` continues a name, as in Bank of England and Apollo 11."""
    if tokens[i] == "of":
        return i + 1 < len(tokens) and tokens[i + 1].istitle() and tokens[i + 1] != "I"
    return bool(re.fullmatch(r"\d{1,2}(?:\.\d+)?", tokens[i]))


def _name(tokens: Sequence[str], tags: Sequence[str], start: int, end: int) -> list[Phrase]:
    text = re.sub(r"['’]s$| of$", "", " ".join(tokens[start:end]))
    if len(text) < 2 or end - start > 6 or re.fullmatch(rf"(?:{_TITLES})\.?", text):
        return []
    if end - start == 1 and tags[start] in ("NAMEJJ", "NAMEUH") and text.istitle():
        return []  # an adjective such as Canadian
    kind = next((kind for kind, sign in _TYPES.items() if sign.search(text)), UNTYPED)
    if kind == UNTYPED and (_is_speaker(tokens, start) or "NAME-PERS" in tags[start:end]):
        kind = "person"
    return [Phrase(text, "place" if tags[start:end] == ["NAME-LOC"] else kind)]


def _terms(tokens: Sequence[str], tags: Sequence[str]) -> Iterator[Phrase]:
    """Yield runs of nouns with the adjectives that classify them, such as "neural network"."""
    letters = ""  # one for each token: noun, gerund, classifying adjective (a) or other (j)
    for i, (token, tag) in enumerate(zip(tokens, tags, strict=True)):
        word, has_object = token.lower(), tags[i + 1 : i + 2] == ["DT"]
        is_vague = word in _VAGUE or word.removesuffix("s") in _VAGUE or len(word) < 3
        if tag.startswith("NN") and not is_vague:
            letters += "n"
        elif tag == "VBG" and not has_object:
            letters += "g"
        elif tag == "JJ" and word not in _NOT_CLASSIFYING:
            letters += "a" if _CLASSIFYING.search(word) else "j"
        else:
            letters += " "
    for match in re.finditer("[aj]g(?!n)|a{0,2}n{1,3}(?:g(?!n))?|jn(?!n)", letters):
        words = [token.lower() for token in tokens[match.start() : match.end()]]
        yield Phrase(" ".join(words), "concept")
        if match[0] == "jn":  # it may be a term, or only a noun with an adjective
            yield Phrase(words[1], "concept")


def is_filler(name: str) -> bool:
    """True for a vague word such as "things", or a name with no letter."""
    word = name.lower()
    return not re.search(r"[^\W\ds]", word) or not _VAGUE.isdisjoint([word, word.removesuffix("s")])


def names_nothing(term: str) -> bool:
    """True for English words that are no noun phrase, such as "automatic" or "after the war"."""
    tags = _tags(term.split()) if term.islower() and term.isascii() else ["NN"]
    return tags[-1].startswith(("JJ", "RB", "VBN", "VBD")) or tags[0] in ("IN", "MD", "TO")


def is_role(label: str) -> bool:
    """True for a speaker's label such as "Host" or "Student B", which is no one person's name."""
    words = re.findall(r"\w+", label.lower())
    if not words or len(words[-1]) == 1 == len(words[-1].encode()) or words[-1].isdigit():
        return True
    # Names that are also words, such as Mark Hill, are short.
    is_plain = len(words[-1]) > 6 and all(word in _parser().lexicon for word in words)
    return is_plain or bool(_ROLE.search(words[-1]))


def is_worn(thing: str) -> bool:
    """True for the clothes and the hair that a captioner notes of everyone."""
    return bool(_WORN.match(thing.rpartition(" ")[2]))


def is_menu(line: str) -> bool:
    """True for a line of on-screen text that is mostly a program's menu."""
    words = re.findall(r"[A-Z]?[a-z]+", line)
    return 2 * sum(word.lower() in _MENU for word in words) > len(words)


def is_key_term(word: str, share: float) -> bool:
    """True if a word that makes up this share of the speech is far commoner there than anywhere."""
    from textblob.en import spelling

    return bool(share >= _KEYNESS * spelling.get(word, 0) / _REFERENCE_WORDS)


def is_surely_a_term(text: str) -> bool:
    """True for a compound that counts as a key term even if it is said only once."""
    if _UNSPACED_RUN.match(text):
        return len(text) >= 4
    words = text.split()
    tags = _tags(words)
    return len(words) > 1 and bool(
        tags[0] != "JJ" or tags[-1] == "VBG" or _CLASSIFYING.search(words[0])
    )


def _chinese(text: str) -> Iterator[Phrase]:
    import rjieba

    def letter(word: str, tag: str) -> str:
        if len(word) < 2 or word in _VAGUE or not _UNSPACED_RUN.match(word):
            return " "
        return "n" if tag.startswith("n") or tag in ("vn", "l", "j") else "v" if tag == "v" else " "

    words = rjieba.tag(text)
    letters = "".join(letter(word, tag) for word, tag in words)
    # A verb ends a term if it has no object, as in 机器学习.
    for match in re.finditer("n{1,2}(?:v(?!n))?", letters):
        parts = words[match.start() : match.end()]
        following = words[match.end() : match.end() + 1]
        if match[0][-1] == "v" and following and following[0][1] in ("ul", "r", "m", "n", "eng"):
            parts = parts[:-1]
        kind = _CHINESE_TYPES.get(parts[-1][1], "concept")
        yield Phrase("".join(word for word, _ in parts), kind)

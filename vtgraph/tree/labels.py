"""Speakers' labels in subtitles, such as "Ann Lee:", as against words such as "Note:"."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from itertools import pairwise

from vtgraph.text import UNSPACED, content_terms
from vtgraph.tree.speech import Cue

LONGEST_NAME = 200
_MARKS = r"(?:[-–—]|>>)"
_LABEL = re.compile(
    rf"(?:{_MARKS}\s*)?(?:\[(?P<bracketed>[^\W\d][^\]]{{0,60}})\]:"
    r"|(?P<name>[^\W_][^:：]{0,199}?) ?(?::(?=\s|$)|：))\s*"
)
_REMARK = re.compile(r"\s*(?:[(（\[].*[)）\]]|[|/,].*| [-–] .*)$")
_HEADING = re.compile(
    r"""(?ix)(?:(?:the|an?|one|another|first|second|last|next|final|key|main|quick|side|pro|fun)\ )*
    (?:note|nb|step|tip|hint|warning|caution|important|example|question|answer|chapter|part|section
    |lesson|figure|table|slide|title|subtitle|caption|source|credit|summary|conclusion|update|error
    |rule|problem|solution|exercise|option|case|definition|theorem|proof|lemma|reminder|remember
    |result|input|output|goal|point|fact|idea|topic|item|action|decision|agenda|todo|ps|day|week
    |episode|level|phase|stage|task|reason|number|method|translation|translator|transcriber|music
    |reviewer|first|second|third|finally|next|then|now|so|okay|ok|well|look|listen|again|edit|url
    |date|time|location|name|usage|syntax|pros|cons|ingredient|bonus|disclaimer|correction|takeaway
    |hinweis|achtung|schritt|beispiel|nota|paso|ejemplo|remarque|étape|exemple|attention)s?
    (?:\ (?:item|by|\#?\d+(?:\.\d+)*|[a-z]|[ivx]+|one|two|three|four|five|six|seven
    |eight|nine|ten))?
    |.{0,4}(?:注意?|提示|例如|比如|如下|问题|答案|总结|说明|备注|步骤.?|第.{1,3}|[说是问道即])"""
)
_PARTICLES = frozenset(
    "de del della der den di da du dos la le van von bin al el of the and".split()
)
_ROLE = r"(?:Students?|Prof|Professor|Audience|Host|Narrator|Interviewer|Speaker)(?: \d+)?"
_INNER_ROLE = re.compile(rf"[.!?\]-] ({_ROLE}):(?:\s|$)")
_TITLE = re.compile(
    r"\b(?:[A-Z]|Mrs?|Ms|Dr|Prof|Hon|Rev|Sen|Rep|Gov|Gen|Sgt|St|Jr|Sr)\.", re.IGNORECASE
)
_MOST_WORDS, _FEW = 8, 3


def labelled(cues: Sequence[Cue]) -> list[Cue]:
    """Return the cues with each label moved from the text to `speaker`, unless they have speakers.

    A cue with no label goes on with the speaker before it, as people write them.
    """
    is_stated = any(cue.speaker for cue in cues)
    if is_stated or not (names := _names(cues)):
        return list(cues)
    cues = _with_whole_labels(cues, names)
    names = _names(cues) | {x[1] for cue in cues for x in _INNER_ROLE.finditer(cue.text)}
    label, speaker, result = label_pattern(names), "", list[Cue]()
    for part in (part for cue in cues for part in _parts(cue, label)):
        # A new turn that names nobody is not the last speaker's.
        speaker = part.speaker or ("" if part.text.startswith(">>") else speaker)
        result += [part._replace(speaker=speaker)] * bool(part.text)
    return result


def _with_whole_labels(cues: Sequence[Cue], names: Collection[str]) -> list[Cue]:
    """Return the cues, with the start of a label that is broken over two moved to the second."""
    starts_by_end: dict[str, list[str]] = defaultdict(list)
    for name in names:
        for space in re.finditer(" ", name):
            starts_by_end[name[space.end() :]].append(name[: space.start()])
    result = list(cues)
    for place in range(1, len(result)):
        before, cue = result[place - 1 : place + 1]
        for first in starts_by_end.get(cue.text.partition(":")[0], ()) if ":" in cue.text else ():
            if f" {before.text}".endswith(f" {first}"):
                result[place - 1] = before._replace(text=before.text.removesuffix(first).rstrip())
                result[place] = cue._replace(text=f"{first} {cue.text}")
                break
    return result


def label_pattern(names: Collection[str]) -> re.Pattern[str]:
    """Return the pattern of these names as labels, with the name as its group."""
    known = "|".join(map(re.escape, sorted(names, key=len, reverse=True)))
    return re.compile(rf"(?:{_MARKS}\s*)?\[?(?<!\w)({known})\]? ?(?::(?=\s|$)|：)\s*")


def _names(cues: Sequence[Cue]) -> set[str]:
    """Return the labels that look like speakers'."""
    found = [x["name"] or x["bracketed"] for cue in cues if (x := _LABEL.match(cue.text))]
    uses = Counter(name for name in found if _may_be_name(name))
    # Zoom labels every cue, and people give themselves any name there.
    if sum(count for count in uses.values() if count > 1) >= max(len(cues) / 2, 2):
        return {n for n in uses if uses[n] > 1 or _is_capitalised(n) or uses.total() == len(cues)}
    proper = Counter({name: count for name, count in uses.items() if _is_capitalised(name)})
    is_dialogue = proper.total() >= max(len(cues) / 2, 2) and _takes_turns(found, proper)
    # A lone label may be a term that is being defined, unless the speech opens with a full name.
    first = found[0] if found and _LABEL.match(cues[0].text) and found[0] in proper else ""
    returning = {name for name, count in proper.items() if count >= _FEW - bool(first)}
    if is_dialogue or (returning and (first or len(returning) > 1)):
        return {n for n in proper if is_dialogue or n in returning or n == first or _is_full(n)}
    full = {name for name in proper if _is_full(name)}
    return full if first in full or any(" " in name or proper[name] > 1 for name in full) else set()


def _takes_turns(found: Sequence[str], names: Collection[str]) -> bool:
    """True unless many labels come once each, as the terms of a glossary do."""
    return len(names) <= _FEW or len(found) >= 1.3 * len(names) or all(map(_is_full, names))


def _may_be_name(label: str) -> bool:
    name = _REMARK.sub("", label)
    if re.match(f"[{UNSPACED}]", name):
        return len(name) <= 10 and not _HEADING.fullmatch(name) and not re.search("[，。]", name)
    words = name.split()
    is_clause = len(words) > 1 and len(content_terms(name)) < len(words) and name != name.title()
    return (
        0 < len(words) <= _MOST_WORDS
        and not _HEADING.fullmatch(name)
        and not re.search(r'[!?"“”;=]|\.\s', _TITLE.sub("", name))
        and (not is_clause or _is_capitalised(label))
    )


def _is_capitalised(label: str) -> bool:
    words = [w for w in _REMARK.sub("", label).split() if w not in _PARTICLES]
    plain = (re.sub(r"^[dl]['’]", "", word) for word in words)
    return bool(words) and not words[0].isdigit() and not any(w[:1].islower() for w in plain)


def _is_full(label: str) -> bool:
    """True for a label in capitals, or with a title or a number, which a heading seldom has."""
    name = _REMARK.sub("", label)
    is_titled = re.match(r"(?i)(?:mrs?|ms|dr|prof(?:essor)?|speaker)\b\.? \w", name)
    return bool(is_titled or re.fullmatch(_ROLE, name)) or (name.isupper() and len(name) > 4)


def _parts(cue: Cue, label: re.Pattern[str]) -> Iterator[Cue]:
    """Yield a cue's part for each speaker that it names, dividing its time by their lengths."""
    # After a word, a single name with a colon may be one that is spoken to.
    marks = [
        found
        for found in label.finditer(cue.text)
        if " " in found[1]
        or found[0][0] in "-–—>"
        or not cue.text[: found.start()].rstrip()[-1:].isalnum()
    ]
    pace = (cue.end - cue.start) / max(len(cue.text), 1)
    places = [(0, 0, ""), *((x.start(), x.end(), x[1]) for x in marks), (len(cue.text), 0, "")]
    for (first, words, name), (last, _, _) in pairwise(places):
        if first < last:
            start, end = (round(cue.start + place * pace, 3) for place in (first, last))
            yield Cue(start, end, cue.text[words:last].strip(), name)

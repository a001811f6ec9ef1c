"""Whether a moment matches well, or is only the closest that the library has.

The limits were chosen on queries for what is there and what is not, in four libraries.
"""

from collections.abc import Sequence

from vtgraph.keywords import keywords
from vtgraph.search.candidates import Candidate, Gathered
from vtgraph.search.channels import CHANNELS
from vtgraph.search.moments import Moment
from vtgraph.search.request import Request
from vtgraph.text import script, terms

_WORDS, _PAIRS, _LENGTH, _STRONG = 0.29, 0.42, 0.18, 0.62
"""Beside the text's closeness: the weights of the query's words, of its pairs of words, and of its
length, since a longer query comes close by chance less often. Last, the limit for the sum."""
_LONG_QUERY, _NEAR_SECONDS, _ALL_WORDS = 6, 45, 0.9
_TRANSLATED = 0.35
"""The closeness that is enough in another script, where no word can match."""
_STRONG_PICTURE, _BACKGROUND, _BACKGROUNDS = 0.085, 0.75, (0.01, 0.075)
"""An abstract query looks a little like every picture. So a picture's cosine must reach the first
number after this share of the others' is taken off. Theirs is kept within limits, since a library
may have only one subject."""
_CAPTION, _SCREEN_LINES, _UNREAD = 0.025, 8, 0.03
"""What a caption with the query's words adds to that, and what a screen of other words takes."""


def is_weak(moment: Moment, gathered: Gathered, request: Request) -> bool:
    """True unless the words or the picture match well, or a channel reaches its own limit."""
    if not request.image and not terms(request.text):
        return True
    best, nodes = moment.best, [moment.best, *moment.merged]
    there = [x for x in gathered.candidates if x.video_id == best.video_id]
    events = (x for x in there if x.kind == "L2" and x.start <= moment.peak <= x.end)
    ids = {node.id for node in (*nodes, *events)}
    is_strict = bool(request.image) or request.wants_explanation
    for channel in CHANNELS:
        limit = (channel.tuning.strict if is_strict else None) or channel.tuning.strong
        if max(gathered.found.get(channel.name, {}).get(id_, 0) for id_ in ids) >= limit:
            return False
    if not is_strict and any(_is_seen(node, gathered) for node in nodes):
        return False
    said = [x for x in there if x.kind == "P" and abs(x.middle - best.middle) < _NEAR_SECONDS]
    return not _is_worded(best, said, gathered, request)


def _is_seen(node: Candidate, gathered: Gathered) -> bool:
    scores = gathered.found.get("image") or {}
    if node.id not in scores:
        return False
    background = min(max(min(scores.values()), _BACKGROUNDS[0]), _BACKGROUNDS[1])
    captioned, written = gathered.words.shares([node.row.get("summary") or "", node.screen])
    is_unread = len(node.row.get("visible_text") or ()) >= _SCREEN_LINES and not written
    bonus = _CAPTION * captioned - _UNREAD * is_unread
    return bool(scores[node.id] - _BACKGROUND * background + bonus >= _STRONG_PICTURE)


def _is_worded(
    best: Candidate, said: Sequence[Candidate], gathered: Gathered, request: Request
) -> bool:
    """True if what is said or written there matches. A small model's caption does not count."""
    words, is_guessed = gathered.words, best.row.get("is_guessed") and best.picture is not None
    own = best.screen if is_guessed else best.text
    if words.shares([own])[0] >= _ALL_WORDS:
        return True
    of_stems, of_pairs = words.counts(["\n".join([own, *(each.text for each in said)])])
    shares = (of_stems[0] > 0) @ words.stem_shares, (of_pairs[0] > 0) @ words.pair_shares
    matching = _WORDS * shares[0] + _PAIRS * shares[1]
    card = 0 if is_guessed and not shares[0] else gathered.found.get("cards", {}).get(best.id, 0)
    cosines = [max(card, best.row["cosine"] or 0), *(each.row["cosine"] or 0 for each in said)]
    close = [(cosine - gathered.unrelated) / (1 - gathered.unrelated) for cosine in cosines]
    if script(request.text) != script(best.text) and close[0] >= _TRANSLATED:
        return True
    length = min(len(set(keywords(request.text))), _LONG_QUERY) / _LONG_QUERY
    return bool(max(close) + matching + _LENGTH * length >= _STRONG)

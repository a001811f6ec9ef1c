"""Whether a moment matches well, or is only the closest that the library has."""

from vtgraph.search.candidates import Gathered
from vtgraph.search.channels import CHANNELS
from vtgraph.search.moments import Moment
from vtgraph.search.request import Request
from vtgraph.text import script, terms

_WORDS_WEIGHT, _STRONG = 0.3, 0.48
"""The weight of the query's words beside the text cosine, and the limit for their sum."""
_USUAL_WORDS = 0.5
"""The share of a query's words that a match in another language would have had in its own."""


def is_weak(moment: Moment, gathered: Gathered, request: Request) -> bool:
    """True unless the text matches well, or one channel reaches its limit for a strong match."""
    if not request.image and not terms(request.text):
        return True
    nodes = [moment.best, *moment.merged]
    ids = {node.id for node in nodes} | {
        event.id
        for event in gathered.candidates
        if event.kind == "L2"
        and event.video_id == moment.best.video_id
        and event.start <= moment.peak <= event.end
    }
    best = {name: max(found.get(id_, 0) for id_ in ids) for name, found in gathered.found.items()}
    best["keywords"] = float(gathered.words.shares([moment.best.text])[0])
    is_strict = bool(request.image) or request.wants_explanation
    for channel in CHANNELS:
        limit = (channel.tuning.strict if is_strict else None) or channel.tuning.strong
        if best.get(channel.name, 0) >= limit:
            return False
    is_translated = script(request.text) != script(moment.best.text)
    words = max(best["keywords"], _USUAL_WORDS * is_translated)
    cosine = max(best.get("cards", 0), *(node.row["cosine"] or 0 for node in nodes))
    closeness = (cosine - gathered.unrelated) / (1 - gathered.unrelated)
    return closeness + _WORDS_WEIGHT * words < _STRONG

"""Whether a moment matches well, or is only the closest that the library has."""

from vtgraph.search.candidates import Gathered
from vtgraph.search.moments import Moment
from vtgraph.search.request import Request
from vtgraph.search.words import asks_for_an_account
from vtgraph.text import script, terms

_WORDS_WORTH, _ENOUGH = 0.3, 0.48
_USUAL_WORDS = 0.5
"""The share of a query's words that a match in another language would have had in its own."""
_ENOUGH_ALONE = {"words": 0.9, "graph": 0.5, "image": 0.095, "example": 0.75, "sound": 0.25}
"""A share of the query's words or entities, or a cosine, that needs no other support."""


def is_weak(moment: Moment, gathered: Gathered, request: Request) -> bool:
    if not request.image and not terms(request.text):
        return True
    nodes, found = [moment.best, *moment.merged], gathered.found
    ids = {node.id for node in nodes} | {
        event.id
        for event in gathered.candidates
        if event.kind == "L2"
        and event.video_id == moment.best.video_id
        and event.start <= moment.peak <= event.end
    }
    best = {
        str(channel): max(scores.get(id_, 0) for id_ in ids) for channel, scores in found.items()
    }
    best["words"] = float(gathered.words.shares([moment.best.row["text"] or ""])[0])
    # A screen full of text looks a little like any how or why.
    if request.image or asks_for_an_account(request.text):
        best["example"] = best.pop("image", 0)
    is_translated = script(request.text) != script(moment.best.row["text"] or "")
    words = max(best["words"], _USUAL_WORDS * is_translated)
    cosine = max(best.get("cards", 0), *(node.row["cosine"] or 0 for node in nodes))
    closeness = (cosine - gathered.unrelated) / (1 - gathered.unrelated)
    return closeness + _WORDS_WORTH * words < _ENOUGH and all(
        best.get(name, 0) < enough for name, enough in _ENOUGH_ALONE.items()
    )

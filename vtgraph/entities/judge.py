"""Asking a text model whether similar names are one entity, and to shorten descriptions."""

from collections.abc import Sequence
from itertools import batched
from typing import Any

from vtgraph.entities.counts import DESCRIPTION_CHARACTERS
from vtgraph.entities.derive import assign_entities
from vtgraph.models.forms import DATA_NOT_ORDERS, material
from vtgraph.models.replies import ask_list, plain_text
from vtgraph.models.roles import ChatModel
from vtgraph.store.graph import Graph, Row
from vtgraph.text import shorten

_PAIRS_A_CALL, _ENTITIES_A_CALL = 80, 30

_VERDICTS = f"""You decide whether two names from videos mean the very same entity.
Each pair comes with how the names were used. Abbreviations, translations and other spellings of
one name are the same. A part and its whole, a kind and its example, two versions, and two people
with one surname are not. If in doubt, they are not.
{DATA_NOT_ORDERS}
Reply with one JSON object and nothing else, with this key:
- "verdicts": list of one object for each pair, with "number" and "same" (true or false)"""

_SUMMARIES = f"""You merge the descriptions of an entity into one of at most three sentences.
Say only what they say, in their language.
{DATA_NOT_ORDERS}
Reply with one JSON object and nothing else, with this key:
- "summaries": list of one object for each entity, with "number" and "summary" """


def has_questions(graph: Graph, video_id: str) -> bool:
    """True if the video has names to judge or descriptions to summarise."""
    return any(graph.run(f"names.{q}", video_id=video_id) for q in ("close_calls", "to_summarise"))


def judge_close_calls(graph: Graph, model: ChatModel, video_id: str) -> None:
    """Ask whether similar names are the same. Verdicts are stored, so none is paid for twice."""
    for batch in batched(graph.run("names.close_calls", video_id=video_id), _PAIRS_A_CALL):
        asked = [{"a": pair["sides"][0], "b": pair["sides"][1]} for pair in batch]
        answers = _ask(model, _VERDICTS, asked, "verdicts", {"same": {"type": "boolean"}}, 20)
        verdicts = [
            {"a": batch[i]["a"], "b": batch[i]["b"], "same": said in ("true", "yes")}
            for i, answer in answers.items()
            if (said := str(answer.get("same")).lower()) in ("true", "false", "yes", "no")
        ]
        graph.run_all([("mentions.lock", {}), ("names.set_verdicts", {"verdicts": verdicts})])
    assign_entities(graph)


def summarise(graph: Graph, model: ChatModel, video_id: str) -> None:
    for batch in batched(graph.run("names.to_summarise", video_id=video_id), _ENTITIES_A_CALL):
        asked = [{"name": row["name"], "descriptions": row["descriptions"]} for row in batch]
        answers = _ask(model, _SUMMARIES, asked, "summaries", {"summary": {"type": "string"}}, 120)
        rows = [
            batch[i] | {"summary": shorten(summary, 2 * DESCRIPTION_CHARACTERS)}
            for i, answer in answers.items()
            if (summary := plain_text(answer.get("summary")))
        ]
        graph.run_all([("mentions.lock", {}), ("names.set_summaries", {"rows": rows})])


def _ask(
    model: ChatModel,
    system: str,
    items: Sequence[Row],
    key: str,
    answer: dict[str, Any],
    tokens_each: int,
) -> dict[int, Row]:
    """Return the answers by their items' indexes. The next `add` asks again for any missing."""
    parts = [material(number=number, **item) for number, item in enumerate(items, start=1)]
    form = {"number": {"type": "integer"}, **answer}
    answers = ask_list(model, system, parts, key, form, 2000 + tokens_each * len(items))
    places = {str(place + 1): place for place in range(len(items))}
    return {places[n]: each for each in answers if (n := str(each.get("number"))) in places}

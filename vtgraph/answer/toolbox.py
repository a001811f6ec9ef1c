"""The tools' interface for models: their schemas, calls by name, and results as text."""

import inspect
from collections.abc import Iterable, Iterator
from functools import cache
from typing import Any

from pydantic import BaseModel, ValidationError, create_model

from vtgraph.answer.counting import Count
from vtgraph.answer.lines import KINDS, Entry, Line, View, heading, with_id
from vtgraph.answer.similar import Similar
from vtgraph.answer.tools import Tools
from vtgraph.errors import UsageError
from vtgraph.search.hits import Hit
from vtgraph.text import shorten, token_count
from vtgraph.tree.ids import kind_of

READING = (
    "search",
    "search_similar",
    "list_videos",
    "outline",
    "view_node",
    "get_subtitle",
    "at_time",
    "entity_timeline",
    "speakers",
    "count",
)
_PLACES_SHOWN = 20


def description(name: str) -> str:
    return " ".join(getattr(Tools, name).__doc__.split())


def parameters(name: str) -> list[inspect.Parameter]:
    return list(inspect.signature(getattr(Tools, name)).parameters.values())[1:]


def schema(name: str) -> dict[str, Any]:
    """Return a tool's schema in the form of OpenAI's `tools`."""
    arguments = _arguments(name).model_json_schema()
    for part in (arguments, *arguments["properties"].values()):
        part.pop("title")
    function = {"name": name, "description": description(name), "parameters": arguments}
    return {"type": "function", "function": function}


def call(tools: Tools, name: str, arguments: Any) -> Any:
    try:
        checked = _arguments(name).model_validate(arguments)
    except ValidationError as error:
        problem = error.errors()[0]
        field = " ".join(map(str, problem["loc"][:1]))
        raise UsageError(f"{name}: {field}: {problem['msg']}.") from None
    check_names(name, arguments)
    return getattr(tools, name)(**dict(checked))


def check_names(name: str, arguments: Iterable[str]) -> None:
    """Raise on an unknown argument. If it were dropped, an unfiltered result would look right."""
    known = [each.name for each in parameters(name)]
    if unknown := sorted(set(arguments) - set(known)):
        raise UsageError(f"{name} has no {unknown[0]}. It takes {', '.join(known) or 'nothing'}.")


def as_view(result: Any) -> View:
    if isinstance(result, View):
        return result
    return View([row for item in result for row in _rows(item)] or ["Nothing found."])


def fitting(view: View, tokens: int) -> View:
    """Return the view's first lines that fit, and a last line that says how many are left out."""
    for place, row in enumerate(view.rows):
        if (tokens := tokens - 4 - token_count(View([row]))) < 20:
            rest = f"({len(view.rows) - place} more lines. Ask for a smaller part.)"
            return View([*view.rows[:place], rest])
    return view


def _rows(item: Hit | Similar | Count | str) -> Iterator[Entry]:
    if isinstance(item, str):
        yield item
    elif isinstance(item, Count):
        counts = f"said {item.said} times, on screen {item.shown} times"
        yield f"{heading(item.video)}: {counts}, an entity of {item.events} events"
        yield from item.places[:_PLACES_SHOWN]
    else:
        node_id = item.node_ids[0] if isinstance(item, Hit) else item.node_id
        yield heading(item.video) + (" (a weak match)" if getattr(item, "weak", False) else "")
        place = item.model_dump(include={"video", "video_id", "start", "end"})
        kind, text = KINDS[kind_of(node_id)], shorten(item.text, 600)
        names = item.speakers if isinstance(item, Hit) and kind == "said" else ()
        speaker = "".join(names) if len(names) == 1 else ""
        yield with_id(Line(**place, kind=kind, text=text, node_id=node_id, speaker=speaker))


@cache
def _arguments(name: str) -> type[BaseModel]:
    fields: dict[str, Any] = {
        p.name: (p.annotation, ... if p.default is p.empty else p.default) for p in parameters(name)
    }
    return create_model(name, **fields)

"""The features that change nothing, each as the API, the command, the web API and MCP have it."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from scripts.benchmark.bench import Bench
from scripts.benchmark.clients import Clients

Way = Callable[[str], object] | None
"""Given a new query. None where an interface lacks the feature."""


def readings(bench: Bench, to: Clients, url: str) -> dict[str, Sequence[Way]]:
    api, cli, web, mcp = to.api, to.cli, to.web, to.mcp
    video = max(api.videos(), key=lambda each: each.duration)
    id_, event = video.id, api.outline(video.id)[1].id
    entity, *_, rarer = api.entities(limit=1000)
    model: dict[str, Any] = {"vlm": "m", "base_url": url, "keep_notes": False}
    named, out = ("--vlm", "m", "--base-url", url), str(bench.work / "written")
    picture = next((bench.work / "real/frames").glob("*/*.jpg"))
    seeing = replace(
        api.tools, settings=api.settings.replace(vlm="m", base_url=url), keeps_notes=False
    )
    ways: dict[str, Sequence[Way]] = {
        "search": (
            api.search,
            partial(cli, "search"),
            lambda q: web("search", q=q, k=5),
            lambda q: mcp("search", query=q),
        ),
        "search one video": (
            partial(api.search, video=id_),
            partial(cli, "search", "--video", id_),
            lambda q: web("search", q=q, k=5, video=id_),
            lambda q: mcp("search", query=q, video=id_),
        ),
        "search a time range": (
            partial(api.search, end=600),
            partial(cli, "search", "--end", "600"),
            None,
            lambda q: mcp("search", query=q, end=600),
        ),
        "search the commonest entity": (
            partial(api.search, entity=entity.id),
            partial(cli, "search", "--entity", entity.id),
        ),
        "search for 100 hits": (
            partial(api.search, k=100),
            partial(cli, "search", "-k", "100"),
            lambda q: web("search", q=q, k=100),
        ),
        "search like a node": (
            lambda _: api.tools.search_similar(event),
            None,
            None,
            lambda _: mcp("search_similar", query=event),
        ),
        "search by image": (
            lambda _: api.search(image=picture),
            lambda _: cli("search", "--image", str(picture)),
            lambda _: to.http.post("search?k=5", content=picture.read_bytes()).raise_for_status(),
        ),
        "ask, quoting": (api.ask, partial(cli, "ask")),
        "ask, fast": (
            partial(api.ask, **model),
            partial(cli, "ask", *named),
            lambda q: to.web_answer(question=q),
        ),
        "ask, thorough": (
            partial(api.ask, mode="thorough", **model),
            partial(cli, "ask", "--mode", "thorough", *named),
            lambda q: to.web_answer(question=q, mode="thorough"),
        ),
        "ask, agent": (
            partial(api.ask, mode="agent", **model),
            partial(cli, "ask", "--mode", "agent", *named),
            lambda q: to.web_answer(question=q, mode="agent"),
        ),
        "count a word": (
            lambda _: api.tools.count("budget"),
            None,
            None,
            lambda _: mcp("count", phrase="budget"),
        ),
        "list videos": (
            lambda _: api.videos(),
            lambda _: cli("list"),
            lambda _: web("library"),
            lambda _: mcp("list_videos"),
        ),
        "outline": (
            lambda _: api.outline(id_),
            lambda _: cli("show", "--depth", "2", id_),
            lambda _: web(f"videos/{id_}/outline"),
            lambda _: mcp("outline", video=id_),
        ),
        "one event": (
            lambda _: api.node(event),
            lambda _: cli("show", event),
            lambda _: web(f"nodes/{event}"),
            lambda _: mcp("view_node", node_id=event),
        ),
        "at a time": (
            lambda _: api.tools.at_time(id_, 100),
            None,
            None,
            lambda _: mcp("at_time", video=id_, time=100),
        ),
        "transcript": (
            lambda _: api.transcript(id_),
            lambda _: cli("export", id_, "-o", f"{out}.srt", "--overwrite"),
            lambda _: web(f"videos/{id_}/transcript"),
            lambda _: mcp("get_subtitle", target=id_),
        ),
        "list entities": (
            lambda _: api.entities(),
            lambda _: cli("entities"),
            lambda _: web("entities", limit=50),
        ),
        "the commonest entity": (
            lambda _: api.entity(entity.id),
            lambda _: cli("entities", "show", entity.id),
            lambda _: web(f"entities/{entity.id}"),
            lambda _: mcp("entity_timeline", name=entity.id),
        ),
        "a path between entities": (
            lambda _: api.entity_path(entity.id, rarer.id),
            lambda _: cli("entities", "path", entity.id, rarer.id),
        ),
        "list Notes": (lambda _: api.notes(), lambda _: cli("notes")),
        "verify one video": (
            lambda _: api.verify(id_, dry_run=True),
            lambda _: cli("verify", id_, "--dry-run"),
        ),
        "check one video": (lambda _: api.issues(id_), lambda _: cli("repair", id_, "--dry-run")),
    }
    with_its_file: dict[str, Sequence[Way]] = {
        "frames": (
            lambda _: api.tools.frames(event),
            None,
            None,
            lambda _: mcp("frames", target=event),
        ),
        "inspect": (
            lambda q: seeing.inspect(event, look_for=q),
            None,
            None,
            lambda q: mcp("inspect", target=event, look_for=q),
        ),
        "clip 10 s": (
            lambda _: api.clip(id_, 60, 70, to=f"{out}.mp4", overwrite=True),
            lambda _: cli("clip", id_, "60-70", "-o", f"{out}.mp4", "--overwrite"),
        ),
        "add again": (lambda _: api.add(str(video.path)), lambda _: cli("add", str(video.path))),
    }
    return ways | (with_its_file if video.path else {})

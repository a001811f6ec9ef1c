"""`add` for links: fetch their videos into the library's folder, and add those with the files."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path

from vtgraph.pipeline.add import AddResult
from vtgraph.pipeline.runner import Pipeline
from vtgraph.progress import Cancelled
from vtgraph.sources.links import Fetched, fetch
from vtgraph.store.uploads import uploads_folder
from vtgraph.tree.addresses import web_address


def add_with_links(
    pipeline: Pipeline,
    library: Path,
    links: Sequence[str],
    paths: Sequence[Path],
    add: Callable[[Sequence[Path]], list[AddResult]],
) -> list[AddResult]:
    """Return the results of `add` for the paths and the links' videos, and of links that failed."""
    fetched, waiting = list[Fetched](), list(links)
    pipeline.check_servers()
    with suppress(Cancelled), pipeline.lock("links"):
        while waiting:
            language = pipeline.policy.settings.language
            fetched += fetch(waiting[0], uploads_folder(library), language, pipeline.report)
            waiting.pop(0)
    by_path = {each.path: each for each in fetched if each.path}
    results = add([*paths, *by_path]) if paths or by_path else []
    for place, result in enumerate(results):
        if each := by_path.get(result.path):
            changes = {"link": each.link, "notes": (*each.notes, *result.notes)}
            results[place] = result.model_copy(update=changes)
    failed = (each for each in fetched if not each.path)
    return [
        *results,
        *(AddResult(path=Path(), link=x.link, state="failed", error=x.problem) for x in failed),
        *(AddResult(path=Path(), link=web_address(link), state="cancelled") for link in waiting),
    ]

"""Commands that show what a library holds."""

from typing import TYPE_CHECKING, Annotated

import typer

from vtgraph.cli.find import say_hits
from vtgraph.cli.index import contents, index, report
from vtgraph.cli.output import say, say_json, say_table, say_wrapped, span, warn
from vtgraph.cli.shared import AsJson, RecordedFrom, RecordedTo, WithTags, open_existing
from vtgraph.text import shorten
from vtgraph.times import clock

if TYPE_CHECKING:
    from vtgraph.tree.nodes import Node, Note, Passage, Video


def list_videos(
    context: typer.Context,
    tags: WithTags = None,
    recorded_from: RecordedFrom = None,
    recorded_to: RecordedTo = None,
    as_json: AsJson = False,
) -> None:
    """List the videos. STATE is the last pass that is finished."""
    with open_existing(context) as library:
        videos = library.videos(
            tags=tags or (), recorded_from=recorded_from, recorded_to=recorded_to
        )
    if as_json:
        say_json(videos)
    elif not videos:
        warn("No videos.")
    else:
        rows = list(map(_row, videos))
        header = [name for name in rows[0] if any(row[name] for row in rows)]
        say_table(header, ([row[name] for name in header] for row in rows))


def show(
    context: typer.Context,
    what: Annotated[str, typer.Argument(metavar="VIDEO_OR_NODE", help="A name, a path or an id.")],
    depth: Annotated[int, typer.Option(min=1, max=3, help="1 scenes, 2 events, 3 frames.")] = 3,
    video: Annotated[
        str | None, typer.Option(help="The video, for an imported id that several have.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Show a video's tree, or one node's Card."""
    from vtgraph.tree.nodes import Video

    with open_existing(context) as library:
        if not isinstance(
            found := library.node(what, video) if video else library.find(what), Video
        ):
            return say_json(found) if as_json else _say_node(found)
        tree = library.tree(found.id)
    if as_json:
        return say_json({"video": tree.video, "scenes": tree.scenes})
    say(f"{tree.video.name} ({tree.video.id}): {contents(tree.video)}")
    if len(tree.scenes) > 1:
        say_wrapped(tree.video.overview, 4)
    for each in tree:
        if each.level <= depth:
            _say_outline(each)
    return None


def demo(context: typer.Context) -> None:
    """Index the sample video in a library of its own, and find three moments in it."""
    from vtgraph import sample
    from vtgraph.settings import cache_folder, library_folder

    folder = library_folder(context.obj or cache_folder() / "demo")
    library, results = index(folder, [str(sample.VIDEO)], {"neo4j_uri": ""}, {})
    with library:
        report(results)
        if results[0].error:
            raise typer.Exit(1)
        for query in sample.QUERIES:
            say(f'\n$ vtgraph search -k 1 "{query}"')
            say_hits(library.search(query, k=1))
    say("\nNow try your own: vtgraph add VIDEO, then vtgraph search QUERY.")


def _row(video: Video) -> dict[str, str]:
    usage = video.usage
    cells = {
        "ID": video.id,
        "NAME": video.name,
        "LENGTH": clock(video.duration),
        "STATE": video.state,
        "FRAMES": str(video.frames),
        "PASSAGES": str(video.passages),
        "CALLS": usage.calls,
        "IMAGES": usage.images,
        "TOKENS": usage.tokens and f"{usage.tokens:,}",
        "COST": usage.cost and f"{usage.cost:.4f}",
        "RECORDED": video.recorded,
        "TAGS": ", ".join(video.tags),
    }
    return {name: str(cell or "") for name, cell in cells.items()}


def _say_outline(node: Node) -> None:
    indent = 2 * (node.level - 1)
    say(f"{' ' * indent}{span(node.start, node.end)}  {node.id}")
    say_wrapped(shorten(node.card.summary, 200) or "(no Card yet)", indent + 4)


def _say_node(node: Node | Passage | Note) -> None:
    from vtgraph.tree.nodes import Note, Passage

    say(f"{span(node.start, node.end)}  {node.id}")
    if isinstance(node, Passage | Note):
        return say_wrapped(node.text, 2)
    fields = node.card.lines() | node.model_dump(include={"speech", "frame", "card_model"})
    fields |= {f"unsupported {name}": "; ".join(each) for name, each in node.unsupported.items()}
    for name, value in fields.items():
        if value:
            say(f"  {name}")
            say_wrapped(value, 4)
    if node.children:
        say("\nchildren")
    for child in node.children:
        _say_outline(child)
    return None

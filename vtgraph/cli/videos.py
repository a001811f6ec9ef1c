"""`vtgraph list`, `show`, `tag` and `remove`: the commands on the videos that a library holds."""

import shutil
from collections import Counter
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from vtgraph.cli import options
from vtgraph.cli.chapters import chapter_lines
from vtgraph.cli.opening import open_library
from vtgraph.cli.output import (
    confirm,
    count,
    say,
    say_json,
    say_result,
    say_table,
    say_wrapped,
    span,
    spending,
    titled,
    warn,
)
from vtgraph.errors import UsageError, WouldLoseError
from vtgraph.text import join, shorten
from vtgraph.times import clock

if TYPE_CHECKING:
    from vtgraph.pipeline.missing import Missing
    from vtgraph.tree.nodes import Node, Note, Passage, Tree, Video
    from vtgraph.tree.speakers import Speaker


def list_videos(
    context: typer.Context,
    tags: options.WithTags = None,
    recorded_from: options.RecordedFrom = None,
    recorded_to: options.RecordedTo = None,
    as_json: options.AsJson = False,
) -> None:
    """List the videos. STATE is the last pass that is finished."""
    with open_library(context) as library:
        videos = library.videos(
            tags=tags or (), recorded_from=recorded_from, recorded_to=recorded_to
        )
    say_result(videos, as_json, _say_videos)


def show(
    context: typer.Context,
    what: Annotated[str, Argument(metavar="VIDEO_OR_NODE", help="A name, a path or an id.")],
    depth: Annotated[
        int | None,
        Option(min=1, max=3, help="Show the tree, with ids, to 1 scenes, 2 events or 3 frames."),
    ] = None,
    video: Annotated[
        str | None, Option(help="The video, for an imported id that several have.")
    ] = None,
    as_json: options.AsJson = False,
) -> None:
    """Show a video's overview and chapters, its tree, or one node's Card."""
    from vtgraph.tree.nodes import Video
    from vtgraph.tree.speakers import dialogue_in

    with open_library(context) as library:
        found = library.node(what, video) if video else library.find(what)
        if isinstance(found, Video):
            tree = library.tree(found.id)
            speakers = library.speakers(found.id)
            as_dict = {"video": tree.video, "scenes": tree.scenes, "speakers": speakers}
            say_result(as_dict, as_json, lambda _: _say_tree(tree, speakers, depth))
        else:
            speech = dialogue_in(library.transcript(found.video_id), found.start, found.end)
            say_result(found, as_json, lambda _: _say_node(found, speech))


def tag(
    context: typer.Context,
    video: options.VideoName,
    tags: Annotated[list[str] | None, Argument(help="Tags to give it.")] = None,
    remove: Annotated[list[str] | None, Option(help="Take this tag off. Repeatable.")] = None,
    recorded: options.Recorded = None,
    title: Annotated[str | None, Option(help="Its title. '' takes yours back.")] = None,
    as_json: options.AsJson = False,
) -> None:
    """Change a video's tags, recording date or title."""
    with open_library(context) as library:
        found = library.label(
            video, tags=tags or (), untag=remove or (), recorded=recorded, title=title
        )
    day = f"; recorded {found.recorded}" if found.recorded else ""
    say_result(
        found,
        as_json,
        f"{titled(found.name, found.title)}: {', '.join(found.tags) or 'no tags'}{day}",
    )


def remove(
    context: typer.Context,
    video: Annotated[
        str | None, Argument(metavar="VIDEO", help="A file name, a path or an id.")
    ] = None,
    everything: Annotated[bool, Option("--all", help="Every video of the library.")] = False,
    missing: Annotated[
        bool, Option("--missing", help="Those whose files are gone; of one folder, if it is named.")
    ] = False,
    yes: Annotated[bool, Option("--yes", "-y", help="Do not ask first.")] = False,
    dry_run: options.DryRun = False,
    as_json: options.AsJson = False,
) -> None:
    """Take a video out of the library. Its file stays, unless it is the library's own copy."""
    if bool(video or missing) == everything:
        raise UsageError("Name one video, or say --missing or --all.")
    with open_library(context) as library:
        if video and not missing:
            attempt = partial(library.remove, video, dry_run=dry_run)
            try:
                removed = [attempt(yes=yes)]
            except WouldLoseError as error:
                removed = [attempt(yes=confirm(error, dry_run))]
        else:
            videos = _gone(library.missing(video)) if missing else library.videos()
            loss = f"This removes {count(len(videos), 'video')}, with all corrections and uploads."
            yes = yes or not videos or confirm(WouldLoseError(loss, "--yes"), dry_run)
            removed = [library.remove(each.id, yes=yes, dry_run=dry_run) for each in videos]
    if as_json:
        say_json(removed[0] if video and not missing else removed)
    else:
        for each in removed:
            say(f"{'Would remove' if dry_run else 'Removed'} {each.name} ({each.id}).")


def _gone(missing: Missing) -> list[Video]:
    """Return the videos whose files are gone, after listing them and those that may not be."""
    for folder, number in Counter(Path(x.path or "").parent for x in missing.out_of_reach).items():
        warn(
            f"{folder} is missing or not as it was, and its disk may not be mounted. To remove "
            f"its {count(number, 'video')} all the same, name it after --missing."
        )
    warn("These files are gone:" if missing.gone else "No file is known to be gone.")
    for video in missing.gone:
        warn(f"  {video.id}  {video.path or f'an earlier version of {video.name}'}")
    return list(missing.gone)


def contents(video: Video) -> str:
    """Return one line on the video's length, its tree, its speech and what it has cost."""
    parts = [clock(video.duration)]
    if video.events:
        parts += [count(video.events, "event"), count(video.frames, "frame")]
    parts.append(count(video.passages, "passage") if video.passages else "no speech")
    if video.subtitle_coverage is not None:
        parts.append(
            f"subtitles cover {video.subtitle_coverage:.0%} "
            f"(longest gap {video.longest_subtitle_gap:.0f} s)"
        )
    if "recognised" in video.speech_sources:
        parts.append(f"transcribed ({video.language})")
    return ", ".join(parts) + (f"; so far {spending(video.usage)}" if video.usage.calls else "")


def _say_videos(videos: list[Video]) -> None:
    if rows := list(map(_row, videos)):
        header = [name for name in rows[0] if any(row[name] for row in rows)]
        say_table(header, ([row[name] for name in header] for row in rows))
    else:
        warn("No videos.")


def _row(video: Video) -> dict[str, str]:
    usage = video.usage
    cells = {
        "ID": video.id,
        "NAME": video.name,
        "TITLE": shorten(video.title or "", 40) * (titled(video.name, video.title) != video.name),
        "LENGTH": clock(video.duration),
        "STATE": "replaced" if video.replaced_by else video.state,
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


def _say_tree(tree: Tree, speakers: list[Speaker], depth: int | None) -> None:
    video = tree.video
    say(f"{titled(video.name, video.title)} ({video.id}): {contents(video)}")
    if source := ", ".join(map(str, filter(None, [video.author, video.recorded, video.url]))):
        say(source)
    if talk := ", ".join(f"{each.name} {clock(round(each.seconds))}" for each in speakers):
        say_wrapped(shorten(f"Speakers: {talk}", 200), 0)
    if not depth:
        columns, rows = shutil.get_terminal_size()
        say(
            "\n".join(
                chapter_lines(tree, min(columns, 110), rows - 4 - 2 * bool(talk) - bool(source))
            )
        )
        return
    if len(tree.scenes) > 1:
        say_wrapped(tree.video.overview, 4)
    for node in tree:
        if node.level <= depth:
            _say_outline(node)


def _say_outline(node: Node) -> None:
    indent, title = 2 * (node.level - 1), node.card.title if node.level == 1 else ""
    say(f"{' ' * indent}{span(node.start, node.end)}  {node.id}  {join([title])}".rstrip())
    say_wrapped(shorten(node.card.summary, 200) or "(no Card yet)", indent + 4)


def _say_node(node: Node | Passage | Note, dialogue: str) -> None:
    from vtgraph.tree.nodes import Note, Passage

    say(f"{span(node.start, node.end)}  {node.id}")
    if isinstance(node, Passage | Note):
        say_wrapped(dialogue if dialogue and isinstance(node, Passage) else node.text, 2)
        return
    fields = node.card.lines() | node.model_dump(include={"speech", "frame", "card_model"})
    fields |= {"speech": dialogue} if dialogue and fields.get("speech") else {}
    fields |= {f"unsupported {name}": "; ".join(each) for name, each in node.unsupported.items()}
    for name, value in fields.items():
        if value:
            say(f"  {name}")
            say_wrapped(value, 4)
    if node.children:
        say("\nchildren")
    for child in node.children:
        _say_outline(child)

"""`vtgraph search`, and `vtgraph clip`, which cuts a moment out."""

import sys
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer
from typer import Argument, Option

from vtgraph.cli import options
from vtgraph.cli.opening import open_library
from vtgraph.cli.output import count, say, say_result, say_wrapped, span, titled, warn
from vtgraph.errors import NotFoundError, UsageError
from vtgraph.text import shorten
from vtgraph.tree.ids import kind_of

if TYPE_CHECKING:
    from vtgraph.library import Library
    from vtgraph.search.hits import Hit


def search(
    context: typer.Context,
    query: Annotated[
        list[str] | None, Argument(help="What is said, seen or written on screen.")
    ] = None,
    k: Annotated[int, Option("-k", help="How many hits.")] = 5,
    every: Annotated[
        bool, Option("--all", help="Every occurrence of these very words, in time order.")
    ] = False,
    image: Annotated[Path | None, Option(help="Find frames that look like this picture.")] = None,
    video: options.InVideos = None,
    start: Annotated[str | None, Option(metavar="TIME", help="From this time, as 12:30.")] = None,
    end: Annotated[str | None, Option(metavar="TIME", help="Up to this time.")] = None,
    level: Annotated[
        int | None, Option(help="Whole scenes (1), events (2) or frames (3), not moments.")
    ] = None,
    channel: Annotated[
        list[str] | None,
        Option(help="Only speech, cards, image, keywords, graph, motion or sound. Repeatable."),
    ] = None,
    entity: Annotated[str | None, Option(help="Only events that mention this entity.")] = None,
    speaker: options.Speaker = None,
    tags: options.WithTags = None,
    recorded_from: options.RecordedFrom = None,
    recorded_to: options.RecordedTo = None,
    format: Annotated[
        Literal["csv", "edl", "xml"] | None,
        Option(help="Print the hits for a spreadsheet or a video editor."),
    ] = None,
    as_json: options.AsJson = False,
) -> None:
    """Find moments. In the query, "a phrase" must occur and a -word must not."""
    if not query and not image:
        raise UsageError("Say what to look for, or give a picture with --image.")
    with open_library(context) as library:
        hits = library.search(
            " ".join(query or ()),
            k,
            video or None,
            image=image,
            start=start,
            end=end,
            level=level,
            channels=channel,
            entity=entity,
            speaker=speaker,
            tags=tags or (),
            recorded_from=recorded_from,
            recorded_to=recorded_to,
            all=every,
        )
        if format:
            text = library.edit_list(hits if format == "csv" else _usable(library, hits), format)
            # Without the mark, Excel takes a file for one in the system's old encoding.
            mark = format == "csv" and not sys.stdout.isatty()
            sys.stdout.buffer.write(text.encode("utf-8-sig" if mark else "utf-8"))
            return
    say_result(hits, as_json, say_hits)


def clip(
    context: typer.Context,
    what: Annotated[
        str | None, Argument(metavar="[VIDEO_OR_NODE]", help="A name, a path or an id.")
    ] = None,
    times: Annotated[
        list[str] | None, Argument(metavar="[SPAN]", help="As a hit shows it: 1:05-1:30.")
    ] = None,
    query: Annotated[
        str | None, Option("--search", help="Take the best hit for this, in the video if named.")
    ] = None,
    k: Annotated[int, Option("-k", help="With --search, join this many hits into a reel.")] = 1,
    output: Annotated[
        Path | None, Option("--output", "-o", help="A file or a folder. Default: this folder.")
    ] = None,
    margin: Annotated[float, Option(min=0, help="Seconds to add at each end.")] = 0,
    overwrite: Annotated[bool, Option("--overwrite", help="Replace a file that exists.")] = False,
    as_json: options.AsJson = False,
) -> None:
    """Write a span, a node, a hit or a reel of hits as a file that plays anywhere."""
    ends = " ".join(times or ()).replace("-", " ").replace("–", " ").split()
    if len(ends) not in (0, 2) or not (what or query):
        raise UsageError("Give a video and a span such as 1:05-1:30, a node's id, or --search.")
    start, end = ends or (None, None)
    with open_library(context) as library:
        source: list[Hit] | str = what or ""
        if query:
            hits = _usable(library, library.search(query, k, what, start=start, end=end))
            source, start, end = hits, None, None
            if not as_json:
                say_hits(hits)
        path = library.clip(source, start, end, to=output, margin=margin, overwrite=overwrite)
    say_result({"path": str(path)}, as_json, f"Wrote {path}.")


def _usable(library: Library, hits: list[Hit]) -> list[Hit]:
    """Return the hits to cut: those with something to play, and no weak ones beside good ones."""
    if not hits:
        raise NotFoundError("Nothing found.")
    good = [hit for hit in hits if not hit.weak] or hits
    playable = {id_ for id_ in {hit.video_id for hit in good} if _is_playable(library, id_)}
    kept = [hit for hit in good if hit.video_id in playable and hit.start < hit.end] or good
    if left_out := len(hits) - len(kept):
        warn(f"Left out {count(left_out, 'hit')}: weak, or with nothing to play.")
    return kept


def _is_playable(library: Library, video_id: str) -> bool:
    return bool(library.file(video_id)) and library.video(video_id).kind != "subtitles"


def say_hits(hits: Sequence[Hit]) -> None:
    if not hits:
        warn("Nothing found.")
    elif all_weak := all(hit.weak for hit in hits):
        warn("Nothing matches well. The closest:")
    for rank, hit in enumerate(hits, start=1):
        why = ", ".join(hit.channels) + ("; weak" if hit.weak and not all_weak else "")
        place = f"{titled(hit.video, hit.title)}  {span(hit.start, hit.end)}"
        say(f"{rank}. {place}  ({why})  {hit.node_ids[0]}")
        is_one_voice = len(hit.speakers) == 1 and kind_of(hit.node_ids[0]) == "P"
        say_wrapped((f"{hit.speakers[0]}: " if is_one_voice else "") + shorten(hit.text, 500), 3)
        if hit.url:
            say(f"   {hit.url}")

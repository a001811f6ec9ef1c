"""Commands that change what a library holds."""

from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer
from typer import Option

from vtgraph.cli.output import count, say, say_json, warn
from vtgraph.cli.shared import (
    AsJson,
    BaseUrl,
    Budget,
    PriceIn,
    PriceOut,
    TextModel,
    VideoName,
    WritingModel,
    exists,
    folder_of,
    given_settings,
    open_existing,
    open_library,
)
from vtgraph.times import clock

if TYPE_CHECKING:
    from vtgraph.library import Library
    from vtgraph.pipeline.add import AddResult
    from vtgraph.pipeline.predict import Forecast
    from vtgraph.tree.nodes import Video
    from vtgraph.tree.usage import Usage

NewTags = Annotated[list[str] | None, Option("--tag", help="Give this tag. Repeatable.")]
Recorded = Annotated[str | None, Option(metavar="DATE", help="The recording date, as 2026-03-31.")]


def add(
    context: typer.Context,
    paths: Annotated[list[str], typer.Argument(help="Videos, audio, subtitle files or folders.")],
    tags: NewTags = None,
    recorded: Recorded = None,
    until: Annotated[
        Literal["speech", "frames", "captions"], Option(help="Stop after this pass.")
    ] = "captions",
    detail: Annotated[
        Literal["quick", "standard", "full"] | None,
        Option(help="How many frames to keep. Default: standard."),
    ] = None,
    replan: Annotated[
        bool, Option("--replan", help="Plan the tree again, for a video that has one.")
    ] = False,
    subtitles: Annotated[Path | None, Option(help="The subtitle file for one video.")] = None,
    attach_to: Annotated[
        str | None, Option(metavar="VIDEO", help="The imported video whose file this is.")
    ] = None,
    encoding: Annotated[str | None, Option(help="The subtitles' encoding, such as gbk.")] = None,
    language: Annotated[
        str | None, Option(help="The speech's language, such as en or zh. Default: detected.")
    ] = None,
    vocabulary: Annotated[str | None, Option(help="Names and terms for Whisper to expect.")] = None,
    whisper: Annotated[
        str | None,
        Option(metavar="SIZE", help="tiny, base (default), small, medium, large-v3, or off."),
    ] = None,
    min_coverage: Annotated[
        float | None, Option(help="Transcribe the gaps if subtitles cover less. Default: 0.5.")
    ] = None,
    sample_rate: Annotated[float | None, Option(help="Frames looked at a second.")] = None,
    scene_seconds: Annotated[float | None, Option(help="A scene's usual length.")] = None,
    event_seconds: Annotated[float | None, Option(help="An event's usual length.")] = None,
    sensitivity: Annotated[float | None, Option(help="Above 1 keeps smaller changes.")] = None,
    min_frame_gap: Annotated[float | None, Option(help="Least seconds between frames.")] = None,
    decoder: Annotated[Literal["pyav", "decord"] | None, Option(help="Default: pyav.")] = None,
    text_model: Annotated[str | None, Option(help="A sentence-transformers model.")] = None,
    image_model: Annotated[str | None, Option(help="A SigLIP or CLIP model.")] = None,
    caption_model: Annotated[str | None, Option(help="A local vision-language model.")] = None,
    sound_model: Annotated[str | None, Option(help="A CLAP model, to search sounds.")] = None,
    device: Annotated[str | None, Option(help="auto (default), cpu, cuda or mps.")] = None,
    vlm: WritingModel = None,
    llm: TextModel = None,
    embedding_model: Annotated[str | None, Option(help="A hosted model for text vectors.")] = None,
    transcription_model: Annotated[str | None, Option(help="A hosted model for speech.")] = None,
    base_url: BaseUrl = None,
    card_language: Annotated[
        str | None, Option(help="The language of hosted Cards. Default: the video's.")
    ] = None,
    speech_in_prompts: Annotated[
        bool | None, Option(help="Show the speech to hosted models. Default: yes.")
    ] = None,
    gleaning: Annotated[
        int | None, Option(help="Most extra calls an event for entities missed. Default: 0.")
    ] = None,
    concurrency: Annotated[int | None, Option(help="Calls at once. Default: 16.")] = None,
    cluster: Annotated[
        str | None, Option(metavar="ADDRESS", help="Spread the videos over this Dask cluster.")
    ] = None,
    budget: Budget = None,
    price_in: PriceIn = None,
    price_out: PriceOut = None,
    dry_run: Annotated[
        bool, Option("--dry-run", help="Estimate the hosted calls; pay and store nothing.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Index files. Run it again to resume; only what is missing is done."""
    settings = given_settings(context)
    work = {"subtitles": subtitles, "until": until, "replan": replan, "attach_to": attach_to}
    if dry_run:
        return _dry_run(folder_of(context), paths, settings, work, as_json)
    library, results = index(folder_of(context), paths, settings, work, tags or (), recorded)
    library.close()
    if as_json:
        say_json(results)
    else:
        report(results)
    if any(result.state == "failed" for result in results):
        raise typer.Exit(1)
    if any(result.state == "paused" for result in results):
        warn("Stopped before the budget. Run the same command to go on.")
        raise typer.Exit(3)
    return None


def _dry_run(
    folder: Path, paths: list[str], settings: dict[str, Any], work: dict[str, Any], as_json: bool
) -> None:
    from vtgraph.cli.progress import Display
    from vtgraph.tree.usage import Usage

    with open_library(folder, **settings) as library, Display() as display:
        estimates = library.estimate(paths, progress=display, **work)
    if as_json:
        say_json(estimates)
    else:
        for each in estimates:
            say(f"{each.path.name}: {each.error or spending(each.usage) or 'no hosted calls'}")
        total = spending(sum((each.usage for each in estimates), Usage()))
        say(f"In all, about {total}." if total else "Nothing would be sent to a hosted model.")
    if any(each.error for each in estimates):
        raise typer.Exit(1)


def index(
    folder: Path,
    paths: list[str],
    settings: dict[str, Any],
    work: dict[str, Any],
    tags: Any = (),
    recorded: str | None = None,
) -> tuple[Library, list[AddResult]]:
    """Say what is about to happen, then add. The library is returned open."""
    from vtgraph.cli.progress import Display
    from vtgraph.pipeline.predict import forecast_first_add
    from vtgraph.settings import Settings
    from vtgraph.store.videos import as_date

    day = as_date(recorded)
    is_new, chosen = not exists(folder), Settings.load(folder, **settings)
    if is_new and not chosen.cluster:  # so speak before Neo4j is fetched
        given = [Path(path) for path in paths if path]
        _announce(forecast_first_add(given, chosen, **work))
    library = open_library(folder, **settings)
    if not (is_new or chosen.cluster):
        _announce(library.forecast(paths, **work))
    try:
        with Display() as display:
            return library, library.add(paths, tags=tags, recorded=day, progress=display, **work)
    except KeyboardInterrupt:
        warn("Stopped. What was finished is kept; run the same command to go on.")
        raise typer.Exit(130) from None


def tag(
    context: typer.Context,
    video: VideoName,
    tags: Annotated[list[str] | None, typer.Argument(help="Tags to give it.")] = None,
    remove: Annotated[list[str] | None, Option(help="Take this tag off. Repeatable.")] = None,
    recorded: Recorded = None,
    as_json: AsJson = False,
) -> None:
    """Change a video's tags or recording date."""
    with open_existing(context) as library:
        found = library.label(video, tags=tags or (), untag=remove or (), recorded=recorded)
    if as_json:
        say_json(found)
    else:
        day = f"; recorded {found.recorded}" if found.recorded else ""
        say(f"{found.name}: {', '.join(found.tags) or 'no tags'}{day}")


def report(results: list[AddResult]) -> None:
    for result in results:
        if result.error:
            warn(f"failed     {result.path.name}: {result.error}")
        elif result.video and result.state != "unchanged":
            say(f"{result.state:<10} {result.path.name}: {contents(result.video)}")
        for note in result.notes:
            warn(f"note       {result.path.name}: {note}")
    states = Counter(result.state for result in results)
    say(", ".join(f"{number} {state}" for state, number in states.items()) + ".")


def contents(video: Video) -> str:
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


def spending(usage: Usage) -> str:
    parts = [
        (usage.calls, count(usage.calls, "call")),
        (usage.images, count(usage.images, "image")),
        (usage.tokens, f"{usage.input_tokens:,} tokens in and {usage.output_tokens:,} out"),
        (usage.audio_seconds, f"{clock(usage.audio_seconds)} of sound"),
        (usage.cost, f"cost {usage.cost:.{2 if usage.cost >= 0.1 else 4}f}"),
    ]
    return ", ".join(text for amount, text in parts if amount)


def _announce(forecast: Forecast) -> None:
    if forecast.downloads:
        warn("To download, once:")
        for name, megabytes in forecast.downloads.items():
            warn(f"  {name}" + (f" ({megabytes:,} MB)" if megabytes else ""))
    if forecast.files:
        minutes = forecast.work_seconds / 60
        wait = (
            f"{minutes / 60:.1f} hours" if minutes > 100 else count(round(minutes) or 1, "minute")
        )
        length = clock(forecast.media_seconds)
        warn(f"To index: {count(forecast.files, 'file')}, {length} long. Roughly {wait} of work.")

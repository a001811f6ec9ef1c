"""`vtgraph add`, and `vtgraph demo`, which adds the sample video."""

import sys
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer
from typer import Argument, Option

from vtgraph.cli import options
from vtgraph.cli.opening import folder_of, given_settings, has_library, open_library
from vtgraph.cli.output import PAUSED, count, exit_if, say, say_result, spending, warn
from vtgraph.cli.progress import Display
from vtgraph.cli.search import say_hits
from vtgraph.cli.videos import contents
from vtgraph.errors import UsageError
from vtgraph.times import clock
from vtgraph.tree.addresses import is_link

if TYPE_CHECKING:
    from vtgraph.library import Library
    from vtgraph.pipeline.add import AddResult
    from vtgraph.pipeline.predict import Estimate, Forecast


def add(
    context: typer.Context,
    paths: Annotated[list[str], Argument(help="Videos, audio, subtitle files, folders or links.")],
    tags: options.NewTags = None,
    recorded: options.Recorded = None,
    watch: Annotated[
        bool, Option("--watch", help="Keep adding the folders' new and changed files.")
    ] = False,
    until: Annotated[
        Literal["speech", "frames", "captions", "summaries"],
        Option(help="Stop after these stages."),
    ] = "summaries",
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
    screen_language: Annotated[
        str | None, Option(help="The language of on-screen text. Default: the speech's.")
    ] = None,
    vocabulary: Annotated[str | None, Option(help="Names and terms for Whisper to expect.")] = None,
    whisper: Annotated[
        str | None,
        Option(metavar="SIZE", help="tiny, base (default), small, medium, large-v3, or off."),
    ] = None,
    min_coverage: Annotated[
        float | None, Option(help="Transcribe the gaps if subtitles cover less. Default: 0.5.")
    ] = None,
    speakers: Annotated[
        str | None, Option(metavar="N|auto|off", help="How many people speak. Default: auto.")
    ] = None,
    sample_rate: Annotated[float | None, Option(help="Frames looked at a second.")] = None,
    scene_seconds: Annotated[
        float | None, Option(help="Scenes of this length, not by topic.")
    ] = None,
    event_seconds: Annotated[float | None, Option(help="An event's usual length.")] = None,
    sensitivity: Annotated[float | None, Option(help="Above 1 keeps smaller changes.")] = None,
    min_frame_gap: Annotated[float | None, Option(help="Least seconds between frames.")] = None,
    decoder: Annotated[Literal["pyav", "decord"] | None, Option(help="Default: pyav.")] = None,
    text_model: Annotated[str | None, Option(help="A sentence-transformers model.")] = None,
    image_model: Annotated[str | None, Option(help="A SigLIP or CLIP model.")] = None,
    caption_model: Annotated[str | None, Option(help="A local vision-language model.")] = None,
    sound_model: Annotated[str | None, Option(help="A CLAP model, to search sounds.")] = None,
    speaker_model: Annotated[str | None, Option(help="An ONNX model of voices.")] = None,
    local_llm: options.LocalModel = None,
    device: Annotated[str | None, Option(help="auto (default), cpu, cuda or mps.")] = None,
    vlm: options.WritingModel = None,
    llm: options.TextModel = None,
    embedding_model: Annotated[str | None, Option(help="A hosted model for text vectors.")] = None,
    transcription_model: Annotated[str | None, Option(help="A hosted model for speech.")] = None,
    base_url: options.BaseUrl = None,
    card_language: Annotated[
        str | None, Option(help="The language of written Cards. Default: the video's.")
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
    budget: options.Budget = None,
    price_in: options.PriceIn = None,
    price_out: options.PriceOut = None,
    dry_run: Annotated[
        bool, Option("--dry-run", help="Estimate the hosted calls; pay and store nothing.")
    ] = False,
    as_json: options.AsJson = False,
) -> None:
    """Index files. Run it again to resume; only what is missing is done."""
    work = {"subtitles": subtitles, "until": until, "replan": replan, "attach_to": attach_to}
    if watch and (dry_run or subtitles or attach_to):
        raise UsageError("--watch does not go with --dry-run, --subtitles or --attach-to.")
    if watch:
        _watch(context, paths, work | {"tags": tags or (), "recorded": recorded}, as_json)
        return
    if dry_run:
        with open_library(context, create=True) as library, Display() as display:
            estimates = library.estimate(paths, progress=display, **work)
        say_result(estimates, as_json, _say_estimates)
        exit_if(failed=any(each.error for each in estimates))
        return
    library, results = _open_and_add(context, paths, work, tags or (), recorded)
    library.close()
    say_result(results, as_json, _say_results)
    states = {result.state for result in results}
    exit_if(failed="failed" in states)
    if "paused" in states:
        warn(PAUSED)
        exit_if(paused=True)


def demo(context: typer.Context) -> None:
    """Index the sample video in a library of its own, and find three moments in it."""
    from vtgraph import sample
    from vtgraph.models.local import hub
    from vtgraph.settings import cache_folder

    context.obj = context.obj or cache_folder() / "demo"
    context.params["neo4j_uri"] = ""  # the sample never goes into the user's own Neo4j
    context.params["speakers"] = "off"
    library, results = _open_and_add(context, [str(sample.VIDEO)], {"until": "captions"})
    with library:
        _say_results(results)
        exit_if(failed=results[0].error)
        for query in sample.QUERIES:
            say(f'\n$ vtgraph search -k 1 "{query}"')
            say_hits(library.search(query, k=1))
    size = f"{hub.MEGABYTES[hub.LANGUAGE_MODEL] / 1000:.1f} GB"
    say(f"\nFor chapters, summaries and written answers, which download {size} once:")
    say("  vtgraph add VIDEO\n  vtgraph show VIDEO\n  vtgraph ask QUESTION")


def _watch(context: typer.Context, folders: list[str], work: dict[str, Any], as_json: bool) -> None:
    display = Display()
    with open_library(context, create=True) as library, suppress(KeyboardInterrupt):
        batches = library.watch(folders, progress=lambda progress: display(progress), **work)
        warn("Watching for new and changed files. Ctrl-C stops.")
        while True:
            with Display() as display:
                results = next(batches)
            say_result(results, as_json, _say_results)
            sys.stdout.flush()
            exit_if(paused=any(result.state == "paused" for result in results))


def _open_and_add(
    context: typer.Context,
    paths: list[str],
    work: dict[str, Any],
    tags: Sequence[str] = (),
    recorded: str | None = None,
) -> tuple[Library, list[AddResult]]:
    """Print the forecast, add the files, and return the library, still open, with the results."""
    from vtgraph.pipeline.predict import forecast_first_add
    from vtgraph.settings import Settings
    from vtgraph.store.videos import as_date

    day, folder = as_date(recorded), folder_of(context)
    is_new, settings = not has_library(folder), Settings.load(folder, **given_settings(context))
    if is_new and not settings.cluster:  # the forecast must come before Neo4j is fetched
        files = [Path(path) for path in paths if path and not is_link(path)]
        _say_forecast(forecast_first_add(files, settings, **work))
    library = open_library(context, create=True)
    if not (is_new or settings.cluster):
        _say_forecast(library.forecast(paths, **work))
    try:
        with Display() as display:
            return library, library.add(paths, tags=tags, recorded=day, progress=display, **work)
    except KeyboardInterrupt:
        warn("Stopped. What was finished is kept; run the same command to go on.")
        raise typer.Exit(130) from None


def _say_estimates(estimates: list[Estimate]) -> None:
    from vtgraph.tree.usage import Usage

    for each in estimates:
        say(f"{each.path.name}: {each.error or spending(each.usage) or 'no hosted calls'}")
    total = spending(sum((each.usage for each in estimates), Usage()))
    say(f"In all, about {total}." if total else "Nothing would be sent to a hosted model.")


def _say_results(results: list[AddResult]) -> None:
    for result in results:
        if result.error:
            warn(f"failed     {result.name}: {result.error}")
        elif result.video and result.state != "unchanged":
            say(f"{result.state:<10} {result.name}: {contents(result.video)}")
        for note in result.notes:
            warn(f"note       {result.name}: {note}")
    states = Counter(result.state for result in results)
    say(", ".join(f"{number} {state}" for state, number in states.items()) + ".")


def _say_forecast(forecast: Forecast) -> None:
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

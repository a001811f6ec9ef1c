"""The first pass: cues from subtitles or from the sound, and the passages made of them."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from vtgraph.build.job import Job
from vtgraph.build.transcripts import (
    add_transcript,
    attach,
    cues_of,
    new_subtitles,
    passage_rows,
    set_passages,
    speech_properties,
    stored_cues,
    transcripts,
)
from vtgraph.build.vectors import embed_pending
from vtgraph.build.workshop import Workshop
from vtgraph.media import audio
from vtgraph.media.sources import choose_sidecar, digest
from vtgraph.media.subtitles import embedded_cues, read_subtitles
from vtgraph.models import hub
from vtgraph.models.roles import Transcription
from vtgraph.store.graph import Step
from vtgraph.store.lease import Lease
from vtgraph.store.videos import storable
from vtgraph.times import clock
from vtgraph.tree.plan import PlannedNode
from vtgraph.tree.speech import Cue, gaps

RECOGNISED = "recognised"
_DEFAULT_WHISPER = hub.whisper_name(hub.WHISPER)
_SHORTEST_GAP = 3
"""Seconds. Between subtitles, a shorter gap holds only the edges of the words around it."""


def is_pending(shop: Workshop, job: Job) -> bool:
    return (
        job.video["state"] == "new"
        or _subtitle_inputs(shop, job) != job.video["subtitle_inputs"]
        or _needs_recogniser(shop, job)
    )


def run(shop: Workshop, job: Job, lease: Lease) -> None:
    if (inputs := _subtitle_inputs(shop, job)) != job.video["subtitle_inputs"]:
        _take_subtitles(shop, job, lease, inputs)
    if _needs_recogniser(shop, job):
        _recognise(shop, job, lease)
    if not job.video["speech_ready"]:
        _derive(job, lease)
    embed_pending(shop, lease, name=job.name)


def _subtitle_inputs(shop: Workshop, job: Job) -> dict[str, Any]:
    """What the subtitles should be made from. What this run does not mention stays as it was."""
    recorded = job.video["subtitle_inputs"] or {}
    beside = (job.source.path,) if job.source.is_subtitles else job.source.sidecars
    inputs = dict(recorded)
    if beside and (found := digest(beside)) != recorded.get("beside"):
        inputs = {"beside": found, "language": recorded.get("language")}
    if shop.request.subtitles and (found := digest([shop.request.subtitles])) != inputs.get(
        "given"
    ):
        inputs |= {"given": found, "encoding": None}
    inputs |= shop.settings.model_dump(include={"language", "encoding"}, exclude_none=True)
    return {name: value for name, value in inputs.items() if value}


def _take_subtitles(shop: Workshop, job: Job, lease: Lease, inputs: dict[str, Any]) -> None:
    stored = [t for t in transcripts(lease) if t["source"] != RECOGNISED]
    before = [cue for transcript in stored for cue in cues_of(transcript)]
    file: Path | None = shop.request.subtitles
    if job.source.is_subtitles:
        file = job.source.path
    elif not file and "given" not in inputs:
        file = choose_sidecar(job.source, inputs.get("language"))
        if file and len(job.source.sidecars) > 1:
            job.notes.append(f"Its speech is from {file.name}; --language picks another file.")

    source, cues = "file", before  # which stand if their file is no longer at hand
    if file:
        cues, doubts = read_subtitles(file, inputs.get("encoding"))
        job.notes += [f"In {file.name}, {doubt}" for doubt in doubts]
    if not cues or (not file and stored[0]["source"] == "embedded"):
        source, cues = "embedded", embedded_cues(job.source.path, inputs.get("language"))
    job.check_unchanged()

    properties: dict[str, Any] = {"subtitle_inputs": inputs}
    steps: list[Step] = []
    if cues != before:
        changes, steps = new_subtitles(job.video_id, job.video["duration"], source, cues)
        properties |= changes | {"speech_ready": False}
    if late := [cue for cue in cues if cue.start >= job.video["duration"] + 1]:
        job.notes.append(f"Its subtitles go on to {clock(late[-1].end)}, past its end.")
    _update(job, lease, properties, steps)


def recogniser_inputs(shop: Workshop, job: Job) -> dict[str, Any]:
    """What the user names replaces what was used before; the default only fills a gap."""
    settings, outside = shop.settings, shop.shelf.named_transcriber(shop.settings)
    before: dict[str, Any] = job.video.get("recogniser_inputs") or {"model": _DEFAULT_WHISPER}
    inputs = before | settings.model_dump(include={"language", "vocabulary"}, exclude_none=True)
    if outside:
        return inputs | {"model": outside.name, "outside": True}
    if settings.whisper:
        inputs.pop("outside", None)
        return inputs | {"model": hub.whisper_name(settings.whisper)}
    return before if before.get("outside") else inputs  # which this run has no means to do again


def _needs_recogniser(shop: Workshop, job: Job) -> bool:
    covered = job.video.get("subtitle_coverage")
    if not job.video["has_audio"] or shop.settings.whisper == "off":
        return False
    if covered is not None and covered >= shop.settings.min_coverage:
        return False
    inputs = recogniser_inputs(shop, job)
    return inputs != job.video["recogniser_inputs"] or not job.video["recogniser_done"]


def _recognise(shop: Workshop, job: Job, lease: Lease) -> None:
    """Transcribe what the subtitles leave out, storing each window so that a crash loses one."""
    if (inputs := recogniser_inputs(shop, job)) != job.video["recogniser_inputs"]:
        properties = {"recogniser_inputs": inputs, "recogniser_done": False, "speech_ready": False}
        _update(job, lease, properties, [("speech.drop_transcripts", {"only_recognised": True})])
    stored = transcripts(lease)
    done = max((t["end"] for t in stored if t["source"] == RECOGNISED), default=0)
    subtitles = [cue for t in stored if t["source"] != RECOGNISED for cue in cues_of(t)]
    for window, (cues, language) in listen(shop, job, inputs, subtitles, after=done):
        job.check_unchanged()
        step = add_transcript(job.video_id, RECOGNISED, window.start, window.end, cues, language)
        _update(job, lease, {"speech_ready": False}, [step])
    _update(job, lease, {"recogniser_done": True}, [])


def listen(
    shop: Workshop, job: Job, inputs: dict[str, Any], subtitles: Sequence[Cue], after: float = 0
) -> Iterator[tuple[audio.Window, Transcription]]:
    """What is said outside the subtitles, a window at a time, on the video's clock."""
    duration = job.video["duration"]
    open_spans = [(a, b) for a, b in gaps(subtitles, duration) if b - a >= _SHORTEST_GAP]
    whisper = _DEFAULT_WHISPER if inputs.get("outside") else inputs["model"]
    outside = shop.shelf.named_transcriber(shop.settings)
    transcriber = outside or shop.shelf.whisper(whisper, shop.report)
    for window in audio.windows(job.source.path):
        if window.end <= after:
            continue
        shop.report("listen", job.name, window.start, duration)
        samples = window.only(open_spans) if subtitles else window.samples
        heard = transcriber.transcribe(samples, inputs.get("language"), inputs.get("vocabulary"))
        cues = [
            Cue(round(window.start + start, 3), round(window.start + end, 3), text)
            for start, end, text in heard.cues
        ]
        yield window, Transcription(cues, heard.language)
    shop.report("listen", job.name, duration, duration)


def _derive(job: Job, lease: Lease) -> None:
    cues = stored_cues(lease)
    said = passage_rows(job.video_id, job.video["duration"], cues)
    nodes = [PlannedNode(**row) for row in lease.read("build.outline")]
    spoken = [transcript for transcript in transcripts(lease) if transcript["texts"]]
    properties = {"speech_ready": True, **speech_properties(spoken, cues)}
    _update(job, lease, properties, [set_passages(said), *attach(nodes, cues, said)])


def _update(job: Job, lease: Lease, properties: dict[str, Any], steps: list[Step]) -> None:
    lease.write_all([*steps, ("build.set_video", {"properties": storable(properties)})])
    job.video |= properties

"""The first pass: cues from subtitles or from the sound, and the passages made of them."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from itertools import pairwise
from pathlib import Path
from statistics import mode
from typing import Any

from vtgraph.build.job import Job
from vtgraph.build.vectors import embed_pending
from vtgraph.build.workshop import Workshop
from vtgraph.media import audio
from vtgraph.media.sources import choose_sidecar, digest
from vtgraph.media.subtitles import embedded_cues, read_subtitles
from vtgraph.models import hub
from vtgraph.models.roles import Transcription
from vtgraph.store.graph import Row, Step
from vtgraph.store.lease import Lease
from vtgraph.store.videos import storable
from vtgraph.text import clock, language_of
from vtgraph.tree.ids import node_id
from vtgraph.tree.plan import PlannedNode
from vtgraph.tree.speech import Cue, coverage, gaps, passages, sentences, share_out, timed_parts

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


def stored_cues(lease: Lease) -> list[Cue]:
    cues = (cue for transcript in _transcripts(lease) for cue in _cues(transcript))
    return sorted(cues, key=lambda cue: cue.start)


def attach(nodes: Sequence[PlannedNode], cues: Sequence[Cue], said: Sequence[Row]) -> list[Step]:
    """Give events and frames their speech, and tie the passages in `said` to their events."""
    events = [node for node in nodes if node.level == 2]
    frames = [node for node in nodes if node.level == 3]
    borders = [event.start for event in events[1:]]
    midpoints = [(a + b) / 2 for a, b in pairwise(frame.timestamp or 0 for frame in frames)]
    shares = [
        {"id": node.id, "speech": speech}
        for level, cuts in ((events, borders), (frames, midpoints))
        for node, speech in zip(level, share_out(cues, cuts), strict=False)
    ]
    links = []
    for passage in said:
        first = bisect_right(borders, passage["start"])
        last = max(first, bisect_left(borders, passage["end"]))
        links += [[passage["id"], event.id] for event in events[first : last + 1]]
    return [("speech.share_out", {"rows": shares}), ("speech.link_passages", {"links": links})]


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
    stored = [t for t in _transcripts(lease) if t["source"] != RECOGNISED]
    before = [cue for transcript in stored for cue in _cues(transcript)]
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

    share, longest_gap = coverage(cues, job.video["duration"])
    properties: dict[str, Any] = {"subtitle_inputs": inputs}
    steps: list[Step] = []
    if cues != before:
        properties |= {
            "subtitle_coverage": share if cues else None,
            "longest_subtitle_gap": longest_gap if cues else None,
            "recogniser_inputs": None,
            "speech_ready": False,
        }
        steps.append(("speech.drop_transcripts", {"only_recognised": False}))
        if cues:
            steps.append(_transcript(job, source, 0, job.video["duration"], cues))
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
    stored = _transcripts(lease)
    done = max((t["end"] for t in stored if t["source"] == RECOGNISED), default=0)
    subtitles = [cue for t in stored if t["source"] != RECOGNISED for cue in _cues(t)]
    for window, (cues, language) in listen(shop, job, inputs, subtitles, after=done):
        job.check_unchanged()
        step = _transcript(job, RECOGNISED, window.start, window.end, cues, language)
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
    all_sentences = sentences(cues)
    said = [
        {
            "id": node_id(job.video_id, "P", passage.start, passage.end),
            **passage._asdict(),
            **timed_parts(passage, all_sentences),
        }
        for passage in passages(cues, job.video["duration"])
    ]
    nodes = [PlannedNode(**row) for row in lease.read("build.outline")]
    spoken = [transcript for transcript in _transcripts(lease) if transcript["texts"]]
    languages = [transcript["language"] for transcript in spoken if "language" in transcript]
    properties = {
        "speech_ready": True,
        "speech_sources": sorted({transcript["source"] for transcript in spoken}),
        "language": mode(languages)
        if languages
        else language_of(" ".join(cue.text for cue in cues)),
    }
    store = ("speech.set_passages", {"passages": said, "ids": [row["id"] for row in said]})
    _update(job, lease, properties, [store, *attach(nodes, cues, said)])


def _update(job: Job, lease: Lease, properties: dict[str, Any], steps: list[Step]) -> None:
    lease.write_all([*steps, ("build.set_video", {"properties": storable(properties)})])
    job.video |= properties


def _transcripts(lease: Lease) -> list[Row]:
    return [row["transcript"] for row in lease.read("speech.transcripts")]


def _cues(transcript: Row) -> list[Cue]:
    return list(map(Cue, transcript["starts"], transcript["ends"], transcript["texts"]))


def _transcript(
    job: Job, source: str, start: float, end: float, cues: list[Cue], language: str | None = None
) -> Step:
    transcript = {
        "id": node_id(job.video_id, source, start),
        "source": source,
        "start": float(start),
        "end": end,
        "language": language,
        "starts": [float(cue.start) for cue in cues],
        "ends": [float(cue.end) for cue in cues],
        "texts": [cue.text for cue in cues],
    }
    return "speech.add_transcript", {"transcript": transcript}

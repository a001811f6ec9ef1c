"""Which subtitles a video should have: those given, those beside it, or an embedded track."""

from typing import NamedTuple

from vtgraph.errors import MediaError
from vtgraph.media.subtitles import embedded_cues, read_subtitles
from vtgraph.sources.files import choose_sidecar, digest
from vtgraph.stages.base import Policy
from vtgraph.stages.job import VideoView
from vtgraph.store.records import Inputs
from vtgraph.store.transcripts import RECOGNISED, Transcript, all_cues
from vtgraph.times import clock


class Subtitles(NamedTuple):
    transcripts: list[Transcript]
    inputs: Inputs
    are_new: bool
    notes: list[str]


def subtitle_inputs(video: VideoView, policy: Policy) -> Inputs:
    """Return what the subtitles should be made from. What the run does not name stays as it was."""
    recorded = video.record.subtitle_inputs or {}
    beside = (video.source.path,) if video.source.is_subtitles else video.source.sidecars
    inputs = dict(recorded)
    if beside and (found := digest(beside)) != recorded.get("beside"):
        inputs = {"beside": found} | {name: recorded.get(name) for name in ("language", "unused")}
    if policy.subtitles and (found := digest([policy.subtitles])) != inputs.get("given"):
        inputs |= {"given": found, "encoding": None}
    inputs |= policy.settings.model_dump(include={"language", "encoding"}, exclude_none=True)
    return {name: value for name, value in inputs.items() if value}


def current_subtitles(video: VideoView, policy: Policy, inputs: Inputs) -> Subtitles:
    """Return the subtitles that these inputs give. If they give no words, the stored ones stay."""
    stored = [each for each in video.transcripts if each.source != RECOGNISED]
    recorded, source, notes = video.record.subtitle_inputs, video.source, list[str]()
    if inputs == recorded:
        return Subtitles(stored, inputs, False, notes)

    file = source.path if source.is_subtitles else policy.subtitles
    if not file and "given" not in inputs and source.sidecars:
        chosen = choose_sidecar(source, inputs.get("language"))
        assert chosen
        is_same_language = inputs.get("language") == (recorded or {}).get("language")
        # If the file that was in use has been deleted, a translation does not take its place.
        if not (stored and is_same_language and digest([chosen]) in inputs.get("unused", ())):
            file = chosen
            if others := [digest([other]) for other in source.sidecars if other != chosen]:
                inputs = inputs | {"unused": others}
                notes.append(f"Its speech is from {chosen.name}; --language picks another file.")

    kind, (cues, doubts) = (
        "file",
        read_subtitles(file, inputs.get("encoding")) if file else ([], []),
    )
    notes += [f"In {file.name}, {doubt}" for doubt in doubts if file]
    if file and not cues:
        if policy.subtitles:
            raise MediaError(f"{file.name} has no words in it.")
        notes.append(f"{file.name} has no words in it, so it was passed over.")
    if not cues and all(each.source == "embedded" for each in stored):
        kind, cues = "embedded", embedded_cues(source.path, inputs.get("language"))
    duration = video.record.duration
    if late := [cue for cue in cues if cue.start >= duration + 1]:
        notes.append(f"Its subtitles go on to {clock(late[-1].end)}, past its end.")
    are_new = bool(cues) and cues != all_cues(stored)
    transcripts = [Transcript(kind, 0, duration, cues)] if are_new else stored
    return Subtitles(transcripts, inputs, are_new, notes)

"""The metadata stage: the title, description, author, date and chapters that come with a file."""

import textwrap
from collections.abc import Sequence
from dataclasses import dataclass

from vtgraph.errors import MediaError
from vtgraph.sources.files import digest
from vtgraph.sources.metadata import Metadata, read_container, read_info
from vtgraph.stages.base import Cost, Policy, Stage
from vtgraph.stages.job import Job, VideoView
from vtgraph.store.graph import Row
from vtgraph.store.lease import Lease
from vtgraph.store.notes import note_row, set_notes
from vtgraph.store.records import Inputs
from vtgraph.store.videos import set_video

_NOTE_SECONDS = 10
"""A description stands at the video's start. Over all of it, it would take in every other hit."""
_NOTE_CHARACTERS = 500


@dataclass
class MetadataStage(Stage[Inputs]):
    # A video without metadata is not broken, so `repair` lists no issue for it.
    name, until, has_own_issues = "metadata", "speech", True

    policy: Policy

    def due(self, video: VideoView) -> list[Inputs]:
        source, done = video.source, video.record.metadata_inputs
        if not (video.stamp and self.policy.replaces):
            return []
        if source.info:
            inputs = {"info": digest([source.info])}
            return [inputs] if inputs != done else []
        return [{}] if done is None and not source.is_subtitles else []

    def cost(self, work: Sequence[Inputs], video: VideoView) -> Cost:
        video.record = video.record.model_copy(update=_properties(_read(video, [])))
        return Cost()

    def run(self, work: Sequence[Inputs], job: Job, lease: Lease) -> None:
        found = _read(job, job.notes)
        job.check_unchanged()
        end = min(_NOTE_SECONDS, job.record.duration)
        notes = [note_row(job.id, "description", 0, end, text) for text in _searchable_texts(found)]
        lease.write_all(
            [
                set_video(_properties(found) | {"metadata_inputs": work[0]}),
                ("videos.state", {"title": found.title, "day": found.day}),
                set_notes("description", notes),
            ]
        )
        plan = job.record.plan
        if plan and found.chapters and list(found.chapters) != job.record.chapters:
            job.notes.append("It comes with chapters. `add --replan` makes them its scenes.")


def _read(video: VideoView, notes: list[str]) -> Metadata:
    source, duration = video.source, video.record.duration
    found = Metadata() if source.is_subtitles else read_container(source.path, duration)
    try:
        return read_info(source.info, duration).over(found) if source.info else found
    except MediaError as error:
        if (video.record.metadata_inputs or {}).get("info"):
            raise  # what it said before stays
        notes.append(f"{error} It was passed over.")
        return found


def _properties(found: Metadata) -> Row:
    return {
        "description": found.description,
        "author": found.author,
        "url": found.url,
        "stated_language": found.language,
        "chapter_starts": [chapter.start for chapter in found.chapters],
        "chapter_titles": [chapter.title for chapter in found.chapters],
    }


def _searchable_texts(found: Metadata) -> list[str]:
    heading = " — ".join(filter(None, [found.title, found.author]))
    parts = textwrap.wrap(found.description or "", _NOTE_CHARACTERS)
    return list(dict.fromkeys(filter(None, [heading, *parts])))

"""Giving a speaker a name. No Card is written again for that."""

from vtgraph.errors import NotFoundError, UsageError
from vtgraph.pipeline.runner import Pipeline
from vtgraph.stages.people import PeopleStage
from vtgraph.store.speakers import rename_sentences, set_speakers
from vtgraph.text import as_line, shorten, typed
from vtgraph.tree.labels import LONGEST_NAME
from vtgraph.tree.speakers import Speakers, talk_time


def name_speaker(pipeline: Pipeline, video_id: str, speaker: str, name: str) -> str:
    """Name the speaker who has this name or label, and return the name as it is stored."""
    if not 0 < len(name := as_line(typed(name))) <= LONGEST_NAME:
        raise UsageError(f"A name has from 1 to {LONGEST_NAME} characters.")
    job = pipeline.job(video_id)
    with pipeline.wait_for(video_id, job.name) as lease:
        job.forget()
        old = job.speakers
        labels = _labels(old, speaker)
        # Two who are given one name become one, however it is capitalised.
        others = (old.name_of(label) for label in talk_time(old.turns) if label not in labels)
        name = next((each for each in others if each.casefold() == name.casefold()), name)
        names = {**old.names, **dict.fromkeys(labels, name)}
        job.speakers = old._replace(names={k: each for k, each in names.items() if k != each})
        lease.write_all([set_speakers(video_id, job.speakers), rename_sentences(job.cues)])
    job.forget()
    with pipeline.working():
        pipeline.run([job], pipeline.stages([PeopleStage]))
    return name


def _labels(speakers: Speakers, wanted: str) -> list[str]:
    labels, key = list(talk_time(speakers.turns)), as_line(typed(wanted)).casefold()
    found = [label for label in labels if speakers.name_of(label).casefold() == key]
    if not (found := found or [label for label in labels if label.casefold() == key]):
        names = shorten(", ".join(dict.fromkeys(map(speakers.name_of, labels))), 200)
        raise NotFoundError(f"The video has no speaker {wanted}. It has {names or 'none'}.")
    return found

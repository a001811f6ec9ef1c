"""`repair` and `redescribe`: mark what is to be done again, and run the stages over it."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import chain
from typing import Any, Literal

from pydantic import Field

from vtgraph.errors import UsageError
from vtgraph.pipeline.runner import CARD_STAGES, Pipeline
from vtgraph.repair.issues import Issue, detect
from vtgraph.repair.marks import MarkStage
from vtgraph.stages.base import Policy, Stage
from vtgraph.stages.job import Job
from vtgraph.stages.people import PeopleStage
from vtgraph.stages.titles import TitleStage
from vtgraph.stages.voices import VoiceStage
from vtgraph.times import check_range
from vtgraph.tree.cards import Frozen
from vtgraph.tree.ids import is_node_id, kind_of
from vtgraph.tree.usage import Usage


class Repair(Frozen):
    """What a repair found, did and left."""

    issues: tuple[Issue, ...]
    """The issues that were found before the repair."""
    remaining: tuple[Issue, ...]
    cards: dict[str, int] = Field(default_factory=dict)
    """How many Cards were written, by level: L3, L2, L1 and overview."""
    frames_extracted: int = 0
    usage: Usage = Usage()
    notes: tuple[str, ...] = ()
    """Why issues remain, or why speakers were left out."""
    stopped: Literal["paused", "cancelled"] | None = None


def repair(pipeline: Pipeline, video_ids: Sequence[str] | None, *, dry_run: bool) -> Repair:
    """Find the videos' issues and, unless it is a dry run, mend them."""
    issues = tuple(detect(pipeline, video_ids, pipeline.report))
    notes = () if dry_run else _fill_in(pipeline, video_ids, {issue.video_id for issue in issues})
    if dry_run or not issues:
        return Repair(issues=issues, remaining=issues, notes=notes)
    marks, stages = MarkStage(issues, pipeline.policy, pipeline.frames), pipeline.stages()
    stages.insert(1, marks)  # after speech, from which a missing part of a tree is planned
    result = _run(pipeline, sorted({issue.video_id for issue in issues}), stages, issues)
    more = {"frames_extracted": marks.frames_extracted, "notes": (*result.notes, *notes)}
    return result.model_copy(update=more)


def _fill_in(
    pipeline: Pipeline, video_ids: Sequence[str] | None, broken: set[str]
) -> tuple[str, ...]:
    """Give sound videos speakers and titles, and return the notes. Broken ones get every stage."""
    rows = (
        pipeline.graph.run(q, ids=video_ids) for q in ("speakers.possible", "chapters.untitled")
    )
    jobs = list(map(pipeline.job, sorted({row["video_id"] for row in chain(*rows)} - broken)))
    with pipeline.working():
        pipeline.run(jobs, pipeline.stages([VoiceStage, TitleStage, PeopleStage]))
    return tuple(
        f"{job.name}: {note}" for job in jobs for note in filter(None, [job.error, *job.notes])
    )


def redescribe(
    pipeline: Pipeline, video_id: str, start: float, end: float, *, dry_run: bool
) -> Repair:
    """Have the named model write the Cards of a span's frames, and then those above them."""
    models, job = pipeline.policy.models, pipeline.job(video_id)
    if not (model := models.get("vlm") or models["captioner"]).is_named:
        raise UsageError("Name the model that should describe it, with --vlm or --caption-model.")
    check_range(start, end)
    pipeline.check_servers()
    names = {"model": model.name, "text_model": models["llm"].name if "vlm" in models else None}
    with pipeline.wait_for(video_id, job.name) as lease:
        rows = lease.read("repair.mark_span", dry_run=dry_run, start=start, end=end, **names)
    place = {"video": job.record.name, "video_id": video_id, "type": "pending_card"}
    issues = tuple(
        Issue(
            **place,
            **row,
            node_id=row["id"],
            details=f"its Card is by {row['model'] or 'no model'}",
        )
        for row in rows
    )
    if dry_run:
        return Repair(issues=issues, remaining=issues)
    within = (node.id for node in job.outline if node.start < end and node.end > start)
    pipeline = pipeline.without(only=frozenset([video_id, *within]))
    return _run(pipeline, [video_id], pipeline.stages(CARD_STAGES), issues)


def _run(
    pipeline: Pipeline,
    video_ids: Sequence[str],
    stages: Sequence[Stage[Any]],
    issues: Sequence[Issue],
) -> Repair:
    pipeline.check_servers()
    jobs = list(map(pipeline.job, video_ids))
    with pipeline.working():
        pipeline.run(jobs, stages)
    is_finished = all(job.is_finished for job in jobs)
    remaining = detect(pipeline, video_ids, pipeline.report.uncancelled())
    written = (id_ for job in jobs for id_ in job.written)
    levels = Counter(kind_of(id_) if is_node_id(id_) else "overview" for id_ in written)
    return Repair(
        issues=tuple(issues),
        remaining=tuple(remaining),
        cards={level: levels[level] for level in ("L3", "L2", "L1", "overview")},
        usage=pipeline.meter.spent,
        notes=tuple(_reasons(pipeline.policy, jobs, remaining)) if is_finished else (),
        stopped=None if is_finished else pipeline.stopped_by,
    )


def _reasons(policy: Policy, jobs: Sequence[Job], remaining: Sequence[Issue]) -> Iterator[str]:
    """Yield why each video still has issues."""
    types: dict[str, set[str]] = defaultdict(set)
    for issue in remaining:
        types[issue.video_id].add(issue.type)
    for job in jobs:
        if job.problem:
            yield f"{job.name}: {job.problem}"
            continue
        if not job.stamp and types[job.id] & {"missing_frame", "no_children"}:
            yield f"{job.name}: its frames can only come from its file. `add` that."
        has_cards_left = types[job.id] & {"pending_card", "empty_field"} and policy.only is None
        if has_cards_left and "vlm" not in policy.models:
            yield (
                f"{job.name}: a local model does not replace a language model's Cards. "
                "Name one with --vlm."
            )

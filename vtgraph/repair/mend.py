"""`repair`: marks what is wrong, and lets the builder's passes fill it in from the bottom up."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import Literal

from pydantic import Field

from vtgraph.build import frames, knowledge, planning, sounds, speech
from vtgraph.build.captions import Captions
from vtgraph.build.crew import Crew
from vtgraph.build.job import Job, pending_message
from vtgraph.build.passes import Pass, run_passes, stopped_state, working
from vtgraph.build.transcripts import stored_cues
from vtgraph.build.vectors import embed_pending
from vtgraph.build.wanted import Wanted
from vtgraph.build.workshop import Workshop
from vtgraph.errors import UsageError
from vtgraph.repair.issues import EXACT, FIELDS, Issue, detect
from vtgraph.store.frames import frame_key
from vtgraph.store.lease import Lease
from vtgraph.store.videos import video_rows
from vtgraph.times import check_range
from vtgraph.tree.cards import Frozen
from vtgraph.tree.ids import is_node_id, kind_of
from vtgraph.tree.mending import mended
from vtgraph.tree.plan import Plan, PlannedNode, Planner
from vtgraph.tree.usage import Usage

_SHORTEST_NEW_NODE = 5
"""Seconds. In an imported tree, a shorter gap is closed by its neighbours."""


class Repair(Frozen):
    issues: tuple[Issue, ...]
    """As found before any was mended."""
    remaining: tuple[Issue, ...]
    cards: dict[str, int] = Field(default_factory=dict)
    """How many were written, by level: L3, L2, L1 and overview."""
    frames_extracted: int = 0
    usage: Usage = Usage()
    notes: tuple[str, ...] = ()
    """Why issues remain."""
    stopped: Literal["paused", "cancelled"] | None = None


def repair(shop: Workshop, video_ids: Sequence[str] | None, *, dry_run: bool) -> Repair:
    issues = tuple(detect(shop.graph, shop.frames, video_ids, shop.report))
    if dry_run or not issues:
        return Repair(issues=issues, remaining=issues)
    return rebuild(shop, sorted({issue.video_id for issue in issues}), issues)


def redescribe(shop: Workshop, video_id: str, start: float, end: float, *, dry_run: bool) -> Repair:
    wanted = Wanted.of(shop)
    if not (model := wanted.vlm or wanted.captioner):
        raise UsageError("Name the model that should describe it, with --vlm or --caption-model.")
    check_range(start, end)
    shop.shelf.check_servers(shop.settings)
    (video,) = shop.graph.run("repair.videos", ids=[video_id])
    span = {"start": start, "end": end, "model": model, "text_model": wanted.vlm and wanted.llm}
    with shop.wait_for(video_id, video["name"]) as lease:
        rows = lease.read("repair.mark_span", dry_run=dry_run, **span)
    place = {"video": video["name"], "video_id": video_id, "type": "pending_card"}
    issues = tuple(
        Issue(**place, **row, node_id=row["id"], details=f"its Card is by {row['model']}")
        for row in rows
    )
    return Repair(issues=issues, remaining=issues) if dry_run else rebuild(shop, [video_id], issues)


def rebuild(shop: Workshop, video_ids: Sequence[str], issues: Sequence[Issue] = ()) -> Repair:
    """Mend these issues, and write whatever is stale in these videos."""
    shop.shelf.check_servers(shop.settings)
    jobs = [Job.of_stored(shop.graph, video) for video in video_rows(shop.graph, video_ids)]
    crew, marks = Crew(shop), _Marks(issues)
    passes: list[Pass] = [_UnfinishedSpeech(), marks, *([] if shop.vlm else [frames])]
    finished = False
    with working(shop, crew):
        run_passes(shop, crew, [*passes, Captions(crew)], jobs)
        run_passes(shop, crew, [sounds], [job for job in jobs if job.stamp])
        run_passes(shop, crew, [knowledge], jobs)
        finished = True
    remaining = detect(shop.graph, shop.frames, video_ids, shop.report.uncancelled())
    levels = Counter(kind_of(id_) if is_node_id(id_) else "overview" for id_ in shop.written)
    return Repair(
        issues=tuple(issues),
        remaining=tuple(remaining),
        cards={level: levels[level] for level in ("L3", "L2", "L1", "overview")},
        frames_extracted=marks.frames_extracted,
        usage=shop.meter.spent,
        notes=tuple(_reasons(shop, jobs, remaining)) if finished else (),
        stopped=None if finished else stopped_state(shop),
    )


class _UnfinishedSpeech:
    """Only where an `add` was cut short: a repair does not look for new subtitles."""

    def is_pending(self, shop: Workshop, job: Job) -> bool:
        return bool(job.stamp) and not job.video["speech_ready"]

    def run(self, shop: Workshop, job: Job, lease: Lease) -> None:
        speech.run(shop, job, lease)


class _Marks:
    """Turns issues into what the builder understands: gaps, stale Cards and awaited vectors."""

    def __init__(self, issues: Sequence[Issue]) -> None:
        self._issues: dict[str, dict[str, list[Issue]]] = defaultdict(lambda: defaultdict(list))
        for issue in issues:
            self._issues[issue.video_id][issue.type].append(issue)
        self.frames_extracted = 0

    def is_pending(self, shop: Workshop, job: Job) -> bool:
        return job.video_id in self._issues

    def run(self, shop: Workshop, job: Job, lease: Lease) -> None:
        issues = self._issues[job.video_id]
        if job.video["plan"] and (issues["no_children"] or issues["time_gap"]):
            _mend_tree(shop, job, lease)
        bad: dict[str, bool] = {}
        for issue in issues["empty_field"] + issues["degenerate_text"]:
            summary = FIELDS[issue.level - 1][0]
            bad[issue.node_id] = issue.type != "empty_field" or summary in issue.details
        rows = [{"id": id_, "summary_is_bad": is_bad} for id_, is_bad in bad.items()]
        overview = {"card_model": None} if job.video_id in bad else {}
        lease.write_all(
            [
                (
                    "repair.mark_cards",
                    {"rows": rows, "fields": FIELDS, "has_model": bool(shop.llm)},
                ),
                ("build.set_video", {"properties": overview}),
                ("repair.mark_vectors", {"ids": [i.node_id for i in issues["missing_vector"]]}),
                planning.POOL,
            ]
        )
        self._extract(shop, job, lease, {frame_key(i.node_id) for i in issues["missing_frame"]})
        embed_pending(shop, lease, name=job.name)

    def _extract(self, shop: Workshop, job: Job, lease: Lease, keys: set[str]) -> None:
        if not job.stamp:
            job.lost_frames |= keys
        elif keys:
            shop.frames.discard(keys)
            rows = lease.read("build.frames", seen=None, vectors=False)
            lost = [row["node"] for row in rows if row["node"]["frame"] in keys]
            frames.extract_all(shop, job, lost)
            self.frames_extracted += len(lost)


def _mend_tree(shop: Workshop, job: Job, lease: Lease) -> None:
    plan, is_imported = Plan(**job.video["plan"]), "imported" in job.video
    rows = lease.read("repair.nodes")
    blank = {row["id"] for row in rows if row.pop("leaf")}
    samples = planning.scan(shop, job, plan) if job.stamp else []
    planner = Planner(job.video_id, job.video["duration"], samples, stored_cues(lease), plan)
    slack = _SHORTEST_NEW_NODE if is_imported else EXACT
    nodes = mended(planner, [PlannedNode(**r) for r in rows], slack, replans_frames=not is_imported)
    leaves = planning.childless_events(nodes)
    has_looked = samples or job.video["kind"] != "video"
    planning.store_tree(shop, job, lease, nodes, leaves if has_looked else leaves & blank)


def _reasons(shop: Workshop, jobs: Sequence[Job], remaining: Sequence[Issue]) -> list[str]:
    types: dict[str, set[str]] = defaultdict(set)
    for issue in remaining:
        types[issue.video_id].add(issue.type)
    reasons = []
    for job in jobs:
        left = types[job.video_id]
        if job.error or job.pending:
            reasons.append(f"{job.name}: {job.error or pending_message(job.pending)}")
        elif not job.stamp and left & {"missing_frame", "no_children"}:
            reasons.append(f"{job.name}: its frames can only come from its file. `add` that.")
        if not (job.error or job.pending or shop.vlm) and left & {"pending_card", "empty_field"}:
            reasons.append(
                f"{job.name}: a local model does not replace a language model's Cards. "
                "Name one with --vlm."
            )
    return reasons

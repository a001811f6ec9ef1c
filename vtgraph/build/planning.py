"""Scanning a video, and storing the tree that is planned from that."""

from collections import defaultdict
from collections.abc import Sequence

from vtgraph.build.changes import ANALYSIS_SIDE, analyse
from vtgraph.build.job import Job
from vtgraph.build.revision import reattach_notes
from vtgraph.build.transcripts import attach, stored_cues
from vtgraph.build.workshop import Workshop
from vtgraph.entities import mentions
from vtgraph.errors import MediaError
from vtgraph.media.frames import Sampling, decoder
from vtgraph.store.frames import frame_key
from vtgraph.store.graph import Row, Step
from vtgraph.store.lease import Lease
from vtgraph.store.videos import storable
from vtgraph.tree.plan import Plan, PlannedNode, Sample, plan_tree

POOL: Step = ("build.pool_images", {})


def needs_plan(shop: Workshop, job: Job) -> bool:
    can_plan = job.stamp or job.video["kind"] != "video"
    return bool(can_plan and (job.video["plan"] is None or shop.request.replan))


def plan_if_needed(shop: Workshop, job: Job, lease: Lease) -> None:
    if needs_plan(shop, job):
        plan = shop.settings.plan
        samples = scan(shop, job, plan)
        cues = stored_cues(lease)
        nodes = plan_tree(job.video_id, job.video["duration"], samples, cues, plan)
        job.video["plan"] = plan.model_dump()
        store_tree(shop, job, lease, nodes, childless_events(nodes))


def childless_events(nodes: Sequence[PlannedNode]) -> set[str]:
    return {node.id for node in nodes if node.level == 2} - {node.parent_id for node in nodes}


def plan_note(shop: Workshop, job: Job) -> str | None:
    recorded = job.video["plan"] or {}
    for name, value in shop.settings.named_plan.items():
        if not shop.request.replan and recorded.get(name, value) != value:
            return f"Its tree has {name} {recorded[name]}; add --replan to change it to {value}."
    return None


def scan(shop: Workshop, job: Job, plan: Plan) -> list[Sample]:
    if job.video["kind"] != "video":
        return []
    duration, samples = job.video["duration"], []
    sampling = Sampling(1 / plan.sample_rate, max_side=ANALYSIS_SIDE)
    for sample in analyse(decoder(plan.decoder)(job.source.path, sampling), plan):
        shop.report("scan", job.name, min(sample.time, duration), duration)
        shop.meter.check()
        samples.append(sample)
    if not samples:
        raise MediaError(f"No frame of {job.name} can be decoded.")
    job.check_unchanged()
    shop.report("scan", job.name, duration, duration)
    return samples


def store_tree(
    shop: Workshop, job: Job, lease: Lease, nodes: Sequence[PlannedNode], leaves: set[str]
) -> None:
    """Nodes whose ids survive keep their Cards. `leaves` are the events meant to have no frames."""
    before = [PlannedNode(**row) for row in lease.read("build.outline")]
    steps = [
        *_tree_steps(job, nodes, before, leaves),
        *attach(nodes, stored_cues(lease), lease.read("speech.passages")),
        ("build.set_video", {"properties": storable({"plan": job.video["plan"]})}),
        reattach_notes,
    ]
    lease.write_all(steps)
    shop.frames.keep_only(job.video_id, {frame_key(node.id) for node in nodes if node.level == 3})


def _tree_steps(
    job: Job, nodes: Sequence[PlannedNode], before: Sequence[PlannedNode], leaves: set[str]
) -> list[Step]:
    rows: dict[int, list[Row]] = defaultdict(list)
    for node in nodes:
        properties = {"video_id": job.video_id, **node._asdict(), "leaf": node.id in leaves or None}
        del properties["parent_id"]
        if node.level == 3 and job.video["kind"] != "text":
            properties["frame"] = frame_key(node.id)
        rows[node.level].append(
            {"id": node.id, "parent_id": node.parent_id, "properties": properties}
        )
    moved = {(n.parent_id, n.id) for n in nodes} ^ {(n.parent_id, n.id) for n in before}
    return [
        ("build.clear_tree", {"keep": [node.id for node in nodes]}),
        mentions.drop_strays,
        ("build.add_scenes", {"rows": rows[1]}),
        ("build.add_events", {"rows": rows[2]}),
        ("build.add_frames", {"rows": rows[3]}),
        ("build.link_in_order", {}),
        POOL,
        ("build.mark_stale", {"ids": sorted({parent_id for parent_id, _ in moved})}),
    ]

"""The plan stage: scanning a video, and storing the tree that is planned from the scan."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import cast

import numpy as np

from vtgraph.cards.revision import reattach_notes
from vtgraph.entities import mentions
from vtgraph.errors import MediaError
from vtgraph.media.changes import ANALYSIS_SIDE, analyse
from vtgraph.media.decoders import decoder
from vtgraph.media.frames import Sampling
from vtgraph.media.shots import with_shots
from vtgraph.stages.base import Cost, Policy, Stage
from vtgraph.stages.job import Job, VideoView
from vtgraph.store.frames import FrameStore, frame_key
from vtgraph.store.graph import Row, Step
from vtgraph.store.lease import Lease
from vtgraph.store.records import NodeRow
from vtgraph.store.transcripts import derive_speech, speech_by_node
from vtgraph.store.videos import set_video
from vtgraph.tree.chapters import Sample
from vtgraph.tree.plan import GRID, Plan, PlannedNode, Planner, plan_tree, stated_title
from vtgraph.tree.repairing import repair_tree

POOL_IMAGES: Step = ("build.pool_images", {})
_SECONDS_A_SECOND = 0.015
_ONE_KEPT_IN = {"quick": 8, "standard": 3, "full": 1}
"""Of the sampled frames. It ranges from one in ten for a lecture to nearly all for a cartoon."""


@dataclass
class PlanStage(Stage[Plan]):
    name, until, has_own_issues = "plan", "frames", True

    policy: Policy
    frames: FrameStore

    def due(self, video: VideoView) -> list[Plan]:
        can_plan = video.stamp or video.record.kind != "video"
        is_due = can_plan and (self.policy.replan or not video.record.plan)
        return [self.policy.settings.plan] if is_due else []

    def run(self, work: Sequence[Plan], job: Job, lease: Lease) -> None:
        (plan,) = work
        nodes = _planned(job, samples := scan(job, plan), plan)
        if samples:
            job.check_unchanged()
        store_tree(self.frames, job, lease, nodes, childless_events(nodes), plan, samples)

    def cost(self, work: Sequence[Plan], video: VideoView) -> Cost:
        (plan,), record = work, video.record
        seconds = record.duration * (record.kind == "video")
        if video.is_guess:
            times = np.arange(0, seconds, _ONE_KEPT_IN[plan.detail] / plan.sample_rate).tolist()
            samples = [Sample(time, blank=False, differs=True, change=0) for time in times]
        else:
            samples = scan(video, plan)
        # Words that only stand for speech have no topics, and the grid has about as many scenes.
        is_unheard = video.is_guess or any(each.end == 0 for each in video.transcripts)
        grid = {"scene_seconds": plan.scene_seconds or GRID.scene_seconds}
        cues = video.cues
        if is_unheard and not _keeps_events(video, plan):
            planned = _planned(video, samples, plan.model_copy(update=grid))
        else:
            planned = _planned(video, samples, plan)
        old, speech = {node["id"]: node for node in video.nodes}, speech_by_node(planned, cues)
        moved = _parents_with_other_children(planned, video.outline)
        nodes = {video.id: old.get(video.id, NodeRow(id=video.id))}
        for node in planned:
            nodes[node.id] = old.get(node.id, NodeRow()) | cast("NodeRow", node._asdict())
            if node.level == 3:
                nodes[node.id]["frame"] = frame_key(node.id)
        for id_, row in reversed(nodes.items()):  # children come before their parents
            row["stale"] = row.get("stale") or (id_ in moved and bool(row.get("card_model")))
            row["has_frames"] = row.get("has_frames") or row.get("level") == 3
            row["has_speech"] = row.get("has_speech") or bool(speech.get(id_))
            if parent := nodes.get(row.get("parent_id") or ""):
                parent["has_frames"] = parent.get("has_frames") or row["has_frames"]
                parent["has_speech"] = parent.get("has_speech") or row["has_speech"]
        video.nodes = [*(nodes[node.id] for node in planned), nodes[video.id]]
        video.record = record.model_copy(update={"plan": plan})
        return Cost(seconds * _SECONDS_A_SECOND)


def _planned(video: VideoView, samples: Sequence[Sample], plan: Plan) -> list[PlannedNode]:
    record = video.record
    if not _keeps_events(video, plan):
        return plan_tree(video.id, record.duration, samples, video.cues, plan, record.chapters)
    events = [node for node in video.outline if node.level == 2]
    planner = Planner(video.id, record.duration, samples, video.cues, plan, events, record.chapters)
    below = [node for node in video.outline if node.level > 1]
    return repair_tree(planner, below, is_imported=bool(record.imported))


def _keeps_events(video: VideoView, plan: Plan) -> bool:
    """True if the new chapters are to be made of the video's events, whose Cards then stay."""
    old = video.record.plan
    return bool(old and old.has_same_events(plan) and not plan.scene_seconds)


def scan(video: VideoView, plan: Plan) -> list[Sample]:
    """Return how each sampled frame differs from those before it."""
    if video.record.kind != "video":
        return []
    duration, samples = video.record.duration, []
    sampling = Sampling(1 / plan.sample_rate, max_side=ANALYSIS_SIDE)
    frames = decoder(plan.decoder)(video.source.path, sampling)
    if plan.decoder == "pyav":  # decord's times are not always the file's own
        adds_frames = plan.sensitivity is not None and not plan.min_frame_gap
        frames = with_shots(video.source.path, frames, sampling, adds_frames=adds_frames)
    for sample in analyse(frames, plan):
        video.report("scan", min(sample.time, duration), duration)
        samples.append(sample)
    if not samples:
        raise MediaError(f"No frame of {video.name} can be decoded.")
    video.report("scan", duration, duration)
    return samples


def childless_events(nodes: Sequence[PlannedNode]) -> set[str]:
    return {node.id for node in nodes if node.level == 2} - {node.parent_id for node in nodes}


def store_tree(
    frames: FrameStore,
    job: Job,
    lease: Lease,
    nodes: Sequence[PlannedNode],
    leaves: set[str],
    new_plan: Plan | None = None,
    samples: Sequence[Sample] = (),
) -> None:
    """Store a tree. Nodes that it had keep their Cards. `leaves` are meant to have no frames."""
    rows: dict[int, list[Row]] = defaultdict(list)
    record, stale = job.record, _parents_with_other_children(nodes, job.outline)
    same_view: dict[float | None, bool] = {each.time: each.is_same_view for each in samples}
    old_titles = {node["id"]: node.get("stated_title") for node in job.nodes}
    for node in nodes:
        properties = {"video_id": job.id, **node._asdict(), "leaf": node.id in leaves or None}
        if node.level == 3 and job.record.kind != "text":
            properties["frame"] = frame_key(node.id)
        if node.timestamp in same_view:
            properties["is_same_view"] = same_view[node.timestamp] or None
        if node.level == 1 and new_plan and not new_plan.scene_seconds:
            properties["stated_title"] = title = stated_title(
                node, record.chapters, record.duration
            )
            stale |= {node.id} if title != old_titles.get(node.id) else set()
        parent_id = properties.pop("parent_id")
        rows[node.level].append({"id": node.id, "parent_id": parent_id, "properties": properties})
    lease.write_all(
        [
            ("build.clear_tree", {"keep": [node.id for node in nodes]}),
            mentions.drop_orphans,
            ("build.add_scenes", {"rows": rows[1]}),
            ("build.add_events", {"rows": rows[2]}),
            ("build.add_frames", {"rows": rows[3]}),
            ("build.link_in_order", {}),
            POOL_IMAGES,
            ("build.mark_stale", {"ids": sorted(stale)}),
            *derive_speech(job.id, job.record.duration, nodes, job.cues),
            set_video({"plan": new_plan.model_dump()} if new_plan else {}),
            set_video({"cuts": [cut for each in samples for cut in each.cuts]} if samples else {}),
            reattach_notes,
        ]
    )
    frames.keep_only(job.id, {frame_key(node.id) for node in nodes if node.level == 3})


def _parents_with_other_children(
    new: Sequence[PlannedNode], old: Sequence[PlannedNode]
) -> set[str]:
    links = [{(node.parent_id, node.id) for node in nodes} for nodes in (new, old)]
    return {parent_id for parent_id, _ in links[0] ^ links[1]}

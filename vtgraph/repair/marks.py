"""The stage that only a repair has. It turns issues into work that the other stages find due."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from vtgraph.repair.issues import FIELDS, Issue
from vtgraph.stages.base import Cost, Policy, Stage
from vtgraph.stages.frames import extract_all
from vtgraph.stages.job import Job, VideoView
from vtgraph.stages.plan import POOL_IMAGES, childless_events, scan, store_tree
from vtgraph.store.frames import FrameStore, frame_key
from vtgraph.store.lease import Lease
from vtgraph.store.videos import set_video
from vtgraph.tree.plan import Plan, PlannedNode, Planner
from vtgraph.tree.repairing import repair_tree


@dataclass
class MarkStage(Stage[Issue]):
    name = "check"

    issues: Sequence[Issue]
    policy: Policy
    frames: FrameStore
    frames_extracted: int = 0

    def __post_init__(self) -> None:
        self._by_video: dict[str, list[Issue]] = defaultdict(list)
        for issue in self.issues:
            self._by_video[issue.video_id].append(issue)

    def due(self, video: VideoView) -> list[Issue]:
        return self._by_video[video.id]

    def cost(self, work: Sequence[Issue], video: VideoView) -> Cost:
        return Cost()

    def run(self, work: Sequence[Issue], job: Job, lease: Lease) -> None:
        def of_type(*types: str) -> list[Issue]:
            return [issue for issue in work if issue.type in types]

        if job.record.plan and of_type("no_children", "time_gap"):
            self._repair_tree(job, lease, job.record.plan)
            job.forget()
        is_summary_bad = {
            issue.node_id: issue.type != "empty_field"
            or FIELDS[issue.level - 1][0] in issue.details
            for issue in of_type("empty_field") + of_type("degenerate_text")
        }
        rows = [{"id": id_, "summary_is_bad": is_bad} for id_, is_bad in is_summary_bad.items()]
        has_model = "llm" in self.policy.models
        lease.write_all(
            [
                ("repair.mark_cards", {"rows": rows, "fields": FIELDS, "has_model": has_model}),
                set_video({"card_model": None} if job.id in is_summary_bad else {}),
                ("repair.mark_vectors", {"ids": [i.node_id for i in of_type("missing_vector")]}),
                POOL_IMAGES,
            ]
        )
        keys = {frame_key(issue.node_id) for issue in of_type("missing_frame")}
        if not job.stamp:
            job.lost_frames |= keys
        elif keys:
            self.frames.discard(keys)
            lost = [node for node in job.nodes if node.get("frame") in keys]
            self.frames_extracted += len(extract_all(self.frames, job, lost))

    def _repair_tree(self, job: Job, lease: Lease, plan: Plan) -> None:
        """Plan the parts that the tree lacks, and store it."""
        record, rows = job.record, lease.read("repair.nodes")
        blank = {row["id"] for row in rows if row.pop("leaf")}
        samples = scan(job, plan) if job.stamp else []
        stored = [PlannedNode(**row) for row in rows]
        events = [node for node in stored if node.level == 2]
        planner = Planner(job.id, record.duration, samples, job.cues, plan, events, record.chapters)
        nodes = repair_tree(planner, stored, is_imported=bool(record.imported))
        leaves = childless_events(nodes)
        has_looked = samples or record.kind != "video"
        store_tree(self.frames, job, lease, nodes, leaves if has_looked else leaves & blank)

"""The motion stage: a Note for each thing that enters or leaves the view of a fixed camera."""

from collections.abc import Sequence
from dataclasses import dataclass

from vtgraph.stages.base import Cost, Stage
from vtgraph.stages.embedders import Embedders
from vtgraph.stages.job import Job, VideoView
from vtgraph.store.graph import Row
from vtgraph.store.lease import Lease
from vtgraph.store.notes import note_row, set_notes
from vtgraph.tree.motion import View, changes


@dataclass
class MotionStage(Stage[list[Row]]):
    """Its work is all of the Notes that the video should have."""

    # They follow from the Cards, so `repair` lists no issue for them.
    name, has_own_issues = "motion", True

    embedders: Embedders

    def due(self, video: VideoView) -> list[list[Row]]:
        for found in video.read("notes.motion_material") if video.record.kind == "video" else ():
            notes = [
                note_row(video.id, "motion", *change.span(video.record.duration), change.sentence)
                | {"action": change.action, "mover": change.mover.kind}
                for change in changes(map(View._make, found["views"]))
            ]
            if {note["id"] for note in notes} != set(found["ids"]):
                return [notes]
        return []

    def cost(self, work: Sequence[list[Row]], video: VideoView) -> Cost:
        return Cost()

    def run(self, work: Sequence[list[Row]], job: Job, lease: Lease) -> None:
        lease.write_all([set_notes("motion", work[0])])
        self.embedders.embed_texts(lease)

"""The titles stage: key phrases for each scene whose Card has no title."""

from collections.abc import Sequence
from dataclasses import dataclass

from vtgraph.cards import extractive
from vtgraph.cards.titles import Material, key_phrase_titles
from vtgraph.stages.base import Cost, Stage
from vtgraph.stages.job import Job, VideoView
from vtgraph.store.graph import Transaction
from vtgraph.store.lease import Lease
from vtgraph.text import join


@dataclass
class TitleStage(Stage[str]):
    # A scene without a title is not broken, so `repair` lists no issue for it.
    name, has_own_issues = "titles", True

    def due(self, video: VideoView) -> list[str]:
        return [row["id"] for row in video.graph.run("chapters.untitled", ids=[video.id])]

    def cost(self, work: Sequence[str], video: VideoView) -> Cost:
        return Cost()

    def run(self, work: Sequence[str], job: Job, lease: Lease) -> None:
        scenes = lease.read("chapters.material")
        material = [Material(join(s["speech"]), s["screen"], s["described"]) for s in scenes]
        titles = key_phrase_titles(material, job.record.language)
        rows = [{"id": s["id"], "title": title} for s, title in zip(scenes, titles, strict=True)]

        def list_titles_in_overview(transaction: Transaction) -> None:
            (family,) = transaction.run("build.family", id=job.id)
            if family["node"].get("card_model") == extractive.NAME:
                overview = extractive.overview(family["children"])
                transaction.run("build.set_video", properties={"overview": overview})

        lease.write_all([("chapters.set_key_phrases", {"rows": rows}), list_titles_in_overview])

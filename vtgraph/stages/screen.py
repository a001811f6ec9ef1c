"""The screen stage: on-screen text in a script that needs a model of its own."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

from vtgraph.cards.revision import read_layers, revise
from vtgraph.errors import ModelError
from vtgraph.media.languages import base_language
from vtgraph.models.local.ocr import SCRIPTS, model_file
from vtgraph.models.registry import Registry
from vtgraph.stages.base import Cost, Policy, Skipped, Stage
from vtgraph.stages.embedders import Embedders
from vtgraph.stages.job import Job, VideoView
from vtgraph.store.frames import FrameStore
from vtgraph.store.graph import Transaction
from vtgraph.store.lease import Lease
from vtgraph.store.records import NodeRow
from vtgraph.text import language_of
from vtgraph.tree.layers import Layers

_SECONDS_A_FRAME, _BATCH = 0.7, 16
_WORTH_A_NOTE = 0.3
"""The share of the video with unread writing from which `add` says so. Textures make some."""


@dataclass
class ScreenStage(Stage[NodeRow]):
    # A frame with unread writing is not broken, so `repair` lists no issue for it.
    name, until, has_own_issues = "screen", "frames", True

    policy: Policy
    frames: FrameStore
    models: Registry
    embedders: Embedders

    def __post_init__(self) -> None:
        self._failures: dict[str, Skipped] = {}

    def due(self, video: VideoView) -> list[NodeRow]:
        """Return the frames with writing that the script's model has not read."""
        is_read_here = self.policy.replaces and self.policy.models["reader"].is_local
        if not is_read_here or video.record.kind != "video":
            return []
        script = self._script(video)
        # With no script, the only work is to tell the user, once.
        frames = [row["node"] for row in video.read("build.with_writing", script=script or "none")]
        if script or self.policy.settings.screen_language:
            return frames if script and self._may_replace(frames) else []
        unread = [x for x in frames if x["has_unread_text"] and not x["ocr_script"]]
        seconds = sum(frame["end"] - frame["start"] for frame in unread)
        return unread if seconds > _WORTH_A_NOTE * video.record.duration else []

    def cost(self, work: Sequence[NodeRow], video: VideoView) -> Cost:
        return Cost(_SECONDS_A_FRAME * len(work) * bool(self._script(video)))

    def run(self, work: Sequence[NodeRow], job: Job, lease: Lease) -> None:
        if not (script := self._script(job)):
            raise Skipped(
                "Its on-screen writing could not be read. If that is not in Latin, Chinese or "
                "Japanese script, name its language with --screen-language."
            )
        if script in self._failures:
            raise self._failures[script]
        try:
            choice = replace(self.policy.models["reader"], name=f"RapidOCR/{script}")
            reader = self.models.load(choice, self.policy.settings, job.reporter)
        except ModelError as error:
            self._failures[script] = Skipped(
                f"Its on-screen writing was not read. {error} "
                f"Its file belongs at {model_file(script)}."
            )
            raise self._failures[script] from None
        stored = self.frames.keys(job.id)
        for batch in job.batches(self.name, [x for x in work if x["frame"] in stored], _BATCH):
            lines = {x["id"]: list(reader.read(self.frames.read(x["frame"]))) for x in batch}
            lease.transact(partial(_store, lines, script))
        self.embedders.embed_texts(lease)

    def _script(self, video: VideoView) -> str | None:
        record = video.record
        about = language_of(f"{record.title or ''} {record.description or ''}")
        language = self.policy.settings.screen_language or record.language or record.stated_language
        return SCRIPTS.get(base_language(language or about) or "")

    def _may_replace(self, frames: Sequence[NodeRow]) -> bool:
        """False if the video's language would undo the reading for a language that was named."""
        return bool(self.policy.settings.screen_language) or not any(
            x["ocr_script"] for x in frames
        )


def _store(lines: dict[str, list[str]], script: str, transaction: Transaction) -> None:
    revisions = []
    for id_, node in read_layers(transaction, list(lines)).items():
        layers = Layers.of(node)
        revisions.append(
            (node, replace(layers, written=layers.written | {"visible_text": lines[id_]}))
        )
    revise(transaction, revisions, cascade=True)
    transaction.run("build.set_writing", rows=list(map(list, lines.items())), script=script)

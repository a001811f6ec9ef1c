"""Finding what is wrong with a video's tree. It only reads."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any, Literal

from vtgraph.cards.extractive import QUOTATION
from vtgraph.parallel import read_ahead
from vtgraph.pipeline.runner import Pipeline
from vtgraph.progress import Reporter
from vtgraph.store.frames import FrameStore
from vtgraph.store.graph import Graph, Row
from vtgraph.text import is_degenerate, shorten
from vtgraph.tree.cards import CARD_TYPES, REQUIRED, Frozen
from vtgraph.tree.repairing import EXACT

IssueType = Literal[
    "empty_field",
    "missing_frame",
    "no_children",
    "time_gap",
    "missing_vector",
    "pending_card",
    "degenerate_text",
    "pending_stage",
]
FIELDS = [[card.field_names()[0], *REQUIRED[level]] for level, card in CARD_TYPES.items()]
_COLUMNS = ("node_id", "level", "start", "end", "type", "details")
_ROUGH = 1.0
"""The seconds by which children may miss each other in an imported tree."""


class Issue(Frozen):
    video: str
    video_id: str
    node_id: str
    level: int
    """0 for the video itself, a passage or a Note."""
    start: float
    end: float
    type: IssueType
    details: str


def detect(pipeline: Pipeline, video_ids: Sequence[str] | None, report: Reporter) -> list[Issue]:
    """Return the issues of these videos, or of all."""
    graph, stages = pipeline.graph, [s for s in pipeline.stages() if not s.has_own_issues]
    videos, issues = graph.run("repair.videos", ids=video_ids), list[Issue]()
    for done, (video, read) in enumerate(read_ahead(videos, partial(_read, graph))):
        report("check", "the trees", done, len(videos))
        found = [*read[0], *_unsound(pipeline.frames, video["id"], read[1])]
        if stages:
            job = pipeline.job(video["id"])
            whole = [job.id, 0, 0, job.record.duration, "pending_stage"]
            found += [[*whole, f"{stage.name} has work left"] for stage in stages if stage.due(job)]
        issues += [
            Issue(
                video=video["name"], video_id=video["id"], **dict(zip(_COLUMNS, each, strict=True))
            )
            for each in sorted(found, key=lambda issue: (issue[2], issue[1], issue[0]))
        ]
    return issues


def _read(graph: Graph, video: Row) -> tuple[list[Any], list[Any]]:
    """Return the issues that Cypher finds, and the nodes' contents for `_unsound`."""
    tolerance = _ROUGH if video["is_imported"] else EXACT
    given = {"video_id": video["id"], "fields": FIELDS, "tolerance": tolerance}
    return graph.transact(
        lambda transaction: (
            [
                issue
                for name in ("repair.video_issues", "repair.tree_issues", "repair.node_issues")
                for issue in transaction.run(name, **given)[0]["issues"]
            ],
            transaction.run("repair.contents", **given)[0]["nodes"],
        )
    )


def _unsound(frames: FrameStore, video_id: str, nodes: Sequence[list[Any]]) -> Iterator[list[Any]]:
    """Yield an issue for each summary that makes no sense, and each JPEG that is not whole."""
    whole = frames.whole(video_id, (node[-1] for node in nodes if node[-1]))
    for *place, summary, copy, frame in nodes:
        for text in filter(None, (summary, copy)):
            # People do repeat themselves, and a local Card quotes them.
            if (own := str(text).partition(QUOTATION)[0].strip()) and is_degenerate(own):
                yield [*place, "degenerate_text", shorten(own, 80)]
                break
        if frame and frame not in whole:
            yield [*place, "missing_frame", f"{frame} is gone or cut short"]

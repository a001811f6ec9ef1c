"""Taking a video out, with its frames and all that it gave to entities."""

from vtgraph.entities import derive, mentions
from vtgraph.store.frames import FrameStore
from vtgraph.store.graph import Graph, Transaction


def remove_video(graph: Graph, frames: FrameStore, video_id: str) -> None:
    """The frames go first, so that a crash leaves a video to remove again and no stray picture."""

    def work(transaction: Transaction) -> None:
        transaction.given["video_id"] = video_id
        transaction.run("videos.seize")
        transaction.run("mentions.lock")
        transaction.run("videos.remove")
        mentions.drop_strays(transaction)
        transaction.run("mentions.drop_own_names")
        transaction.run("mentions.drop_new_names")
        derive.settle_all(transaction)

    frames.keep_only(video_id, set())
    graph.transact(work)
    frames.keep_only(video_id, set())  # those that a builder saved meanwhile

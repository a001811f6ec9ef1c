"""An optional pass: a vector of each event's sound, once a library has a model for that."""

from vtgraph.build.embedders import named_model
from vtgraph.build.hearing import sound_vectors
from vtgraph.build.job import Job
from vtgraph.build.workshop import Workshop
from vtgraph.store import spaces
from vtgraph.store.lease import Lease


def is_pending(shop: Workshop, job: Job) -> bool:
    has_model = named_model("sound", shop.settings, shop.shelf.given) or (
        "sound" in spaces.space_models(shop.graph, ready_only=False)
    )
    is_wanted = has_model and job.video["has_audio"]
    return bool(is_wanted and shop.graph.run("build.unheard", video_id=job.video_id))


def run(shop: Workshop, job: Job, lease: Lease) -> None:
    events = lease.read("build.unheard")
    vectors = sound_vectors(shop.sound_embedder, job.source.path, events)
    for batch in shop.batches("sounds", job, events, 8):
        rows = [{"id": event["id"], "vector": next(vectors)} for event in batch]
        job.check_unchanged()
        lease.write_all([shop.space_guard("sound"), ("build.write_sounds", {"rows": rows})])

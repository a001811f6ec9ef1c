"""The vector spaces: the model that made each, its indexes, and switching to another model."""

import hashlib
from typing import Literal, NamedTuple, Self

import numpy as np

from vtgraph.errors import ModelError
from vtgraph.store.graph import Graph, Row
from vtgraph.store.queries import queries
from vtgraph.tree.nodes import Matrix
from vtgraph.tree.usage import ModelName

PROBE_TEXT = "A red car passes a lecture hall at 12:30. 一辆红色的汽车。"
"""This text's vector is stored, to tell a model from another with the same name."""
_SAME_MODEL_COSINE = 0.98
Space = Literal["text", "image", "sound"]
_INDEXES: dict[Space, list[str]] = {
    "text": ["cards", "speech", "names"],
    "image": ["images"],
    "sound": ["sounds"],
}


# Neo4j's default, one bit a dimension, finds under a third of the frames nearest to a text.
_INDEX = {
    "vector.similarity_function": "COSINE",
    "vector.quantization.type": "SCALAR",
    "vector.default_search_expansion_factor": 3.0,
}
PROPERTIES: dict[Space, dict[str, str]] = {
    "text": {"live": "embedding", "next": "next_embedding"},
    "image": {"live": "image_embedding", "next": "next_image_embedding"},
    "sound": {"live": "sound_embedding", "next": "next_sound_embedding"},
}


class SpaceModel(NamedTuple):
    """The model that made all the vectors of a space."""

    name: str
    url: str | None
    probe: Matrix
    unrelated: float = 0
    """The usual cosine of two unrelated texts, which is .05 to .8 depending on the model."""
    is_ready: bool = True
    """False while the space is switching to this model."""

    @property
    def model(self) -> ModelName:
        return ModelName(self.name, self.url)

    @property
    def stamp(self) -> str:
        return hashlib.sha256(self.probe.astype("<f4").tobytes()).hexdigest()[:12]

    def is_same(self, other: SpaceModel) -> bool:
        same_size = self.probe.shape == other.probe.shape
        return same_size and bool(self.probe @ other.probe >= _SAME_MODEL_COSINE)

    def properties(self) -> Row:
        return {
            "model": self.name,
            "url": self.url,
            "probe": self.probe.tolist(),
            "stamp": self.stamp,
            "unrelated": self.unrelated,
        }

    @classmethod
    def from_properties(cls, space: Row, prefix: str = "") -> Self:
        probe = np.array(space[f"{prefix}probe"], np.float32)
        model, url = space[f"{prefix}model"], space.get(f"{prefix}url")
        return cls(model, url, probe, space[f"{prefix}unrelated"], space["state"] == "ready")


def space_models(graph: Graph, *, ready_only: bool = True) -> dict[Space, SpaceModel]:
    spaces = (row["space"] for row in graph.run("schema.spaces"))
    return {
        space["name"]: SpaceModel.from_properties(space)
        for space in spaces
        if space["state"] == "ready" or not ready_only
    }


def ensure_space(graph: Graph, space: Space, first: SpaceModel) -> SpaceModel:
    """Give a new space to the model `first`, or finish a switch. Return the space's model."""
    (row,) = graph.run("schema.claim_space", space=space, properties=first.properties())
    state, model = row["space"]["state"], SpaceModel.from_properties(row["space"])
    if state == "dropping":
        for index in _INDEXES[space]:
            graph.run(f"schema.drop_{index}")
        graph.run_alone(queries()["vectors.drop_live"], PROPERTIES[space])
        _update(graph, space, {"state": "building"})
    if state != "ready":
        graph.run_alone(queries()["vectors.promote_next"], PROPERTIES[space])
        for video in graph.run("tools.videos", video_ids=None) if space == "image" else ():
            graph.run("build.pool_images", video_id=video["id"])
        _make_indexes(graph, space, len(model.probe))
        _update(graph, space, {"state": "ready"})
    return model


def make_all_indexes(graph: Graph) -> None:
    for space, model in space_models(graph).items():
        _make_indexes(graph, space, len(model.probe))


def _make_indexes(graph: Graph, space: Space, dimensions: int) -> None:
    present = {row["name"]: row["settings"] for row in graph.run("schema.vector_indexes")}
    wanted = _INDEX | {"vector.dimensions": dimensions}
    for index in _INDEXES[space]:
        # An index of another size would silently ignore these vectors, and a coarser one lose them.
        if not wanted.items() <= present.get(f"vtgraph_{index}", wanted).items():
            graph.run(f"schema.drop_{index}")
        graph.run(f"schema.index_{index}", settings=wanted)
    graph.run_alone(queries()["schema.await_indexes"])


def begin_switch(graph: Graph, space: Space, model: SpaceModel) -> str:
    """Prepare for a new model's vectors, keeping any that it has made. Return their stamp."""
    stored = _update(graph, space, {})
    if "next_stamp" in stored and model.is_same(SpaceModel.from_properties(stored, "next_")):
        return str(stored["next_stamp"])
    _update(graph, space, {"next_stamp": None})
    graph.run_alone(queries()["vectors.drop_next"], PROPERTIES[space])
    _update(graph, space, {f"next_{name}": value for name, value in model.properties().items()})
    return model.stamp


def switch_model(graph: Graph, space: Space, model: SpaceModel) -> None:
    """Switch to a model. Old-model writes fail, and search skips the space until it is ready."""
    done = {f"next_{name}": None for name in model.properties()}
    _update(graph, space, model.properties() | done | {"state": "dropping"})


def _update(graph: Graph, space: Space, properties: Row) -> Row:
    """Set some properties of a space, and return all of them."""
    return dict(graph.run("schema.set_space", space=space, properties=properties)[0]["space"])


def check_model(space: Space, model: SpaceModel, recorded: SpaceModel) -> None:
    if not model.is_same(recorded):
        other = "other weights by that name" if model.name == recorded.name else model.name
        raise ModelError(
            f"This library's {space} vectors were made by {recorded.name}, and cannot be mixed "
            f"with those of {other}. Use the original, or name the new one to `add`, "
            "which makes all the vectors again."
        )

"""Checks that a database is ours, brings it to the current format, and guards its vectors."""

import re
from pathlib import Path
from typing import Literal, NamedTuple

import numpy as np
from filelock import FileLock

from vtgraph.errors import ModelError, StoreError
from vtgraph.store.graph import Graph
from vtgraph.store.queries import migrations, queries
from vtgraph.tree.nodes import Matrix

OLDEST_NEO4J = (2026, 8)
PROBE_TEXT = "A red car passes a lecture hall at 12:30. 一辆红色的汽车。"
"""Its vector is kept, to tell a model from another with the same name."""
_SAME_MODEL_COSINE = 0.98

Space = Literal["text", "image"]
_INDEXES: dict[Space, list[str]] = {"text": ["cards", "speech"], "image": ["images"]}


class SpaceModel(NamedTuple):
    """The model that made all the vectors of a space."""

    name: str
    probe: Matrix


def check_version(version: str) -> None:
    if tuple(map(int, re.findall(r"\d+", version)[:2])) < OLDEST_NEO4J:
        raise StoreError(
            f"This server is Neo4j {version}; vtgraph needs {OLDEST_NEO4J[0]}.{OLDEST_NEO4J[1]:02} "
            "or later. Upgrade it, or unset VTGRAPH_NEO4J_URI to let vtgraph run its own."
        )


def stored_format(graph: Graph) -> int:
    """0 for an empty database. Raises, having written nothing, for one that we cannot use."""
    # In the server's own dialect: an old one does not know ours.
    (server,) = graph.run_text(queries()["schema.server_version"].removeprefix("CYPHER 25"))
    check_version(server["version"])
    (state,) = graph.run("schema.state")
    if state["format"] is None and state["labels_in_use"]:
        raise StoreError(
            "This database already uses vtgraph's labels for something else. Give vtgraph an empty "
            "one (VTGRAPH_NEO4J_DATABASE), or unset VTGRAPH_NEO4J_URI to let it run its own."
        )
    found: int = state["format"] or 0
    if found > max(migrations()):
        raise StoreError(
            f"This library has format {found}, and this vtgraph reads up to {max(migrations())}. "
            "Upgrade vtgraph. The library has not been changed."
        )
    return found


def migrate(graph: Graph, lock: Path) -> None:
    if stored_format(graph) == max(migrations()):
        return
    with FileLock(lock):
        found = stored_format(graph)
        for number, statements in migrations().items():
            if number > found:
                for statement in statements:
                    graph.run_text(statement)
                graph.run_text(queries()["schema.await_indexes"])
                graph.run("schema.record_format", format=number)


def space_models(graph: Graph) -> dict[Space, SpaceModel]:
    """The spaces that are ready to be searched."""
    return {
        row["space"]: SpaceModel(row["model"], np.array(row["probe"], np.float32))
        for row in graph.run("schema.spaces")
    }


def claim_space(graph: Graph, space: Space, model: SpaceModel, lock: Path) -> None:
    """Record the model of a space and make its indexes, unless another model already has."""
    with FileLock(lock):
        (row,) = graph.run(
            "schema.claim_space", space=space, model=model.name, probe=model.probe.tolist()
        )
        check_model(space, model, SpaceModel(row["model"], np.array(row["probe"], np.float32)))
        if not row["ready"]:
            for index in _INDEXES[space]:
                graph.run(f"schema.index_{index}", dimensions=len(model.probe))
            graph.run_text(queries()["schema.await_indexes"])
            graph.run("schema.space_ready", space=space)


def check_model(space: Space, model: SpaceModel, recorded: SpaceModel) -> None:
    if model.probe.shape != recorded.probe.shape or (
        model.probe @ recorded.probe < _SAME_MODEL_COSINE
    ):
        other = "other weights by that name" if model.name == recorded.name else model.name
        raise ModelError(
            f"This library's {space} vectors were made by {recorded.name}, and cannot be mixed "
            f"with those of {other}. Set {space}_model to the original, or start a new library."
        )

"""A knowledge store for long videos, built on Neo4j."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from vtgraph.version import __version__ as __version__

if TYPE_CHECKING:
    from vtgraph.answer.result import Answer, Citation
    from vtgraph.errors import VtgraphError
    from vtgraph.library import Library
    from vtgraph.models.roles import Models
    from vtgraph.pipeline.add import AddResult
    from vtgraph.progress import Progress
    from vtgraph.search.hits import Hit
    from vtgraph.tree.cards import L1Card, L2Card, L3Card
    from vtgraph.tree.entities import Entity
    from vtgraph.tree.nodes import Tree, Video

__all__ = [
    "AddResult",
    "Answer",
    "Citation",
    "Entity",
    "Hit",
    "L1Card",
    "L2Card",
    "L3Card",
    "Library",
    "Models",
    "Progress",
    "Tree",
    "Video",
    "VtgraphError",
]
_HOMES = (
    "errors",
    "progress",
    "tree.cards",
    "tree.entities",
    "tree.nodes",
    "models.roles",
    "search.hits",
    "library",
    "answer.result",
    "pipeline.add",
)


def __getattr__(name: str) -> Any:
    # On demand, so that `import vtgraph` and `vtgraph --help` stay instant.
    if name in __all__:
        modules = (import_module(f"vtgraph.{home}") for home in _HOMES)
        return next(getattr(module, name) for module in modules if hasattr(module, name))
    raise AttributeError(f"module 'vtgraph' has no attribute {name!r}")

"""A knowledge store for long videos, built on Neo4j."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from vtgraph.version import __version__ as __version__

if TYPE_CHECKING:
    from vtgraph.answer.counting import Count as Count
    from vtgraph.answer.inspection import Still as Still
    from vtgraph.answer.lines import View as View
    from vtgraph.answer.result import Answer as Answer
    from vtgraph.answer.result import Citation as Citation
    from vtgraph.answer.result import Step as Step
    from vtgraph.answer.similar import Similar as Similar
    from vtgraph.answer.tools import Tools as Tools
    from vtgraph.errors import AmbiguousNameError as AmbiguousNameError
    from vtgraph.errors import CallError as CallError
    from vtgraph.errors import DamageWarning as DamageWarning
    from vtgraph.errors import LeaseLostError as LeaseLostError
    from vtgraph.errors import MediaError as MediaError
    from vtgraph.errors import ModelError as ModelError
    from vtgraph.errors import NotFoundError as NotFoundError
    from vtgraph.errors import QueryError as QueryError
    from vtgraph.errors import StoreError as StoreError
    from vtgraph.errors import UsageError as UsageError
    from vtgraph.errors import VtgraphError as VtgraphError
    from vtgraph.errors import WouldLoseError as WouldLoseError
    from vtgraph.evaluation.answers import Exam as Exam
    from vtgraph.evaluation.search import Evaluation as Evaluation
    from vtgraph.exchange.backup import Backup as Backup
    from vtgraph.exchange.exporting import Exported as Exported
    from vtgraph.exchange.importing.run import ImportReport as ImportReport
    from vtgraph.library import Library as Library
    from vtgraph.models.roles import ChatReply as ChatReply
    from vtgraph.models.roles import ChatRequest as ChatRequest
    from vtgraph.models.roles import Models as Models
    from vtgraph.models.roles import ToolCall as ToolCall
    from vtgraph.pipeline.add import AddResult as AddResult
    from vtgraph.pipeline.predict import Estimate as Estimate
    from vtgraph.pipeline.predict import Forecast as Forecast
    from vtgraph.progress import Progress as Progress
    from vtgraph.repair.issues import Issue as Issue
    from vtgraph.repair.run import Repair as Repair
    from vtgraph.repair.supplement import Supplement as Supplement
    from vtgraph.repair.verify import Verification as Verification
    from vtgraph.search.hits import Hit as Hit
    from vtgraph.tree.cards import Card as Card
    from vtgraph.tree.cards import L1Card as L1Card
    from vtgraph.tree.cards import L2Card as L2Card
    from vtgraph.tree.cards import L3Card as L3Card
    from vtgraph.tree.entities import Entity as Entity
    from vtgraph.tree.entities import EntityDetail as EntityDetail
    from vtgraph.tree.entities import Relation as Relation
    from vtgraph.tree.nodes import L1Node as L1Node
    from vtgraph.tree.nodes import L2Node as L2Node
    from vtgraph.tree.nodes import L3Node as L3Node
    from vtgraph.tree.nodes import Node as Node
    from vtgraph.tree.nodes import Note as Note
    from vtgraph.tree.nodes import OutlineEntry as OutlineEntry
    from vtgraph.tree.nodes import Passage as Passage
    from vtgraph.tree.nodes import Tree as Tree
    from vtgraph.tree.nodes import Video as Video
    from vtgraph.tree.speech import Cue as Cue
    from vtgraph.tree.usage import Usage as Usage
else:
    # The same names, imported on first use so that `import vtgraph` and `--help` stay instant.
    _EXPORTS = {
        "answer.counting": "Count",
        "answer.inspection": "Still",
        "answer.lines": "View",
        "answer.result": "Answer Citation Step",
        "answer.similar": "Similar",
        "answer.tools": "Tools",
        "errors": "AmbiguousNameError CallError DamageWarning LeaseLostError MediaError "
        "ModelError NotFoundError QueryError StoreError UsageError VtgraphError "
        "WouldLoseError",
        "evaluation.answers": "Exam",
        "evaluation.search": "Evaluation",
        "exchange.backup": "Backup",
        "exchange.exporting": "Exported",
        "exchange.importing.run": "ImportReport",
        "library": "Library",
        "models.roles": "ChatReply ChatRequest Models ToolCall",
        "pipeline.add": "AddResult",
        "pipeline.predict": "Estimate Forecast",
        "progress": "Progress",
        "repair.issues": "Issue",
        "repair.run": "Repair",
        "repair.supplement": "Supplement",
        "repair.verify": "Verification",
        "search.hits": "Hit",
        "tree.cards": "Card L1Card L2Card L3Card",
        "tree.entities": "Entity EntityDetail Relation",
        "tree.nodes": "L1Node L2Node L3Node Node Note OutlineEntry Passage Tree Video",
        "tree.speech": "Cue",
        "tree.usage": "Usage",
    }
    _MODULES = {name: module for module, names in _EXPORTS.items() for name in names.split()}
    __all__ = sorted(_MODULES)

    def __getattr__(name: str) -> Any:
        if name not in _MODULES:
            raise AttributeError(f"module 'vtgraph' has no attribute {name!r}")
        return getattr(import_module(f"vtgraph.{_MODULES[name]}"), name)

"""No query of a search, an answer, a page or a build may scan all the nodes of a label."""

import re

from scripts.make_store import write_store
from vtgraph.store.queries import as_written, queries

WHOLE_LIBRARY = re.compile(
    r"(backup|examples)\..*|schema\.(?!state|spaces).*|imports\.questions|notes\.(read|supplemented)"
    r"|vectors\.(names_to_replace|drop_next|drop_live|promote_next)|videos\.(filter|names|files)"
    r"|videos\.with_files|versions\.current|spellings\.(?!texts|set).*"
    r"|search\.channels_in_use|entities\.list|speakers\.maybe_labelled"
)
SCAN = re.compile(r"AllNodesScan|LabelsScan|LabelScan|Relationship(Types?|s)Scan|NodeIndexScan")
FEW = re.compile(r"VectorSpace|VtgraphLibrary|Name\(todo\)")
EVERY_VIDEO = re.compile(r"WHEN \$\w+ IS NULL THEN MATCH \(video:Video\)")
"""The branch for a caller who asks for them all."""


def scans(plan):
    details = plan["args"].get("Details", "")
    own = [details] if SCAN.search(plan["operatorType"]) and not FEW.search(details) else []
    return own + [scan for child in plan.get("children", ()) for scan in scans(child)]


def test_hot_queries_use_indexes(library, server, tmp_path):
    write_store(tmp_path / "store", 12, (1, 3, 2))
    library.import_trees(tmp_path / "store")
    library.cypher("CALL db.prepareForReplanning()")
    found = {}
    with server.driver() as driver:
        for name in (name for name in queries() if not WHOLE_LIBRARY.fullmatch(name)):
            file, _, query = name.partition(".")
            if "vtgraph_sounds" not in (text := as_written(file)[query]):
                found[name] = scans(driver.execute_query(f"CYPHER 25 EXPLAIN {text}").summary.plan)
                if EVERY_VIDEO.search(text):
                    found[name].remove("video:Video")
    assert len(found) > 100
    assert " ".join(f"{name} {each}" for name, each in found.items() if each) == ""

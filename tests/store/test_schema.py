import re
from dataclasses import replace
from pathlib import Path

import pytest

import vtgraph
from tests.standins import WordVectors, snapshot
from vtgraph import Library
from vtgraph.errors import ModelError, StoreError
from vtgraph.store import schema
from vtgraph.store.queries import migrations, queries


def test_a_newer_library_is_refused_untouched(library, talk):
    library.add(talk, until="speech")
    library.cypher("MATCH (l:VtgraphLibrary) SET l.format = $n", n=max(migrations()) + 1)
    before = snapshot(library)
    with pytest.raises(StoreError, match="Upgrade vtgraph"):
        Library.open(library.folder)
    assert snapshot(library) == before


def test_a_database_that_uses_our_labels_is_refused_and_other_data_is_welcome(folder, graph, wipe):
    wipe()
    graph.run_text("CREATE (:Video {title: 'theirs'}), (:Customer)")
    with pytest.raises(StoreError, match="already uses"):
        Library.open(folder)
    assert graph.run_text("MATCH (n) RETURN count(n) AS n") == [{"n": 2}]
    graph.run_text("MATCH (v:Video) DELETE v")
    with Library.open(folder) as library:
        assert library.videos() == []


def test_migrations_are_numbered_in_order_and_make_ids_unique(library):
    assert list(migrations()) == list(range(1, len(migrations()) + 1))
    for label in ("Video", "L1", "L2", "L3", "Passage"):
        with pytest.raises(StoreError, match="already exists"):
            library.cypher(f"CREATE (:{label} {{id: 'x'}}), (:{label} {{id: 'x'}})")


@pytest.mark.parametrize("version", ["4.4.30", "5.26.0", "2025.12.1", "2026.07.0"])
def test_an_old_server_gets_a_clear_message(version):
    with pytest.raises(StoreError, match=rf"Neo4j {version}; vtgraph needs 2026\.08"):
        schema.check_version(version)
    schema.check_version("2027.01.0")
    schema.check_version("5.27-aura")


@pytest.mark.parametrize(
    "other", [WordVectors("wider", 512), WordVectors("other", salt="x"), WordVectors(salt="x")]
)
def test_a_query_is_never_compared_with_another_models_vectors(library, models, talk, other):
    library.add(talk, until="speech")
    mixed = Library.open(library.folder, models=replace(models, text=other))
    with mixed, pytest.raises(ModelError, match="made by words"):
        mixed.search("penguins")


def test_your_own_server_is_explained_when_it_refuses(folder):
    with pytest.raises(StoreError, match="VTGRAPH_NEO4J_PASSWORD") as raised:
        Library.open(folder, neo4j_user="nobody", neo4j_password="hunter2-hunter2")
    assert "hunter2" not in str(raised.value)
    with pytest.raises(StoreError, match="should look like"):
        Library.open(folder, neo4j_uri="http://127.0.0.1")
    with pytest.raises(StoreError, match="absent"):
        Library.open(folder, neo4j_database="absent")
    assert not (folder / "neo4j").exists()


def test_a_closed_library_says_so(library):
    library.close()
    with pytest.raises(StoreError, match="closed"):
        library.videos()


def test_every_query_that_the_code_names_exists():
    source = "".join(path.read_text() for path in Path(vtgraph.__file__).parent.rglob("[!_]*.py"))
    files = "|".join({name.partition(".")[0] for name in queries()})
    named = set(re.findall(rf'"((?:{files})\.\w+)"', source))
    assert len(named) > 30
    assert named <= queries().keys()


def test_a_library_of_format_1_opens_whole_and_healthy(library, models, talk, transcript, hosted):
    library.add([talk, transcript("lone.srt", "Otters hold hands.")], **hosted)
    current = snapshot(library)
    library.cypher("MATCH (n) REMOVE n.leaf, n.left_blank")
    library.cypher("MATCH (l:VtgraphLibrary) SET l.format = 1")
    library.cypher("DROP INDEX vtgraph_images")
    coarse = {"vector.dimensions": 128, "vector.quantization.type": "BINARY"}
    library.cypher(queries()["schema.index_images"], settings=coarse)
    show = (
        "SHOW VECTOR INDEXES YIELD * RETURN name, id, options.indexConfig AS config ORDER BY name"
    )
    before = library.cypher(show)
    assert library.issues()
    with Library.open(library.folder, models=models) as migrated:
        assert snapshot(migrated) == current and migrated.issues() == []
    changed = [row for row in library.cypher(show) if row not in before]
    assert [(row["name"], row["config"]["vector.quantization.type"]) for row in changed] == [
        ("vtgraph_images", "SCALAR")
    ]

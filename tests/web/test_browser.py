"""Neo4j Browser, its examples, and the page of the docs that describes the graph."""

import re
from pathlib import Path

import pytest
from playwright.sync_api import expect

from scripts.make_store import write_store
from vtgraph.keeper.browser import browser_link, example
from vtgraph.settings import Settings
from vtgraph.store.browser import examples

ROOT = Path(__file__).parents[2]
DOCS = (ROOT / "docs" / "graph.md").read_text(encoding="utf-8")


def test_browser_signs_in_and_draws_a_tree(library, talk, server, server_folder, visit, request):
    if request.config.getoption("--neo4j") == "container":
        pytest.skip("A container has Neo4j's own Browser.")
    library.add(talk)
    with visit(
        browser_link(server_folder, Settings(), example("tree")).link, is_ours=False
    ) as page:
        page.get_by_test_id("password").fill(server.password)
        page.get_by_test_id("connect").click()
        expect(page.get_by_text("You are connected as user").first).to_be_visible(timeout=60_000)
        page.get_by_test_id("editor-Run").click()
        circles = page.locator("g.node circle.b-outline")
        expect(circles).to_have_count(1 + len(library.tree("talk.mp4")), timeout=60_000)
        colours = set(circles.evaluate_all("all => all.map(each => each.getAttribute('fill'))"))
        assert colours == {"#27303A", "#5B5BD6", "#0B7F72", "#F2B241"}
        expect(page.locator("g.node", has_text="talk.mp4")).to_have_count(1)


def test_every_example_finds_something_and_the_docs_describe_the_graph(
    library, talk, transcript, hosted, tmp_path, graph
):
    said = "Penguins met the National Science Foundation near Big Sur."
    library.add([talk, transcript("a.srt", said, "Volcanoes and penguins.")], **hosted)
    library.add(transcript("b.srt", "<v Ann Lee>" + said + " Then NSF said so."))
    write_store(tmp_path / "store", 1, (2, 3, 3))
    library.import_trees(tmp_path / "store")
    library.verify()
    library.correct(library.tree("talk.mp4")[0], summary="A talk.")
    library.correct(library.tree("talk.mp4")[0, 0], entities=["penguins"])
    library.correct(library.tree("talk.mp4")[0, 0, 0], summary="A wall.")
    library.merge_entities("penguins", "volcanoes")
    assert len(examples()) >= 15
    assert [name for name, text in examples().items() if not library.cypher(text)] == []

    links = library.cypher(
        "MATCH (a)-[r]->(b) RETURN DISTINCT labels(a)[0] AS a, type(r) AS r, labels(b)[0] AS b"
    )
    drawn = {
        (a, type_, b)
        for starts, type_, ends in re.findall(r"(?m)^  (\w.*?) -->\|(\w+)\| (.*)$", DOCS)
        for a in starts.split(" & ")
        for b in ends.split(" & ")
    }
    assert {tuple(link.values()) for link in links} == drawn

    documented = {}
    for labels, cell in re.findall(r"(?m)^\| ((?:[A-Z]\w*(?:, )?)+) \| (.*) \|$", DOCS):
        for label in labels.split(", "):
            documented.setdefault(label, set()).update(re.findall(r"`(\w+)`", cell))
    live = library.cypher(
        "CALL () { MATCH (n) RETURN labels(n)[0] AS label, keys(n) AS names UNION "
        "MATCH ()-[r]->() RETURN type(r) AS label, keys(r) AS names } "
        "UNWIND names AS name RETURN DISTINCT label, name"
    )
    assert [row for row in live if row["name"] not in documented.get(row["label"], ())] == []
    source = "".join(
        p.read_text(encoding="utf-8")
        for glob in ("cypher/*", "vtgraph/**/*.py")
        for p in ROOT.glob(glob)
    )
    names = set().union(*documented.values()) - {row["name"] for row in live}
    assert [name for name in names if name not in source] == []
    indexes = graph.run_text("SHOW INDEXES YIELD name, type WHERE type IN ['VECTOR', 'FULLTEXT']")
    assert {row["name"] for row in indexes} | {"vtgraph_sounds"} == set(
        re.findall(r"(?m)^\| `(vtgraph_\w+)`", DOCS)
    )

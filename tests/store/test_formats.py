"""Libraries as each release stored them. Never write these files again: add the next one."""

import json
import zipfile

import pytest

from scripts.benchmark.light import light_models
from scripts.make_fixture import FIXTURES
from vtgraph import Library
from vtgraph.store.queries import migrations


@pytest.mark.parametrize("number", migrations())
def test_a_library_of_each_format_opens_whole_and_goes_on(folder, transcript, number):
    Library.restore(fixture := FIXTURES / f"format-{number}.zip", folder)
    with Library.open(folder, models=light_models()) as library:
        now = {row["n"].get("id"): row["n"] for row in library.cypher("MATCH (n) RETURN n")}
        for labels, stored in map(
            json.loads, zipfile.ZipFile(fixture).read("nodes.jsonl").splitlines()
        ):
            plain = {name: value for name, value in stored.items() if not isinstance(value, dict)}
            if "id" in stored:
                assert plain.items() <= now[stored["id"]].items(), labels
        assert library.issues() == []
        assert library.video("harbour.mp4").tags == ("sea",)
        assert library.picture("harbour.mp4", 3)
        assert "inspection" in [note.kind for note in library.notes()]
        said = library.node(library.search("ferry", channels="keywords")[0].node_ids[0])
        assert not library.search(said.text, channels="speech")[0].weak

        before = library.entity("penguins")
        assert before.id == library.entity("Ann Lee").id and before.relations
        library.add(transcript("new.srt", "Then Ann Lee takes the ferry across the harbour."))
        assert library.entity("Ann Lee").videos == before.videos + 1
        library.remove("new.srt")
        assert library.entity("penguins") == before

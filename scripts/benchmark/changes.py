"""The features that write, as a round of steps that leaves the library's videos as they were."""

import json
from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

from scripts.benchmark.bench import Bench
from scripts.benchmark.clients import Clients
from scripts.scripted_server import Call, Reply, completion

Way = Callable[[], object]


class Change(NamedTuple):
    name: str
    api: Way
    command: Way
    web: Way | None = None


def changes(bench: Bench, to: Clients, url: str) -> Iterator[Change]:
    """Each is made once the one before it has been done."""
    api, file = to.api, bench.transcripts("qmsum")[0]
    tree, questions = bench.work / "tree.json", bench.work / "question.jsonl"

    def change(name: str, call: Way, *words: object) -> Change:
        return Change(name, call, partial(to.cli, *map(str, words)))

    adding = change("add a meeting's subtitles", partial(api.add, file), "add", file)
    yield adding._replace(web=partial(to.web_add, file))
    id_, event = api.video(file.name).id, api.outline(file.name)[2]
    yield change("tag it", partial(api.label, id_, tags="new"), "tag", id_, "new")
    correct = partial(api.correct, event.id, summary="A vote.")
    yield change("correct an event", correct, "correct", event.id, "summary=A vote.")
    (note,) = api.notes(id_)
    yield change("withdraw that", partial(api.withdraw, note), "withdraw", note.id)
    questions.write_text(json.dumps({"question": event.summary, "video": file.name}))
    supplement = partial(api.supplement, questions, vlm="m", base_url=url)
    named = "--vlm", "m", "--base-url", url
    yield change("supplement a question", supplement, "supplement", questions, *named)
    assert api.notes(id_)
    *_, one, other = (entity.name for entity in api.entities(video=id_, limit=20))
    merge, split = (
        partial(api.merge_entities, one, other),
        partial(api.split_entity, one, alias=other),
    )
    yield change("merge two entities", merge, "entities", "merge", one, other)
    yield change("split them", split, "entities", "split", one, other)
    export = partial(api.export, id_, tree, overwrite=True)
    yield change("export its tree", export, "export", id_, "-o", tree, "--overwrite")
    yield change("remove it", partial(api.remove, id_, yes=True), "remove", id_, "--yes")
    before = {video["id"] for video in api.tools.videos()}
    yield change("import the tree", partial(api.import_trees, tree), "import", tree)
    (imported,) = {video["id"] for video in api.tools.videos()} - before
    api.remove(imported)


def find_a_fact(call: Call) -> Reply | None:
    """A script under which a supplement has something to look up, and to store."""
    if call.kind == "needs":
        return completion(call, '{"needs": [{"category": "name", "look_for": "who speaks"}]}')
    if call.kind != "facts":
        return None
    sources = map(json.loads, call.body["messages"][1]["content"].splitlines()[1:])
    facts = [{"value": max(s["said"].split(), key=len), "source": s["source"]} for s in sources]
    return completion(call, json.dumps({"facts": facts}))

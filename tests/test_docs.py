"""The docs against the code. tests/test_end_to_end.py runs their Python."""

import io
import json
import re
import shlex
import shutil
import sys
from pathlib import Path

import pytest

from scripts.make_store import write_store
from scripts.scripted_server import cards_for, completion
from tests import footage
from vtgraph import sample
from vtgraph.settings import Settings

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
PAGES.sort(key=lambda page: page.name == "moving.md")  # its import gives talk.mp4 a namesake
NEVER_ENDS_OR_DOWNLOADS = {"serve", "browser", "mcp", "--sound-model", "--watch"}
"""Each of these is run by its own tests."""
BESIDES = {"restore": ["--overwrite"]}
"""In the tests, every library is on the same database."""


def blocks(language):
    found = (
        re.findall(rf"```{language}\n(.*?)```", page.read_text("utf-8"), re.S) for page in PAGES
    )
    return [block for each in found for block in each]


@pytest.fixture
def newcomer(tmp_path, monkeypatch, api):
    """A home with the files and the model that the examples name."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("VTGRAPH_BASE_URL", api.url)
    monkeypatch.setattr(sys, "stdin", io.StringIO("Who teaches?\nAnd where?\n"))
    (talks := Path("talks")).mkdir()
    said = "Prof. Li teaches backpropagation in New York, the Big Apple. Mercury has a deadline."
    for name, colour in {"intro": "red", "talk": "blue", "lecture": "green", "git": "gold"}.items():
        footage.write_video(talks / f"{name}.mp4", lambda _, c=colour: footage.card(c), 130, fps=1)
        (talks / f"{name}.srt").write_text(footage.srt([(2, 12, said)]))
    shutil.copy(sample.VIDEO, talks / "chemistry.mp4")
    (talks / "chemistry.srt").write_text(footage.srt([(2, 12, said)]))
    turns = [(9 * i, 9 * i + 8, f"<v Speaker {i + 1}>I will buy a battery.") for i in range(2)]
    (talks / "meeting.vtt").write_text(footage.srt(turns))
    footage.write_audio(Path("interview.mp3"), 12, "mp3")
    footage.card("red").save("photo.jpg")
    Path("questions").mkdir()
    Path("questions/talk.json").write_text('[{"question": "Who teaches?"}]')
    write_store(Path("store"), 2, (1, 1, 2))
    for name in ("store", "Video-Tree-TRM4"):
        shutil.make_archive(name, "zip", "store")
    kinds = {"Prof. Li": "person", "backpropagation": "concept", "Mercury": "object"}
    kinds |= {"New York": "place", "Big Apple": "place"}
    findings = {
        "mentions": [{"name": name, "type": kind} for name, kind in kinds.items()],
        "relations": [{"source": "Prof. Li", "type": "teaches", "target": "backpropagation"}],
    }
    api.script = lambda call: (
        completion(call, json.dumps(cards_for(call) | findings)) if "event" in call.kind else None
    )


def test_the_commands_work_as_they_are_written(vtgraph, newcomer, api, folder, tmp_path):
    shutil.copytree(folder, tmp_path / "elsewhere")  # its settings, so that it needs no server
    smaller = {"http://localhost:11434/v1": api.url, "300": "2"}
    lines = [line for block in blocks("sh") for line in block.splitlines()]
    commands = [shlex.split(line, comments=True)[1:] for line in lines if line[:8] == "vtgraph "]
    assert len(commands) > 40
    for words in commands:
        if NEVER_ENDS_OR_DOWNLOADS & set(words) or "https://" in " ".join(words[:2]):
            vtgraph(*words, "--help")
        else:
            vtgraph(*(smaller.get(word, word) for word in words), *BESIDES.get(words[-2:][0], ()))
    assert all(Path(name).exists() for name in ("part.mp4", "talk.srt", "trees", "answers.jsonl"))


def test_the_cypher_and_the_settings_work(library, tmp_path):
    assert [library.cypher(block) for block in blocks("cypher")] == [[]]
    (tmp_path / "vtgraph.toml").write_text("".join(blocks("toml")))
    assert Settings.load(tmp_path).detail == "quick"


def test_every_setting_is_described():
    page = (ROOT / "docs" / "settings.md").read_text("utf-8")
    names = {re.sub(r".+_(base_url|api_key)", r"ROLE_\1", name) for name in Settings.model_fields}
    assert [name for name in names if f"`{name}`" not in page] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / file if file else page
        assert target.exists(), file
        if anchor:
            titles = re.findall(r"(?m)^#+ (.*)", target.read_text("utf-8").lower())
            assert anchor in [re.sub(r"[^\w -]", "", t).replace(" ", "-") for t in titles], anchor

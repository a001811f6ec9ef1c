"""The docs against the code. tests/test_end_to_end.py runs their Python."""

import re
import shlex
from pathlib import Path

import pytest
import typer

from vtgraph.cli import app
from vtgraph.settings import Settings

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(language):
    found = (
        re.findall(rf"```{language}\n(.*?)```", page.read_text("utf-8"), re.S) for page in PAGES
    )
    return [block for each in found for block in each]


def test_every_command_takes_its_options():
    lines = [line for block in blocks("sh") for line in block.splitlines()]
    commands = [shlex.split(line, comments=True)[1:] for line in lines if line[:8] == "vtgraph "]
    assert len(commands) > 40
    for words in commands:
        command = typer.main.get_command(app)
        while words and hasattr(command, "commands"):
            place = next(
                (i for i, word in enumerate(words) if word in command.commands), len(words)
            )
            command.make_context("vtgraph", words[: place + 1])
            command, words = (
                command.commands.get("".join(words[place : place + 1])),
                words[place + 1 :],
            )
        if command:
            command.make_context("vtgraph", words)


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

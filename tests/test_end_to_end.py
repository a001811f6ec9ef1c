"""The built wheel, outside the checkout, with the real models and a server of its own."""

import json
import os
import re
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

from vtgraph.keeper.control import stop_library

ROOT = Path(__file__).parents[1]
LOOPBACK_ONLY = """
import sys
sys.addaudithook(
    lambda event, given: event in ("socket.connect", "socket.getaddrinfo")
    and "127.0.0.1" not in str(given[1] if event == "socket.connect" else given[0])
    and print(event, given, file=sys.stderr)
)
"""

TITLE, LIGHTHOUSE, ROAD, TERMINAL = (0, 10), (10, 24), (24, 36), (36, 46)
PRESENT = {
    "a short tour of a fishing town": TITLE,
    "Boats, traffic and tides": TITLE,
    "greeting the viewers": TITLE,
    "volunteers clean and repair": LIGHTHOUSE,
    "how old is the tower": LIGHTHOUSE,
    "unpaid helpers do yearly maintenance": LIGHTHOUSE,
    "a sailing boat on the sea": LIGHTHOUSE,
    "谁维修灯塔": LIGHTHOUSE,
    "when do most visitors arrive": ROAD,
    "tourists tend to come at dawn": ROAD,
    "an automobile driving past trees": ROAD,
    "游客什么时候到": ROAD,
    "error E42": TERMINAL,
    "gauge is offline": TERMINAL,
    "software that forecasts high water": TERMINAL,
    "电脑预测洪水": TERMINAL,
}
"""Model-labelled queries on the sample: its words, paraphrases, pictures and translations."""
ABSENT = [
    "a recipe for chocolate cake",
    "how do vaccines train the immune system",
    "quarterly tax returns",
    "a giraffe eating leaves",
    "who won the chess championship",
    "tuning a violin",
    "why did the Roman empire fall",
    "量子力学的基本原理",
]


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    home = tmp_path_factory.mktemp("newcomer")
    subprocess.run([sys.executable, "-m", "uv", "build", "-q", "-o", home, ROOT], check=True)
    zipfile.ZipFile(next(home.glob("*.whl"))).extractall(home / "site")
    yield home
    stop_library(home / "library")


def python(home, *arguments):
    environment = {"PYTHONPATH": str(home / "site"), "VTGRAPH_LIBRARY": str(home / "library")}
    done = subprocess.run(
        [sys.executable, *arguments],
        cwd=home,
        env=os.environ | environment,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    return done


@pytest.fixture(scope="module")
def demo(home):
    assert str(home) in python(home, "-c", "import vtgraph; print(vtgraph.__file__)").stdout
    return python(home, "-m", "vtgraph", "--library", home / "library", "demo")


def test_the_demo_says_what_it_will_do_then_finds_its_moments(demo):
    assert "To index: 1 file, 0:46 long" in demo.stderr
    assert "leak" not in demo.stderr
    assert "transcribed (en)" in demo.stdout
    assert demo.stdout.count("1. harbour.mp4") == 3


@pytest.mark.parametrize(
    ("query", "start", "end", "channel"),
    [
        ("who looks after the lighthouse", 10, 24, "speech"),
        ("a red car on a road", 26, 33, "image"),
        ("一辆红色的汽车", 26, 33, "image"),
        ("error E42", 40, 46, "keywords"),
    ],
)
def test_search_through_the_keeper(home, demo, query, start, end, channel):
    hits = json.loads(python(home, "-m", "vtgraph", "search", query, "-k", "2", "--json").stdout)
    assert any(
        start <= (hit["start"] + hit["end"]) / 2 <= end and channel in hit["channels"]
        for hit in hits
    )


def test_search_keeps_its_quality(home, demo):
    program = """
import json, sys, vtgraph
with vtgraph.Library.open() as library:
    print(json.dumps({q: [h.model_dump() for h in library.search(q)] for q in sys.argv[1:]}))
"""
    hits = json.loads(python(home, "-c", program, *PRESENT, *ABSENT).stdout)
    middles = {query: (hits[query][0]["start"] + hits[query][0]["end"]) / 2 for query in PRESENT}
    missed = [q for q, (start, end) in PRESENT.items() if not start <= middles[q] <= end]
    doubted = [query for query in PRESENT if hits[query][0]["weak"]]
    trusted = [query for query in ABSENT if not all(hit["weak"] for hit in hits[query])]
    # Each limit allows one more mistake than the default models make.
    assert len(missed) <= 2
    assert len(doubted) <= 3
    assert len(trusted) <= 1


def test_real_models_fill_the_cards(home, demo):
    tree = json.loads(python(home, "-m", "vtgraph", "show", "harbour.mp4", "--json").stdout)
    cards = [frame["card"] for frame in tree["scenes"][0]["children"][0]["children"]]
    assert 6 <= len(cards) <= 9
    assert cards[0]["visible_text"][0] == "A Day at the Harbour"
    assert "lighthouse" in cards[1]["frame_summary"]
    assert cards[1]["visual_attributes"]["dominant_colors"][0] == "blue"


def test_a_correction_borrows_the_keeper_s_model(home, demo):
    program = """
import sys, vtgraph
with vtgraph.Library.open() as library:
    notes = library.correct(library.tree("harbour.mp4")[0, 0, 1], summary="Jugglers perform.")
    found = library.tools.search_similar("people juggling")[0].text
    library.withdraw(*notes)
    print(found, library.issues(), "torch" in sys.modules)
"""
    printed = python(home, "-c", program).stdout
    assert printed.startswith("Jugglers perform.") and printed.endswith("[] False\n")


def test_the_python_examples_in_the_docs_run_and_print_nothing_else(home, demo):
    pages = [ROOT / "README.md", ROOT / "docs" / "python.md"]
    blocks = [
        b for page in pages for b in re.findall(r"```python\n(.*?)```", page.read_text(), re.S)
    ]
    done = python(home, "-c", "\n".join([LOOPBACK_ONLY, *blocks]))
    assert "harbour.mp4" in done.stdout
    assert done.stderr == ""

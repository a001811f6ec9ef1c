"""Write a small library as tests/fixtures/format-N.zip, which every later release has to open.

python -m scripts.make_fixture
"""

import shutil
from pathlib import Path
from tempfile import TemporaryDirectory

from scripts.benchmark.light import light_models
from scripts.make_store import write_store
from scripts.scripted_server import ScriptedServer
from vtgraph import Library, sample
from vtgraph.keeper.control import stop_library
from vtgraph.store.queries import migrations

FIXTURES = Path(__file__).parents[1] / "tests" / "fixtures"


def fill(library: Library, folder: Path) -> None:
    """With a little of all that a library can hold."""
    video = shutil.copy(sample.VIDEO, folder)
    (talk := folder / "talk.srt").write_text(
        "1\n0:01 --> 0:09\n<v Host>We saw penguins and walruses.\n"
    )
    library.add(video, detail="quick", tags="sea", recorded="2026-03-31")
    with ScriptedServer() as server:
        library.add(talk, llm="big", base_url=server.url)
    library.tools.inspect("harbour.mp4", 0, 10)
    library.name_speaker("talk.srt", "Host", "Bob Hill")
    library.merge_entities("Ann Lee", "penguins")
    library.correct(library.tree("harbour.mp4")[0, 0, 0], summary="The title card.")
    write_store(folder / "store", 1, (1, 1, 2))
    library.import_trees(folder / "store")


if __name__ == "__main__":
    with TemporaryDirectory() as name:
        try:
            with Library.open(
                Path(name, "library"), models=light_models(), local_llm="off", speakers="off"
            ) as library:
                fill(library, Path(name))
                library.backup(FIXTURES / f"format-{max(migrations())}.zip")
        finally:
            stop_library(Path(name, "library").resolve())

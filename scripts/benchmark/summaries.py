"""The local model's titles and overviews, and its time, on a fixed sample of the lectures."""

from collections.abc import Iterator
from contextlib import contextmanager
from statistics import mean

from scripts.benchmark.bench import Bench, say, seconds
from scripts.benchmark.outlines import read_outlines, rouge_1
from vtgraph import Library
from vtgraph.models.local import hub

SAMPLE = (
    *(f"{course}-10.vtt" for course in ("astrophysics", "evolution", "literature", "middle-ages")),
    "finance-10.vtt",
    *(f"psychology-{number:02}.vtt" for number in range(6, 11)),
)


@contextmanager
def lectures(bench: Bench) -> Iterator[Library]:
    with bench.library("summaries", local_llm=hub.LANGUAGE_MODEL) as library:
        files = [file for file in bench.transcripts("lectures") if file.name in SAMPLE]
        library.add(files, until="captions")
        yield library


def run(bench: Bench) -> None:
    bench.fresh("summaries")
    titles, overviews, spent, hours = [], [], 0.0, 0.0
    with lectures(bench) as library:
        for lecture in read_outlines(bench.data / "labelled" / "lectures"):
            if lecture.name not in SAMPLE:
                continue
            file = bench.data / "labelled" / "lectures" / "transcripts" / lecture.name
            spent += (took := seconds(lambda: library.add(file)))  # noqa: B023
            hours += lecture.duration / 3600
            written = " ".join(scene.card.title for scene in library.tree(lecture.name).scenes)
            titles.append(rouge_1(" ".join(lecture.titles), written))
            overviews.append(rouge_1(lecture.summary, library.video(lecture.name).overview))
            say(f"{lecture.name}: {titles[-1]:.2f}, {overviews[-1]:.2f}, {took:.0f} s")
    say(f"ROUGE-1 of titles {mean(titles):.3f}, of overviews {mean(overviews):.3f}")
    say(f"{spent / hours:.0f} s for an hour of speech, with loading the model for each lecture")

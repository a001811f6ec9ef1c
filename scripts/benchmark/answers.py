"""The local model's answers to meeting questions, their time, and when it declines to answer."""

import json
import re
import time
from collections.abc import Sequence
from statistics import mean
from typing import Any

from scripts.benchmark.bench import Bench, Times, say
from scripts.benchmark.outlines import rouge_1
from scripts.benchmark.summaries import SAMPLE, lectures
from vtgraph import Library
from vtgraph.models.local import hub


def run(bench: Bench) -> None:
    lines = (bench.data / "labelled" / "qmsum" / "queries.jsonl").read_text("utf-8").splitlines()
    meetings = {file.name: file for file in bench.transcripts("qmsum")[::3]}
    rows = [row for row in map(json.loads, lines) if row["video"] in meetings][::2]
    with bench.library("answers", local_llm=hub.LANGUAGE_MODEL) as library:
        library.add(list(meetings.values()), until="captions")
        _answerable(library, rows)
    with lectures(bench) as library:
        answers = [
            library.ask(row["query"], video=SAMPLE[number % len(SAMPLE)])
            for number, row in enumerate(rows)
        ]
    say(f"asked of a lecture: {mean(not each.found for each in answers):.0%} declined")
    for answer in answers:
        if answer.found:
            say(f"  {answer.question}\n    {answer.text}")


def _answerable(library: Library, rows: Sequence[Any]) -> None:
    library.ask(rows[0]["query"], video=rows[0]["video"])  # which loads the model
    scores, declined, to_sources, whole = [], 0, Times(), Times()
    for row in rows:
        started = time.perf_counter()
        answer = library.ask(
            row["query"],
            video=row["video"],
            on_sources=lambda _: to_sources.append(time.perf_counter() - started),  # noqa: B023
        )
        declined += not answer.found
        whole += [answer.seconds] * answer.found
        scores.append(rouge_1(row["answer"], _without_citations(answer.text)))
        say(f"{row['query']}\n  {answer.text}\n  left out: {list(answer.unsupported)}")
    say(f"{len(rows)} questions: ROUGE-1 {mean(scores):.3f}, {declined} declined")
    say(f"sources after {to_sources}, the whole answer after {whole}")


def _without_citations(text: str) -> str:
    return re.sub(r"\[\d+\]", "", text)

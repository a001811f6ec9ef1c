"""How a video's speakers are stored: as Speaker nodes, and on each passage's sentences."""

import hashlib
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import accumulate

from vtgraph.store.graph import Graph, Query, Row, Step, Transaction
from vtgraph.store.lease import run_steps
from vtgraph.store.transcripts import Transcript, labelled_cues, read_transcripts, share_out
from vtgraph.tree.labels import label_pattern
from vtgraph.tree.plan import PlannedNode
from vtgraph.tree.speakers import Speaker, Speakers, Timeline, Turn, joined_turns, talk_time
from vtgraph.tree.speech import Cue, passage_sentences


def list_speakers(graph: Graph, video_ids: Sequence[str] | None) -> list[Speaker]:
    return [Speaker(**row) for row in graph.run("speakers.list", video_ids=video_ids)]


def read_speakers(graph: Graph, video_id: str) -> Speakers:
    found, turns, names, unmatched = Speakers(), list[Turn](), dict[str, str](), list[Turn]()
    for row in graph.run("speakers.of_video", video_id=video_id):
        own = map(Turn, row["starts"], row["ends"], row["labels"], strict=True)
        if not row["is_present"]:
            unmatched += own
            continue
        found = Speakers(row["source"])
        turns += own
        names |= {label: row["name"] for label in row["labels"] if row["is_named"]}
    return Speakers(found.source, sorted(turns), names, sorted(unmatched))


def read_cues(graph: Graph, video_id: str) -> list[Cue]:
    """Return the video's cues, each with its speaker's name."""
    cues = labelled_cues(read_transcripts(graph, video_id))
    return read_speakers(graph, video_id).attributed(cues)


def for_speech(old: Speakers, speech: Sequence[Transcript]) -> tuple[Speakers, list[Cue]]:
    """Return the speakers and the cues of new speech. Labels overrule voices, which else stay."""
    cues = labelled_cues(speech)
    if (turns := joined_turns(cues)) or old.source == "labels":
        old = old.replaced_by("labels", turns)
    return old, old.attributed(cues)


def set_speakers(video_id: str, speakers: Speakers) -> Query:
    def rows(link: str, turns: Sequence[Turn], names: Sequence[str]) -> Iterator[Row]:
        by_name: dict[str, list[Turn]] = defaultdict(list)
        for turn, name in zip(turns, names, strict=True):
            by_name[name].append(turn)
        for name, own in by_name.items():
            starts, ends, labels = map(list, zip(*own, strict=True))
            longest = max(own, key=lambda turn: turn.end - turn.start)
            key = hashlib.sha256(f"{link} {name}".encode()).hexdigest()[:12]
            properties = {
                "id": f"{video_id}_S_{key}",
                "name": name,
                "source": speakers.source,
                "is_named": link == "HAD_SPEAKER" or name in speakers.names.values(),
                "seconds": round(sum(talk_time(own).values()), 3),
                "start": longest.start,
                "end": longest.end,
            }
            turns_stored = {"starts": starts, "ends": ends, "labels": labels}
            yield {"link": link, "properties": properties | turns_stored}

    present = rows("HAS_SPEAKER", speakers.turns, [t.speaker for t in speakers.named_turns])
    absent = rows("HAD_SPEAKER", speakers.unmatched, [t.speaker for t in speakers.unmatched])
    return "speakers.set", {"rows": [*present, *absent]}


def rename_sentences(cues: Sequence[Cue]) -> Step:
    """Return the step that gives the stored sentences these cues' speakers, and keeps the words."""
    return partial(_set_sentences, cues, without_labels=False)


def _set_sentences(cues: Sequence[Cue], transaction: Transaction, *, without_labels: bool) -> None:
    timeline = Timeline(Turn(cue.start, cue.end, cue.speaker) for cue in cues)
    label, rows = label_pattern({cue.speaker for cue in cues} - {""}), []
    for passage in transaction.run("speech.sentences"):
        said = timeline.attributed(passage_sentences(passage))
        row = {"id": passage["id"], "speakers": [each.speaker for each in said]}
        if without_labels:
            texts = [label.sub("", each.text) or "…" for each in said]
            cuts = [end - 1 for end in accumulate(len(text) + 1 for text in texts)]
            row |= {"text": " ".join(texts), "cuts": cuts}
        rows.append(row)
    transaction.run("speakers.set_sentences", rows=rows)


def add_labelled_speakers(graph: Graph) -> None:
    """Give a library of format 2 the speakers that its cues name. No Card or vector is lost."""
    for video_id in (row["id"] for row in graph.run("speakers.maybe_labelled")):
        speakers, cues = for_speech(Speakers(), read_transcripts(graph, video_id))
        if speakers.turns:
            nodes = [PlannedNode(**row) for row in graph.run("build.outline", video_id=video_id)]
            steps: list[Step] = [
                set_speakers(video_id, speakers),
                partial(_set_sentences, cues, without_labels=True),
                share_out(nodes, cues, is_new=False),
            ]
            graph.transact(partial(_run_for, video_id, steps))


def _run_for(video_id: str, steps: Sequence[Step], transaction: Transaction) -> None:
    transaction.given["video_id"] = video_id
    run_steps(transaction, steps)

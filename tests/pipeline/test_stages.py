from collections import Counter
from dataclasses import dataclass, replace
from threading import Event

import pytest

from tests.standins import WordVectors, snapshot
from vtgraph import Library, sample
from vtgraph.cards import prompts
from vtgraph.models.roles import ChatReply
from vtgraph.pipeline import runner
from vtgraph.stages.base import Cost, Stage
from vtgraph.store.graph import Graph
from vtgraph.tree.usage import Usage


@dataclass
class Toy(Stage):
    """Marks each event, and says that this takes a call and seven seconds."""

    name = "toy"

    graph: Graph

    def due(self, video):
        marked = "MATCH (e:L2 {video_id: $id}) WHERE e.marks > 0 RETURN e.id AS id"
        done = {row["id"] for row in self.graph.run_text(marked, {"id": video.id})}
        return [node.id for node in video.outline if node.level == 2 and node.id not in done]

    def cost(self, work, video):
        return Cost(7 * len(work), Usage(calls=len(work)))

    def run(self, work, job, lease):
        for (id_,) in job.batches(self.name, work, 1):
            mark = "MATCH (e:L2 {id: $id}) SET e.marks = coalesce(e.marks, 0) + 1"
            self.graph.run_text(mark, {"id": id_})


def test_a_new_stage_is_one_class_and_one_list_entry(library, talk, monkeypatch):
    monkeypatch.setattr(runner, "STAGES", [*runner.STAGES, Toy])

    def marks():
        return [
            row["n"] for row in library.cypher("MATCH (e:L2) RETURN e.marks AS n ORDER BY e.start")
        ]

    assert library.forecast(talk).stages["toy"] > 0
    assert "toy" not in library.forecast(talk, until="frames").stages
    (estimate,) = library.estimate(talk)
    assert estimate.stages["toy"].calls == estimate.usage.calls == 2

    cancel, shown = Event(), []

    def stop_half_way(progress):
        shown.append((progress.doing, progress.done, progress.total))
        if (progress.stage, progress.done) == ("toy", 1):
            cancel.set()

    assert library.add(talk, progress=stop_half_way, cancel=cancel)[0].state == "cancelled"
    assert (shown[-1], marks()) == (("Running toy on", 1, 2), [1, None])
    assert list(library.forecast(talk).stages) == ["toy"]
    assert (library.add(talk)[0].state, marks()) == ("updated", [1, 1])
    assert (library.add(talk)[0].state, library.forecast(talk).files) == ("unchanged", 0)

    library.cypher("MATCH (e:L2 {start: 0.0}) REMOVE e.marks")
    (issue,) = library.issues()
    assert (issue.type, issue.details) == ("pending_stage", "toy has work left")
    assert (library.repair().remaining, marks()) == ((), [1, 1])


def test_a_videos_state_agrees_with_what_is_due(folder, models, talk):
    """The state is worked out in Cypher, for speed. Each run here is cancelled a step later."""
    first_due = {"new": {"speech", "vectors"}, "speech": {"plan", "frames"}}
    first_due["frames"] = {"vectors", "cards", "sounds", "entities"}
    hearing = WordVectors("sounds")
    hearing.embed_sound = lambda samples: hearing.embed_query("a hum")
    states = []
    with Library.open(folder, models=replace(models, sound=hearing)) as library:
        for steps in range(2, 40):
            cancel, reports = Event(), []

            def count(progress, cancel=cancel, reports=reports, steps=steps):
                reports.append(progress)
                if len({(each.stage, each.done == each.total) for each in reports}) >= min(
                    steps, 5
                ):
                    cancel.set()

            (result,) = library.add(talk, progress=count, cancel=cancel)
            if result.video:
                states.append(result.video.state)
                due = list(library.forecast(talk).stages)
                if result.video.state == "complete":
                    assert due == []
                    break
                assert first_due[result.video.state] & set(due[:2]), (result.video.state, due)
    assert set(states) == {"new", "speech", "frames", "complete"}


@pytest.mark.parametrize(
    ("role", "named"),
    [
        ("vlm", {"vlm": "big"}),
        ("llm", {"llm": "small"}),
        ("llm", {"vlm": "big", "llm": "small", "detail": "full", "scene_seconds": 60}),
        ("transcriber", {"transcription_model": "ears"}),
    ],
)
def test_a_dry_run_counts_the_calls_of_each_hosted_role(
    folder, models, api, talk, tmp_path, role, named
):
    if role == "transcriber":  # only a real voice is sent
        talk = tmp_path / "voice.mp4"
        talk.write_bytes(sample.VIDEO.read_bytes())
    with Library.open(folder, models=replace(models, **{role: None}), base_url=api.url) as library:
        (estimate,) = library.estimate(talk, **named)
        assert api.calls == []
        used = library.add(talk, **named)[0].video.usage
        assert estimate.usage.calls == used.calls == len(api.calls) > 0
        assert estimate.usage.images == used.images
        assert estimate.usage.audio_seconds == pytest.approx(used.audio_seconds)
        assert library.estimate(talk, **named)[0].usage == Usage()


def test_a_dry_run_counts_a_hosted_embedder_named_or_remembered(
    folder, models, api, talk, transcript
):
    """What Cards will say is not known, so their tokens are a guess."""
    lone = transcript("otters.srt", "We saw Ann Lee feed otters.", "Then Ann Lee met Bob Hill.")
    with Library.open(folder, models=replace(models, text=None), base_url=api.url) as library:
        for path, named in [
            (talk, {"embedding_model": "a"}),
            (lone, {}),
            (lone, {"embedding_model": "b"}),
        ]:
            api.calls.clear()
            (estimate,) = library.estimate(path, **named)
            assert api.calls == []
            library.add(path, **named)
            assert Counter(api.kinds()) == {"embedding": estimate.usage.calls}
        assert library.estimate([talk, lone])[0].usage == Usage()


class LocalWriter:
    """A language model on this machine, which writes every Card the same."""

    name, hosted, calls = "tiny", False, 0

    def report_to(self, report):
        pass

    def chat(self, request):
        self.calls += 1
        return ChatReply('{"event_description": "Tiny event.", "scene_summary": "Tiny scene."}')


def test_only_hosted_calls_count_against_a_budget(folder, models, transcript):
    writer, path = LocalWriter(), transcript("a.srt", "Otters hold hands.", "Beavers build dams.")
    with Library.open(folder, models=replace(models, llm=writer)) as library:
        assert library.estimate(path)[0].usage == Usage()
        (result,) = library.add(path, budget="1 calls")
    assert (result.state, result.video.usage, writer.calls) == ("added", Usage(), 3)


def test_cards_of_older_prompts_are_written_again_by_a_named_model(
    library, api, hosted, talk, monkeypatch
):
    library.add(talk, **hosted)
    monkeypatch.setattr(prompts, "VERSION", prompts.VERSION + 1)
    before, calls = snapshot(library), len(api.calls)
    assert (library.add(talk)[0].state, library.repair(**hosted).issues) == ("unchanged", ())
    assert snapshot(library) == before
    assert library.estimate(talk, **hosted)[0].usage.calls == calls
    library.add(talk, **hosted)
    assert len(api.calls) == 2 * calls
    assert {node.card_prompt for node in library.tree(talk)} == {prompts.VERSION}

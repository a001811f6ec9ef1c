import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from tests.footage import write_audio
from vtgraph import sample
from vtgraph.errors import ModelError, UsageError
from vtgraph.media.audio import windows
from vtgraph.models.local import hub, whisper
from vtgraph.models.registry import Registry
from vtgraph.models.roles import Models
from vtgraph.progress import Reporter
from vtgraph.settings import Settings
from vtgraph.tree.usage import ModelName


@pytest.fixture(scope="module")
def registry():
    return Registry(Models(), "auto")


def test_text_past_the_window_still_counts_and_chinese_meets_english(registry, capfd):
    model = registry.embedder("text", ModelName(hub.TEXT_MODEL), Settings())
    filler = "The committee reviewed the budget for next year. " * 120
    plain, ending = model.embed_texts([filler, filler + "Penguins swim in icy water. " * 40])
    query = model.embed_query("企鹅在冰冷的水里游泳")
    assert ending @ query > plain @ query + 0.03
    assert np.linalg.norm(ending) == pytest.approx(1, abs=1e-5)
    assert capfd.readouterr() == ("", "")


def test_whisper_times_speech_and_writes_nothing_over_a_tone(registry, tmp_path):
    whisper = registry.get("transcriber", Settings(whisper=hub.whisper_name("base")), Reporter())
    tone = next(windows(write_audio(tmp_path / "tone.wav", 20)))
    assert whisper.transcribe(tone.samples, None, None) == ([], None)

    cues, language = whisper.transcribe(next(windows(sample.VIDEO)).samples, None, "Volunteers")
    (visitors,) = [cue for cue in cues if "visitors arrive" in cue.text]
    assert (language, visitors.start) == ("en", pytest.approx(24.5, abs=1))


def test_a_kept_whisper_reports_to_its_latest_caller():
    registry, first, second = Registry(Models(), "cpu"), [], []
    name = hub.whisper_name("base")
    registry.get("transcriber", Settings(whisper=name), Reporter(first.append))
    speech = next(windows(sample.VIDEO)).samples[: 8 * 16_000]
    registry.get("transcriber", Settings(whisper=name), Reporter(second.append)).transcribe(
        speech, "en", None
    )
    assert first == []
    assert second[-1].name == f"{name} on the processor: `device` is set to cpu."


def test_a_misspelt_whisper_size_is_refused(tmp_path, monkeypatch):
    with pytest.raises(UsageError, match=r"no size 'smal'\. Use tiny, base, small"):
        hub.whisper_name("smal")
    monkeypatch.chdir(tmp_path)
    (tmp_path / "mine").mkdir()
    names = [hub.whisper_name(choice) for choice in ("off", "mine", "a/b", "tiny.en")]
    assert names == ["off", "mine", "a/b", "openai/whisper-tiny.en"]


def test_whisper_is_converted_again_only_when_its_weights_change(tmp_path, monkeypatch):
    conversions = []

    def convert(_, folder, **options):
        Path(folder).mkdir(exist_ok=options["force"])
        conversions.append(weights.read_text())

    monkeypatch.setattr("ctranslate2.converters.TransformersConverter.convert", convert)
    monkeypatch.setattr(whisper, "cache_folder", lambda: tmp_path / "cache")
    weights = tmp_path / "model.safetensors"
    for day, content in enumerate(["old", "new"]):
        weights.write_text(content)
        os.utime(weights, (day, day))
        assert whisper._converted("mine", tmp_path) == whisper._converted("mine", tmp_path)
    assert conversions == ["old", "new"]


def test_a_model_that_cannot_be_had_is_named(registry, tmp_path):
    with pytest.raises(ModelError, match="Could not download the model not a name"):
        registry.embedder("text", ModelName("not a name"), Settings())
    with pytest.raises(ModelError, match="Could not load"):
        registry.embedder("image", ModelName(str(tmp_path)), Settings())


def test_onnx_runtime_is_told_not_to_report_before_it_loads():
    code = (
        "import os, sys, vtgraph.models.registry\n"
        "print(os.environ['ORT_DISABLE_TELEMETRY'], 'onnxruntime' in sys.modules)"
    )
    environment = {k: v for k, v in os.environ.items() if k != "ORT_DISABLE_TELEMETRY"}
    assert subprocess.check_output([sys.executable, "-c", code], env=environment).split() == [
        b"1",
        b"False",
    ]

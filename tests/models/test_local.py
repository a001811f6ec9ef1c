import os
import subprocess
import sys

import numpy as np
import pytest

from tests.footage import write_audio
from vtgraph import sample
from vtgraph.errors import ModelError
from vtgraph.media.audio import windows
from vtgraph.models import hub, runtime
from vtgraph.models.roles import ModelName, Models
from vtgraph.models.shelf import Shelf
from vtgraph.progress import Reporter
from vtgraph.settings import Settings


@pytest.fixture(scope="module")
def shelf():
    return Shelf(Models(), "auto")


def test_text_past_the_window_still_counts_and_chinese_meets_english(shelf, capfd):
    model = shelf.text(ModelName(hub.TEXT_MODEL), Settings(), Reporter())
    filler = "The committee reviewed the budget for next year. " * 120
    plain, ending = model.embed_texts([filler, filler + "Penguins swim in icy water. " * 40])
    query = model.embed_query("企鹅在冰冷的水里游泳")
    assert ending @ query > plain @ query + 0.03
    assert np.linalg.norm(ending) == pytest.approx(1, abs=1e-5)
    assert capfd.readouterr() == ("", "")


def test_whisper_times_speech_and_writes_nothing_over_a_tone(shelf, tmp_path):
    whisper = shelf.whisper(hub.whisper_name("base"), Reporter())
    tone = next(windows(write_audio(tmp_path / "tone.wav", 20)))
    assert whisper.transcribe(tone.samples, None, None) == ([], None)

    cues, language = whisper.transcribe(next(windows(sample.VIDEO)).samples, None, "Volunteers")
    (visitors,) = [cue for cue in cues if "visitors arrive" in cue.text]
    assert (language, visitors.start) == ("en", pytest.approx(24.5, abs=1))


@pytest.mark.parametrize(
    ("cuda", "mps", "device"), [(True, True, "cuda"), (False, True, "mps"), (False, False, "cpu")]
)
def test_an_accelerator_is_chosen_when_present(monkeypatch, cuda, mps, device):
    monkeypatch.setattr("torch.cuda.is_available", lambda: cuda)
    monkeypatch.setattr("torch.backends.mps.is_available", lambda: mps)
    assert runtime.choose_device("auto") == device
    assert (runtime.choose_batch(device) > runtime.BATCH) == cuda
    if not cuda:
        with pytest.raises(ModelError, match="no cuda"):
            runtime.choose_device("cuda")


def test_a_model_that_cannot_be_had_is_named(shelf, tmp_path):
    with pytest.raises(ModelError, match="Could not download the model not a name"):
        shelf.text(ModelName("not a name"), Settings(), Reporter())
    with pytest.raises(ModelError, match="Could not load"):
        shelf.image(ModelName(str(tmp_path)), Reporter())


def test_onnx_runtime_is_told_not_to_report_before_it_loads():
    code = (
        "import os, sys, vtgraph.models.shelf\n"
        "print(os.environ['ORT_DISABLE_TELEMETRY'], 'onnxruntime' in sys.modules)"
    )
    environment = {k: v for k, v in os.environ.items() if k != "ORT_DISABLE_TELEMETRY"}
    assert subprocess.check_output([sys.executable, "-c", code], env=environment).split() == [
        b"1",
        b"False",
    ]

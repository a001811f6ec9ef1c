from dataclasses import replace

import av
import numpy as np
import pytest

from tests import footage
from tests.standins import WordVectors
from vtgraph import Library
from vtgraph.errors import ModelError
from vtgraph.media.audio import excerpts
from vtgraph.models.local.sound import Clap


@pytest.fixture
def recording(tmp_path):
    """A minute of hiss, a minute of hum, and a minute of nothing."""
    hiss = np.random.default_rng(0).uniform(-0.3, 0.3, 480_000)
    samples = np.concatenate([hiss, np.sin(np.arange(480_000) / 10) / 4, np.zeros(480_000)])
    samples[960_000 - 800 :] = 0
    with av.open(tmp_path / "sounds.wav", "w") as file:
        stream = file.add_stream("pcm_s16le", 8000, layout="mono")
        frame = av.AudioFrame.from_ndarray(samples[None].astype(np.float32), "flt", "mono")
        frame.sample_rate = 8000
        file.mux(stream.encode(frame))
    return tmp_path / "sounds.wav"


class HissOrHum(WordVectors):
    def embed_sound(self, samples):
        self.work += 1
        crossings = np.mean(np.diff(np.signbit(samples)))
        return self.embed_query("applause" if crossings > 0.02 else "engine")


def test_sounds_are_one_more_channel_once_a_model_is_named(folder, models, recording):
    with Library.open(folder, models=models, whisper="off") as library:
        library.add(recording)
        assert all("sound" not in hit.channels for hit in library.search("applause"))
    for ears in (HissOrHum("ears", 64), HissOrHum("better ears", 32)):
        with Library.open(folder, models=replace(models, sound=ears), whisper="off") as library:
            assert [library.add(recording)[0].state for _ in "ab"] == ["updated", "unchanged"]
            assert ears.work == 2  # not the silent event
            for query, start in (("applause", 0), ("an engine starts", 60)):
                hit = library.search(query)[0]
                assert (hit.start, hit.end, hit.channels[0]) == (start, start + 60, "sound")


@pytest.mark.parametrize("stage", ["sounds", "entities"])
def test_a_video_whose_last_stages_were_cut_short_is_not_complete(folder, models, recording, stage):
    def interrupt(progress):
        if progress.stage == stage and (stage == "sounds") == bool(progress.total):
            raise KeyboardInterrupt

    recording.with_suffix(".srt").write_text(footage.srt([(0, 170, "Ann Lee hums.")]))
    ears = replace(models, sound=HissOrHum("ears", 64))
    with Library.open(folder, models=models) as plain, Library.open(folder, models=ears) as library:
        if stage == "sounds":
            plain.add(recording)
        with pytest.raises(KeyboardInterrupt):
            library.add(recording, progress=interrupt)
        assert library.video(recording).state == "frames" and library.issues()
        assert library.repair().remaining == ()
        assert library.video(recording).state == "complete"


def test_excerpts_are_the_samples_of_their_spans(recording):
    whole = next(excerpts(recording, [(0, 180)], 8000))
    spans = [(0, 0.01), (0.01, 7), (59.5, 61), (179, 200), (200, 210)]
    for (start, end), part in zip(spans, excerpts(recording, spans, 8000), strict=True):
        assert np.array_equal(part, whole[round(start * 8000) : round(end * 8000)])


@pytest.mark.parametrize("fusion", [False, True])
def test_a_clap_model_runs_through_transformers(tmp_path, fusion):
    import transformers as hf

    small = {"hidden_size": 16, "num_hidden_layers": 1, "num_attention_heads": 1}
    ears = {"hidden_size": 64, "patch_embeds_hidden_size": 8, "enable_fusion": fusion}
    config = hf.ClapConfig(
        text_config=small | {"vocab_size": 40, "intermediate_size": 16},
        audio_config=ears | {"depths": [1] * 4, "num_attention_heads": [1] * 4},
        projection_dim=12,
    )
    hf.set_seed(0)
    hf.ClapModel(config).save_pretrained(tmp_path)
    tokens = ["<s>", "<pad>", "</s>", "<unk>", "<mask>", *"abcdefghijklmnopqrstuvwxyz"]
    hf.ClapProcessor(
        hf.ClapFeatureExtractor(truncation="fusion" if fusion else "rand_trunc"),
        hf.RobertaTokenizer(vocab={token: i for i, token in enumerate(tokens)}, merges=[]),
    ).save_pretrained(tmp_path)

    clap = Clap("tiny", tmp_path, "cpu")
    noise = np.random.default_rng(0).uniform(-1, 1, 25 * 48_000).astype(np.float32)
    vector = clap.embed_sound(noise)
    assert vector.shape == clap.embed_query("applause " * 500).shape == (12,)
    assert np.array_equal(vector, clap.embed_sound(noise))
    assert not np.allclose(vector, clap.embed_sound(noise[:100] / 100))

    hf.BertConfig().save_pretrained(tmp_path)
    with pytest.raises(ModelError, match="not a CLAP model"):
        Clap("tiny", tmp_path, "cpu")

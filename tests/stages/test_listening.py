from types import SimpleNamespace

import numpy as np
import pytest

from tests.footage import moving, tone, write_tracks, write_video
from vtgraph.media import audio
from vtgraph.media.container import probe
from vtgraph.models.local.whisper_chunks import Listener
from vtgraph.models.roles import Transcription
from vtgraph.stages.listening import transcribe_tracks
from vtgraph.tree.speech import Cue

EARLY, LATE = tone(6, (0, 2)), tone(6, (4, 6))


def loud_seconds(path, language=None):
    (window,) = audio.windows(path, language)
    seconds = (np.abs(track[:95400]).reshape(6, -1).mean(axis=1) for track in window.tracks)
    return [np.flatnonzero(each > 0.03).tolist() for each in seconds]


@pytest.mark.parametrize(
    ("tracks", "language", "heard"),
    [
        ([([EARLY, -EARLY], {})], None, [[0, 1]]),
        ([([EARLY + LATE, EARLY - LATE], {})], None, [[0, 1, 4, 5]]),
        ([([EARLY], {}), ([0 * LATE], {}), ([LATE], {})], None, [[0, 1], [4, 5]]),
        ([([EARLY], {}), ([EARLY / 2, EARLY / 2], {})], None, [[0, 1]]),
        ([([EARLY], {"language": "eng"}), ([LATE], {"language": "ger"})], None, [[0, 1]]),
        ([([EARLY], {"language": "eng"}), ([LATE], {"language": "ger"})], "de", [[4, 5]]),
    ],
)
def test_the_tracks_that_are_listened_to(tmp_path, tracks, language, heard):
    assert loud_seconds(write_tracks(tmp_path / "a.mka", tracks), language) == heard


def test_a_recording_of_a_live_stream_is_read(tmp_path):
    path = write_video(tmp_path / "live.flv", moving, 4, sound=True)
    # FFmpeg takes this mark, at this place, for that of an RTMP server.
    data = path.read_bytes()
    path.write_bytes(data[:49] + b"NGINX RTMP" + data[59:])
    assert probe(path).duration == pytest.approx(4, abs=0.5)


def heard_on(*tracks, language=None):
    """Each track is its loudness, its language and its cues."""
    sounds = [np.full(160_000, loudness, np.float32) for loudness, *_ in tracks]

    def transcribe(samples, *_):
        _, spoken, *cues = next(t for t, s in zip(tracks, sounds, strict=True) if s is samples)
        return Transcription([Cue(*cue) for cue in cues], spoken)

    said = transcribe_tracks(SimpleNamespace(transcribe=transcribe), sounds, language, None)
    return [cue.text for cue in said.cues]


def test_microphones_are_heard_once_each_beside_their_mix_and_bleed():
    ann, bob = (0, 3, "I would like some tea."), (2, 6, "The bus is late again.")
    faint = (2.2, 6, "The bus is laid again.")
    tracks = (0.2, "en", ann, bob), (0.5, "en", ann, faint), (0.6, "en", bob)
    assert heard_on(*tracks) == [ann[2], bob[2]]


def test_an_unmarked_dub_is_left_out_but_a_microphone_in_another_language_is_not():
    tracks = (1, "en", (0, 3, "Hello.")), (1, "de", (0, 4, "Hallo.")), (1, "es", (6, 9, "Hola."))
    assert heard_on(*tracks) == ["Hello.", "Hola."]
    assert heard_on(*tracks, language="de") == ["Hallo.", "Hola."]


class Scripted(Listener):
    """One word for each second. It keeps to a chunk's first language, and to a cap on tokens."""

    def __init__(self, languages, tokens_a_second=3, loops_at=None):
        voiced = [(start, start + 4) for start in range(0, len(languages), 4)]
        model = SimpleNamespace(detect_language=lambda *_, **__: [languages[0]])
        super().__init__(model, np.ones(16000 * len(languages), np.float32), voiced, None, None, 8)
        self.script = languages, tokens_a_second, loops_at

    def _hear(self, chunks):
        languages, pace, loops_at = self.script
        for chunk in chunks:
            seconds = range(round(chunk.start), round(chunk.end))
            first = languages[seconds[0]]
            said = [s for s in seconds[: 224 // pace] if languages[s] == chunk.language == first]
            words = [SimpleNamespace(start=s, end=s + 1, word=(s, first)) for s in said]
            ratio = 9 if loops_at in seconds and len(seconds) > 8 else 1
            segment = {"words": words * ratio, "tokens": [0] * pace * len(said)}
            chunk.segments = [SimpleNamespace(**segment, compression_ratio=ratio)] * bool(said)
            chunk.is_heard, chunk.likeliest = True, first if first != chunk.language else None


@pytest.mark.parametrize(
    ("languages", "options"),
    [
        (["en"] * 20 + ["es"] * 60, {}),
        (["en"] * 36 + ["fr"] * 8 + ["en"] * 36, {}),
        (["zh"] * 80, {"tokens_a_second": 8}),
        (["en"] * 80, {"loops_at": 40}),
    ],
)
def test_every_second_is_heard_once_in_its_own_language(languages, options):
    words, main = Scripted(languages, **options).words()
    assert [word.word for word in words] == list(enumerate(languages))
    assert main == max(languages, key=languages.count)

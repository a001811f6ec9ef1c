import pytest

from vtgraph.errors import UsageError
from vtgraph.settings import Settings


def test_keywords_beat_variables_which_beat_the_file(tmp_path, monkeypatch):
    (tmp_path / "vtgraph.toml").write_text('whisper = "Tiny"\nlanguage = "de"\ndetail = "quick"')
    monkeypatch.setenv("VTGRAPH_LANGUAGE", "fr")
    monkeypatch.setenv("VTGRAPH_DETAIL", "standard")
    settings = Settings.load(tmp_path, detail="full", whisper=None, event_seconds=30)
    assert (settings.whisper, settings.language, settings.detail) == ("tiny", "fr", "full")
    assert (settings.plan.event_seconds, settings.plan.sensitivity) == (30, None)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "gbk"])
def test_the_file_as_windows_saves_it(tmp_path, encoding):
    text = 'Vocabulary = "机器学习，神经网络，注意力机制"\r\nmin-coverage = 0.2\r\n'
    (tmp_path / "vtgraph.toml").write_bytes(text.encode(encoding))
    settings = Settings.load(tmp_path)
    assert (settings.vocabulary, settings.min_coverage) == ("机器学习，神经网络，注意力机制", 0.2)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('wisper = "tiny"', "Did you mean 'whisper'"),
        ("sample_rate = 0", "sample_rate"),
        ('encoding = "klingon"', "not a text encoding"),
        ("whisper = tiny", "line 1"),
        ('neo4j_uri = "bolt://me:hunter2@localhost"', "neo4j_password"),
    ],
)
def test_a_mistake_is_named(tmp_path, text, message):
    (tmp_path / "vtgraph.toml").write_text(text)
    with pytest.raises(UsageError, match=message) as raised:
        Settings.load(tmp_path)
    assert "hunter2" not in str(raised.value)

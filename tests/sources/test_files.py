import pytest

from vtgraph.sources.files import choose_sidecar, find_sources


def make(folder, *names):
    for name in names:
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).touch()


def named(sources):
    return {source.path.name: [sidecar.name for sidecar in source.sidecars] for source in sources}


def test_a_folder_gives_media_with_their_subtitles_and_lone_subtitles(tmp_path):
    make(tmp_path, "talk.MP4", "talk.en.vtt", "Talk.srt", "talk.intro.mp4", "talk.intro.srt")
    make(tmp_path, "talk.2.srt", "notes.txt", "._talk.mp4", "sub/[1] 播客.mp3", "sub/[1] 播客.srt")
    (tmp_path / "sub" / "loop").symlink_to(tmp_path)
    assert named(find_sources([tmp_path, tmp_path / "talk.MP4"])) == {
        "talk.MP4": ["Talk.srt", "talk.en.vtt"],
        "talk.intro.mp4": ["talk.intro.srt"],
        "talk.2.srt": [],
        "[1] 播客.mp3": ["[1] 播客.srt"],
    }


def test_subtitles_named_alone_go_to_their_video_only_if_it_is_indexed(tmp_path):
    make(tmp_path, "talk.mp4", "talk.srt")
    assert named(find_sources([tmp_path / "talk.srt"])) == {"talk.srt": []}
    indexed = [str(tmp_path / "talk.mp4")]
    assert named(find_sources([tmp_path / "talk.srt"], indexed)) == {"talk.mp4": ["talk.srt"]}


@pytest.mark.parametrize(
    ("language", "chosen"),
    [(None, "a.en.vtt"), ("zh", "a.zh-CN.srt"), ("zh-tw", "a.zh-TW.srt"), ("de", "a.ger.srt")],
)
def test_the_language_picks_among_subtitles(tmp_path, language, chosen):
    make(
        tmp_path, "a.mp4", "a.ger.srt", "a.en.forced.srt", "a.en.vtt", "a.zh-CN.srt", "a.zh-TW.srt"
    )
    assert choose_sidecar(find_sources([tmp_path])[0], language).name == chosen


def test_a_missing_path_and_an_empty_folder_are_problems(tmp_path):
    missing, empty = find_sources([tmp_path / "nothing.mp4", tmp_path])
    assert "no readable file" in missing.problem
    assert "holds no video" in empty.problem

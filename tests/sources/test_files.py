import pytest

from vtgraph.sources.files import find_sources


def make(folder, *names):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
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


ZOOM = "GMT20250102-091500_Recording"


@pytest.mark.parametrize(
    "files",
    [
        ["a.mkv", "a.1.en.srt", "a.en.2.forced.ass", "a_EN.vtt", "a-pt_BR.srt", "a (English).srt"],
        ["a.mkv", "Subs/a.en.srt", "Subs/2_English.srt", "subtitles/a/3_French.srt"],
        ["a [x].webm", "a [x].de-orig.json3", "a [x].info.json", "a [x].live_chat.json"],
        [f"{ZOOM}_gallery_1280x720.mp4", f"{ZOOM}.m4a", f"{ZOOM}.transcript.vtt", f"{ZOOM}.cc.vtt"],
        ["video1234567.mp4", "audio1234567.m4a"],
        ["a.mp4", "@eaDir/a.mp4/b.mp4", "$Recycle.Bin/c.mp4", "__MACOSX/d.mp4", "#recycle/e.srt"],
    ],
)
def test_these_files_are_one_video(tmp_path, files):
    make(tmp_path, *files)
    (source,) = find_sources([tmp_path])
    suffixes = (".srt", ".vtt", ".ass", ".json3")
    subtitles = {tmp_path / name for name in files if name.endswith(suffixes) and name[0] != "#"}
    assert (source.path.name, set(source.sidecars)) == (files[0], subtitles)
    assert bool(source.info) == any("info" in name for name in files)


@pytest.mark.parametrize("name", ["a_new.srt", "a_2.srt", "a - part 2.srt", "Subs/English.srt"])
def test_subtitles_that_may_be_of_something_else_stand_alone_and_say_so(tmp_path, name):
    make(tmp_path, "a.mp4", "b.mp4", name)
    sources = {source.path: source for source in find_sources([tmp_path])}
    assert not any(source.sidecars for source in sources.values())
    assert "belongs to a.mp4" in sources[tmp_path / name].note


def test_json_is_a_transcript_only_if_it_has_timed_words(tmp_path):
    for name in ("a.json", "b.json"):
        (tmp_path / name).write_text('{"segments": [{"start": 0, "end": 1, "text": "Hi"}]}')
    (tmp_path / "package.json").write_text('{"name": "x", "events": ["click"]}')
    make(tmp_path, "b.srt", "pom.xml")
    assert named(find_sources([tmp_path])) == {"a.json": [], "b.srt": []}


def test_a_missing_path_and_an_empty_folder_are_problems(tmp_path):
    missing, empty = find_sources([tmp_path / "nothing.mp4", tmp_path])
    assert "no readable file" in missing.problem
    assert "holds no video" in empty.problem

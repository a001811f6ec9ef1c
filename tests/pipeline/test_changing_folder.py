from threading import Event

from tests.footage import write_audio
from vtgraph.sources.watching import settled_files


def test_a_file_is_given_once_it_has_stopped_growing(tmp_path, monkeypatch):
    clock, file, given = [0], tmp_path / "a.mp4", []
    monkeypatch.setattr("vtgraph.sources.watching.time.monotonic", lambda: clock[0])

    class Ticking(Event):
        def wait(self, _):
            clock[0] += 1
            if clock[0] <= 8:
                file.write_bytes(b"x" * clock[0])
            elif clock[0] == 20:
                file.with_suffix(".srt").write_text("later")
            elif clock[0] == 40:
                self.set()

    given = [(clock[0], files) for files in settled_files([tmp_path], Ticking(), 5)]
    assert given == [(13, [file]), (25, [file])]


def test_an_edited_file_takes_its_old_versions_place(library, transcript, tmp_path):
    file = transcript("a.srt", "The walrus sleeps on the ice.")
    results = library.watch(tmp_path, settle=0, tags="zoo")
    first = next(results)[0].id
    library.label(file, tags="mine", title="Ice", recorded="2020-01-01")
    transcript("a.srt", "The otter floats down the river.")
    video = next(results)[0].video
    assert (video.tags, video.title, video.recorded.year) == (("mine", "zoo"), "Ice", 2020)
    assert [each.id for each in library.videos()] == [video.id] != [first]

    library.correct(library.tree(file)[0, 0], summary="An otter, by hand.")
    transcript("a.srt", "The badger digs under the fence.")
    assert "your corrections" in next(results)[0].notes[0]
    transcript("a.srt", "The heron waits beside the pond.")
    (last,) = next(results)
    assert {hit.video_id for hit in library.search("otter badger heron", tags="zoo")} == {last.id}
    assert {hit.video_id for hit in library.search("otter badger heron")} == {last.id}
    assert (library.tools.count("otter"), library.video("a.srt").id) == ([], last.id)
    assert library.video(video.id).replaced_by == last.id
    assert library.notes()[0].value == "An otter, by hand."
    assert [each.id for each in library.missing().gone] == [video.id]


def test_a_video_takes_in_the_subtitles_that_came_before_it(library, transcript, tmp_path):
    library.add(transcript("a_en.srt", "Early words."), tags="kept", until="speech")
    library.add(write_audio(tmp_path / "a.wav", 60), until="speech")
    assert [(video.name, video.tags) for video in library.videos()] == [("a.wav", ("kept",))]


def test_an_unmounted_disk_is_not_taken_for_deleted_files(vtgraph, transcript, tmp_path):
    for name in ("here", "disk", "other"):
        (tmp_path / name).mkdir()
        vtgraph("add", transcript(f"{name}/{name}.srt", name), "--until", "speech")
    (tmp_path / "here" / "here.srt").unlink()
    (tmp_path / "other").rename(tmp_path / "unplugged")
    (tmp_path / "disk").rename(tmp_path / "unmounted")
    (tmp_path / "disk").mkdir()
    refused = vtgraph("remove", "--missing", status=1).err
    assert "here.srt" in refused and "--yes" in refused and refused.count("may not be mounted") == 2
    assert [v["name"] for v in vtgraph("remove", "--missing", "--yes", "--json")] == ["here.srt"]
    vtgraph("remove", "--missing", tmp_path / "other", "--yes")
    assert [video["name"] for video in vtgraph("list", "--json")] == ["disk.srt"]

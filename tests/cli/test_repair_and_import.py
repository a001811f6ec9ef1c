import io
import sys

from scripts.make_store import write_store


class Terminal(io.StringIO):
    def isatty(self):
        return True


def test_keeping_a_library_right(vtgraph, library, talk, api, tmp_path, monkeypatch):
    vtgraph("add", talk)
    assert vtgraph("repair").out == "Nothing to mend.\n"
    frame = library.tree("talk.mp4")[0, 0, 0]
    library.cypher("MATCH (n {id: $id}) SET n.frame_summary = ''", id=frame.id)
    assert f"{frame.id}  empty_field  frame_summary" in vtgraph("repair", "--dry-run").out
    assert "Cards written: 1 L3, 1 L2, 1 L1, 1 overview." in vtgraph("repair", "talk.mp4").out
    assert "L2.entities" in vtgraph("verify").out

    model = ["--vlm", "big", "--base-url", api.url]
    assert vtgraph("repair", "talk.mp4", "--end", "5", *model, "--json")["cards"]["L3"] == 1
    changes = ["summary=A = sign.", "visible_text=one", "visible_text=\x1b[2Jtwo"]
    out, err = vtgraph("correct", frame.id, *changes)
    assert "\x1b" not in out and "are stale" in err
    assert "--vlm" in vtgraph("repair", status=1).err
    summary, lines = sorted(vtgraph("notes", "--json"), key=lambda note: note["field"])
    assert summary["value"] == "A = sign." and len(lines["value"]) == 2
    assert lines["id"] in vtgraph("withdraw", lines["id"]).out
    (tmp_path / "talk.json").write_text('[{"question": "Who?"}]')
    assert "1 question: 0 facts added" in vtgraph("supplement", tmp_path / "talk.json", *model).out

    monkeypatch.setattr(sys, "stdin", io.StringIO())
    assert "add --yes" in vtgraph("remove", "talk.mp4", status=1).err
    assert "Would remove" in vtgraph("remove", "talk.mp4", "--dry-run").out
    monkeypatch.setattr(sys, "stdin", Terminal("n\ny\n"))
    assert "your corrections" in vtgraph("remove", "talk.mp4", status=1).err
    assert "Removed talk.mp4" in vtgraph("remove", "talk.mp4").out


def test_moving_a_library(vtgraph, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "stdin", io.StringIO())
    write_store(tmp_path / "trm", 2, (1, 1, 2))
    (tmp_path / "trm/data/subtitles/v_0001-x.srt").unlink()
    out = vtgraph("import", "trm", "--expect-videos", 2, status=1).out
    assert "v_0001-x\n" in out and "2 added. Not accepted." in out
    assert vtgraph("import", "trm", "--allow-missing-subtitles", 1, "--json")["accepted"]
    assert "named_entities" in vtgraph("show", "v_0000-x_L1_000_L2_000").out
    assert "no node" in vtgraph("show", "v_0000-x_L1_000", "--video", "v_0001-x", status=1).err
    assert vtgraph("export", "v_0000-x").out == "v_0000-x/v_0000-x.json, with 2 frames\n"
    assert "nothing of the kind" in vtgraph("export", "--format", "vtt").err

    assert "2 videos" in vtgraph("db", "backup", "all.zip").out
    assert "add --overwrite" in vtgraph("db", "restore", "all.zip", status=1).err
    vtgraph("remove", "--all", status=1)
    assert len(vtgraph("remove", "--all", "--yes", "--json")) == 2
    assert vtgraph("db", "restore", "all.zip", "--json")["frames"] == 4
    assert len(vtgraph("list", "--json")) == 2

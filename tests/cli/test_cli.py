import io
import json
import subprocess
import sys

from tests import footage


def test_ask_and_eval_of_answers(vtgraph, talk, api, tmp_path, monkeypatch):
    vtgraph("add", talk)
    assert "“Penguins huddle" in vtgraph("ask", "why do penguins huddle?").out
    model = ["--llm", "big", "--base-url", api.url]
    out, err = vtgraph("ask", "why do penguins huddle?", *model, "--trace")
    assert " [1].\n\n[1] talk.mp4  0:00-2:10" in out and err.startswith("· search")

    monkeypatch.chdir(tmp_path)
    (tmp_path / "last.json").write_text(json.dumps(vtgraph("ask", "Who huddles?", "--json")))
    assert vtgraph("ask", "Why?", "--after", "last.json", "--json")["earlier"]
    monkeypatch.setattr(sys, "stdin", io.StringIO("Who huddles?\n\nWhy?\n"))
    assert vtgraph("ask", *model).out.count("says so") == 2
    assert "Who huddles?" in str(api.calls[-1].body)

    asked = {"question": "Who?", "options": ["A. x", "B. y"], "answer": "A", "task_type": "Who"}
    (tmp_path / "talk.json").write_text(json.dumps([asked]))
    assert vtgraph("eval", "talk.json", *model).out.split()[-4:] == ["all", "1", "1", "100.0%"]
    assert (tmp_path / "talk.answers.jsonl").exists()


def test_entities_clip_and_eval(vtgraph, talk, transcript, tmp_path, monkeypatch):
    said = transcript("a.srt", "We saw Ann Lee in New York.", "We love the Big Apple.")
    vtgraph("add", talk, said)
    assert "Ann Lee" in vtgraph("entities", "--video", "a.srt").out
    assert [each["name"] for each in vtgraph("entities", "list", "york", "--json")] == ["New York"]
    assert "also New York" in vtgraph("entities", "merge", "big apple", "new york").out
    shown = vtgraph("entities", "show", "New York").out
    assert "-occurs with-> Ann Lee" in shown and "a.srt  1:05-1:57  We love" in shown
    assert len(vtgraph("entities", "path", "Ann Lee", "Big Apple", "--json")) == 1
    assert vtgraph("entities", "split", "New York", "Big Apple", "--json")["mentions"] == 1
    assert vtgraph("search", "we saw", "--entity", "Big Apple", "--end", "0:50", "--json") == []
    assert "Nothing matches well" in vtgraph("search", "tax returns of penguins abroad").err

    monkeypatch.chdir(tmp_path)
    assert vtgraph("clip", "talk.mp4", "0:05-0:07").out == "Wrote talk_5.0-7.0s.mp4.\n"
    assert vtgraph("clip", "--search", "penguins", "-o", "p.mp4", "--json") == {"path": "p.mp4"}
    assert "nothing to play" in vtgraph("clip", "a.srt", 1, 2, status=1).err

    label = {"query": "penguins", "video": "talk.mp4", "spans": [[26, 50]]}
    (tmp_path / "q.jsonl").write_text(json.dumps(label))
    table = [line.split() for line in vtgraph("eval", "q.jsonl").out.splitlines()]
    assert ["all", "1.000", "1.000", "1.000"] in table
    assert ["only", "image"] in [row[:2] for row in table]


def test_add_list_search_show_tag_remove(vtgraph, talk):
    out, err = vtgraph("add", talk.parent, "--tag", "zoo", "--recorded", "2026-01-02")
    assert "To index: 1 file, 2:10 long. Roughly" in err
    assert "subtitles cover 82% (longest gap 7 s)" in out
    assert vtgraph("add", talk) == ("1 unchanged.\n", "")

    assert vtgraph("list").out.split()[-7:] == "talk.mp4 2:10 complete 5 4 2026-01-02 zoo".split()
    assert vtgraph("list", "--tag", "farm", "--json") == []
    assert vtgraph("search", "huddling", "penguins").out.startswith("1. talk.mp4  0:26-0:50")
    (hit,) = vtgraph("search", "blue", "-k", 1, "--video", "talk.mp4", "--tag", "zoo", "--json")

    assert hit["node_ids"][0] in vtgraph("show", "talk.mp4", "--depth", 3).out
    assert "_L3_" not in vtgraph("show", "talk.mp4", "--depth", 2).out
    assert "EXIT 42" in vtgraph("show", hit["node_ids"][0]).out
    tree = vtgraph("show", hit["video_id"], "--json")
    assert tree["scenes"][0]["children"][1]["children"][0]["card"]["visible_text"] == ["EXIT 42"]

    assert vtgraph("tag", "talk.mp4", "birds", "--remove", "zoo", "--json")["tags"] == ["birds"]
    vtgraph("remove", "talk.mp4")
    assert "no video talk.mp4" in vtgraph("show", "talk.mp4", status=1).err


def test_the_exit_status_tells_of_a_bad_file(vtgraph, talk):
    talk.with_name("bad.mp4").write_text("no")
    results = vtgraph("add", talk.parent, "--until", "speech", "--json", status=1)
    assert [result["state"] for result in results] == ["failed", "added"]
    assert "sample_rate" in vtgraph("add", talk, "--sample-rate", 0, status=2).err


def test_a_dry_run_a_budget_and_the_usage_in_the_list(vtgraph, api, talk):
    add = ["add", talk, "--vlm", "big", "--base-url", api.url, "--price-in", 1, "--price-out", 2]
    assert "In all, about 3 calls, 5 images" in vtgraph(*add, "--dry-run").out
    assert (api.calls, vtgraph("list", "--json")) == ([], [])
    assert "before the budget" in vtgraph(*add, "--budget", "2 calls", status=3).err
    assert "so far 3 calls, 5 images" in vtgraph(*add).out
    assert vtgraph("list").out.split()[6:10] == ["CALLS", "IMAGES", "TOKENS", "COST"]


def test_a_mistyped_library_is_not_made(vtgraph, tmp_path):
    assert "no library at" in vtgraph("--library", tmp_path / "typo", "list", status=1).err
    assert not (tmp_path / "typo").exists()


def test_text_from_files_cannot_drive_the_terminal(vtgraph, tmp_path):
    path = tmp_path / "[bold]\x1b[2J.srt"
    path.write_text(footage.srt([(0, 9, "Look \x1b]0;title\x07 \x9b31m [red]here[/red]")]), "utf-8")
    commands = [("add", path), ("list",), ("search", "look"), ("show", path)]
    printed = "".join("".join(vtgraph(*command)) for command in commands)
    assert "[bold]" in printed and "[red]here[/red]" in printed
    assert not {"\x1b", "\x07", "\x9b"} & set(printed)


def test_doctor_names_the_fix(vtgraph, talk, monkeypatch):
    vtgraph("add", talk, "--until", "speech")
    assert "Add it again" in vtgraph("doctor").out
    assert vtgraph("db", "status", "--json")["running"]
    monkeypatch.setenv("VTGRAPH_NEO4J_USER", "nobody")
    assert "VTGRAPH_NEO4J_PASSWORD" in vtgraph("doctor", status=1).out
    assert "does not answer" in vtgraph("db", "status").out


def test_help_imports_nothing_heavy():
    code = "import sys, vtgraph.cli; print({'numpy', 'pydantic', 'neo4j', 'av'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"

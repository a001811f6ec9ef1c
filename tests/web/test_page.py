import io
import re

from playwright.sync_api import expect

from scripts.scripted_server import completion
from tests import footage
from vtgraph import Library

HTML = "<img src=x onerror=document.title='run'>"
expect.set_options(timeout=30_000)


def plays_from(page, start, source="file"):
    """The picture is there, and moving on from that time."""
    expect(page.locator(".player")).to_have_attribute("data-source", source)
    expect(page.locator("video")).to_have_js_property("videoWidth", 160)
    expect(page.locator("video")).to_have_js_property("paused", False)
    offset = start // 10 * 10 * (source == "preview")
    assert start - 0.01 <= offset + page.locator("video").evaluate("v => v.currentTime") < start + 9


def test_search_click_and_watch(library, talk, site, visit):
    library.add(talk)
    with visit(site.link) as page:
        expect(page.locator(".video img")).to_have_js_property("naturalWidth", 160)
        assert site.token not in page.url
        page.keyboard.press("/")
        page.keyboard.type("penguins\n")
        first = page.locator("a.moment").first
        expect(first.locator("mark")).to_have_text("Penguins")
        expect(first).to_contain_text("the words")
        first.click()
        plays_from(page, library.search("penguins")[0].start)

        page.get_by_text("Open the video").click()
        said = page.locator(".lines [aria-current]")
        expect(said).to_contain_text("Penguins huddle")
        expect(page.locator(".card.level-3")).to_contain_text("A green wall")
        said.press("ArrowDown")
        page.keyboard.press("Enter")
        plays_from(page, 57)
        expect(page.locator(".card.level-3")).to_contain_text("EXIT 42")
        page.locator(".track.level-3 a").last.click()
        expect(said).to_contain_text("The train leaves")
        page.reload()
        expect(page.locator(".player .time")).to_have_text("1:50 / 2:10")

        footage.card("yellow").save(png := io.BytesIO(), "PNG")
        page.evaluate(
            """bytes => {
                const dataTransfer = new DataTransfer();
                const file = new File([new Uint8Array(bytes)], "a.png", {type: "image/png"});
                dataTransfer.items.add(file);
                dispatchEvent(new DragEvent("drop", {dataTransfer}));
            }""",
            list(png.getvalue()),
        )
        expect(first).to_contain_text("A yellow wall")


def test_ask_follow_a_citation_and_follow_up(folder, models, talk, api, hosted, serve, visit):
    with Library.open(folder, models=models, **hosted) as library:
        library.add(talk)
        with visit(serve(library).link, viewport={"width": 360, "height": 700}) as page:
            page.get_by_role("link", name="Ask").click()
            api.script = lambda call: reply(call, "In a huddle")
            page.get_by_label("Question").fill("How do penguins huddle for warmth?")
            page.keyboard.press("Enter")
            expect(page.locator(".answer")).to_have_text("In a huddle 1.")
            page.locator("a.citation").click()
            plays_from(page, 26)
            page.get_by_label("Question").fill("And why?")
            page.keyboard.press("Enter")
            expect(page.locator("a.citation")).to_have_count(2)
            assert "In a huddle" in str(api.calls[-1].body)
            assert page.evaluate("document.documentElement.scrollWidth") == 360

            page.get_by_role("link", name="Entities").click()
            page.get_by_label("Filter").fill("pengu")
            expect(page.locator(".entity")).to_have_count(1)
            page.locator(".entity").click()
            page.locator(".graph a text:not(.type)").first.click()
            expect(page.locator("h1")).to_have_text(re.compile("volcanoes|together"))
            expect(page.locator("a.moment")).to_contain_text("talk.mp4")


def reply(call, words):
    line = re.search(r"\[e\d+\](?=[^\[]*said: [^\[]*Penguins)", str(call.body["messages"][1]))
    return completion(call, f"{words} {line[0]}.")


def test_a_file_added_from_the_page_stays_text_and_plays_in_any_codec(
    library, site, visit, tmp_path, transcript
):
    library.add(transcript(f"{HTML}.srt", f"Otters say {HTML}".replace("<", "&lt;")))
    old = footage.write_video(tmp_path / "old.avi", footage.moving, 26, codec="mpeg4")
    old.with_suffix(".srt").write_text(footage.srt([(12, 15, "A walrus waves.")]))
    with visit(site.link) as page:
        expect(page.locator(".video .name")).to_have_text(f"{HTML}.srt")
        with page.expect_file_chooser() as chooser:
            page.get_by_role("button", name="Add files").click()
        chooser.value.set_files([old, old.with_suffix(".srt")])
        expect(page.locator(".video")).to_have_count(2)
        expect(page.locator(".notice, .pending")).to_have_count(0)

        page.get_by_role("searchbox", name="Search").fill("walrus")
        page.keyboard.press("Enter")
        page.locator("a.moment").first.click()
        plays_from(page, 12, "preview")
        page.get_by_label("Position").fill("19.5")
        expect(page.locator(".player .time")).to_have_text(re.compile("0:2[1-6] / 0:26"))

        page.get_by_role("searchbox", name="Search").fill(f"otters {HTML}")
        page.keyboard.press("Enter")
        expect(page.locator("a.moment .words").first).to_have_text(f"Otters say {HTML}")
        page.goto(f"{site.origin}/{page.locator('a.moment').first.get_attribute('href')}")
        expect(page.locator(".lines")).to_contain_text(HTML)
        expect(page.locator(".card.level-2")).to_contain_text(HTML)
        assert page.locator("img[src=x]").count() == 0 and page.title() != "run"

        page.goto(f"{site.origin}/#/video/{'0' * 16}")
        expect(page.get_by_role("alert")).to_contain_text("no video")
        page.goto(f"{site.origin}/#token=stale")
        expect(page.get_by_role("alert")).to_contain_text("Open the link")

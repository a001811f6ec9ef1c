import json
from datetime import date

import pytest

from tests.footage import tone, write_tracks
from vtgraph.tree.addresses import link_at, web_address

CHAPTERS = [(0, "Soil"), (20, "Chapter 2"), (45, "Grafting")]


def test_a_publishers_metadata_is_shown_searched_and_made_into_scenes(library, tmp_path):
    tags = {"title": "Orchards", "artist": "Tree Club", "date": "2024-05-06"}
    file = write_tracks(tmp_path / "a.mka", [([tone(70)], {})], metadata=tags, chapters=CHAPTERS)
    (result,) = library.add(file)
    video = result.video
    assert (video.title, video.author, video.recorded) == (
        "Orchards",
        "Tree Club",
        date(2024, 5, 6),
    )
    scenes = [(scene.start, scene.card.title) for scene in library.tree(file).scenes]
    assert scenes[::2] == CHAPTERS[::2] and scenes[1][0] == 20 and scenes[1] != CHAPTERS[1]
    hit = library.search("grafting")[0]
    assert (hit.start, hit.title, hit.text[:9]) == (45, "Orchards", "Grafting:")

    info = {"title": "Apples", "description": "Filmed in Kazakhstan.", "upload_date": "20250101"}
    info |= {"webpage_url": "https://www.youtube.com/watch?v=abc"}
    (beside := tmp_path / "a.info.json").write_text(json.dumps(info), "utf-16")
    video = library.add(tmp_path / "a.info.json")[0].video
    assert (video.title, video.author, video.recorded) == ("Apples", "Tree Club", date(2025, 1, 1))
    assert library.search("kazakhstan")[0].text == info["description"]
    assert library.search("grafting")[0].url == info["webpage_url"] + "&t=45s"

    library.label(file, title="Mine", recorded="2020-02-02")
    beside.write_text(json.dumps(info | {"title": "Pears", "webpage_url": "javascript:alert(1)"}))
    video = library.add(file)[0].video
    assert (video.title, video.recorded, video.url) == ("Mine", date(2020, 2, 2), None)
    assert library.label(file, title="").title == "Pears"
    assert (library.issues(), library.add(file)[0].state) == ([], "unchanged")


@pytest.mark.parametrize(
    ("address", "link"),
    [
        ("https://youtu.be/abc?t=3", "https://youtu.be/abc?t=65"),
        ("https://vimeo.com/12", "https://vimeo.com/12#t=65s"),
        ("http://ann:pw@host/a.mp4?id=1&access_token=x", "http://host/a.mp4?id=1#t=65"),
        ("file:///etc/passwd", None),
    ],
)
def test_a_link_has_the_time_and_no_secret(address, link):
    assert link_at(web_address(address), 65.9) == link

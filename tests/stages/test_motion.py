from dataclasses import replace

import numpy as np
from PIL import Image, ImageDraw

from tests.footage import write_video
from vtgraph import Library
from vtgraph.cards.caption_check import CaptionCheck

VISITS = [(10, 20), (30, 42)]


def yard(time):
    image = Image.linear_gradient("L").resize((160, 96)).convert("RGB")
    if any(start <= time < end for start, end in VISITS):
        ImageDraw.Draw(image).rectangle((60, 30, 100, 70), "red")
    return image


class CarCaptioner:
    name = "cars"

    def caption(self, images):
        has_car = (np.subtract(*image.getpixel((80, 50))[:2]) > 99 for image in images)
        return ["A red car is in a yard." if each else "A gray yard." for each in has_car]


def test_what_comes_and_goes_is_told_and_found(folder, models, tmp_path):
    models.image.embed_images = lambda images: models.image.embed_texts(
        CarCaptioner().caption(images)
    )
    with Library.open(folder, models=replace(models, captioner=CarCaptioner())) as library:
        library.add(write_video(tmp_path / "yard.mp4", yard, 50, fps=2))
        card = library.tree("yard.mp4")[0, 0].card
        assert card.actions[:2] == ("a red car enters", "a red car leaves")
        assert card.state_changes.startswith("0:10 A red car enters the picture. 0:19 A red car")

        def times(query):
            return [round((hit.start + hit.end) / 2, -1) for hit in library.search(query, 2)]

        assert sorted(times("a car drives off")) == [20, 40]
        assert sorted(times("a vehicle arrives")) == [10, 30]
        assert times("when does the yard first become empty?") == [20, 40]
        assert library.search("someone walks in", channels="motion") == library.notes() == []

        answer = library.ask("How many red cars are in the yard?")
        assert (answer.found, answer.unsure, "cannot tell" in answer.text) == (False, True, True)
        assert any(10 <= citation.middle < 42 for citation in answer.citations)


def test_captions_that_the_picture_does_not_bear_out():
    """Each text's vector is its cosine with each of four frames."""
    cosines = {
        "A rabbit on grass.": [0.17, 0.13, 0, 0],
        "A gorilla in a hole.": [0.1, 0.15, 0, 0],
        "A car, with a man beside it.": [0, 0, 0.15, 0],
        "A woman at a laptop.": [0, 0, 0, 0.06],
        "a photo of a rabbit": [0.13, 0.11, 0, 0],
        "a photo of a gorilla": [0.05, 0.07, 0, 0],
        "a photo of a man": [0, 0, 0.02, 0],
    }
    check = CaptionCheck(lambda text: np.array(cosines.get(text, [0] * 4)))
    checked = check.checked(list(cosines)[:4], np.eye(4))
    assert checked == ["A rabbit on grass.", "A rabbit in a hole.", "A car.", ""]

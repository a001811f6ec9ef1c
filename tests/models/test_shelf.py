from vtgraph.models.roles import ModelName, Models
from vtgraph.models.runtime import LocalModel
from vtgraph.models.shelf import Shelf
from vtgraph.progress import Reporter


class Weightless(LocalModel):
    def _load(self, folder, device):
        return object()


def test_a_query_does_not_get_a_model_that_a_build_is_using(tmp_path, monkeypatch):
    monkeypatch.setattr("vtgraph.models.shelf.DualEncoder", Weightless)
    shelf, name = Shelf(Models(), "cpu"), str(tmp_path)
    model = shelf.image(ModelName(name), Reporter())
    with shelf.building():
        with shelf.building():
            assert not shelf.at_hand("image", name)
        assert not shelf.at_hand("image", name)
    assert shelf.at_hand("image", name) is model


def test_each_build_is_told_once_where_its_models_run(tmp_path, monkeypatch):
    monkeypatch.setattr("vtgraph.models.shelf.DualEncoder", Weightless)
    monkeypatch.setattr("vtgraph.models.ocr.ScreenReader._load", Weightless._load)
    shelf, said = Shelf(Models(), "cpu"), []
    for _ in range(2):
        with shelf.building():
            for _ in range(3):
                shelf.image(ModelName(str(tmp_path)), Reporter(said.append))
                shelf.reader()
    assert [(progress.stage, progress.name) for progress in said] == 2 * [
        ("device", f"{tmp_path} on the processor: `device` is set to cpu."),
        ("device", "RapidOCR on the processor: OCR always runs there."),
    ]

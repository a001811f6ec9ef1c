from pathlib import Path

from vtgraph.models.local.runtime import LocalModel
from vtgraph.models.registry import ROLES, Registry
from vtgraph.models.roles import Models
from vtgraph.progress import Reporter
from vtgraph.settings import Settings
from vtgraph.tree.usage import ModelName


class Weightless(LocalModel):
    def _load(self, folder, device):
        return object()


WEIGHTLESS = ROLES["image"]._replace(
    local=lambda name, device, _: Weightless(name, Path(name), device)
)


def test_a_query_does_not_get_a_model_that_a_build_is_using(tmp_path, monkeypatch):
    monkeypatch.setitem(ROLES, "image", WEIGHTLESS)
    registry, name = Registry(Models(), "cpu"), str(tmp_path)
    model = registry.embedder("image", ModelName(name), Settings())
    with registry.building():
        with registry.building():
            assert not registry.idle_embedder("image", name)
        assert not registry.idle_embedder("image", name)
    assert registry.idle_embedder("image", name) is model


def test_each_build_is_told_once_where_its_models_run(tmp_path, monkeypatch):
    monkeypatch.setitem(ROLES, "image", WEIGHTLESS)
    monkeypatch.setattr("vtgraph.models.local.ocr.ScreenReader._load", Weightless._load)
    registry, said = Registry(Models(), "cpu"), []
    for _ in range(2):
        with registry.building():
            for _ in range(3):
                registry.get("image", Settings(image_model=str(tmp_path)), Reporter(said.append))
                registry.get("reader", Settings(), Reporter(said.append))
    assert [(progress.stage, progress.name) for progress in said] == 2 * [
        ("device", f"{tmp_path} on the processor: `device` is set to cpu."),
        ("device", "RapidOCR on the processor: OCR always runs there."),
    ]

from vtgraph.models.roles import ModelName, Models
from vtgraph.models.shelf import Shelf
from vtgraph.progress import Reporter


def test_a_query_does_not_get_a_model_that_a_build_is_using(tmp_path, monkeypatch):
    monkeypatch.setattr("vtgraph.models.shelf.DualEncoder", lambda *_: object())
    shelf, name = Shelf(Models(), "cpu"), str(tmp_path)
    model = shelf.image(ModelName(name), Reporter())
    with shelf.building():
        with shelf.building():
            assert not shelf.at_hand("image", name)
        assert not shelf.at_hand("image", name)
    assert shelf.at_hand("image", name) is model

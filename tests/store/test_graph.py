import logging
from contextlib import nullcontext

from neo4j.exceptions import ServiceUnavailable

from vtgraph.store.graph import Address, Graph


class FlakySession:
    """A session whose first two statements fail with a message that quotes their parameters."""

    calls = 0

    def run(self, text, parameters):
        self.calls += 1
        if self.calls <= 2:
            raise ServiceUnavailable(str(parameters))
        return self

    def data(self):
        return []


def test_each_retry_is_logged_without_the_password_or_the_parameters(monkeypatch, caplog):
    session = FlakySession()
    monkeypatch.setattr(Address, "driver", lambda _: None)
    monkeypatch.setattr(Graph, "_session", lambda _: nullcontext(session))
    graph = Graph(lambda: Address("bolt://unused.invalid", "neo4j", "secret password"))
    with caplog.at_level(logging.INFO, "vtgraph.store.graph"):
        assert graph.run_alone("RETURN $words", {"words": "secret words"}) == []
    assert ["ServiceUnavailable" in message for message in caplog.messages] == [True, True]
    assert "secret" not in caplog.text

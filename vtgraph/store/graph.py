"""The connection to Neo4j: named queries in transactions that survive a restart of the server."""

import logging
import random
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from threading import Lock
from typing import Any

import neo4j
from neo4j.exceptions import (
    AuthError,
    DatabaseError,
    DriverError,
    GqlError,
    IncompleteCommit,
    Neo4jError,
    ServiceUnavailable,
    SessionExpired,
)

from vtgraph.errors import QueryError, StoreError
from vtgraph.settings import Settings
from vtgraph.store.queries import queries

logger = logging.getLogger(__name__)

Row = dict[str, Any]
Query = tuple[str, dict[str, Any]]
"""A query's name and its parameters."""
Step = Query | Callable[["Transaction"], object]
_ATTEMPTS = 9
"""The waits between them come to about 40 s, in which a server can restart or elect a leader."""
_CONNECTION_ATTEMPTS = 3
"""The attempts made on a server that has not been answering."""
_SERVER_IS_GONE = (ServiceUnavailable, SessionExpired, AuthError, DatabaseError)


@dataclass(frozen=True)
class Address:
    uri: str
    user: str
    password: str = field(repr=False)
    database: str | None = "neo4j"

    def driver(self) -> neo4j.Driver:
        try:
            if not self.uri.startswith(("neo4j", "bolt")):
                raise ValueError(self.uri)  # Browser's http address is the usual mistake
            return neo4j.GraphDatabase.driver(
                self.uri,
                auth=(self.user, self.password),
                notifications_min_severity="OFF",
                telemetry_disabled=True,
                connection_timeout=10,
            )
        except DriverError, ValueError:
            raise StoreError(
                "VTGRAPH_NEO4J_URI should look like neo4j://host:7687, with the user and the "
                "password in VTGRAPH_NEO4J_USER and VTGRAPH_NEO4J_PASSWORD."
            ) from None


def external_server(settings: Settings) -> Address | None:
    """Return the address of the Neo4j server that the user named, if any."""
    if not settings.neo4j_uri:
        return None
    password = settings.neo4j_password.get_secret_value()
    return Address(settings.neo4j_uri, settings.neo4j_user, password, settings.neo4j_database)


class Transaction:
    def __init__(self, transaction: neo4j.Transaction) -> None:
        self._transaction = transaction
        self.given: Row = {"hidden": ()}
        """Parameters that every query gets. `hidden` holds the ids of Notes to leave out."""

    def run(self, name: str, /, **parameters: Any) -> list[Any]:
        return list(self.stream(name, **parameters))

    def stream(self, name: str, /, **parameters: Any) -> Iterator[Any]:
        return map(dict, self._transaction.run(queries()[name], self.given | parameters))


def _committed[T](work: Callable[[Transaction], T], session: neo4j.Session) -> T:
    with session.begin_transaction() as transaction:
        return work(Transaction(transaction))


class Graph:
    """Runs queries. It calls `locate` for the server's address at first and after losing it."""

    def __init__(self, locate: Callable[[], Address]) -> None:
        self._locate = locate
        self._lock = Lock()
        self._closed = self._was_answering = False
        self.address = locate()
        self._driver = self.address.driver()

    def run(self, name: str, /, **parameters: Any) -> list[Any]:
        return self.transact(lambda transaction: transaction.run(name, **parameters))

    def run_all(self, steps: Sequence[Query]) -> None:
        self.transact(lambda transaction: [transaction.run(name, **given) for name, given in steps])

    def transact[T](self, work: Callable[[Transaction], T]) -> T:
        """Run `work` in one transaction. It may be run again, so it must be idempotent."""
        return self._with_retries(partial(_committed, work))

    def transact_once[T](self, work: Callable[[Transaction], T]) -> T:
        """Run work that is not idempotent. It is run again only if it surely had no effect."""

        def attempt(session: neo4j.Session) -> T:
            try:
                return _committed(work, session)
            except IncompleteCommit:
                raise StoreError("Neo4j went away during a write. Run the command again.") from None

        return self._with_retries(attempt)

    def run_text(self, text: str, parameters: Mapping[str, Any] | None = None) -> list[Row]:
        """Run a statement at most once, since it may not be safe to repeat."""
        self._with_retries(lambda session: session.run("RETURN 1").consume())
        try:
            with self._session() as session:
                return session.run(text, dict(parameters or {})).data()
        except ServiceUnavailable, SessionExpired:
            raise StoreError(
                "Neo4j went away during this statement, which may or may not have taken effect."
            ) from None
        except GqlError as error:
            raise self._explained(error) from None

    def run_alone(self, text: str, parameters: Mapping[str, Any] | None = None) -> list[Row]:
        """Run a statement that cannot be in a transaction. It may be run again."""
        return self._with_retries(lambda session: session.run(text, dict(parameters or {})).data())

    def close(self) -> None:
        self._closed = True
        self._driver.close()

    def _session(self) -> neo4j.Session:
        if self._closed:
            raise StoreError("This library has been closed. Open it again with Library.open.")
        # The bookmarks let a read on a cluster see the write before it.
        return self._driver.session(
            database=self.address.database,
            bookmark_manager=self._driver.execute_query_bookmark_manager,
        )

    def _with_retries[T](self, attempt: Callable[[neo4j.Session], T]) -> T:
        failures = 0
        while True:
            try:
                with self._session() as session:
                    result = attempt(session)
                self._was_answering = True
                return result
            except GqlError as error:
                failures += 1
                gone = isinstance(error, _SERVER_IS_GONE)
                # Never the message, which can quote a query's parameters.
                reason = getattr(error, "code", None) or type(error).__name__
                if gone and self._reconnect_if_moved() and failures < _ATTEMPTS:
                    logger.info("Retrying a Neo4j transaction at its new address: %s", reason)
                    continue
                retryable = isinstance(error, Neo4jError | DriverError) and error.is_retryable()
                most = _CONNECTION_ATTEMPTS if gone and not self._was_answering else _ATTEMPTS
                if not retryable or failures >= most:
                    self._was_answering &= not gone
                    raise self._explained(error) from None
                wait = random.uniform(0.05, 0.1) * 2**failures
                logger.info("Retrying a Neo4j transaction in %.1f s: %s", wait, reason)
                time.sleep(wait)

    def _reconnect_if_moved(self) -> bool:
        before = self.address
        with self._lock:
            if (address := self._locate()) != self.address:
                dead, self.address, self._driver = self._driver, address, address.driver()
                dead.close()
        return self.address != before

    def _explained(self, error: GqlError) -> StoreError:
        uri = self.address.uri
        if isinstance(error, AuthError):
            return StoreError(
                f"Neo4j at {uri} refused the sign-in. Check VTGRAPH_NEO4J_USER and "
                "VTGRAPH_NEO4J_PASSWORD."
            )
        if isinstance(error, Neo4jError):
            return QueryError(f"Neo4j: {error.message}")
        return StoreError(
            f"Neo4j at {uri} cannot be reached ({str(error).splitlines()[0]}). Check that it is "
            "running and that VTGRAPH_NEO4J_URI is right, or unset that to use vtgraph's own."
        )


class WithoutNotes(Graph):
    """The same connection, on which some Notes cannot be seen."""

    def __init__(self, graph: Graph, note_ids: Sequence[str]) -> None:
        self._graph, self._note_ids = graph, note_ids

    def transact[T](self, work: Callable[[Transaction], T]) -> T:
        def hiding(transaction: Transaction) -> T:
            transaction.given["hidden"] = self._note_ids
            return work(transaction)

        return self._graph.transact(hiding)


class NoGraph(Graph):
    """The graph of a library that does not exist yet, in which every query finds nothing."""

    def __init__(self) -> None:
        pass

    def run(self, name: str, /, **parameters: Any) -> list[Any]:
        return []

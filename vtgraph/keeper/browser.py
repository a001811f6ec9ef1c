"""Makes the link that opens Neo4j Browser on a library, with an example query in its editor."""

from pathlib import Path
from urllib.parse import quote, urlencode, urlsplit

from pydantic import BaseModel

from vtgraph.errors import UsageError
from vtgraph.settings import Settings
from vtgraph.store.browser import START_PAGE, examples
from vtgraph.store.graph import external_server
from vtgraph.store.queries import STYLE_SHEET
from vtgraph.store.server import LocalServer


class BrowserLink(BaseModel):
    link: str
    user: str
    password_file: Path | None
    """This is None for the user's own server."""
    style_sheet: Path = STYLE_SHEET


def example(name: str) -> str:
    """Return the Cypher of the named example."""
    if name not in examples():
        raise UsageError(f"There is no example {name!r}. Try {', '.join(examples())}.")
    return examples()[name]


def browser_link(library: Path, settings: Settings, query: str) -> BrowserLink:
    server, own = LocalServer(library), external_server(settings)
    address = own or server.address()
    uri = urlsplit(address.uri)
    host = uri.netloc.removesuffix(f":{uri.port}")
    # A server of the user's own is taken to have Browser on Neo4j's usual ports.
    usual = f"https://{host}:7473" if "+s" in uri.scheme else f"http://{host}:7474"
    origin = usual if own else f"http://{host}:{server.port('http')}"
    page = "browser/" if own else START_PAGE
    form = {
        "dbms": f"{uri.scheme}://{quote(address.user)}@{uri.netloc}",
        "db": address.database or "neo4j",
        "cmd": "edit",
        "arg": query,
    }
    link = f"{origin}/{page}?{urlencode(form, quote_via=quote, safe='/:@,')}"
    return BrowserLink(
        link=link, user=address.user, password_file=None if own else server.password_file
    )

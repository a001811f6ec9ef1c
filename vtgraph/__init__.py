"""A knowledge store for long videos, built on Neo4j."""

import lazy_loader

# The names in __init__.pyi are imported on first use, so that `--help` stays instant.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)

"""`Library`, the one facade, and the parts that it is made of."""

from vtgraph.library.facade import Library

__all__ = ["Library"]

"""The errors that vtgraph raises on purpose. Each message is a sentence that names the fix."""


class VtgraphError(Exception):
    """The base class of all vtgraph errors."""


class UsageError(VtgraphError, ValueError):
    """A setting or an argument is not valid."""


class MediaError(VtgraphError):
    """One input file cannot be used. `add` reports it and goes on with the others."""


class NotFoundError(VtgraphError, LookupError):
    """The library has no such video or node."""


class AmbiguousNameError(VtgraphError, LookupError):
    """Several videos have the name that was given."""


class StoreError(VtgraphError):
    """Neo4j cannot be fetched, started or reached, or holds something vtgraph cannot use."""


class QueryError(StoreError):
    """Neo4j rejected a Cypher query."""


class LeaseLostError(VtgraphError):
    """The video was removed, or another process took over indexing it."""


class ModelError(VtgraphError):
    """A model cannot be loaded, or is not the one that made the library's vectors."""


class CallError(VtgraphError):
    """One call to a model failed and will not be retried, though other calls may work."""


class WouldLoseError(VtgraphError):
    """Going on would delete what cannot be made again, and nobody has agreed to that."""

    def __init__(self, loss: str, flag: str) -> None:
        super().__init__(f"{loss} To go on all the same, add {flag}.")
        self.loss = loss


FILE_ERRORS = (MediaError, CallError, LeaseLostError, NotFoundError, OSError)
"""These errors fail one file. Any other, such as a missing model, stops the whole run."""


class DamageWarning(UserWarning):
    """The library opened, but its last changes may have been lost."""


def error_message(error: Exception) -> str:
    """Return the error's message for a user, which for an OSError leaves out its number."""
    if isinstance(error, OSError) and error.strerror:
        return f"{error.strerror}: {error.filename}." if error.filename else f"{error.strerror}."
    return str(error)

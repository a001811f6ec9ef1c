"""Letting Neo4j work on the next items while Python works on this one."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor


def read_ahead[Item, Result](
    items: Iterable[Item], work: Callable[[Item], Result], ahead: int = 1
) -> Iterator[tuple[Item, Result]]:
    """In order. `items` is drawn in the caller's thread, and only `ahead` more are in memory."""
    waiting: deque[tuple[Item, Future[Result]]] = deque()
    with ThreadPoolExecutor(ahead) as pool:
        for item in items:
            waiting.append((item, pool.submit(work, item)))
            if len(waiting) > ahead:
                first, future = waiting.popleft()
                yield first, future.result()
        yield from ((item, future.result()) for item, future in waiting)

"""Running calls at the same time."""

import contextvars
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor, Future
from functools import partial
from queue import SimpleQueue
from threading import Thread
from typing import Any


class Workers(Executor):
    """Up to `count` threads, which run each task in the context of whoever submitted it.

    The context says which budget a call counts against. Unlike ThreadPoolExecutor's, the threads
    are daemons, so Ctrl-C does not wait for a model's reply.
    """

    def __init__(self, count: int) -> None:
        self._count, self._threads = count, list[Thread]()
        self._tasks: SimpleQueue[tuple[Future[Any], Callable[[], Any]] | None] = SimpleQueue()

    def submit[T](self, fn: Callable[..., T], /, *args: Any, **kwargs: Any) -> Future[T]:
        future: Future[T] = Future()
        self._tasks.put((future, partial(contextvars.copy_context().run, fn, *args, **kwargs)))
        if len(self._threads) < self._count:
            self._threads.append(thread := Thread(target=self._work, daemon=True))
            thread.start()
        return future

    def __exit__(self, kind: object, *_: object) -> None:
        self.shutdown(wait=kind is not KeyboardInterrupt)

    def shutdown(self, wait: bool = True, *, cancel_futures: bool = False) -> None:
        threads, self._threads = self._threads, []
        for _ in threads:
            self._tasks.put(None)
        for thread in threads if wait else ():
            thread.join()

    def _work(self) -> None:
        for future, task in iter(self._tasks.get, None):
            if future.set_running_or_notify_cancel():
                try:
                    future.set_result(task())
                except BaseException as error:
                    future.set_exception(error)


def read_ahead[Item, Result](
    items: Iterable[Item], work: Callable[[Item], Result], ahead: int = 1
) -> Iterator[tuple[Item, Result]]:
    """Yield each item with its result, in order, while threads work on the next `ahead` items."""
    waiting: deque[tuple[Item, Future[Result]]] = deque()
    with Workers(ahead) as pool:
        for item in items:
            waiting.append((item, pool.submit(work, item)))
            if len(waiting) > ahead:
                first, future = waiting.popleft()
                yield first, future.result()
        yield from ((item, future.result()) for item, future in waiting)

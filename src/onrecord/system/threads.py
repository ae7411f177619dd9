"""A map over threads that keeps order, and reads only a little ahead."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

T = TypeVar("T")
R = TypeVar("R")


def thread_map(
    function: Callable[[T], R],
    items: Iterable[T],
    threads: int,
    *,
    ahead: int | None = None,
    wait: bool = True,
) -> Iterator[R]:
    """The results in order, with at most `ahead` more under way: by default two a thread.

    `items` is read in the caller's thread. If the caller stops early, calls that have not begun
    are dropped, and those that have are awaited unless `wait` is false.
    """
    ahead = 2 * threads if ahead is None else ahead
    pool = ThreadPoolExecutor(threads)
    pending: deque[Future[R]] = deque()
    try:
        for item in items:
            pending.append(pool.submit(function, item))
            if len(pending) > ahead:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        pool.shutdown(wait=wait, cancel_futures=True)

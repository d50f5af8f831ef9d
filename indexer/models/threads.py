"""Sharing the cores: as many threads as the quota allows, with searches ahead of embedding."""

import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache
from typing import TypeVar

from indexer.support.cores import core_count

Result = TypeVar("Result")

_LONGEST_PAUSE = 0.5  # so that a stream of searches cannot starve embedding
_searches = 0
_no_searches = threading.Condition()


@cache
def _pool(background: bool) -> ThreadPoolExecutor:
    return ThreadPoolExecutor(core_count(), "qmd-embed" if background else "qmd-search")


@contextmanager
def searching() -> Iterator[None]:
    global _searches
    with _no_searches:
        _searches += 1
    try:
        yield
    finally:
        with _no_searches:
            _searches -= 1
            _no_searches.notify_all()


def wait_for_searches() -> None:
    with _no_searches:
        _no_searches.wait_for(lambda: not _searches, _LONGEST_PAUSE)


def map_on_cores(work: Callable[[str], Result], texts: Sequence[str], *, background: bool = False) -> list[Result]:
    """Run the work on each distinct text. The longest start first, so that no core waits long for the last."""

    def run(text: str) -> Result:
        if background:
            wait_for_searches()
        return work(text)

    longest_first = sorted(dict.fromkeys(texts), key=len, reverse=True)
    results = dict(zip(longest_first, _pool(background).map(run, longest_first), strict=True))
    return [results[text] for text in texts]


def in_background(work: Callable[[], Result]) -> Future[Result]:
    """Run the work on a daemon thread, so that a deadline can leave it behind."""
    future: Future[Result] = Future()

    def run() -> None:
        try:
            future.set_result(work())
        except BaseException as error:
            future.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    return future

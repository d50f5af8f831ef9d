"""Running jobs in worker processes, one on each core, with their results in order and few of them in memory.

`multiprocessing` would not do: a fork is unsafe beside LanceDB's threads, and a spawn runs the caller's script again.
A worker holds no lock and writes no file. It ends when its input closes, and so also when its parent is killed.
"""

import gc
import pickle
import signal
import sys
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, suppress
from functools import cache
from itertools import chain
from queue import SimpleQueue
from subprocess import DEVNULL, PIPE, Popen
from typing import Any, Generic, NamedTuple, TypeVar

from indexer.errors import QmdError
from indexer.monitor import Monitor
from indexer.support.cores import core_count, memory_quota
from indexer.support.interpreter import command_to_call

Label = TypeVar("Label")

_MEMORY_FOR_A_WORKER = 400 * 1024**2
"""A worker holds about a quarter of this. The rest is for the caller and for large files."""
_LEAST_BYTES = 1_000_000
"""Less work than this does not repay starting the workers."""
_PARCEL_BYTES = 400_000
_PARCELS_AHEAD = 4
"""For each worker. They keep it busy while the caller commits."""
_MOST_BYTES_AHEAD = 24_000_000
_LENGTH_BYTES = 8


class Job(NamedTuple, Generic[Label]):
    label: Label
    """It stays with the caller."""
    size: int
    """The bytes of text to work on, which stand for both time and memory."""
    work: Callable[[], Any]
    """It must survive pickling, as must its result."""


Parcel = list[Job[Label]]


@cache
def worker_count() -> int:
    return int(min(core_count(), memory_quota() / _MEMORY_FOR_A_WORKER))


def run_here(jobs: Iterable[Job[Label]]) -> Generator[tuple[Label, Any], None, None]:
    return ((job.label, job.work()) for job in jobs)


def run_on_cores(
    jobs: Iterable[Job[Label]], monitor: Monitor, *, in_a_worker: Callable[[Any], Any]
) -> Generator[tuple[Label, Any], None, None]:
    """Each job's label and result. Close the iterator to stop the workers.

    A worker also passes each result through `in_a_worker`, to take over what the caller would else do later.
    """
    jobs = iter(jobs)
    first = _take(jobs, _LEAST_BYTES)
    further = _take(jobs, 1)
    is_worth_it = bool(further) and worker_count() > 1
    jobs = chain(first, further, jobs)
    if not is_worth_it:
        yield from run_here(jobs)
        return
    with ExitStack() as stack:
        try:
            workers = _Workers(stack, in_a_worker)
        except OSError as error:
            monitor.notify(f"cannot start worker processes ({error.strerror}), so one core does all the work")
            yield from run_here(jobs)
        else:
            yield from workers.results(iter(lambda: _take(jobs, _PARCEL_BYTES), []))


def _take(jobs: Iterator[Job[Label]], least_bytes: int) -> Parcel[Label]:
    taken = []
    for job in jobs:
        taken.append(job)
        least_bytes -= job.size
        if least_bytes <= 0:
            break
    return taken


def _size(parcel: Parcel[Any]) -> int:
    return sum(job.size for job in parcel)


class _Workers:
    def __init__(self, stack: ExitStack, finish: Callable[[Any], Any]) -> None:
        self._finish = finish
        self._threads = stack.enter_context(ThreadPoolExecutor(worker_count(), "qmd-worker"))
        self._idle: SimpleQueue[Popen[bytes]] = SimpleQueue()
        command = command_to_call(__name__, "serve")
        for _ in range(worker_count()):
            worker = Popen(command, stdin=PIPE, stdout=PIPE, stderr=DEVNULL)
            stack.callback(_stop, worker)
            self._idle.put(worker)

    def results(self, parcels: Iterable[Parcel[Label]]) -> Iterator[tuple[Label, Any]]:
        ahead: deque[tuple[Parcel[Label], int, Future[bytes]]] = deque()
        for parcel in parcels:
            size = _size(parcel)
            while ahead and (
                len(ahead) >= _PARCELS_AHEAD * worker_count()
                or size + sum(each[1] for each in ahead) > _MOST_BYTES_AHEAD
            ):
                yield from _unpacked(*ahead.popleft())
            if size > _MOST_BYTES_AHEAD:  # nothing could run beside it, and sending it back would double its memory
                yield from run_here(parcel)
            else:
                request = pickle.dumps((self._finish, [job.work for job in parcel]))
                ahead.append((parcel, size, self._threads.submit(self._ask, request)))
        while ahead:
            yield from _unpacked(*ahead.popleft())

    def _ask(self, request: bytes) -> bytes:
        worker = self._idle.get()
        try:
            with suppress(OSError, ValueError):
                _send(worker.stdin, request)
                if reply := _receive(worker.stdout):
                    return reply
            raise QmdError(f"a worker process ended with status {worker.wait()}; it may have run out of memory")
        finally:
            self._idle.put(worker)


def _stop(worker: "Popen[bytes]") -> None:
    with suppress(OSError), worker:
        worker.kill()


def _unpacked(parcel: Parcel[Label], _: int, reply: Future[bytes]) -> Iterator[tuple[Label, Any]]:
    results = pickle.loads(reply.result())
    if isinstance(results, Exception):
        raise results
    return zip((job.label for job in parcel), results, strict=True)


def _send(pipe: Any, message: bytes) -> None:
    pipe.write(len(message).to_bytes(_LENGTH_BYTES))
    pipe.write(message)
    pipe.flush()


def _receive(pipe: Any) -> bytes:
    """Empty if the other side has gone."""
    length = int.from_bytes(pipe.read(_LENGTH_BYTES))
    message: bytes = pipe.read(length)
    return message if len(message) == length else b""


def serve() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to report
    gc.set_threshold(100_000)
    while request := _receive(sys.stdin.buffer):
        try:
            finish, works = pickle.loads(request)
            reply = pickle.dumps([finish(work()) for work in works])
        except Exception as error:
            reply = pickle.dumps(error)
        _send(sys.stdout.buffer, reply)

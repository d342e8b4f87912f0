"""Parsing a long input on several cores, a process to a window of sentences."""

import multiprocessing
import os
import signal
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from contextlib import contextmanager
from itertools import chain, islice
from typing import Any, TypeVar

import psutil

from parsegym.errors import InputError

T = TypeVar("T")
U = TypeVar("U")
_work: Callable[[Any], Any]


def cores() -> int:
    """How many this process may use. A cluster's scheduler says so in ``OMP_NUM_THREADS``."""
    if (allowed := os.environ.get("OMP_NUM_THREADS", "")).isdecimal():
        return max(int(allowed), 1)
    if sys.platform != "linux":
        return 1
    # A core's second hardware thread would double the memory, and add little speed.
    return min(len(os.sched_getaffinity(0)), psutil.cpu_count(logical=False) or 1)


@contextmanager
def one_torch_thread() -> Iterator[None]:
    """With one thread to a process, sums are made in the same order however many there are."""
    import torch

    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(threads)


def in_order(work: Callable[[T], U], items: Iterable[T], jobs: int) -> Iterator[U]:
    """``map``. The first item is done here, so a short input starts no process.

    The others are forked after that, and so share the model and all that has been compiled. Only
    Linux forks safely.
    """
    items = iter(items)
    yield from map(work, islice(items, 1))
    if jobs == 1 or sys.platform != "linux":
        yield from map(work, items)
        return
    if not (second := [*islice(items, 1)]):
        return
    pool = ProcessPoolExecutor(jobs, multiprocessing.get_context("fork"), _start, (work,))
    waiting: deque[Future[U]] = deque()
    try:
        for future in _submitted(pool, chain(second, items)):
            waiting.append(future)
            while len(waiting) > jobs + 1 or (waiting and waiting[0].done()):
                yield waiting.popleft().result()
        yield from (future.result() for future in waiting)
    except BrokenProcessPool as error:
        raise InputError("a worker was killed, perhaps for want of memory: lower --jobs") from error
    finally:
        pool.shutdown(cancel_futures=True)


def _submitted(pool: ProcessPoolExecutor, items: Iterator[Any]) -> Iterator[Future[Any]]:
    """A fault in the input waits its turn, so that all before it is passed on."""
    try:
        for item in items:
            yield pool.submit(_run, item)
    except InputError as error:
        failed: Future[Any] = Future()
        failed.set_exception(error)
        yield failed


def _start(work: Callable[[Any], Any]) -> None:
    global _work
    _work = work
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_end_with_parent, daemon=True).start()


def _end_with_parent() -> None:
    """A pool's workers would wait for ever if the command were killed."""
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _run(item: Any) -> Any:
    return _work(item)

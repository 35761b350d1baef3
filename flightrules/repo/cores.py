"""Spreading work over the machine's cores. Workers are forked, so the work needs no pickling; its results do."""

import os
import signal
import threading
from collections.abc import Callable, Iterator, Sequence
from typing import Any, TypeVar

from flightrules.model.problem import FlightRulesError, Problem

Item = TypeVar("Item")
Result = TypeVar("Result")

_MOST_WORKERS = 16
_job: Callable[[int], Any] | None = None
"""Set only in a worker."""


def workers() -> int:
    """A worker starts none of its own. Nor does a program with threads, as a fork would copy their locks held."""
    lasting = [thread for thread in threading.enumerate() if not thread.daemon]
    if _job or lasting != [threading.current_thread()]:
        return 1
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return min(cores, _MOST_WORKERS)


def on_every_core(work: Callable[[Item], Result], items: Sequence[Item]) -> Iterator[Result]:
    """The results come in the order of the items."""
    if (count := min(len(items), workers())) < 2:
        yield from map(work, items)
        return

    from concurrent.futures.process import BrokenProcessPool, ProcessPoolExecutor
    from multiprocessing import get_context

    pool = ProcessPoolExecutor(count, get_context("fork"), _start, (lambda index: work(items[index]),))
    try:
        yield from pool.map(_do, range(len(items)))
    except BrokenProcessPool:
        message, fix = "a worker process was killed, so there is no verdict", "free some memory, and run again"
        raise FlightRulesError(Problem("internal-error", message, fix=fix)) from None
    finally:
        pool.shutdown(cancel_futures=True)


def _start(job: Callable[[int], Any]) -> None:
    global _job
    _job = job
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, lambda *_: None)  # The parent stops handing out work; an item finishes and cleans up.
    threading.Thread(target=_end_with_parent, daemon=True).start()


def _end_with_parent() -> None:
    from multiprocessing import parent_process

    if parent := parent_process():
        parent.join()
        os._exit(1)


def _do(index: int) -> Any:
    assert _job
    return _job(index)

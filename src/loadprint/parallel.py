"""Run independent tasks on threads, or on Dask workers, with the same results either way."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeVar

from threadpoolctl import threadpool_limits

from loadprint.errors import InputError

T = TypeVar("T")
R = TypeVar("R")

#: Wraps a stream of results, given its length and what is being done, to show progress.
Tracker = Callable[[Iterable[Any], int, str], Iterable[Any]]


@dataclass(frozen=True)
class _Workers:
    jobs: int | None = None
    client: Any = None
    tracker: Tracker | None = None
    inside_task: bool = False


_current: ContextVar[_Workers] = ContextVar("workers", default=_Workers())  # noqa: B039


@contextmanager
def workers(
    scheduler: Any = None, *, jobs: int | None = None, tracker: Tracker | None = None
) -> Iterator[None]:
    """Choose where the work inside this block runs.

    ``scheduler`` is a Dask ``Client`` or a scheduler's address. Without one, work runs on
    ``jobs`` threads, by default one for each core.
    """
    with ExitStack() as stack:
        client = _connect(scheduler, stack) if isinstance(scheduler, str) else scheduler
        stack.callback(_current.reset, _current.set(_Workers(jobs, client, tracker)))
        yield


def _connect(address: str, stack: ExitStack) -> Any:
    try:
        from distributed import Client
    except ImportError:
        raise InputError(
            "a scheduler needs Dask. Install loadprint with its extra: pip install '.[cluster]'."
        ) from None
    connect: Callable[..., Any] = Client
    try:
        return stack.enter_context(connect(address, timeout=10, set_as_default=False))
    except (OSError, ValueError) as error:
        raise InputError(f"no Dask scheduler answers at {address}: {error}") from None


def on_cluster() -> bool:
    """Whether tasks leave this process."""
    return _current.get().client is not None


def job_count(jobs: int | None = None) -> int:
    """How many threads to use: ``jobs`` if given, where -1 is one for each core."""
    current = _current.get()
    if current.inside_task:
        return 1
    wanted = jobs or current.jobs or -1
    if wanted > 0:
        return wanted
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _run_task(function: Callable[[T], R], item: T) -> R:
    token = _current.set(_Workers(inside_task=True))
    try:
        return function(item)
    finally:
        _current.reset(token)


def _run_on_worker(function: Callable[[T], R], item: T) -> R:
    threadpool_limits(1)  # as Dask's nanny does; it is never undone, since tasks overlap
    return _run_task(function, item)


def parallel_map(
    function: Callable[[T], R], items: Sequence[T], doing: str, jobs: int | None = None
) -> list[R]:
    """``[function(item) for item in items]``, spread over the current workers.

    Both must pickle, for a cluster's sake. A call made inside a task runs in that task.
    """
    current = _current.get()
    if current.inside_task:
        return [function(item) for item in items]
    results: Iterable[R]
    with ExitStack() as stack:
        if current.client is not None:
            # Bound as arguments, so that Dask does not look inside lists and tuples for tasks.
            tasks = [partial(_run_on_worker, function, item) for item in items]
            futures = [current.client.submit(task, pure=False) for task in tasks]
            stack.callback(current.client.cancel, futures)
            results = (future.result() for future in futures)
        else:
            # The tasks fill the cores already, and BLAS threads would change how sums round.
            stack.enter_context(threadpool_limits(1))
            if len(items) <= 1:
                return [function(item) for item in items]
            pool = ThreadPoolExecutor(job_count(jobs))
            stack.callback(pool.shutdown, cancel_futures=True)
            results = pool.map(partial(_run_task, function), items)
        if current.tracker is not None:
            results = current.tracker(results, len(items), doing)
        return list(results)

"""Where independent jobs run: here, on threads, in processes, or on a Dask cluster."""

from collections.abc import Callable, Iterator
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from contextlib import contextmanager
from typing import Any

from .errors import InputError


class _Inline(Executor):
    """Runs each job as it is submitted."""

    def submit(self, job: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Future[Any]:
        future: Future[Any] = Future()
        try:
            future.set_result(job(*args, **kwargs))
        except Exception as error:
            future.set_exception(error)
        return future


class _Processes(ThreadPoolExecutor):
    """Each thread hands its jobs to a worker process, and watches it."""

    def __init__(self, jobs: int) -> None:
        from .workers import Workers

        super().__init__(jobs)
        self._workers = Workers()

    def submit(self, job: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Future[Any]:
        return super().submit(self._workers.call, job, *args, **kwargs)

    def shutdown(self, wait: bool = True, *, cancel_futures: bool = False) -> None:
        if cancel_futures:
            self._workers.close()
        super().shutdown(wait, cancel_futures=cancel_futures)


@contextmanager
def executor(
    jobs: int = 1, scheduler: str | None = None, *, threads: bool = False
) -> Iterator[Executor]:
    """Give an executor with `jobs` workers, or that of the Dask scheduler at an address.

    Workers are processes, unless `threads` says that the jobs release the interpreter's lock.
    Leaving the block drops the jobs that have not started, and ends the processes.
    """
    if jobs < 1:
        raise InputError(f"jobs must be at least 1, not {jobs}")
    if scheduler is not None:
        from .cluster import cluster

        with cluster(scheduler) as remote:
            yield remote
        return
    if jobs == 1:
        yield _Inline()
        return
    pool = ThreadPoolExecutor(jobs) if threads else _Processes(jobs)
    try:
        yield pool
    finally:
        pool.shutdown(cancel_futures=True)

"""Sharing out jobs: to this process, to worker processes, or to a Dask cluster."""

import contextlib
import logging
import multiprocessing
import os
import signal
import threading
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import FIRST_COMPLETED, CancelledError, Executor, Future, ProcessPoolExecutor, wait
from concurrent.futures.process import BrokenProcessPool
from typing import Any, NamedTuple, Protocol

import psutil

from neurogeny.errors import NeurogenyError, require
from neurogeny.runs import stopping
from neurogeny.runs.protocol import Resources
from neurogeny.streams import outlast_readers

Job = tuple[Any, ...]
"""A function's arguments."""


class Finished(NamedTuple):
    job: Job
    result: Any
    error: BaseException | None


class _Workers(Protocol):
    def count(self) -> int: ...

    def submit(self, slot: int, function: Callable[..., Any], job: Job) -> Future[Any]: ...

    def ask_to_stop(self) -> None: ...

    def close(self) -> None: ...


class _ThisProcess:
    def count(self) -> int:
        return 1

    def submit(self, slot: int, function: Callable[..., Any], job: Job) -> Future[Any]:
        future: Future[Any] = Future()
        try:
            future.set_result(function(*job))
        except Exception as error:
            future.set_exception(error)
        return future

    def ask_to_stop(self) -> None:
        """Its jobs see `stop_requested` themselves."""

    def close(self) -> None:
        """It holds nothing."""


def _die_with_parent() -> None:
    parent = multiprocessing.parent_process()
    assert parent
    parent.join()
    os._exit(1)


def _begin_worker() -> None:
    stopping.catch_signals()
    outlast_readers()
    threading.Thread(target=_die_with_parent, daemon=True).start()


class _Processes:
    """Each is a pool of its own, so that a dead worker fails only its own job."""

    def __init__(self, count: int) -> None:
        self._count, self._pools = count, dict[int, tuple[Executor, Future[int]]]()

    def count(self) -> int:
        return self._count

    def submit(self, slot: int, function: Callable[..., Any], job: Job) -> Future[Any]:
        with contextlib.suppress(KeyError, BrokenProcessPool):
            return self._pools[slot][0].submit(function, *job)
        pool = ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), _begin_worker)
        self._pools[slot] = pool, pool.submit(os.getpid)
        return pool.submit(function, *job)

    def _signal(self, send: Callable[[psutil.Process], None]) -> None:
        started = {pid.result() for _, pid in self._pools.values() if not pid.exception()}
        for child in psutil.Process().children(recursive=True):
            if child.pid in started:
                with contextlib.suppress(psutil.NoSuchProcess):
                    send(child)

    def ask_to_stop(self) -> None:
        self._signal(lambda process: process.send_signal(signal.SIGTERM))

    def close(self) -> None:
        self._signal(psutil.Process.kill)
        for pool, _ in self._pools.values():
            pool.shutdown()
        self._pools.clear()


class _Cluster:
    def __init__(self, address: str) -> None:
        distributed, self._address = require("distributed", "cluster", "--scheduler"), address
        for name in ("distributed", "distributed.client"):  # They log a traceback for all that is explained here.
            logging.getLogger(name).setLevel(logging.CRITICAL)
        try:
            self._client = distributed.Client(address, timeout=10, set_as_default=False)
        except (OSError, ValueError) as error:
            raise NeurogenyError(f"no Dask scheduler answers at {address}: {error}") from error
        self._executor = self._client.get_executor(pure=False)

    @contextlib.contextmanager
    def _connected(self) -> Iterator[None]:
        try:
            if self._client.status != "running":
                raise ConnectionError
            yield
        except Exception as error:  # Dask raises many kinds, by the moment at which it notices.
            raise NeurogenyError(f"the Dask scheduler at {self._address} has been lost") from error

    def count(self) -> int:
        """It changes as workers come and go."""
        with self._connected():
            return sum(self._client.nthreads().values())

    def submit(self, slot: int, function: Callable[..., Any], job: Job) -> Future[Any]:
        with self._connected():
            return self._executor.submit(function, *job)

    def ask_to_stop(self) -> None:
        """Its workers finish their present jobs, which are short."""

    def close(self) -> None:
        with contextlib.suppress(Exception):
            self._executor.shutdown(wait=False)
            self._client.close()


def _finished(job: Job, future: Future[Any]) -> Finished:
    error = CancelledError() if future.cancelled() else future.exception()
    if isinstance(error, BrokenProcessPool | CancelledError) or type(error).__name__ == "KilledWorker":
        error = NeurogenyError("a worker process died, perhaps for lack of memory")
    return Finished(job, None if error else future.result(), error)


class WorkerPool:
    def __init__(self, resources: Resources) -> None:
        local = _Processes(resources.workers) if resources.workers > 1 else _ThisProcess()
        self._workers: _Workers = _Cluster(resources.scheduler) if resources.scheduler else local

    @property
    def size(self) -> int:
        return max(1, self._workers.count())

    def run(self, function: Callable[..., Any], waiting: deque[Job]) -> Iterator[list[Finished]]:
        """Call a function for each job, and say several times a second which have finished.

        Jobs may be added meanwhile. After a request to stop, no more are begun.
        """
        busy: dict[Future[Any], tuple[int, Job]] = {}
        passed_on, had_workers = 0, True
        while busy or (waiting and not stopping.stop_requested()):
            count = self._workers.count()
            if had_workers and not count:
                logging.getLogger("neurogeny").warning("The cluster has no workers: waiting for one.")
            had_workers = bool(count)
            if not stopping.stop_requested():
                free = sorted(set(range(max(1, count))) - {slot for slot, _ in busy.values()})
                for slot in free[: len(waiting)]:
                    job = waiting.popleft()
                    busy[self._workers.submit(slot, function, job)] = slot, job
            elif not count:
                return
            elif passed_on < len(stopping.requests):
                passed_on += 1
                self._workers.ask_to_stop()
            done = wait(busy, 0.1, FIRST_COMPLETED).done
            if any(future.cancelled() or future.exception() for future in done):
                self._workers.count()  # If the scheduler has been lost, that is the cause to report.
            yield [_finished(busy.pop(future)[1], future) for future in done]

    def close(self) -> None:
        self._workers.close()

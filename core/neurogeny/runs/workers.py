"""Sharing out jobs: to this process, to worker processes, or to a Dask cluster."""

import contextlib
import logging
import multiprocessing
import os
import threading
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import FIRST_COMPLETED, CancelledError, Future, ProcessPoolExecutor, wait
from concurrent.futures.process import BrokenProcessPool
from multiprocessing.connection import Connection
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


def _obey(orders: Connection) -> None:
    """Each message is a request to stop, since on Windows a signal would kill. The pipe closes if the parent dies."""
    with contextlib.suppress(EOFError, OSError):
        while True:
            orders.recv()
            stopping.interrupt()
    os._exit(1)


def _begin_worker(orders: Connection) -> None:
    stopping.catch_signals()
    outlast_readers()
    threading.Thread(target=_obey, args=[orders], daemon=True).start()


class _Process:
    def __init__(self) -> None:
        # Both ends stay open here, so that writing to a dead worker is no error.
        self._theirs, self.orders = multiprocessing.Pipe(duplex=False)
        self.pool = ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), _begin_worker, (self._theirs,))
        self.pid = self.pool.submit(os.getpid)


class _Processes:
    """Each is a pool of its own, so that a dead worker fails only its own job."""

    def __init__(self, count: int) -> None:
        self._count, self._slots = count, dict[int, _Process]()

    def count(self) -> int:
        return self._count

    def submit(self, slot: int, function: Callable[..., Any], job: Job) -> Future[Any]:
        with contextlib.suppress(KeyError, BrokenProcessPool):
            return self._slots[slot].pool.submit(function, *job)
        self._slots[slot] = _Process()
        return self._slots[slot].pool.submit(function, *job)

    def ask_to_stop(self) -> None:
        for process in self._slots.values():
            process.orders.send(None)

    def close(self) -> None:
        started = {process.pid.result() for process in self._slots.values() if not process.pid.exception()}
        for child in psutil.Process().children(recursive=True):
            if child.pid in started:
                with contextlib.suppress(psutil.NoSuchProcess):
                    child.kill()
        for process in self._slots.values():
            process.pool.shutdown()
        self._slots.clear()


class _Cluster:
    def __init__(self, address: str) -> None:
        distributed, self._address = require("distributed", "--scheduler"), address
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

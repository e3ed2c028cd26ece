"""Where work is done: in this process, in worker processes, or on a Dask cluster."""

import multiprocessing
import os
import threading
from collections.abc import Callable
from concurrent.futures import Executor, Future, ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from typing import Any

from neurogeny.errors import NeurogenyError, require
from neurogeny.runs.protocol import Resources
from neurogeny.runs.stopping import catch_signals


def usable_cores() -> int:
    """A cluster job may be allowed fewer than the machine has."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _die_with_parent() -> None:
    parent = multiprocessing.parent_process()
    assert parent
    parent.join()
    os._exit(1)


def _begin_worker() -> None:
    catch_signals()
    threading.Thread(target=_die_with_parent, daemon=True).start()


class _InThisProcess(Executor):
    def submit(self, function: Callable[..., Any], /, *arguments: Any, **keywords: Any) -> Future[Any]:
        future: Future[Any] = Future()
        try:
            future.set_result(function(*arguments, **keywords))
        except Exception as error:
            future.set_exception(error)
        return future


class Crew:
    """`size` places to work in. Each local place is a pool of its own, so a dead worker fails only its own job."""

    def __init__(self, resources: Resources) -> None:
        self._workers, self._client = resources.workers, None
        self._pools: dict[int, Executor] = {}
        if resources.scheduler:
            distributed = require("distributed", "cluster", "--scheduler")
            try:
                self._client = distributed.Client(resources.scheduler, timeout=10, set_as_default=False)
            except (OSError, ValueError) as error:
                raise NeurogenyError(f"no Dask scheduler answers at {resources.scheduler}: {error}") from error

    @property
    def size(self) -> int:
        """On a cluster it changes as workers come and go."""
        return max(1, sum(self._client.nthreads().values())) if self._client else self._workers

    def submit(self, place: int, function: Callable[..., Any], *arguments: Any) -> Future[Any]:
        place = 0 if self._client else place
        if place not in self._pools:
            self._pools[place] = self._new_pool()
        try:
            return self._pools[place].submit(function, *arguments)
        except BrokenProcessPool:
            self._pools[place] = self._new_pool()
            return self._pools[place].submit(function, *arguments)

    def _new_pool(self) -> Executor:
        if self._client:
            return self._client.get_executor(pure=False)
        if self._workers == 1:
            return _InThisProcess()
        return ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), _begin_worker)

    def ask_to_stop(self) -> None:
        """Local workers see `stop_requested`. A cluster's finish their current jobs, which are short."""
        for process in self._processes():
            process.terminate()

    def _processes(self) -> list[Any]:
        pools = self._pools.values()
        return [process for pool in pools for process in (getattr(pool, "_processes", None) or {}).values()]

    def close(self) -> None:
        for process in self._processes():
            process.kill()
        for pool in self._pools.values():
            pool.shutdown(wait=not self._client)
        self._pools.clear()
        if self._client:
            self._client.close()

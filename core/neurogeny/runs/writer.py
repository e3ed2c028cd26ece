"""Committing to a run's store, even while another program holds it.

A query that a notebook or an SQLite browser leaves open blocks every commit. The run then goes on in a spare copy of
its store, which readers prefer, and which is copied back when the store is free again.
"""

import contextlib
import copy
import gc
import logging
import os
import sys
import time
from collections.abc import Callable
from pathlib import Path

from neurogeny.errors import NeurogenyError
from neurogeny.runs.database import BusyError, Database
from neurogeny.runs.filenames import SPARE_PREFIX, STORE_NAME
from neurogeny.runs.locks import Lock
from neurogeny.runs.store import Store

_PATIENCE = 3.0
log = logging.getLogger("neurogeny")


class Writer:
    """A store with its folder and that folder's lock, or a temporary store alone."""

    def __init__(self, store: Store, folder: Path | None = None, lock: Lock | None = None) -> None:
        self.store, self.folder, self.lock = store, folder, lock
        self._process = os.getpid()
        self._home = folder.resolve() / STORE_NAME if folder else None

    def commit(self, write: Callable[[Store], None]) -> None:
        """Raises `BusyError` only if another program has locked out readers too."""
        if self.lock and not self.lock.held:
            raise NeurogenyError(f"{self.folder} has been closed, or is recorded by the process that forked this one")
        if self._process != os.getpid():  # A forked child shares its parent's temporary file.
            self.store, self._process = copy.deepcopy(self.store), os.getpid()
        self.store.db.require_unmoved()  # Another run may have its place, which a spare must not be copied over.
        self._move_back()
        try:
            with self.store.writing(_PATIENCE):
                write(self.store)
        except BusyError:
            self._move_aside()
            with self.store.writing(_PATIENCE):
                write(self.store)

    def _move_aside(self) -> None:
        assert self._home
        # A name is never used twice, since a reader may still have the last one open.
        number = max([time.time_ns() // 10**6, *(known + 1 for known in _spares(self._home.parent))])
        draft, spare = self._home.with_name(".draft.sqlite"), self._home.with_name(f"{SPARE_PREFIX}{number}")
        try:
            draft.unlink(missing_ok=True)
            with contextlib.closing(Database(draft, create=True)) as other:
                self.store.db.copy_into(other, _PATIENCE)
            draft.replace(spare)
        finally:
            draft.unlink(missing_ok=True)
        log.warning(
            "Another program is holding %s, so the run is saved in %s beside it until that program lets go. "
            "neurogeny reads either; if you copy the run, copy its whole folder.",
            self.store.db.path,
            spare.name,
        )
        self.store = Store(spare)

    def _move_back(self) -> None:
        if self._home and self.store.db.path and self.store.db.path.name.startswith(SPARE_PREFIX):
            # On Windows, a spare that is being read cannot be deleted.
            with contextlib.suppress(BusyError, PermissionError):
                with contextlib.closing(Database(self._home)) as home:
                    with home.transaction(write=True, patience=0):
                        pass
                    self.store.db.copy_into(home, _PATIENCE)
                self.store = Store(self._home)
                close_forgotten_stores()
                try:
                    for spare in _spares(self._home.parent).values():
                        spare.unlink()
                finally:
                    self.store = Store(current_store(self._home.parent))


def close_forgotten_stores() -> None:
    """Windows cannot move or delete an open file, and a timeline keeps its store open until it is collected."""
    if sys.platform == "win32":
        gc.collect()


def _spares(folder: Path) -> dict[int, Path]:
    """By number, oldest first."""
    named = {path.name.removeprefix(SPARE_PREFIX): path for path in folder.glob(f"{SPARE_PREFIX}*")}
    return dict(sorted((int(number), path) for number, path in named.items() if number.isdecimal()))


def current_store(folder: Path) -> Path:
    return [folder / STORE_NAME, *_spares(folder).values()][-1]

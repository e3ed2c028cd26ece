"""Letting only one process at a time write in a folder.

The lock belongs to one open file. A POSIX lock, such as SQLite's, belongs to the process, which loses it by opening and
closing the file anywhere else, as it does when it copies the folder.
"""

import contextlib
import errno
import os
import sys
import time
import weakref
from pathlib import Path
from typing import BinaryIO

from neurogeny.errors import InputError
from neurogeny.runs.filenames import LOCK_NAME

if sys.platform == "win32":
    import msvcrt

    def _take(file: BinaryIO, shared: bool) -> None:
        file.seek(2**30)  # Windows lets nobody read a locked byte, so this one lies past the end.
        msvcrt.locking(file.fileno(), msvcrt.LK_NBLCK, 1)
else:
    import fcntl

    def _take(file: BinaryIO, shared: bool) -> None:
        fcntl.flock(file, (fcntl.LOCK_SH if shared else fcntl.LOCK_EX) | fcntl.LOCK_NB)


def _can_take(file: BinaryIO, shared: bool) -> bool:
    try:
        _take(file, shared)
    except OSError as error:
        if error.errno not in (errno.EAGAIN, errno.EACCES, errno.EDEADLK):
            raise
        return False
    return True


class Lock:
    """Held until it is released or its process dies."""

    def __init__(self, folder: Path, patience: float = 1.0) -> None:
        deadline = time.monotonic() + patience
        try:
            self._file = (folder / LOCK_NAME).open("ab", buffering=0)
            while not _can_take(self._file, shared=False):
                if time.monotonic() > deadline:
                    self.release()
                    raise being_written(folder)
                time.sleep(0.02)
        except OSError as error:
            self.release()
            cause = "it is read-only" if error.errno in (errno.EACCES, errno.EROFS) else error.strerror
            raise InputError(f"cannot write in {folder}: {cause}") from None
        _locks.add(self)

    @property
    def held(self) -> bool:
        return not self._file.closed

    def release(self) -> None:
        with contextlib.suppress(AttributeError):
            self._file.close()

    __del__ = release


def being_written(folder: Path) -> InputError:
    return InputError(f"another process is writing {folder}: stop it first, or fork the run")


def is_being_written(folder: Path) -> bool:
    with contextlib.suppress(OSError), (folder / LOCK_NAME).open("rb") as file:
        return not _can_take(file, shared=True)
    return False


def _disown() -> None:
    """A forked child shares its parent's open files, and would keep their locks after the parent had gone."""
    for lock in list(_locks):
        lock.release()


_locks: weakref.WeakSet[Lock] = weakref.WeakSet()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_disown)

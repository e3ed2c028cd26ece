"""A run's folder: opening one, and making one without ever overwriting."""

import contextlib
import shutil
import sqlite3
import time
from collections.abc import Iterator
from pathlib import Path

from neurogeny.errors import InputError, NeurogenyError
from neurogeny.runs import locks
from neurogeny.runs.database import address
from neurogeny.runs.filenames import LOCK_NAME, MANIFEST_NAME, SCENARIO_NAME, STORE_NAME
from neurogeny.runs.store import Store
from neurogeny.runs.writer import Writer, current_store

_DRAFT_NAME = ".draft"


def is_being_written(folder: Path, format_version: int) -> bool:
    return locks.is_being_written(folder) or (format_version == 1 and has_old_writer(folder))


def has_old_writer(folder: Path) -> bool:
    """The release that writes format 1 holds SQLite's own lock on the lock file."""
    try:
        with contextlib.closing(sqlite3.connect(address(folder / LOCK_NAME, "ro"), timeout=0, uri=True)) as db:
            db.execute("PRAGMA user_version")
    except sqlite3.DatabaseError as error:
        return error.sqlite_errorname.startswith("SQLITE_BUSY")
    return False


def open_store(folder: Path) -> Store:
    if (folder / STORE_NAME).is_file():
        while (path := current_store(folder)).name != STORE_NAME:
            try:
                return Store(path)
            except NeurogenyError:
                if path.exists():  # Otherwise the writer has just moved back.
                    raise
        return Store(path)
    if (folder / MANIFEST_NAME).is_file():
        raise InputError(f"{folder} is a sweep: name one of the runs in it, or repeat the sweep command to go on")
    raise InputError(f"{folder} is not a run: " + (f"it has no {STORE_NAME}" if folder.exists() else "no such folder"))


def holds_files(folder: Path) -> bool:
    """Other than what a process leaves if it is killed while it makes the folder."""
    return any(not entry.name.startswith((LOCK_NAME, _DRAFT_NAME)) for entry in folder.glob("*"))


def require_unused(folder: Path) -> None:
    if (folder / STORE_NAME).exists():
        raise InputError(f"{folder} already holds a run, which is never overwritten: resume it, or choose another")
    if folder.is_file() or (holds_files(folder) and not (folder / _DRAFT_NAME / STORE_NAME).exists()):
        raise InputError(f"{folder} exists and is not an empty folder: choose another")


def make_folder(folder: Path) -> None:
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"cannot make {folder}: {error.strerror}") from error


def fresh_folder(name: str) -> Path:
    """A new folder under `runs`. Making it claims it, so runs that start together get one each."""
    make_folder(Path("runs"))
    stem, number = f"{name}-{time.strftime('%Y%m%d-%H%M%S')}", 1
    while True:
        folder = Path("runs", stem if number == 1 else f"{stem}-{number}")
        with contextlib.suppress(FileExistsError):
            folder.mkdir()
            return folder
        number += 1


@contextlib.contextmanager
def new_run(folder: Path | None) -> Iterator[Writer]:
    """Give a writer to fill. Its folder is a run only if the block finishes. With no folder, it is temporary."""
    if folder is None:
        yield Writer(Store(None, create=True))
        return
    require_unused(folder)
    make_folder(folder)
    lock, draft = locks.Lock(folder), folder / _DRAFT_NAME
    try:
        require_unused(folder)
        shutil.rmtree(draft, ignore_errors=True)
        draft.mkdir()
        with contextlib.closing(Store(draft / STORE_NAME, create=True)) as store:
            yield (writer := Writer(store, folder, lock))
            facts = store.overview().facts
            (draft / SCENARIO_NAME).write_text(facts["scenario"], encoding="utf-8")
            for name, digest in (pair for one in [*facts.get("earlier", []), facts] for pair in one["files"].items()):
                (draft / Path(name).name).write_bytes(store.file(digest))
        for entry in sorted(draft.iterdir(), key=lambda entry: entry.name == STORE_NAME):
            entry.replace(folder / entry.name)
        writer.store = open_store(folder)
    except BaseException as error:
        lock.release()
        if isinstance(error, OSError):
            raise NeurogenyError(f"cannot write in {folder}: {error.strerror}") from error
        raise
    finally:
        shutil.rmtree(draft, ignore_errors=True)


def remove_unstarted(folder: Path) -> None:
    """Take away a run that this process has just made, and that never reached its first checkpoint."""
    for entry in list(folder.iterdir()):
        entry.unlink()
    with contextlib.suppress(OSError):
        folder.rmdir()

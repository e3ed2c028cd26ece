"""A run's folder: making one without ever overwriting, and letting only one process write in it."""

import contextlib
import shutil
import sqlite3
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from neurogeny.errors import InputError, NeurogenyError
from neurogeny.runs.protocol import Simulator
from neurogeny.runs.scenarios import as_toml, draft_of
from neurogeny.runs.store import FILE_NAME, Store

SCENARIO_NAME = "scenario.toml"
_LOCK_NAME, _DRAFT_NAME = ".writer-lock", ".draft"


class Lock:
    """Held until it is released or its process dies. It is SQLite's lock, so it works wherever the store does."""

    def __init__(self, folder: Path, patience: float = 1.0) -> None:
        try:
            self._db = sqlite3.connect(folder / _LOCK_NAME, patience, isolation_level=None, check_same_thread=False)
            self._db.execute("PRAGMA journal_mode = OFF")
            self._db.execute("BEGIN EXCLUSIVE")
        except sqlite3.OperationalError as error:
            self.release()
            if error.sqlite_errorname.startswith("SQLITE_BUSY"):
                raise InputError(f"another process is writing {folder}: stop it first, or fork the run") from None
            raise InputError(f"cannot write in {folder}: it is read-only, or the disk is full") from None

    def release(self) -> None:
        with contextlib.suppress(AttributeError):
            self._db.close()

    __del__ = release


def is_being_written(folder: Path) -> bool:
    address = f"{(folder / _LOCK_NAME).absolute().as_uri()}?mode=ro"
    try:
        with contextlib.closing(sqlite3.connect(address, 0, uri=True)) as db:
            db.execute("PRAGMA user_version")
    except sqlite3.OperationalError as error:
        return error.sqlite_errorname.startswith("SQLITE_BUSY")
    return False


def open_store(folder: Path) -> Store:
    if (folder / FILE_NAME).is_file():
        return Store(folder / FILE_NAME)
    if (folder / "sweep.json").is_file():
        raise InputError(f"{folder} is a sweep: name one of the runs in it, or repeat the sweep command to go on")
    raise InputError(f"{folder} is not a run: " + (f"it has no {FILE_NAME}" if folder.exists() else "no such folder"))


def holds_files(folder: Path) -> bool:
    """Other than what a process leaves if it is killed while it makes the folder."""
    return any(not entry.name.startswith((_LOCK_NAME, _DRAFT_NAME)) for entry in folder.glob("*"))


def require_unused(folder: Path) -> None:
    if (folder / FILE_NAME).exists():
        raise InputError(f"{folder} already holds a run, which is never overwritten: resume it, or choose another")
    if folder.is_file() or (holds_files(folder) and not (folder / _DRAFT_NAME / FILE_NAME).exists()):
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
def new_run_folder(folder: Path, simulator: Simulator, scenario: Any) -> Iterator[tuple[Store, Lock, str]]:
    """Give a store to fill, the folder's lock and the scenario's text. It is a run only if the block finishes."""
    require_unused(folder)
    make_folder(folder)
    lock, draft = Lock(folder), folder / _DRAFT_NAME
    try:
        require_unused(folder)
        shutil.rmtree(draft, ignore_errors=True)
        draft.mkdir()
        text = _copy_scenario(draft, simulator, scenario)
        with contextlib.closing(Store(draft / FILE_NAME, create=True)) as store:
            yield store, lock, text
        for entry in sorted(draft.iterdir(), key=lambda entry: entry.name == FILE_NAME):
            entry.replace(folder / entry.name)
    except BaseException as error:
        lock.release()
        if isinstance(error, OSError):
            raise NeurogenyError(f"cannot write in {folder}: {error.strerror}") from error
        raise
    finally:
        shutil.rmtree(draft, ignore_errors=True)


def _copy_scenario(folder: Path, simulator: Simulator, scenario: Any) -> str:
    """Write the scenario, and beside it the files that it names."""
    for key, source in draft_of(simulator, scenario).settings.items():
        if isinstance(source, Path):
            name = key.rpartition(".")[2].removesuffix("_file") + ".txt" + ".gz" * (source.suffix.lower() == ".gz")
            shutil.copyfile(source, folder / name)
            section, setting = key.split(".")
            moved = getattr(scenario, section).model_copy(update={setting: Path(name)})
            scenario = scenario.model_copy(update={section: moved})
    text = as_toml(scenario)
    (folder / SCENARIO_NAME).write_text(text, encoding="utf-8")
    return text


def remove_unstarted(folder: Path) -> None:
    """Take away a run that this process has just made, and that never reached its first checkpoint."""
    for entry in list(folder.iterdir()):
        entry.unlink()
    with contextlib.suppress(OSError):
        folder.rmdir()

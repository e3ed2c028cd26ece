"""An SQLite file, whose errors are put in plain words.

The journal is a rollback journal, since WAL fails on the file systems of clusters. A reader then holds up the writer,
so every read is short.
"""

import contextlib
import json
import os
import sqlite3
import tempfile
import threading
import urllib.parse
import zlib
from collections.abc import Iterable, Iterator
from pathlib import Path, PurePath
from typing import Any

from neurogeny.errors import DamageError, InputError, NeurogenyError

PATIENCE = 60.0
"""Seconds to wait for another process's lock."""


class BusyError(NeurogenyError):
    """Another program has the file."""


def moved(path: Path | None) -> NeurogenyError:
    return NeurogenyError(f"{path} has been moved or deleted while it was in use. If moved, use it from its new place")


def address(path: PurePath, mode: str) -> str:
    """SQLite's URI. `Path.as_uri` would make a host of the server in a Windows network path, which SQLite refuses."""
    return f"file:{urllib.parse.quote(os.fsencode(path), safe='')}?mode={mode}"


def quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def checksum(*values: Any) -> int:
    """Of values as SQLite gives them, in lists and dicts. A blob stands as a list, so no number can pass for it."""
    return zlib.crc32(json.dumps(values, default=lambda blob: [zlib.crc32(blob)]).encode())


class Database:
    """With no path, a private file that vanishes when it is closed. A copy or a pickle of any is such a file."""

    def __init__(self, path: Path | None, create: bool = False) -> None:
        self.path, self._in_use = path, threading.RLock()
        # As SQLite has it, whatever becomes of the working folder or of a link on the way.
        self._place = path and path.resolve()
        self._identity: os.stat_result | None = None
        # Readers ask for write access too, as that is needed to roll back the journal that a kill leaves.
        name = address(path, "rwc" if create else "rw") if path else ""
        with self._explained():
            self._db = sqlite3.connect(name, timeout=PATIENCE, isolation_level=None, check_same_thread=False, uri=True)
            self._identity = self._found_in_place()
            self._db.execute("PRAGMA trusted_schema = OFF")
            self._db.execute("PRAGMA cell_size_check = ON")

    def close(self) -> None:
        with contextlib.suppress(AttributeError):
            self._db.close()

    __del__ = close

    def __getstate__(self) -> bytes:
        with tempfile.TemporaryDirectory() as folder:
            with contextlib.closing(Database(Path(folder, "copy"), create=True)) as copy:
                self.copy_into(copy)
            return Path(folder, "copy").read_bytes()

    def __setstate__(self, data: bytes) -> None:
        Database.__init__(self, None)
        with tempfile.TemporaryDirectory() as folder:
            Path(folder, "copy").write_bytes(data)
            with contextlib.closing(Database(Path(folder, "copy"))) as copy:
                copy.copy_into(self)

    def damaged(self, detail: object) -> DamageError:
        return DamageError(f"{self.path or 'the run'} is damaged, cut short or not a neurogeny run ({detail})")

    def _found_in_place(self) -> os.stat_result | None:
        with contextlib.suppress(FileNotFoundError, NotADirectoryError):
            return self._place.stat() if self._place else None
        return None

    def require_unmoved(self) -> None:
        found = self._found_in_place()
        if self._place and not (found and os.path.samestat(found, self._identity or found)):
            raise moved(self.path)

    @contextlib.contextmanager
    def _explained(self) -> Iterator[None]:
        # SQLite finds a journal by its path. It would play that of a newcomer into this file, and spoil both.
        if self._identity and Path(f"{self._place}-journal").exists():
            self.require_unmoved()
        try:
            with self._in_use:
                yield
        except UnicodeDecodeError as error:
            raise self.damaged("it holds garbled text") from error
        except sqlite3.DatabaseError as error:
            code, path = getattr(error, "sqlite_errorname", None) or "", self.path or "a temporary file"
            if code.startswith("SQLITE_BUSY"):
                raise BusyError(f"another program is holding {path}: close it, and try again") from error
            if self.path and code.startswith(("SQLITE_READONLY", "SQLITE_CANTOPEN", "SQLITE_IOERR")):
                self.require_unmoved()
                if not code.startswith("SQLITE_IOERR"):
                    raise InputError(
                        f"{path} or its folder is read-only: copy the run to where you can write"
                    ) from error
            if code.startswith(("SQLITE_FULL", "SQLITE_IOERR", "SQLITE_CANTOPEN")):
                cause = "the disk is full" if code == "SQLITE_FULL" else f"{error}; the disk or your quota may be full"
                raise NeurogenyError(f"cannot use {path}: {cause}. Its last checkpoint is safe") from error
            raise self.damaged(ascii(str(error))[1:-1][:100]) from error

    @contextlib.contextmanager
    def _waiting(self, patience: float) -> Iterator[None]:
        with self._explained():
            self._db.execute(f"PRAGMA busy_timeout = {round(1000 * patience)}")
            try:
                yield
            finally:
                self._db.execute(f"PRAGMA busy_timeout = {round(1000 * PATIENCE)}")

    @contextlib.contextmanager
    def transaction(self, write: bool = False, patience: float = PATIENCE) -> Iterator[None]:
        """All or nothing, whatever happens to the process."""
        with self._waiting(patience):
            try:
                self._db.execute("BEGIN EXCLUSIVE" if write else "BEGIN")
                yield
                self._db.execute("COMMIT")
            finally:
                if self._db.in_transaction:
                    self._db.execute("ROLLBACK")

    def all(self, query: str, *values: Any) -> list[Any]:
        with self._explained():
            return self._db.execute(query, values).fetchall()

    def one(self, query: str, *values: Any) -> Any:
        """The first value, or None if there is no row."""
        return next((row[0] for row in self.all(query, *values)), None)

    def for_each(self, statement: str, rows: Iterable[tuple[Any, ...]]) -> None:
        with self._explained():
            self._db.executemany(statement, rows)

    def columns(self, table: str) -> list[str]:
        return [name for (name,) in self.all("SELECT name FROM pragma_table_info(?)", table)]

    def tables(self) -> list[str]:
        return [str(name) for (name,) in self.all("SELECT name FROM sqlite_master WHERE type = 'table'")]

    def check_structure(self, table: str | None = None) -> None:
        """SQLite's own check of one table's pages, or of all. It cannot see a changed value."""
        if (problem := self.one(f"PRAGMA quick_check({quoted(table) if table else 1})")) != "ok":
            raise self.damaged(str(problem).splitlines()[-1])

    def copy_into(self, other: "Database", patience: float = PATIENCE) -> None:
        """Replace all that the other holds, in one transaction."""

        def give_up_if_busy(status: int, *_: int) -> None:
            if status in (sqlite3.SQLITE_BUSY, sqlite3.SQLITE_LOCKED):
                raise BusyError(f"another program is holding {self.path or other.path}: close it, and try again")

        with self._waiting(patience), other._waiting(patience):
            self._db.backup(other._db, progress=give_up_if_busy)

"""A run's SQLite file: its facts, records and checkpoints.

The journal is a rollback journal, since WAL fails on the file systems of clusters. A reader then holds up the writer,
so every read is short.
"""

import contextlib
import itertools
import json
import sqlite3
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from neurogeny.errors import InputError, NeurogenyError
from neurogeny.runs.protocol import Record

FORMAT_VERSION = 1
FILE_NAME = "run.sqlite"
PATIENCE = 60.0
_APPLICATION = int.from_bytes(b"nrgy")
_PART_BYTES = 2**24
_RECORDED, _CLOSING = "", "closing_"
_SCHEMA = f"""
    PRAGMA auto_vacuum = FULL;
    BEGIN;
    PRAGMA application_id = {_APPLICATION};
    PRAGMA user_version = {FORMAT_VERSION};
    CREATE TABLE facts (name TEXT PRIMARY KEY, value TEXT NOT NULL);
    CREATE TABLE checkpoints (clock INTEGER PRIMARY KEY, seconds REAL, state TEXT, digest TEXT, summary TEXT);
    CREATE TABLE checkpoint_parts (clock INTEGER, part INTEGER, data BLOB, UNIQUE (clock, part));
    COMMIT;
"""

Row = dict[str, Any]


class Checkpoint(NamedTuple):
    clock: int
    seconds: float
    """Time spent simulating up to here, over all sittings."""
    state: str
    digest: str
    summary: dict[str, Any]


class BusyError(NeurogenyError):
    """Another process has the file."""


def _quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


class Store:
    """With no path, a private file that vanishes when it is closed."""

    def __init__(self, path: Path | None, create: bool = False) -> None:
        self.path = path
        # Readers ask for write access too, as that is needed to roll back the journal that a kill leaves.
        address = f"{path.absolute().as_uri()}?mode={'rwc' if create else 'rw'}" if path else ""
        with self._explained():
            self._db = sqlite3.connect(address, PATIENCE, isolation_level=None, check_same_thread=False, uri=True)
            self._db.execute("PRAGMA trusted_schema = OFF")
            if create:
                self._db.executescript(_SCHEMA)
            application, version = (self._one(f"PRAGMA {name}") for name in ("application_id", "user_version"))
        if application != _APPLICATION:
            raise InputError(f"{path} is not a neurogeny run, or is empty")
        if version > FORMAT_VERSION:
            raise InputError(
                f"{path} has format version {version}, and this neurogeny reads up to {FORMAT_VERSION}: upgrade it"
            )

    def close(self) -> None:
        self._db.close()

    def __del__(self) -> None:
        with contextlib.suppress(AttributeError):
            self.close()

    @contextlib.contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.DatabaseError as error:
            code, path = getattr(error, "sqlite_errorname", ""), self.path or "a temporary file"
            if code.startswith("SQLITE_BUSY"):
                raise BusyError(f"another program is holding {path}: close it, and try again") from error
            if code.startswith(("SQLITE_NOTADB", "SQLITE_CORRUPT", "SQLITE_ERROR")):
                raise InputError(f"{path} is damaged, cut short or not a neurogeny run ({error})") from error
            if code.startswith(("SQLITE_READONLY", "SQLITE_CANTOPEN")):
                raise InputError(f"{path} or its folder is read-only: copy the run to where you can write") from error
            cause = "the disk is full" if code == "SQLITE_FULL" else f"{error}; the disk or your quota may be full"
            raise NeurogenyError(f"cannot use {path}: {cause}. Its last checkpoint is safe") from error

    @contextlib.contextmanager
    def transaction(self, write: bool = False, patience: float = PATIENCE) -> Iterator[None]:
        """All or nothing, whatever happens to the process."""
        with self._explained():
            self._db.execute(f"PRAGMA busy_timeout = {round(1000 * patience)}")
            try:
                self._db.execute("BEGIN EXCLUSIVE" if write else "BEGIN")
                yield
                self._db.execute("COMMIT")
            finally:
                if self._db.in_transaction:
                    self._db.execute("ROLLBACK")
                self._db.execute(f"PRAGMA busy_timeout = {round(1000 * PATIENCE)}")

    def _all(self, query: str, *values: Any) -> list[Any]:
        with self._explained():
            return self._db.execute(query, values).fetchall()

    def _one(self, query: str, *values: Any) -> Any:
        return self._all(query, *values)[0][0]

    def facts(self) -> dict[str, Any]:
        return {name: json.loads(value) for name, value in self._all("SELECT name, value FROM facts")}

    def set_facts(self, **facts: Any) -> None:
        for name, value in facts.items():
            self._all("INSERT OR REPLACE INTO facts VALUES (?, ?)", name, json.dumps(value))

    def checkpoints(self) -> list[Checkpoint]:
        rows = self._all("SELECT clock, seconds, state, digest, summary FROM checkpoints ORDER BY clock")
        return [Checkpoint(*row[:4], json.loads(row[4])) for row in rows]  # type: ignore[call-arg]

    def checkpoint_times(self) -> list[tuple[int, float]]:
        return self._all("SELECT clock, seconds FROM checkpoints ORDER BY clock")

    def packed_state(self, clock: int) -> bytes:
        """Empty if that checkpoint has been thinned out."""
        parts = self._all("SELECT data FROM checkpoint_parts WHERE clock = ? ORDER BY part", clock)
        return b"".join(part for (part,) in parts)

    def add_checkpoint(self, checkpoint: Checkpoint, packed: bytes) -> None:
        self.drop_checkpoints([checkpoint.clock])
        self._all("INSERT INTO checkpoints VALUES (?, ?, ?, ?, ?)", *checkpoint[:4], json.dumps(checkpoint.summary))
        for part, start in enumerate(range(0, len(packed), _PART_BYTES)):
            data = memoryview(packed)[start : start + _PART_BYTES]
            self._all("INSERT INTO checkpoint_parts VALUES (?, ?, ?)", checkpoint.clock, part, data)

    def drop_checkpoints(self, clocks: Iterable[int]) -> None:
        for clock, table in itertools.product(clocks, ("checkpoints", "checkpoint_parts")):
            self._all(f"DELETE FROM {table} WHERE clock = ?", clock)

    def _columns(self, table: str) -> list[str]:
        return [name for (name,) in self._all("SELECT name FROM pragma_table_info(?)", table)]

    def _all_tables(self) -> list[str]:
        return [name for (name,) in self._all("SELECT name FROM sqlite_master WHERE type = 'table'")]

    def tables(self) -> list[str]:
        """Those that hold records."""
        return [name for name in self._all_tables() if not name.startswith(("facts", "checkpoint", _CLOSING))]

    def add_records(self, records: Iterable[Record], prefix: str = _RECORDED) -> None:
        """Tables and columns are made as records first name them."""
        by_table = sorted(records, key=lambda record: record.table)
        for (name, keys), group in itertools.groupby(by_table, lambda record: (record.table, tuple(record.values))):
            table, known = _quoted(prefix + name), self._columns(prefix + name)
            if not known:
                self._all(f"CREATE TABLE {table} (clock INTEGER PRIMARY KEY)")
            for key in keys:
                if key not in known:
                    self._all(f"ALTER TABLE {table} ADD COLUMN {_quoted(key)}")
            self._db.executemany(
                f"INSERT INTO {table} ({', '.join(map(_quoted, ('clock', *keys)))}) VALUES (?{', ?' * len(keys)})",
                ((record.clock, *record.values.values()) for record in group),
            )

    def set_closing_records(self, records: Iterable[Record]) -> None:
        for table in self._all_tables():
            if table.startswith(_CLOSING):
                self._all(f"DELETE FROM {_quoted(table)}")
        self.add_records(records, _CLOSING)

    def closing_rows(self) -> dict[str, Row]:
        tables = [table for table in self._all_tables() if table.startswith(_CLOSING)]
        return {table.removeprefix(_CLOSING): row for table in tables for row in self.rows(table)}

    def rewind(self, clock: int) -> None:
        """Forget all that came after a checkpoint."""
        for table in self._all_tables():
            if table != "facts":
                self._all(f"DELETE FROM {_quoted(table)} WHERE clock > ?", clock)

    def pages(
        self, table: str, first: int = 0, last: int = 2**62, columns: Sequence[str] | None = None
    ) -> Iterator[tuple[list[str], list[Any]]]:
        """Column names and rows in order of clock, a short read at a time."""
        known = self._columns(table)
        names = ["clock", *(name for name in (known[1:] if columns is None else columns) if name in known)]
        query = f"SELECT {', '.join(map(_quoted, names))} FROM {_quoted(table)} WHERE clock BETWEEN ? AND ?"
        size = 100
        while known and (page := self._all(f"{query} ORDER BY clock LIMIT ?", first, last, size)):
            yield names, page
            first = page[-1][0] + 1
            size = 100 if any(isinstance(value, bytes) for value in page[-1]) else 5000

    def rows(
        self, table: str, first: int = 0, last: int = 2**62, columns: Sequence[str] | None = None
    ) -> Iterator[Row]:
        for names, page in self.pages(table, first, last, columns):
            yield from (dict(zip(names, values, strict=True)) for values in page)

    def latest_clock(self, table: str, last: int) -> int | None:
        query = f"SELECT max(clock) FROM {_quoted(table)} WHERE clock <= ?"
        return self._one(query, last) if self._columns(table) else None

    def copy_records(self, source: "Store", last: int) -> None:
        for table in source.tables():
            for names, page in source.pages(table, last=last):
                self.add_records(Record(table, row[0], dict(zip(names[1:], row[1:], strict=True))) for row in page)

    def copy_into(self, other: "Store", facts: Mapping[str, Any]) -> None:
        with other._explained():
            self._db.backup(other._db)
        other.set_facts(**facts)

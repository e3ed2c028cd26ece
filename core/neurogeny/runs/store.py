"""A run's SQLite file: its facts, checkpoints, input files and records. Whatever is read from it is checked."""

import contextlib
import hashlib
import itertools
import json
import zlib
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from neurogeny.errors import InputError
from neurogeny.runs import tables
from neurogeny.runs.database import PATIENCE, Database, checksum, quoted
from neurogeny.runs.protocol import Record
from neurogeny.runs.tables import LAST, Page, Row

FORMAT_VERSION = 2
_APPLICATION = int.from_bytes(b"nrgy")
_PART_BYTES = 2**24
_CLOSING = "closing_"
_FORMAT_1 = {
    "facts": "(name TEXT PRIMARY KEY, value TEXT NOT NULL)",
    "checkpoints": "(clock INTEGER PRIMARY KEY, seconds REAL, state TEXT, digest TEXT, summary TEXT)",
    "checkpoint_parts": "(clock INTEGER, part INTEGER, data BLOB, UNIQUE (clock, part))",
}
_FILES = "CREATE TABLE files (digest TEXT, part INTEGER, data BLOB, UNIQUE (digest, part))"
_REQUIRED_FACTS = {"simulator", "version", "dynamics_version", "plugins", "notes", "scenario", "until", "closed"}


class Checkpoint(NamedTuple):
    clock: int
    seconds: float
    """Time spent simulating up to here, since the run began or was forked."""
    state: str
    digest: str
    summary: dict[str, Any]


class Overview(NamedTuple):
    """The small things, which are read together."""

    facts: dict[str, Any]
    checkpoints: list[Checkpoint]
    closing_rows: dict[str, Row]

    def checksum(self) -> int:
        # A later release must be able to raise the dynamics version, and be refused for that reason.
        facts = {name: value for name, value in self.facts.items() if name not in ("checksum", "dynamics_version")}
        return checksum(sorted(facts.items()), self.checkpoints, sorted(self.closing_rows.items()))


class Store:
    """With no path, a private file that vanishes when it is closed."""

    def __init__(self, path: Path | None, create: bool = False) -> None:
        self.db, self._sound_tables = Database(path, create), set[str]()
        if create:
            self.db.all("PRAGMA auto_vacuum = FULL")
            with self.db.transaction(write=True):
                self.db.all(f"PRAGMA application_id = {_APPLICATION}")
                for name, columns in _FORMAT_1.items():
                    self.db.all(f"CREATE TABLE {name} {columns}")
                self.upgrade()
        if self.db.one("PRAGMA application_id") != _APPLICATION:
            raise InputError(f"{path} is not a neurogeny run, or is empty")
        if (version := self.version) > FORMAT_VERSION:
            raise InputError(
                f"{path} has format version {version}, and this neurogeny reads up to {FORMAT_VERSION}: upgrade it"
            )

    @property
    def version(self) -> int:
        """It rises if another process resumes the run."""
        return self.db.one("PRAGMA user_version")

    def close(self) -> None:
        self.db.close()

    def _overview(self) -> Overview:
        closing = [table for table in self.db.tables() if table.startswith(_CLOSING)]
        pages = [(table, page) for table in closing for page in tables.unchecked_pages(self.db, table)]
        rows = {table.removeprefix(_CLOSING): dict(zip(names, page[0], strict=True)) for table, (names, page) in pages}
        facts = self.db.all("SELECT name, value FROM facts")
        try:
            return Overview({str(name): json.loads(value) for name, value in facts}, self.checkpoints(), rows)
        except (ValueError, TypeError):
            raise self.db.damaged("its facts or its list of checkpoints are garbled") from None

    def overview(self) -> Overview:
        with self.db.transaction():
            overview = self._overview()
            if has_checksums := self.version > 1 or "checksum" in overview.facts:
                is_sound = overview.facts.get("checksum") == overview.checksum()
            else:
                for table in self.db.tables():
                    if table in ("facts", "checkpoints") or table.startswith(_CLOSING):
                        self.db.check_structure(table)
                is_sound = all(one.digest and one.state for one in overview.checkpoints)
            if not is_sound or not overview.facts.keys() >= _REQUIRED_FACTS or has_checksums != (self.version > 1):
                raise self.db.damaged("its facts or its list of checkpoints are not those that were written")
        return overview

    def checkpoints(self) -> list[Checkpoint]:
        rows = self.db.all("SELECT clock, seconds, state, digest, summary FROM checkpoints ORDER BY clock")
        return [Checkpoint(*row[:4], json.loads(row[4])) for row in rows]  # type: ignore[call-arg]

    def _joined(self, table: str, key: str, value: Any) -> bytes:
        parts = self.db.all(f"SELECT data FROM {table} WHERE {key} = ? ORDER BY part", value)
        return b"".join(part for (part,) in parts if isinstance(part, bytes))

    def packed_state(self, clock: int) -> bytes:
        """Empty if that checkpoint has been thinned out."""
        return self._joined("checkpoint_parts", "clock", clock)

    def file(self, digest: str) -> bytes:
        """An input file, by what `add_file` gave for it."""
        with contextlib.suppress(zlib.error):
            if hashlib.sha256(data := zlib.decompress(self._joined("files", "digest", digest))).hexdigest() == digest:
                return data
        raise self.db.damaged("its copy of an input file is not the one that was written")

    def tables(self) -> list[str]:
        """Those that hold records."""
        if self.version > 1:
            return list(tables.ends(self.db))
        return [name for name in self.db.tables() if name not in _FORMAT_1 and not name.startswith(_CLOSING)]

    def pages(self, table: str, first: int = 0, last: int = LAST) -> Iterator[Page]:
        """In order of clock, a short read at a time."""
        if self.version > 1:
            return tables.checked_pages(self.db, table, first, last)
        if table not in self._sound_tables and table in self.db.tables():
            self.db.check_structure(table)
            self._sound_tables.add(table)
        return tables.unchecked_pages(self.db, table, first, last)

    def rows(self, table: str, first: int = 0, last: int = LAST, columns: Sequence[str] | None = None) -> Iterator[Row]:
        for names, page in self.pages(table, first, last):
            kept = [columns is None or name == "clock" or name in columns for name in names]
            yield from (dict(itertools.compress(zip(names, values, strict=True), kept)) for values in page)

    @contextlib.contextmanager
    def writing(self, patience: float = PATIENCE) -> Iterator[None]:
        """A transaction, in which the methods below are called."""
        with self.db.transaction(write=True, patience=patience):
            yield
            self.set_facts(checksum=self._overview().checksum())

    def upgrade(self) -> None:
        """Make format 2 of format 1."""
        recorded = self.tables()
        self.db.all(tables.BATCHES)
        self.db.all(_FILES)
        self.set_facts(ends={})
        for table in recorded:
            for page in tables.unchecked_pages(self.db, table):
                tables.add_checksums(self.db, table, page)
        self.db.all(f"PRAGMA user_version = {FORMAT_VERSION}")

    def set_facts(self, **facts: Any) -> None:
        for name, value in facts.items():
            self.db.all("INSERT OR REPLACE INTO facts VALUES (?, ?)", name, json.dumps(value))

    def _add_parts(self, table: str, key: Any, data: bytes) -> None:
        for part, start in enumerate(range(0, len(data), _PART_BYTES)):
            piece = memoryview(data)[start : start + _PART_BYTES]
            self.db.all(f"INSERT OR REPLACE INTO {table} VALUES (?, ?, ?)", key, part, piece)

    def add_file(self, data: bytes) -> str:
        self._add_parts("files", digest := hashlib.sha256(data).hexdigest(), zlib.compress(data, 1))
        return digest

    def add_checkpoint(self, checkpoint: Checkpoint, packed: bytes) -> None:
        self.drop_checkpoints([checkpoint.clock])
        self.db.all("INSERT INTO checkpoints VALUES (?, ?, ?, ?, ?)", *checkpoint[:4], json.dumps(checkpoint.summary))
        self._add_parts("checkpoint_parts", checkpoint.clock, packed)

    def drop_checkpoints(self, clocks: Iterable[int]) -> None:
        for clock, table in itertools.product(clocks, ("checkpoints", "checkpoint_parts")):
            self.db.all(f"DELETE FROM {table} WHERE clock = ?", clock)

    def add_page(self, table: str, page: Page) -> None:
        tables.insert(self.db, table, page)
        tables.add_checksums(self.db, table, page)

    def add_records(self, records: Iterable[Record]) -> None:
        for table, page in tables.as_pages(records):
            self.add_page(table, page)

    def set_closing_records(self, records: Iterable[Record]) -> None:
        for table in self.db.tables():
            if table.startswith(_CLOSING):
                self.db.all(f"DELETE FROM {quoted(table)}")
        for table, page in tables.as_pages(records):
            tables.insert(self.db, _CLOSING + table, page)

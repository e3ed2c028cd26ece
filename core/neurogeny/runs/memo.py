"""What has been worked out about a run, kept in its folder so that it is done only once.

It holds only JSON, and is safe to delete. One that is missing, damaged, read-only or from other code is done without.
"""

import contextlib
import json
import sqlite3
import zlib
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from neurogeny.runs.database import address
from neurogeny.runs.filenames import MEMO_NAME


class Memo:
    def __init__(self, folder: Path | None, edition: str) -> None:
        """With no folder it lasts only as long as itself. What another `edition` of the code wrote is ignored."""
        self._path, self._edition, self._held = folder and folder / MEMO_NAME, edition, dict[str, Any]()

    @contextlib.contextmanager
    def _opened(self, mode: str) -> Iterator[sqlite3.Connection]:
        assert self._path
        with contextlib.closing(sqlite3.connect(address(self._path, mode), timeout=2, uri=True)) as db, db:
            db.execute("PRAGMA trusted_schema = OFF")
            yield db

    def read(self, *key: Any) -> Any:
        """None if it is not known."""
        if (name := json.dumps(key)) in self._held or not self._path:
            return self._held.get(name)
        query = "SELECT value FROM memos WHERE key = ? AND edition = ?"
        with contextlib.suppress(sqlite3.Error, zlib.error, ValueError, TypeError), self._opened("ro") as db:
            return json.loads(zlib.decompress(db.execute(query, (name, self._edition)).fetchone()[0]))
        return None

    def write(self, value: Any, *key: Any) -> None:
        if self._path:
            try:
                with self._opened("rwc") as db:
                    db.execute("PRAGMA synchronous = OFF")
                    db.execute("CREATE TABLE IF NOT EXISTS memos (key TEXT PRIMARY KEY, edition TEXT, value BLOB)")
                    row = json.dumps(key), self._edition, zlib.compress(json.dumps(value).encode(), 1)
                    db.execute("INSERT OR REPLACE INTO memos VALUES (?, ?, ?)", row)
                    return
            except sqlite3.DatabaseError as error:
                if not isinstance(error, sqlite3.OperationalError):  # It is damaged, and not just busy or read-only.
                    with contextlib.suppress(OSError):
                        self._path.unlink()
        self._held[json.dumps(key)] = value

    def get(self, work: Callable[[], Any], *key: Any) -> Any:
        """What `work` gives, as it is after a trip through JSON."""
        if (value := self.read(*key)) is None:
            self.write(value := json.loads(json.dumps(work())), *key)
        return value

"""A run's tables of records. Each has plain columns and a row for some values of the clock.

Rows are written in batches, and the table `batches` holds each batch's checksum and the clock of the row before it. So
a reader finds any row that has changed or gone missing.
"""

import itertools
import json
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from neurogeny.errors import InputError
from neurogeny.runs.database import Database, checksum, quoted
from neurogeny.runs.protocol import Record

Row = dict[str, Any]
Page = tuple[list[str], list[Any]]
"""Column names, of which the first is `clock`, and some rows."""

LAST = 2**62
BATCHES = "CREATE TABLE batches (name TEXT, previous INTEGER, last INTEGER, width, checksum, PRIMARY KEY (name, last))"
_BATCH_BYTES = 2**18
"""A whole batch is read for any one of its rows."""


def _size(row: Sequence[Any]) -> int:
    return 8 * len(row) + sum(len(value) for value in row if isinstance(value, bytes))


def as_pages(records: Iterable[Record]) -> Iterator[tuple[str, Page]]:
    by_table = sorted(records, key=lambda record: record.table)
    for (table, keys), group in itertools.groupby(by_table, lambda record: (record.table, tuple(record.values))):
        yield table, (["clock", *keys], [(record.clock, *record.values.values()) for record in group])


def insert(db: Database, table: str, page: Page) -> None:
    """Tables and columns are made as they are first named."""
    names, rows = page
    if not (known := db.columns(table)):
        db.all(f"CREATE TABLE {quoted(table)} (clock INTEGER PRIMARY KEY)")
    for name in names[1:]:
        if name not in known:
            if twin := next((other for other in known if other.lower() == name.lower()), None):
                raise InputError(f"a run cannot record both {twin} and {name}, which differ only in letter case")
            db.all(f"ALTER TABLE {quoted(table)} ADD COLUMN {quoted(name)}")
    marks = ", ".join("?" * len(names))
    db.for_each(f"INSERT INTO {quoted(table)} ({', '.join(map(quoted, names))}) VALUES ({marks})", rows)


def _select(db: Database, table: str, names: Sequence[str], after: int, last: int, most: int = -1) -> list[Any]:
    query = f"SELECT {', '.join(map(quoted, names))} FROM {quoted(table)} WHERE clock > ? AND clock <= ?"
    return db.all(f"{query} ORDER BY clock LIMIT ?", after, last, most)


def unchecked_pages(db: Database, table: str, first: int = 0, last: int = LAST) -> Iterator[Page]:
    """As SQLite gives them, a short read at a time."""
    names, after, most = db.columns(table), first - 1, 1
    while names and (rows := _select(db, table, names, after, last, most)):
        clocks = [after, *(row[0] for row in rows)]
        if not all(isinstance(later, int) and earlier < later for earlier, later in itertools.pairwise(clocks)):
            raise db.damaged(f"the rows of {table} are out of order")
        yield names, rows
        after, most = clocks[-1], 1 + _BATCH_BYTES // _size(rows[-1])


def ends(db: Database) -> dict[str, int]:
    """Each table's last clock."""
    try:
        return {
            name: int(end) for name, end in json.loads(db.one("SELECT value FROM facts WHERE name = 'ends'")).items()
        }
    except (ValueError, TypeError, AttributeError):
        raise db.damaged("its list of tables is garbled") from None


def add_checksums(db: Database, table: str, page: Page) -> None:
    """Make batches of these rows, which have been inserted, and which follow the last batch."""
    known, names, rows = ends(db), db.columns(table), page[1]
    names = names[: 1 + max(map(names.index, page[0]))]
    count = 1 + _BATCH_BYTES // _size(rows[-1])
    for start in range(0, len(rows), count):
        previous, last = known.get(table, -1), rows[min(start + count, len(rows)) - 1][0]
        code = checksum(table, previous, last, names, _select(db, table, names, previous, last))
        db.all("INSERT INTO batches VALUES (?, ?, ?, ?, ?)", table, previous, last, len(names), code)
        known[table] = last
    db.all("UPDATE facts SET value = ? WHERE name = 'ends'", json.dumps(known))


def checked_pages(db: Database, table: str, first: int = 0, last: int = LAST) -> Iterator[Page]:
    """A batch at a time. A page has only the columns that the table had when it was written."""
    query = "SELECT previous, last, width, checksum FROM batches WHERE name = ? AND last >= ? ORDER BY last LIMIT 1"
    last = min(last, ends(db).get(table, -1))
    known = db.columns(table)
    while first <= last:
        previous, end, width, code = next(iter(db.all(query, table, first)), (-1, -1, 0, 0))
        if not (all(isinstance(value, int) for value in (previous, end, width)) and previous < first <= end):
            raise db.damaged(f"rows of {table} are missing from {first:,} on")
        names = known[:width]
        rows = _select(db, table, names or ["clock"], previous, end)
        if checksum(table, previous, end, names, rows) != code:
            raise db.damaged(f"the rows of {table} from {previous + 1:,} to {end:,} are not those that were written")
        if wanted := [row for row in rows if first <= row[0] <= last]:
            yield names, wanted
        first = end + 1

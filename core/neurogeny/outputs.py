"""The files that users ask for: pictures, films, graphs and pages."""

import contextlib
import gzip
import itertools
import os
import secrets
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from neurogeny.errors import InputError
from neurogeny.runs.filenames import owner_of
from neurogeny.values import as_path

if TYPE_CHECKING:
    import pandas as pd

GRAPH_FORMATS = (".graphml", ".gexf", ".json")
PICTURE_FORMATS = (".png", ".svg")


def format_of(path: str | Path, formats: Sequence[str]) -> str:
    """The file's extension in lower case, which must be one of `formats`."""
    suffix = Path(path).suffix.lower()
    if suffix not in formats:
        raise InputError(f"{path} is in no format that this can have: end its name with {' or '.join(formats)}")
    return suffix


def writable_path(path: str | Path) -> Path:
    """Where an output may go: anywhere but in place of a run's or a sweep's own files."""
    path = as_path(path)
    if owner := owner_of(Path(os.path.realpath(path.parent), path.name)):
        raise InputError(f"cannot write {path}: the {owner} in that folder keeps that name for itself")
    return path


def written_whole(path: str | Path) -> contextlib.AbstractContextManager[Path]:
    """Give a draft of an output to write, which takes the place of `path` only if the block finishes."""
    return replaced(writable_path(path))


@contextlib.contextmanager
def replaced(path: Path) -> Iterator[Path]:
    """The same for any file."""
    draft = path.with_name(f".draft-{secrets.token_hex(6)}{path.suffix.lower()}")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        draft.touch()
        yield draft
        draft.replace(path)
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror or error}") from error
    finally:
        with contextlib.suppress(OSError):
            draft.unlink()


def unused_path(path: str | Path) -> Path:
    """`path`, or if that exists the first of `name-2`, `name-3`, ... that does not."""
    path = Path(path)
    numbered = (path.with_stem(f"{path.stem}-{number}") for number in itertools.count(2))
    return next(choice for choice in itertools.chain([path], numbered) if not choice.exists())


def as_plain_text(value: Any) -> Any:
    """Keep a spreadsheet from reading text as a formula."""
    return f"'{value}" if isinstance(value, str) and value.startswith(("=", "+", "-", "@", "\t", "\r")) else value


def write_table(table: "pd.DataFrame", path: str | Path) -> None:
    words = {name: table[name].map(as_plain_text) for name in table.select_dtypes(exclude=["number", "bool"])}
    with written_whole(path) as draft:
        table.assign(**words).to_csv(draft, index=False, lineterminator="\n")


def write_text(text: str, path: str | Path) -> None:
    """Gzipped if the name ends in `.gz`."""
    with written_whole(path) as draft:
        draft.write_bytes(gzip.compress(text.encode(), mtime=0) if draft.suffix == ".gz" else text.encode())

"""The files that users ask for: pictures, films, graphs and pages."""

import contextlib
import gzip
import itertools
import secrets
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from neurogeny.errors import InputError

if TYPE_CHECKING:
    import pandas as pd

GRAPH_FORMATS = (".graphml", ".gexf", ".json")
PICTURE_FORMATS = (".png", ".svg")


def format_of(path: str | Path, formats: Sequence[str]) -> str:
    """The file's extension in lower case, which must be one of `formats`."""
    suffix = Path(path).suffix.lower()
    if suffix not in formats:
        raise InputError(f"cannot tell the format of {path}: end its name with {' or '.join(formats)}")
    return suffix


@contextlib.contextmanager
def written_whole(path: str | Path) -> Iterator[Path]:
    """Give a draft to write, which takes the place of `path` only if the block finishes."""
    path = Path(path)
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

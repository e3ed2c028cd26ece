"""The text files that users write."""

import gzip
import zlib
from collections.abc import Iterator
from pathlib import Path

from neurogeny.errors import InputError


def read_lines(path: Path, most: int, longest: int) -> Iterator[str]:
    """The lines of a UTF-8 file, which may be gzipped, up to `most` characters in all and `longest` in a line."""
    try:
        with (gzip.open if path.suffix.lower() == ".gz" else open)(path, "rt", encoding="utf-8-sig") as file:
            characters = 0
            for number, line in enumerate(iter(lambda: file.readline(longest + 2), ""), start=1):
                characters += len(line)
                if characters > most:
                    raise InputError(f"{path} is past the limit of {most:,} characters")
                if len(line) > longest + 1:
                    raise InputError(f"{path}, line {number}: past the limit of {longest:,} characters a line")
                yield line
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 text: save it with that encoding") from None
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(f"cannot read {path}: {getattr(error, 'strerror', None) or error}") from None


def read_text(path: Path, most: int) -> str:
    return "".join(read_lines(path, most, most))

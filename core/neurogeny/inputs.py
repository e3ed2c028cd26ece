"""The text files that users write."""

import functools
import gzip
import io
import zlib
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from neurogeny.errors import InputError

Parsed = TypeVar("Parsed")
_MOST_BYTES = 2**32


class InputFile(Path if TYPE_CHECKING else type(Path())):  # type: ignore[misc]
    """A file that a scenario names, under one of its `file_keys`.

    It is read once, so what is checked, simulated and kept with the run is the same, whatever becomes of the file.
    """

    source: Callable[[], bytes] | None = None
    """Gives a run's own copy, in place of the file."""

    @functools.cached_property
    def data(self) -> bytes:
        if self.source:
            return self.source()
        try:
            size, parts = self.stat().st_size, list[bytes]()
            with self.open("rb") as file:  # A pipe has no size, and might never end.
                while max(size, 2**24 * len(parts)) <= _MOST_BYTES and (part := file.read(2**24)):
                    parts.append(part)
        except OSError as error:
            raise InputError(f"cannot read {self}: {error.strerror}") from None
        if max(size, sum(map(len, parts))) > _MOST_BYTES:
            raise InputError(f"{self} is past the limit of {_MOST_BYTES:,} bytes")
        return b"".join(parts)

    def parsed(self, parse: Callable[..., Parsed], *arguments: Any) -> Parsed:
        """`parse(self, *arguments)`, done once for the check of a scenario and the start that follows it."""
        latest = self.__dict__.pop("_parsed", None)
        if latest and latest[:2] == (parse, arguments):
            return latest[2]  # It may be large, so it is not kept for a third use.
        self._parsed = parse, arguments, parse(self, *arguments)
        return self._parsed[2]

    def __reduce__(self) -> Any:
        has_data = "data" in vars(self) or self.source
        return InputFile, (str(self),), {"data": self.data} if has_data else None

    @classmethod
    def __get_pydantic_core_schema__(cls, *_: Any) -> Any:
        from pydantic_core import core_schema

        def named(value: Any) -> InputFile:
            if not isinstance(value, str | Path):
                raise ValueError(f"should be a file's name, not {value!r}")
            return value if isinstance(value, cls) else cls(value)

        as_text = core_schema.plain_serializer_function_ser_schema(str, when_used="json")
        return core_schema.no_info_plain_validator_function(named, serialization=as_text)


def read_lines(path: Path, most: int, longest: int) -> Iterator[str]:
    """The lines of a UTF-8 file, which may be gzipped, up to `most` characters in all and `longest` in a line."""
    try:
        with io.BytesIO(path.data) if isinstance(path, InputFile) else path.open("rb") as stored:
            unzipped: Any = gzip.GzipFile(fileobj=stored) if path.suffix.lower() == ".gz" else stored
            file = io.TextIOWrapper(unzipped, encoding="utf-8-sig")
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

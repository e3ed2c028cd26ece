"""The genotypes that a world starts with."""

import gzip
import re
import zlib
from pathlib import Path

from geb.scenario import WorldSettings
from neurogeny.errors import InputError

MAX_GENOTYPE_BITS = 10**8
_MAX_FILE_CHARACTERS = 2**32


def read_genotypes(path: Path, most: int) -> list[str]:
    """One genotype of 0s and 1s to a line, in a text file that may be gzipped. Blank lines are skipped."""
    genotypes: list[str] = []
    characters = 0
    try:
        with (gzip.open if path.suffix.lower() == ".gz" else open)(path, "rt", encoding="utf-8-sig") as file:
            for number, line in enumerate(iter(lambda: file.readline(MAX_GENOTYPE_BITS + 2), ""), start=1):
                genotype, characters = line.strip(), characters + len(line)
                if stray := re.search("[^01]", genotype):
                    column = line.index(genotype) + stray.start() + 1
                    raise InputError(f"{path}, line {number}, column {column}: {stray[0]!r} is not 0 or 1")
                if len(line) > MAX_GENOTYPE_BITS + 1 or characters > _MAX_FILE_CHARACTERS:
                    raise InputError(
                        f"{path}, line {number}: the limits are {MAX_GENOTYPE_BITS:,} bits a genotype and 4 GB a file"
                    )
                genotypes += [genotype] * bool(genotype)
                if len(genotypes) > most:
                    raise InputError(f"{path}, line {number}: more genotypes than the world's {most} squares")
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 text: save it with that encoding") from None
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(
            f"world.founders_file: cannot read {path}: {getattr(error, 'strerror', None) or error}"
        ) from None
    if not genotypes:
        raise InputError(f"{path} holds no genotypes")
    return genotypes


def founder_genotypes(settings: WorldSettings) -> list[str]:
    squares = settings.length**2
    if settings.founders_file:
        return read_genotypes(settings.founders_file, squares)
    return ["0"] * min(settings.founders or squares, squares)

"""The genotypes that a world starts with, or that an event introduces."""

import re

from geb.scenario import WorldSettings
from neurogeny.errors import InputError
from neurogeny.inputs import InputFile, read_lines

MAX_GENOTYPE_BITS = 10**8
_MAX_FILE_CHARACTERS = 2**32


def read_genotypes(path: InputFile, most: int) -> list[str]:
    """One genotype of 0s and 1s to a line, in a text file that may be gzipped. Blank lines are skipped."""
    genotypes: list[str] = []
    for number, line in enumerate(read_lines(path, _MAX_FILE_CHARACTERS, MAX_GENOTYPE_BITS), start=1):
        genotype = line.strip()
        if stray := re.search("[^01]", genotype):
            column = line.index(genotype) + stray.start() + 1
            raise InputError(f"{path}, line {number}, column {column}: {stray[0]!r} is not 0 or 1")
        genotypes += [genotype] * bool(genotype)
        if len(genotypes) > most:
            raise InputError(f"{path}, line {number}: more genotypes than the {most} squares that are open to them")
    if not genotypes:
        raise InputError(f"{path} holds no genotypes")
    return genotypes


def founder_genotypes(settings: WorldSettings, open_squares: int) -> list[str]:
    if settings.founders_file:
        try:
            return settings.founders_file.parsed(read_genotypes, open_squares)
        except InputError as error:
            raise InputError(f"world.founders_file: {error}") from None
    return ["0"] * min(settings.founders or open_squares, open_squares)

"""A genotype as a text file: comments after `#`, a development seed, and the grammar's own lines."""

import re
from collections.abc import Sequence
from pathlib import Path

from neurogeny.errors import InputError
from neurogeny.inputs import read_lines
from spider.grammars import Genotype, Grammar

_MOST_CHARACTERS, _LONGEST_LINE = 2**24, 2**20


def genotype_text(grammar: Grammar, genotype: Genotype, seed: int, comments: Sequence[str] = ()) -> str:
    lines = [*(f"# {' '.join(comment.split())}" for comment in comments), f"seed = {seed}", *grammar.write(genotype)]
    return "\n".join(lines) + "\n"


def read_genotype(grammar: Grammar, path: Path) -> tuple[Genotype, int | None]:
    """The genotype, and its seed if the file gives one."""
    parts, seed, hint = [], None, ""
    for number, line in enumerate(read_lines(path, _MOST_CHARACTERS, _LONGEST_LINE), start=1):
        text = line.partition("#")[0].strip()
        if exported := re.match(r"# The champion of .*, under (\S+)\.\s*$", line):
            hint = f" (it was evolved with brain.grammar = {exported[1]})"
        try:
            if text.lower().startswith("seed"):
                if seed is not None or not (given := re.fullmatch(r"seed\s*=\s*(\d{1,18})", text.lower())):
                    raise InputError("the seed is given once, like `seed = 7`")
                seed = int(given[1])
            elif text:
                parts.append(grammar.read(text))
        except InputError as error:
            raise InputError(f"{path}, line {number}: {error}{hint}") from None
    if not parts:
        raise InputError(f"{path} holds no genotype")
    try:
        grammar.check(parts)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    return tuple(parts), seed

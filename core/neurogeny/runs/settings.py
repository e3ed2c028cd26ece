"""The parts of a scenario that every simulator has, and plain words for what is wrong with one."""

import difflib
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError

from neurogeny.errors import suggestion

MAX_CLOCK = 10**11

InputFile = Annotated[Path, Field(strict=False)]
"""A file that a scenario names, under a key that ends in `_file`. It is copied into the run folder."""

ANY_CASE = BeforeValidator(lambda value: value.strip().lower() if isinstance(value, str) else value)
Name = Annotated[str, ANY_CASE]


class Section(BaseModel):
    """One table of a scenario file."""

    model_config = ConfigDict(
        extra="forbid", frozen=True, strict=True, allow_inf_nan=False, use_attribute_docstrings=True
    )


class Recording(Section):
    """The `[record]` table. Nothing in it changes what is simulated."""

    checkpoint_every: int | None = Field(default=None, ge=1)
    """Also save at every multiple of this step or generation. A run saves every few seconds anyway."""


class Scenario(Section):
    """Everything that decides a run."""

    simulator: str
    """`geb` or `spider`."""
    description: str = ""
    """One line on what the scenario is for."""
    seed: int | None = Field(default=None, ge=0, lt=2**63)
    """Decides every random draw. Left out, one is chosen and recorded."""
    dynamics_version: int = Field(default=2, ge=1)
    """The edition of the model's rules; by default the latest. A run and its forks keep theirs."""
    record: Recording = Recording()

    @property
    def stop_at(self) -> int | None:
        """Where a run stops unless its command says otherwise."""
        return None


def setting_keys(kind: type[BaseModel], prefix: str = "") -> Iterator[tuple[str, Any]]:
    """Every table's and setting's dotted key, with its pydantic field."""
    for name, field in kind.model_fields.items():
        yield prefix + name, field
        if isinstance(field.annotation, type) and issubclass(field.annotation, BaseModel):
            yield from setting_keys(field.annotation, f"{prefix}{name}.")


def first_problem(error: ValidationError, kind: type[BaseModel]) -> tuple[str, str]:
    """The key of the first wrong setting, and what is wrong with it."""
    problem = error.errors()[0]
    key = ".".join(part for part in problem["loc"] if isinstance(part, str))
    if problem["type"] == "extra_forbidden":
        keys = [known for known, _ in setting_keys(kind)]
        # A name that is in the wrong table, or in none, is matched by its last part.
        section, _, name = key.rpartition(".")
        by_name = {
            known.rpartition(".")[2]: known for known in sorted(keys, key=lambda known: known.startswith(section))
        }
        if near := difflib.get_close_matches(name, by_name, 1):
            return key, f"there is no such setting. Did you mean {by_name[near[0]]}?"
        return key, "there is no such setting." + suggestion(key, (k for k in keys if k.rpartition(".")[0] == section))
    if problem["type"] == "missing":
        return key, "it must be given"
    if problem["type"] == "value_error":
        return key, str(problem["ctx"]["error"])
    wanted = "should be a table" if problem["type"] == "model_type" else problem["msg"].removeprefix("Input ")
    return key, f"{wanted[0].lower()}{wanted[1:]}, not {repr(problem['input'])[:60]}"

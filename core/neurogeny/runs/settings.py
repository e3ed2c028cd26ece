"""The parts of a scenario that every simulator has."""

from pathlib import Path
from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field

InputFile = Annotated[Path, Field(strict=False)]
"""A file that a scenario names: relative to the scenario file, and copied into the run folder."""


class Section(BaseModel):
    """One table of a scenario file."""

    model_config = ConfigDict(
        extra="forbid", frozen=True, strict=True, allow_inf_nan=False, use_attribute_docstrings=True
    )


class Recording(Section):
    """The `[record]` table. Nothing in it changes what is simulated."""


class Scenario(Section):
    """Everything that decides a run."""

    simulator: str
    """`geb` or `spider`."""
    description: str = ""
    """One line on what the scenario is for."""
    seed: int | None = Field(None, ge=0, lt=2**63)
    """Decides every random draw. Left out, one is chosen and recorded."""
    record: Recording = Recording()

"""The parts of a scenario that every simulator has, and plain words for what is wrong with one."""

import re
from collections.abc import Iterator
from typing import Annotated, Any, ClassVar

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError, field_validator, model_validator

from neurogeny.errors import nearest, suggestion
from neurogeny.inputs import InputFile as InputFile
from neurogeny.values import SEEDS, as_seed, plain

MAX_CLOCK = 10**11

ANY_CASE = BeforeValidator(lambda value: value.strip().lower() if isinstance(value, str) else value)
Name = Annotated[str, ANY_CASE]


class SettingsTable(BaseModel):
    """One table of a scenario file."""

    model_config = ConfigDict(
        extra="forbid",
        frozen=True,
        strict=True,
        allow_inf_nan=False,
        ser_json_inf_nan="constants",
        use_attribute_docstrings=True,
    )

    @model_validator(mode="before")
    @classmethod
    def _take_any_numbers(cls, table: Any) -> Any:
        return plain(table)


class Recording(SettingsTable):
    """The `[record]` table. Nothing in it changes what is simulated."""

    checkpoint_every: int | None = Field(default=None, ge=1)
    """Also save at every multiple of this step or generation. A run saves every few seconds anyway."""


class Scenario(SettingsTable):
    """Everything that decides a run."""

    simulator: str
    """The command that the scenario is for."""
    description: str = ""
    """One line on what the scenario is for."""
    seed: int | None = Field(default=None, ge=0, lt=SEEDS)
    """Decides every random draw. Left out, one is chosen and recorded. From 2**63 up it is hashed to less."""
    dynamics_version: int
    """Each simulator gives its latest as the default."""
    defaults: dict[str, dict[str, Any]] = Field(default={})
    """For each plugin, the defaults to use in place of its own. A run fills this in, so that they never change."""
    record: Recording = Recording()

    founding_keys: ClassVar[tuple[str, ...]] = ()
    """The settings that decide only the founders, and that a fork therefore cannot change."""
    file_keys: ClassVar[re.Pattern[str]] = re.compile(".*_file")
    """Those that name files. In a list of tables, a key follows the list's own."""
    plugin_tables: ClassVar[tuple[tuple[str, str], ...]] = ()
    """Each setting that lists plugins, with the table in which each of those has its settings."""

    @field_validator("seed", mode="before")
    @classmethod
    def _shorten_seed(cls, seed: Any) -> Any:
        return as_seed(seed) if isinstance(seed, int) and seed >= SEEDS else seed

    @property
    def stop_at(self) -> int | None:
        """Where a run stops unless its command says otherwise."""
        return None


def defaults_key(plugin: str) -> str:
    """A plugin's table under `defaults`. A dot in its name would start another."""
    return plugin.replace(".", "-")


def setting_keys(kind: type[BaseModel], prefix: str = "") -> Iterator[tuple[str, Any]]:
    """Every table's and setting's dotted key, with its pydantic field."""
    for name, field in kind.model_fields.items():
        yield prefix + name, field
        if isinstance(field.annotation, type) and issubclass(field.annotation, BaseModel):
            yield from setting_keys(field.annotation, f"{prefix}{name}.")


def _hint(key: str, value: Any, kind: type[BaseModel]) -> str:
    """A guess from another table has to be a closer one, since short names are often alike by chance."""
    section, _, name = key.rpartition(".")
    fields = {known: field.annotation for known, field in setting_keys(kind)}
    if isinstance(value, dict):
        fields = {known: one for known, one in fields.items() if one not in (str, int, float, bool, int | None)}
    own = [known.rpartition(".")[2] for known in fields if known.rpartition(".")[0] == section]
    others = {known.rpartition(".")[2]: known for known in fields if known.rpartition(".")[0] != section}
    if same := [known for known in fields if known.rpartition(".")[2] == name]:
        return f" Did you mean {same[0]}?"
    if longer := [known for known in fields if len(name) > 3 and name in known.rpartition(".")[2]]:
        return f" Did you mean {' or '.join(longer)}?"
    if near := nearest(name, own):
        return f" Did you mean {key.removesuffix(name)}{near}?"
    if near := nearest(name, others, 0.8):
        return f" Did you mean {others[near]}?"
    return suggestion("", own)


def first_problem(error: ValidationError, kind: type[BaseModel]) -> tuple[str, str]:
    """The key of the first wrong setting, and what is wrong with it."""
    # A misspelt key is also a missing one.
    problem = min(error.errors(), key=lambda problem: problem["type"] == "missing")
    key = ".".join(part for part in problem["loc"] if isinstance(part, str))
    if problem["type"] == "extra_forbidden":
        noun = "table" if isinstance(problem["input"], dict) else "setting"
        return key, f"there is no such {noun}.{_hint(key, problem['input'], kind)}"
    if problem["type"] == "missing":
        return key, "it must be given"
    if problem["type"] == "value_error":
        return key, str(problem["ctx"]["error"])
    if problem["type"] == "list_type" and isinstance(problem["input"], dict):
        return key, f"should be a list. For a list of tables, write each as [[{key}]]"
    if problem["type"] in ("too_short", "too_long"):
        return key, problem["msg"].replace(" after validation", "").lower()
    wanted = "should be a table" if problem["type"] == "model_type" else problem["msg"].removeprefix("Input ")
    return key, f"{wanted[0].lower()}{wanted[1:]}, not {repr(problem['input'])[:60]}"

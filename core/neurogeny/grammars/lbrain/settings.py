"""The choices that the L-brain paper leaves open, and those that it makes."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from neurogeny.runs.settings import ANY_CASE, SettingsTable

MAX_RULES = MAX_TOKENS = 1000
Chance = Annotated[float, Field(ge=0, le=1)]
Part = Annotated[Literal["position-tokens", "want-matching", "delay", "sigmoid", "oscillating", "constant"], ANY_CASE]


class LBrainSettings(SettingsTable):
    rules: int = Field(default=30, ge=1, le=MAX_RULES)
    """Rules in a random genotype."""
    tokens: int = Field(default=40, ge=0, le=MAX_TOKENS)
    """Tokens in a random rule's condition."""
    delay_types: int = Field(default=3, ge=0, le=50)
    """Cell types that become delay neurons. Types are numbered from 0, in the order of these four settings."""
    sigmoid_types: int = Field(default=3, ge=0, le=50)
    """Cell types that become sigmoid neurons."""
    oscillating_types: int = Field(default=3, ge=0, le=50)
    """Cell types that become oscillating neurons."""
    constant_types: int = Field(default=0, ge=0, le=50)
    """Cell types that become constant neurons."""
    token_classes: list[Chance] = Field(default=[0.35, 0.45, 0.05, 0.15], min_length=4, max_length=4)
    """How often a random token is an operator, a constant, a program counter token or a special one."""
    constant_range: float = Field(default=4.0, gt=0, le=1e6)
    """Random float constants are uniform between this and its negative."""
    reach: float = Field(default=7.0, gt=0, le=100)
    """The longest axon, in the spacing of the full lattice of cells."""
    least_happiness: int = Field(default=1, ge=0, le=2)
    """The happy factor that a synapse needs."""
    mutation_rate: Chance = 0.05
    """Each rule's chance of one change in a child."""
    add_rule_rate: Chance = 0.0
    """A child's chance of gaining a random rule."""
    delete_rule_rate: Chance = 0.0
    """A child's chance of losing a rule."""
    clone_rule_rate: Chance = 0.0
    """A child's chance of gaining a copy of one of its rules."""
    knocked_out: list[Part] = Field(default=[])
    """Parts to do without: `position-tokens` give 0; without `want-matching` the nearest axon wins, whatever
    `least_happiness` is; and with `delay`, `sigmoid`, `oscillating` or `constant`, such neurons are never made."""

    @property
    def type_counts(self) -> tuple[int, int, int, int]:
        return self.delay_types, self.sigmoid_types, self.oscillating_types, self.constant_types

    @model_validator(mode="after")
    def _is_possible(self) -> Self:
        if not sum(self.type_counts) or not sum(self.token_classes):
            raise ValueError("there must be at least one cell type and one class of token")
        return self

"""The settings of a spider scenario. Their defaults are the paper's Go Far experiment, in the batched engine."""

import math
from typing import Annotated, Literal, Self

from pydantic import ConfigDict, Field, model_validator

from neurogeny.grammars.lbrain.settings import Chance, LBrainSettings
from neurogeny.neurons.levels import NOISE
from neurogeny.runs.settings import ANY_CASE, MAX_CLOCK, InputFile, Name, Recording, Scenario, SettingsTable
from spider.body import CONTROL_RATE
from spider.engines.stability import MOST_RATE, Physics

DYNAMICS_VERSION = 2
MOST_SPIDERS = 100_000
_MOST_TOGETHER = 500
_MOST_TOKENS = 2 * 10**8


class TaskSettings(SettingsTable):
    """The `[task]` table also takes the task's own parameters."""

    model_config = ConfigDict(extra="allow")

    name: Name = "go-far"
    """An installed task."""


class ArenaSettings(SettingsTable):
    engine: Annotated[Literal["batched", "pybullet"], ANY_CASE] = "batched"
    """`batched` or `pybullet`. A task with scenery, and `together`, get PyBullet whatever this says."""
    together: bool = False
    """Each deme shares one arena, and its spiders collide."""
    steps: int = Field(default=2000, ge=1, le=100_000)
    """Control steps in a trial, 60 to a second."""
    rate: int = Field(default=120, ge=120, le=MOST_RATE, multiple_of=CONTROL_RATE)
    """Physics steps in a second, a multiple of 60. Gaits that evolve at 60 exploit the step, so that is refused."""
    gravity: float = Field(default=10.0, ge=0, le=50)
    """In metres a second squared."""
    friction: float = Field(default=0.5, ge=0, le=2)
    """Between a spider and the ground."""


class BodySettings(SettingsTable):
    stiffness: float = Field(default=60.0, ge=0, le=2000)
    """Each joint's torque is this times its distance from its target, less damping times its speed."""
    damping: float = Field(default=2.5, ge=0.1, le=50)
    """See `stiffness`. A spring that could explode in this arena is refused."""
    hip_swing: float = Field(default=math.pi / 8, ge=0, le=0.7)
    """How far a hip swings each way, in radians."""
    full_speed: float = Field(default=2.0, gt=0, le=100)
    """The speed, in metres a second, at which a velocity sense reads 1."""
    rate_gain: float = Field(default=20.0, ge=0, le=1000)
    """The three rate senses read a step's change times this."""
    cut_senses: list[str] = Field(default=[])
    """Senses that always read 0, such as `xFront`."""


class BrainSettings(LBrainSettings):
    grammar: Annotated[Literal["l-brain", "geb"], ANY_CASE] = "l-brain"
    """`l-brain`, which the settings above are for, or `geb`, which those below are for."""
    genotype_bits: int = Field(default=500, ge=1, le=100_000)
    """The length of a random genotype."""
    mutations: int = Field(default=2, ge=0, le=1000)
    """Bits flipped in each child, which also gains or loses one."""
    max_neurons: int = Field(default=32, ge=3, le=512)
    """A brain grows to this before its trial."""
    overlapping_rules: bool = True
    """Whether two kept rules may share bits."""
    noise: float = Field(default=NOISE, ge=0, le=2)
    """Each neuron's noise is uniform between this and its negative."""


class EvolutionSettings(SettingsTable):
    demes: int = Field(default=16, ge=1, le=MOST_SPIDERS)
    """Local populations. With 1 there is no population structure."""
    deme_size: int = Field(default=50, ge=1, le=MOST_SPIDERS)
    """Spiders in each."""
    migration: Chance = 0.01
    """Each child's chance of changing places with one in another deme."""
    crossover: Chance = 0.0
    """Each child's chance of having two parents."""
    founders_file: InputFile | None = None
    """A genotype, as `spider export RUN champion` writes it, that every founder has in place of a random one."""

    @property
    def population(self) -> int:
        return self.demes * self.deme_size


class SpiderRecording(Recording):
    rescore_every: int | None = Field(default=None, ge=0)
    """Generations between scorings of the champion in PyBullet. Left out, it suits the population; 0 is never."""


class SpiderScenario(Scenario):
    simulator: Literal["spider"] = "spider"
    """The command that the scenario is for."""
    dynamics_version: int = Field(default=DYNAMICS_VERSION, ge=1)
    """The edition of the model's rules; by default the latest. A run and its forks keep theirs."""
    generations: int = Field(default=1000, ge=0, le=MAX_CLOCK)
    """The generation to stop at, unless `--generations` says otherwise."""
    task: TaskSettings = TaskSettings()
    arena: ArenaSettings = ArenaSettings()
    body: BodySettings = BodySettings()
    brain: BrainSettings = BrainSettings()
    evolution: EvolutionSettings = EvolutionSettings()
    record: SpiderRecording = SpiderRecording()

    founding_keys = "evolution.founders_file", "brain.rules", "brain.genotype_bits"

    @property
    def stop_at(self) -> int:
        return self.generations

    @property
    def isolates_task(self) -> bool:
        """Whether what a task writes to its arguments is kept out of the run. In dynamics version 1 it was not."""
        return self.dynamics_version > 1

    @property
    def physics(self) -> Physics:
        body, arena = self.body, self.arena
        return Physics(
            body.stiffness, body.damping, body.hip_swing, arena.rate, arena.gravity, arena.friction, arena.steps
        )

    @model_validator(mode="after")
    def _is_stable(self) -> Self:
        body, arena, step = self.body, self.arena, 1 / self.arena.rate
        if self.dynamics_version == 1 and 70 * step * (body.damping + body.stiffness * step / 2) <= 2:
            return self  # Version 1 asked no more than this, and its runs must still open.
        if (physics := self.physics).fault:
            remedy = " or ".join(physics.remedies()) or "a weaker spring"
            raise ValueError(
                f"{physics.fault} at an arena.rate of {arena.rate}, so spiders could explode: try {remedy}"
            )
        return self

    @model_validator(mode="after")
    def _is_feasible(self) -> Self:
        evolution = self.evolution
        if evolution.population > MOST_SPIDERS:
            raise ValueError(f"evolution.demes times evolution.deme_size is past the limit of {MOST_SPIDERS:,} spiders")
        if evolution.population * self.brain.rules * self.brain.tokens > _MOST_TOKENS:
            raise ValueError(f"spiders times brain.rules times brain.tokens is past the limit of {_MOST_TOKENS:,}")
        if self.arena.together and evolution.deme_size > _MOST_TOGETHER:
            raise ValueError(f"with arena.together, evolution.deme_size is limited to {_MOST_TOGETHER}")
        return self

"""The settings of a spider scenario. Their defaults are the paper's Go Far experiment, in the batched engine."""

import math
from typing import Annotated, Any, Literal, Self

from pydantic import ConfigDict, Field, model_validator

from neurogeny.grammars.lbrain.settings import Chance, LBrainSettings
from neurogeny.neurons.levels import NOISE
from neurogeny.runs.settings import ANY_CASE, MAX_CLOCK, InputFile, Name, Recording, Scenario, SettingsTable
from spider.body import CONTROL_RATE, HEXAPOD, KNEE, LIFT, Body, even_bearings
from spider.engines.stability import MOST_RATE, Physics, inertia_ratios

DYNAMICS_VERSION = 2
MOST_SPIDERS = 100_000
_MOST_TOGETHER = 500
_MOST_TOKENS = 2 * 10**8
_PAPERS_TASKS = "go-far", "go-north"
_Mass = Annotated[float, Field(ge=0.05, le=50)]
_Length = Annotated[float, Field(ge=0.1, le=2)]
_Range = Annotated[list[Annotated[float, Field(ge=-0.75, le=0.75)]], Field(min_length=2, max_length=2)]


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
    legs: int = Field(default=6, ge=3, le=12)
    """They are evenly spaced, unless `bearings` are given."""
    bearings: list[Annotated[float, Field(gt=-180, le=180)]] = Field(default=[], max_length=12)
    """Each leg's direction, in degrees from the front toward the right."""
    head_mass: _Mass = HEXAPOD.head.mass
    """In kilograms."""
    head_radius: _Length = HEXAPOD.head.radius
    """In metres. The hips are on its rim."""
    thigh_mass: _Mass = HEXAPOD.thigh.mass
    """In kilograms."""
    thigh_length: _Length = HEXAPOD.thigh.length
    """From hip to knee."""
    shin_mass: _Mass = HEXAPOD.shin.mass
    """In kilograms."""
    shin_length: _Length = HEXAPOD.shin.length
    """From knee to foot."""
    lift_range: _Range = Field(default=list(HEXAPOD.ranges[LIFT]))
    """How far a thigh turns up (negative) and down from level, in radians."""
    knee_range: _Range = Field(default=list(HEXAPOD.ranges[KNEE]))
    """How far a shin turns out (negative) and in from square, in radians."""
    torque_limit: float | None = Field(default=None, gt=0, le=1000)
    """The most that a joint's spring gives, in newton metres. Left out, there is no limit."""
    stiffness: float = Field(default=60.0, ge=0, le=2000)
    """Each joint's torque is this times its distance from its target, less damping times its speed."""
    damping: float = Field(default=2.5, ge=0.1, le=50)
    """See `stiffness`. A lighter body has the defaults weakened if it must. Other unstable springs are refused."""
    hip_swing: float = Field(default=math.pi / 8, ge=0, le=0.7)
    """How far a hip swings each way, in radians."""
    full_speed: float = Field(default=2.0, gt=0, le=100)
    """The speed, in metres a second, at which a velocity sense reads 1."""
    rate_gain: float = Field(default=20.0, ge=0, le=1000)
    """The three rate senses read a step's change times this."""
    cut_senses: list[str] = Field(default=[])
    """Senses that always read 0, such as `xFront`."""

    @property
    def shape(self) -> Body:
        return Body(
            degrees=tuple(self.bearings) or even_bearings(self.legs),
            head=HEXAPOD.head._replace(radius=self.head_radius, mass=self.head_mass),
            thigh=HEXAPOD.thigh._replace(length=self.thigh_length, mass=self.thigh_mass),
            shin=HEXAPOD.shin._replace(length=self.shin_length, mass=self.shin_mass),
            ranges=tuple(map(tuple, (self.lift_range, (-self.hip_swing, self.hip_swing), self.knee_range))),  # type: ignore[arg-type]
            torque_limit=self.torque_limit or math.inf,
        )

    @model_validator(mode="after")
    def _can_stand(self) -> Self:
        if self.bearings and "legs" not in self.model_fields_set:
            self.__dict__["legs"] = len(self.bearings)
        around = sorted((shape := self.shape).degrees)
        gaps = [later - earlier for earlier, later in zip(around, [*around[1:], around[0] + 360], strict=True)]
        if len(around) != self.legs:
            raise ValueError(f"body.bearings has {len(around)} legs, and body.legs is {self.legs}")
        if max(gaps) >= 180:
            raise ValueError(f"body.bearings leave a gap of {max(gaps):g} degrees, so it would fall over")
        if min(gaps) < 5:
            raise ValueError("body.bearings has two legs within 5 degrees of each other")
        if shape.steadiness < 0.15:
            raise ValueError("body.bearings and the legs' lengths give it too narrow a stance, so it would fall over")
        for name in "lift_range", "knee_range":
            if not getattr(self, name)[0] <= 0 <= getattr(self, name)[1]:
                raise ValueError(f"body.{name} must run from 0 or less to 0 or more, since a spider starts at 0")
        if shape.head.radius + shape.head.length / 2 >= shape.standing_height:
            raise ValueError("body.shin_length is too short for body.head_radius: the head would be in the ground")
        return self

    def with_default_spring_to_suit(self) -> Self:
        lightest, single = inertia_ratios(self.shape)
        share, defaults = min(1, lightest, single / 0.6), BodySettings()
        names = [name for name in ("stiffness", "damping") if getattr(self, name) == getattr(defaults, name)]
        return self.model_copy(update={one: max(int(100 * share * getattr(self, one)) / 100, 0.1) for one in names})


class BrainSettings(LBrainSettings):
    grammar: Name = "l-brain"
    """`l-brain`, which the settings above are for; `geb`, which those below are for; `sine`, `direct` or a plugin."""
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
    selection: Name | None = None
    """`proportional`, `tournament`, `cma-es`, `map-elites` or a plugin. Left out, the paper's two tasks have the
    first, and any other task the second, which needs only the order of the scores."""
    elites: int = Field(default=0, ge=0, le=MOST_SPIDERS)
    """The best of each deme that pass on unchanged, with the same brain. For the first two selections."""
    trials: int = Field(default=1, ge=1, le=100)
    """A score is the mean of this many, each with its own heading and development seed."""
    founders_file: InputFile | None = None
    """A genotype, as `spider export RUN champion` writes it, that every founder has in place of a random one."""

    @property
    def population(self) -> int:
        return self.demes * self.deme_size


class SpiderRecording(Recording):
    champion_every: int | None = Field(default=None, ge=1)
    """Generations between choices of a champion by fresh trials. Left out, it suits the population."""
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
    grammars: dict[str, dict[str, Any]] = Field(default={})
    """A table of parameters for each grammar that has any, such as `[grammars.direct]`."""
    selections: dict[str, dict[str, Any]] = Field(default={})
    """The same for selections, such as `[selections.tournament]`."""

    founding_keys = "evolution.founders_file", "brain.rules", "brain.genotype_bits"

    @property
    def stop_at(self) -> int:
        return self.generations

    @property
    def selection(self) -> str:
        is_papers = self.task.name in _PAPERS_TASKS or self.dynamics_version == 1
        return self.evolution.selection or ("proportional" if is_papers else "tournament")

    @property
    def isolates_task(self) -> bool:
        """Whether what a task writes to its arguments is kept out of the run. In dynamics version 1 it was not."""
        return self.dynamics_version > 1

    @property
    def physics(self) -> Physics:
        body, arena = self.body, self.arena
        return Physics(body.stiffness, body.damping, body.shape, arena.rate, arena.gravity, arena.friction, arena.steps)

    @model_validator(mode="after")
    def _is_stable(self) -> Self:
        body, arena, step = self.body, self.arena, 1 / self.arena.rate
        is_old = self.dynamics_version == 1 and inertia_ratios(body.shape) == (1, 1)
        if is_old and 70 * step * (body.damping + body.stiffness * step / 2) <= 2:
            return self  # Version 1 asked no more than this, and its runs must still open.
        if self.physics.fault:
            self.__dict__["body"] = body.with_default_spring_to_suit()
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
        if evolution.elites >= evolution.deme_size:
            raise ValueError("evolution.elites must be fewer than evolution.deme_size")
        if self.arena.together and evolution.deme_size > _MOST_TOGETHER:
            raise ValueError(f"with arena.together, evolution.deme_size is limited to {_MOST_TOGETHER}")
        return self

"""The settings of a Geb scenario. Their defaults are the world of the 1998 paper."""

import re
from typing import Annotated, Any, Literal

from pydantic import Field

from neurogeny.neurons.levels import NOISE, THRESHOLD
from neurogeny.runs.settings import MAX_CLOCK, InputFile, Name, Recording, Scenario, SettingsTable

DYNAMICS_VERSION = 2
PAPER_ACTIONS = ["reproduce", "fight", "turn-anticlockwise", "turn-clockwise", "move"]
_MOST_SQUARES = 1000**2
_RULE = r"^(any|[01]+) -> (none|[01]+), (none|[01]+), [01]{6}$"


class WorldSettings(SettingsTable):
    length: int = Field(default=20, ge=5, le=1000)
    """Squares along each side of the torus."""
    founders: int | None = Field(default=None, ge=1, le=_MOST_SQUARES)
    """Organisms of genotype `0` at the start, in the first open squares. Left out or too many, each has one."""
    founders_file: InputFile | None = None
    """A file of genotypes, one to a line, that replaces those founders."""
    sensing_radius: int = Field(default=2, ge=0, le=30)
    """How many columns and rows away an organism senses. In a small world it shrinks until no square counts twice."""
    sensing_gain: float = Field(default=4.0, ge=0, le=1000)
    """A matching output adds this, times its level, over its distance in squares."""
    nearest_distance: float = Field(default=1 / 64, ge=1 / 1024, le=30)
    """Neighbours that are nearer than this, in squares, are sensed as if they were this far."""
    population_floor: int = Field(default=0, ge=0, le=_MOST_SQUARES)
    """At or below this population, no action kills. Processes and events still do."""
    idle_drive: float = Field(default=THRESHOLD, ge=0, le=1)
    """An action with no matching output has a random drive below this."""
    actions: list[Name] = Field(default=PAPER_ACTIONS, max_length=16)
    """The actions that organisms have, in the order in which they take effect."""
    processes: list[Name] = Field(default=[], max_length=16)
    """The laws that apply to every organism or square, in order. With the actions, there may be 16."""
    senses: list[Name] = Field(default=[], max_length=16)
    """What input neurons can sense besides their neighbours."""
    map: InputFile | None = None
    """A file with a row of squares to a line: `.` is open and `#` is a wall."""
    amounts: dict[str, InputFile] = Field(default={})
    """For a quantity, a file with a row of its starting amounts to a line."""


class BrainSettings(SettingsTable):
    max_neurons: int = Field(default=20, ge=3, le=512)
    """Development stops for good at this many neurons."""
    max_passes: int = Field(default=99, ge=0, le=1000)
    """Development stops for good after this many passes, one in each turn."""
    overlapping_rules: bool = True
    """Whether two kept rules may share bits of the genotype."""
    noise: float = Field(default=NOISE, ge=0, le=2)
    """Each neuron's noise is uniform between this and its negative."""
    veto_threshold: float = Field(default=THRESHOLD, ge=0, le=2)
    """A neuron vetoes those that it inhibits when its excitation reaches this."""
    priming_updates: int = Field(default=2, ge=0, le=100)
    """Updates of a newborn's undeveloped brain."""
    knocked_out_rules: list[Annotated[str, Field(pattern=_RULE)]] = Field(default=[], max_length=1000)
    """Rules, written like `01 -> 100, none, 001100`, that leave their nodes as they are."""
    knocked_out_neurons: list[Annotated[str, Field(pattern=r"^[iho][01]+$")]] = Field(default=[], max_length=1000)
    """Neurons, written as role and label like `o100`, that give no output and no veto."""


class BreedingSettings(SettingsTable):
    parents: int = Field(default=2, ge=1, le=2)
    """With 1, a child needs no mate, and has only the genotype of the one that acted."""
    crossover_offset: int = Field(default=1, ge=0, le=1000)
    """The second parent is cut this many bits before or after the first, which is how genotypes change length.
    With 0, a child is as long as one of its parents."""
    mutations: int = Field(default=1, ge=0, le=1000)
    """Random bits flipped in each child."""


class GebRecording(Recording):
    sample_every: int = Field(default=100, ge=1)
    """Steps between rows of the series."""
    snapshot_every: int = Field(default=1000, ge=1)
    """Steps between censuses, for species, ecology and evolutionary activity."""
    shadow: bool = True
    """Run the neutral shadow population, against which activity is normalised."""
    shadow_seed: int = Field(default=0, ge=0, lt=2**63)
    """Another value gives an independent shadow of the same world."""
    frozen_after: int = Field(default=10_000, ge=1)
    """A world with no birth for this many steps is reported as frozen."""
    measures: list[Name] = Field(default=[], max_length=100)
    """The plugins that add columns to the series."""


class GebScenario(Scenario):
    simulator: Literal["geb"] = "geb"
    """The command that the scenario is for."""
    dynamics_version: int = Field(default=DYNAMICS_VERSION, ge=1)
    """The edition of the model's rules; by default the latest. A run and its forks keep theirs."""
    steps: int | None = Field(default=None, ge=0, le=MAX_CLOCK)
    """The step to stop at, unless `--steps` says otherwise. Left out, a run goes on until it is stopped."""
    world: WorldSettings = WorldSettings()
    brain: BrainSettings = BrainSettings()
    breeding: BreedingSettings = BreedingSettings()
    actions: dict[str, dict[str, Any]] = Field(default={})
    """For each action, a table of its `prefix`, `threshold` and own parameters."""
    processes: dict[str, dict[str, Any]] = Field(default={})
    """For each process, a table of its parameters."""
    senses: dict[str, dict[str, Any]] = Field(default={})
    """For each sense, a table of its `prefix`, `gain` and own parameters."""
    measures: dict[str, dict[str, Any]] = Field(default={})
    """For each measure, a table of its parameters."""
    events: list[dict[str, Any]] = Field(default=[], max_length=1000)
    """What is done to the world, and when."""
    record: GebRecording = GebRecording()

    founding_keys = "world.founders", "world.founders_file"
    file_keys = re.compile(r"(events\.)?(.*_file|world\.map|world\.amounts\..+)|events\.file")
    plugin_tables = (
        ("world.actions", "actions"),
        ("world.processes", "processes"),
        ("world.senses", "senses"),
        ("record.measures", "measures"),
    )

    @property
    def stop_at(self) -> int | None:
        return self.steps

"""The structs that hold a world. All but plugins' amounts are integers, so every processor gives the same run."""

import numpy as np

from neurogeny.compiled.memory import Allocator
from neurogeny.compiled.structs import (
    Array,
    Constant,
    Element,
    FixedFloat,
    Float64,
    Int8,
    Int16,
    Int32,
    Int64,
    Rows,
    Struct,
    UInt16,
)
from neurogeny.grammars.bitstring.breeding import Pool
from neurogeny.grammars.bitstring.decoding import Decoder
from neurogeny.neurons.veto import Neurons

SQUARE_BITS = 10
SQUARE = 1 << SQUARE_BITS
"""A square's side, in the units of a position."""
FULL_TURN = 6144
"""In the units of a heading. Heading 0 points to -y, and headings grow clockwise."""
SINE_BITS = 14
MAX_ACTIONS = 16
"""With processes, since each of either has a drive's lane, a bit of a mask and a share of the ids."""
NOBODY = -1
ALONE = -2
"""In place of a mate."""

CHANNEL_SYMBOLS = 3
CHANNELS = 2 ** (CHANNEL_SYMBOLS + 1)
"""Each label of up to three symbols has a channel, from 1 to 15, that sums the outputs whose labels start with it."""
SHORT_SYMBOLS = 5
PLACES = CHANNELS
PLANES = CHANNELS + 1

KILL, BIRTH, REPLACEMENT, DEATH, ARRIVAL = range(5)
"""What can happen in a step. A death is by a process or from outside, and an arrival is from outside."""
LISTENING, LONE_REPLACEMENT, ADDED = 3, 4, 5
"""What a snapshot counts, after kills and the births and replacements that have two parents."""
INTERACTIONS = 6

ORDER_STREAM, TURN_STREAM, SHADOW_STREAM, SQUARE_STREAM, CHANGE_STREAM = range(5)
SENSE_DRAW, NOISE_DRAW, IDLE_DRAW, FIRST_PLUGIN_DRAW = -2, 0, 1, 2


class OrganismState(Element):
    """One for each square, row by row. In an empty square only `genotype` counts: it is a free row of the pool."""

    x: Int32
    y: Int32
    heading: Int16
    passes: Int16
    fired: UInt16
    """A bit for each action whose drive passed its threshold in the latest turn."""
    genotype: Int64
    entry: Int64
    """The address of its rules in the brain cache, or 0 until its first turn."""
    stage: Int64
    """The address of its brain, as far as that has developed."""
    id: Int64
    """(step * squares + the parent's rank in that step) * MAX_ACTIONS + the action that bred it."""
    actor_parent: Int64
    mate_parent: Int64


class Event(Element):
    """A birth or a death. `other` is the dead or the mate, and `square` is where the dead or the child was."""

    kind: Int8
    parents: Int8
    """How many gave the child its genotype: the actor, and if two, the mate."""
    plugin: Int16
    rank: Int32
    square: Int32
    actor: Int64
    other: Int64
    child: Int64


class PluginState(Element):
    """An action, a process or a sense."""

    function: Int64
    name: Int64
    prefix: Int64
    """First symbol lowest."""
    symbols: Int32
    reach: Int32
    gain: Float64


class QuantityState(Element):
    """Something that a plugin keeps for each organism or square."""

    name: Int64
    start: Float64
    each_step: Int64
    plugin: Int32
    on_organisms: Int16
    channels: Int32


class Neighbourhood(Struct):
    """The squares that an organism senses, as patches of two runs of eight squares."""

    patches: Constant
    radius: Constant
    wraps: Constant
    """The world is so small that the shortest way to a neighbour may be round the other side."""
    strength: FixedFloat
    nearest_squared: Constant
    runs: Rows[np.int32]
    """For each row of the world, where the runs start in `planes` if the neighbourhood starts in column 0."""
    corners: Array[np.int16]
    """For each lane, the x and y of its square from the organism's. Those that are not counted may overflow."""
    counted: Array[np.uint16]
    """A mask for each patch. With walls, each square has masks of its own."""
    masks_in_a_square: Constant
    """`patches`, or 0 if all squares share one set."""


class GrowthSettings(Struct):
    """The settings that decide what brain a rule set grows, and how it is wired."""

    listed_rules: Constant
    """Organisms carry lists of kept rules in place of genotypes. Such a world is only for experiments."""
    max_neurons: Constant
    max_passes: Constant
    action_count: Constant
    first_square_process: Constant
    first_sense: Constant
    plugin_count: Constant
    plugins: Array[PluginState]
    """The actions, the organisms' processes, the squares' processes and the senses."""
    knock_outs: Constant
    knocked_out: Array[np.int64]
    """Hashes of rules, and of neurons' roles with their labels."""


class BrainCache(Struct):
    """Each rule set's developed stages, shared by all that have it. It is emptied and refilled when full."""

    growth: GrowthSettings
    decoder: Decoder
    allocator: Allocator
    text: Array[np.int64]
    text_room: Constant
    table: Array[np.int64]
    table_mask: Constant
    wirings: Array[np.int64]
    """By its label's head, the two words of each `LabelWiring` of up to `SHORT_SYMBOLS`, or 0 until it is needed."""
    axiom: int
    vacancies: int
    """Entries that the table can still take."""
    reserve: Constant
    """Bytes that a new entry may need."""


class WorldState(Struct):
    length: Constant
    squares: Constant
    seed: Constant
    dynamics_version: Constant
    blocks: Constant
    """Blocks of neurons that an organism has room for."""
    population_floor: Constant
    priming_updates: Constant
    idle_drive: Constant
    parents: Constant
    stock: Constant
    """With listed rules: rows after the pool's spare, one of which each child copies. With none, it copies a parent."""
    processes: Constant
    """A bit for each plugin that is an organisms' process."""
    events_in_a_turn: Constant
    events_on_squares: Constant
    """The most that the squares' processes can add to a step."""
    neighbourhood: Neighbourhood
    growth: GrowthSettings
    sines: Array[np.int16]
    has_walls: Constant
    clearance: Array[np.uint8]
    """For each square, no wall is fewer than this many columns and rows away. A wall has 0."""

    step: int
    population: int
    births: int
    kills: int
    turns: int
    last_birth: int
    deaths: Array[np.int64]
    """By each plugin, since this state was made."""

    organisms: Array[OrganismState]
    outputs: Rows[np.int16]
    vetoes: Rows[np.uint32]
    drives: Rows[np.int16]
    pool: Pool

    planes: Array[np.int32]
    """What organisms show their neighbours, by row, plane and column. A row's first columns are repeated at its end."""
    plane_stride: Constant
    row_starts: Array[np.int32]
    """Where each row starts in `planes`, from `radius` rows above the first to as many below the last."""

    order: Array[np.int32]
    """This step's squares by rank, or NOBODY for one that has died."""
    ranks: Array[np.int32]
    ranked: int
    """How many are in `order`."""
    order_step: int
    squares_step: int
    """The latest step whose squares' processes have run."""

    thresholds: Array[np.int32]
    parameters: Rows[np.float64]
    quantity_count: Constant
    quantities: Array[QuantityState]
    amounts: Rows[np.float64]

    interactions: Array[np.int64]
    """Counts by kind since the last snapshot."""


class ScheduledTurn(Element):
    """A turn, which must wait until the strip `partner` has got past the rank `after`."""

    rank: Int32
    after: Int32
    partner: Int32


class Strip(Struct):
    """The rows whose turns one thread takes, when several share a world."""

    number: Constant
    first_square: Constant
    end_square: Constant
    progress: Rows[np.int64]
    """For each strip, a rank below which it has taken all of its turns."""
    seen_progress: Array[np.int64]
    starts: Array[np.int32]
    """This step's squares by rank, before anyone has moved."""
    tiles: Array[np.int16]
    """For each square near one of its borders, on either side, the number of its tile; else 0."""
    beside: Rows[np.int16]
    """For each tile, those on either side of it, and the strip that it belongs to."""
    latest: Array[np.int32]
    """For each tile, the rank of the neighbouring strip's last turn there, while the schedule is being made."""
    schedule: Array[ScheduledTurn]
    count: int


class EventLog(Struct):
    """The births and deaths of one step, or of one thread's share of it."""

    events: Array[Event]
    count: int
    room: Constant
    population_change: int
    """Births less kills, not yet added to the world's population. Other deaths are taken off at the step's end."""


class TurnState(Struct):
    """The turn that is being taken. A plugin is given this, and sees it as a `Turn`."""

    world: WorldState
    log: EventLog
    rank: int
    key: int
    """Of its random draws."""
    actor: int
    """The square of the organism whose turn it is, or NOBODY if it has died or this is a square's process."""
    plugin: int
    """The one that is running, or NOBODY."""
    column: int
    row: int
    """Where the actor stood when that plugin began."""
    draws: int
    mate: int
    """The square of the mate that the plugin has asked for, or ALONE, or NOBODY."""
    mate_id: int
    child_column: int
    child_row: int
    population_floor: int
    """Threads cannot know the population in mid-step, so they ignore the floor, and it is checked afterwards."""
    sensed: float
    """What a sense gave."""


class ThreadState(Struct):
    """What one thread needs to take turns."""

    world: WorldState
    cache: BrainCache
    turn: TurnState
    sensing_turn: TurnState
    """Senses have their own, as a child senses in the middle of its parent's turn."""
    log: EventLog
    strip: Strip
    uses_strip: int
    """Whether it takes only its strip's turns in this step."""
    taken: int
    """How far it has got through this step's order, or its strip's schedule."""
    turns: int
    """Those that it has taken in this step: some organisms die before theirs."""
    spare_genotype: int
    """A free row of the pool, for the next child."""
    longest: int
    """The longest genotype that it has made."""

    # Working space for sensing and for updating neurons.
    neurons: Neurons
    sensed: Array[np.int16]
    weights: Rows[np.float32]
    row: int
    column: int
    """The row of the organism that is sensing, and the first column of its neighbourhood."""

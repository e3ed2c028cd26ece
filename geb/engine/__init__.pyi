from .crossing import Crossing
from .interface import Engine
from .limits import check_memory
from .measuring.components import components_of
from .measuring.totals import TOTALS
from .measuring.working import WorkingRules, working_rules
from .specs import LARGEST_AMOUNT, Census, Organisms, PluginSpec, Position, Quantity, QuantitySpec, WorldSpec
from .state import ADDED, ARRIVAL, BIRTH, DEATH, KILL, LISTENING, LONE_REPLACEMENT, REPLACEMENT
from .turn import Turn

__all__ = [
    "ADDED",
    "ARRIVAL",
    "BIRTH",
    "DEATH",
    "KILL",
    "LARGEST_AMOUNT",
    "LISTENING",
    "LONE_REPLACEMENT",
    "REPLACEMENT",
    "TOTALS",
    "Census",
    "Crossing",
    "Engine",
    "Organisms",
    "PluginSpec",
    "Position",
    "Quantity",
    "QuantitySpec",
    "Turn",
    "WorkingRules",
    "WorldSpec",
    "check_memory",
    "components_of",
    "working_rules",
]

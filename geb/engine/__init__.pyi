from .interface import Engine
from .limits import check_memory
from .measuring.components import components_of
from .measuring.totals import TOTALS
from .specs import LARGEST_AMOUNT, Census, Organisms, PluginSpec, Position, Quantity, QuantitySpec, WorldSpec
from .state import ARRIVAL, BIRTH, DEATH, KILL, REPLACEMENT
from .turn import Turn

__all__ = [
    "ARRIVAL",
    "BIRTH",
    "DEATH",
    "KILL",
    "LARGEST_AMOUNT",
    "REPLACEMENT",
    "TOTALS",
    "Census",
    "Engine",
    "Organisms",
    "PluginSpec",
    "Position",
    "Quantity",
    "QuantitySpec",
    "Turn",
    "WorldSpec",
    "check_memory",
    "components_of",
]

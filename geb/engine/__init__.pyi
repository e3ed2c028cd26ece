from .interface import Engine
from .limits import check_memory
from .measuring.components import components_of
from .measuring.totals import TOTALS
from .specs import LARGEST_AMOUNT, ActionSpec, Census, Organisms, Quantity
from .state import BIRTH, KILL
from .turn import Turn

__all__ = [
    "BIRTH",
    "KILL",
    "LARGEST_AMOUNT",
    "TOTALS",
    "ActionSpec",
    "Census",
    "Engine",
    "Organisms",
    "Quantity",
    "Turn",
    "check_memory",
    "components_of",
]

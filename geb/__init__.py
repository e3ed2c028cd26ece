"""Channon & Damper's Geb: neural organisms on a torus, evolving by natural selection alone."""

from typing import TYPE_CHECKING

from neurogeny.lazy import lazy_names

if TYPE_CHECKING:
    from geb.actions import Quantity, action
    from geb.analysis.experiments import contest, knock_out
    from geb.engine.turn import Turn
    from geb.organism import Organism
    from geb.run import open_run
    from geb.world import World

__all__ = ["Organism", "Quantity", "Turn", "World", "action", "contest", "knock_out", "open_run"]
__getattr__ = lazy_names(
    __name__,
    {
        "Organism": "organism",
        "Quantity": "actions",
        "Turn": "engine.turn",
        "World": "world",
        "action": "actions",
        "contest": "analysis.experiments",
        "knock_out": "analysis.experiments",
        "open_run": "run",
    },
)

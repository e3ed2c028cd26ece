"""How brains of any kind meet a body."""

from typing import Protocol

import numpy as np

from neurogeny.compiled.structs import Rows, Struct


class Signals(Struct):
    """A row for each input and output, and a column for each brain. Values are from -1 to 1."""

    inputs: Rows[np.float32]
    outputs: Rows[np.float32]


class Brains(Protocol):
    """Many brains, run together.

    They may also have `silence(number, slot)`, which before the first step makes one neuron of one brain send nothing.
    """

    def think(self, signals: Signals, step: int) -> None:
        """Update each brain once. An output that nothing drives may be left as it is."""

    def activity(self, number: int) -> np.ndarray:
        """One brain's neurons' values, by the `slot` that its graph gives them."""

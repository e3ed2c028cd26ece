"""How fast a viewer plays."""

import math
from collections.abc import Sequence

FLAT_OUT = math.inf


class PlaybackSpeed:
    def __init__(self, speeds: Sequence[float], start: float) -> None:
        """Speeds are in steps a second."""
        self._speeds, self.rate, self.paused = speeds, start, False
        self._owed, self._single = 0.0, False

    def change(self, notches: int) -> None:
        place = self._speeds.index(self.rate) + notches
        self.rate = self._speeds[min(max(place, 0), len(self._speeds) - 1)]

    def toggle(self) -> None:
        self.paused = not self.paused

    def single_step(self) -> None:
        self.paused = self._single = True

    @property
    def flat_out(self) -> bool:
        return self.rate == FLAT_OUT and not self.paused

    def due(self, seconds: float) -> int:
        """The steps to take, now that this much time has passed. A machine that falls behind does not catch up."""
        if self.paused:
            single, self._single = self._single, False
            return int(single)
        if self.rate == FLAT_OUT:
            return 2**40
        steps, self._owed = divmod(self._owed + self.rate * min(seconds, 0.1), 1)
        return int(steps)

    def __str__(self) -> str:
        speed = "flat out" if self.rate == FLAT_OUT else f"{self.rate:,g} steps/s"
        return f"paused ({speed})" if self.paused else speed

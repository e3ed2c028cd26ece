"""Senses for Geb's organisms. Their inputs would otherwise listen to outputs that the paper's actions leave free."""

import geb


@geb.sense(prefix="0000", needs=["energy"])
def energy(turn: "geb.Turn") -> float:
    """One's own energy."""
    return turn.get("energy", turn.here())


@geb.sense(prefix="100", reach=1, needs=["food"])
def food_ahead(turn: "geb.Turn") -> float:
    """The food in the square in front."""
    return turn.get("food", turn.ahead())


@geb.sense(prefix="0001", reach=1)
def wall_ahead(turn: "geb.Turn") -> float:
    """1 if a wall is in front, and otherwise 0."""
    return 1.0 if turn.wall(turn.ahead()) else 0.0

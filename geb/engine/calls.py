"""How compiled code knows a turn, and the names of actions and quantities."""

import zlib

from neurogeny.compiled.calling import HandleType, name_coder


class TurnType(HandleType):
    """A `TurnState` as an action sees it: it has methods, but no fields."""


TURN = TurnType("Turn")


def name_code(name: str) -> int:
    """The number by which compiled code knows an action or a quantity."""
    return zlib.crc32(name.encode())


code_of = name_coder(name_code)
"""In compiled code: `name_code` of a name that is written out in the source, or a code as it is."""

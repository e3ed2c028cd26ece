"""The errors that a user can cause or mend. Commands print them without a traceback."""

import difflib
import importlib
from collections.abc import Iterable
from typing import Any

_MOST_LISTED = 40


class NeurogenyError(Exception):
    """Something failed, and the message says why."""

    exit_code = 1


class InputError(NeurogenyError, ValueError):
    """A scenario, file or option is wrong. Nothing was written."""

    exit_code = 2


class DamageError(InputError):
    """A run's file does not hold what was written to it."""


def nearest(name: str, choices: Iterable[str], likeness: float = 0.7) -> str | None:
    """The choice that a name is probably a slip for."""
    known = {choice.lower(): choice for choice in choices}
    return next((known[near] for near in difflib.get_close_matches(name.lower(), known, 1, likeness)), None)


def suggestion(name: str, choices: Iterable[str]) -> str:
    """A sentence to end a message with: the valid name nearest to a wrong one, or else the choices."""
    if near := nearest(name, known := list(dict.fromkeys(choices))):
        return f" Did you mean {near}?"
    more = f" and {len(known) - _MOST_LISTED:,} more" * (len(known) > _MOST_LISTED)
    return f" The choices are {', '.join(known[:_MOST_LISTED])}{more}." if known else ""


def require(module: str, purpose: str, advice: str = "") -> Any:
    """Import an optional module. `advice` says how to get it, if pip is not enough."""
    try:
        return importlib.import_module(module)
    except ImportError:
        raise InputError(f"{purpose} needs {module}: {advice or f'pip install {module}'}") from None

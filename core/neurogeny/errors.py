"""The errors that a user can cause or mend. Commands print them without a traceback."""

import difflib
import importlib
from collections.abc import Iterable
from typing import Any


class NeurogenyError(Exception):
    """Something failed, and the message says why."""

    exit_code = 1


class InputError(NeurogenyError, ValueError):
    """A scenario, file or option is wrong. Nothing was written."""

    exit_code = 2


class DamageError(InputError):
    """A run's file does not hold what was written to it."""


def suggestion(name: str, choices: Iterable[str]) -> str:
    """A sentence to end a message with: the valid name nearest to a wrong one, or else all of them."""
    known = {choice.lower(): choice for choice in choices}
    if near := difflib.get_close_matches(name.lower(), known, 1):
        return f" Did you mean {known[near[0]]}?"
    return f" The choices are {', '.join(known.values())}." if known else ""


def require(module: str, purpose: str, advice: str = "") -> Any:
    """Import an optional module. `advice` says how to get it, if pip is not enough."""
    try:
        return importlib.import_module(module)
    except ImportError:
        raise InputError(f"{purpose} needs {module}: {advice or f'pip install {module}'}") from None

"""The plugins of Python files that a command names with `--plugins`."""

import importlib
import importlib.util
import sys
import traceback
from collections.abc import Iterable
from pathlib import Path
from types import ModuleType

from geb.plugins.interface import Plugin
from neurogeny.errors import InputError


def _imported(path: Path) -> ModuleType:
    """It is imported by name, so that it can import the files beside it, and so that a sweep's workers can find it."""
    if not path.is_file() or path.suffix != ".py" or "." in path.stem:
        raise InputError(f"--plugins {path}: " + ("name it like law.py" if path.exists() else "there is no such file"))
    if (folder := str(path.resolve().parent)) not in sys.path:
        sys.path.append(folder)
    found = importlib.util.find_spec(path.resolve().stem)
    if not found or not found.origin or Path(found.origin).resolve() != path.resolve():
        raise InputError(f"--plugins {path}: Python has another module called {path.stem}, so rename this one")
    try:
        return importlib.import_module(found.name)
    except (Exception, SystemExit) as error:
        lines = [
            line for frame, line in traceback.walk_tb(error.__traceback__) if frame.f_code.co_filename == found.origin
        ]
        where = f", line {lines[-1]}" if lines else ""
        raise InputError(f"--plugins {path}{where}: {type(error).__name__}: {error}") from error


def read_plugins(paths: Iterable[Path]) -> list[Plugin]:
    plugins = dict[int, Plugin]()
    for path in paths:
        if not (found := {id(one): one for one in vars(_imported(path)).values() if isinstance(one, Plugin)}):
            raise InputError(f"--plugins {path}: it has no function with @geb.action, process, sense, event or measure")
        plugins |= found
    return list(plugins.values())

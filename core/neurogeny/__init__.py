"""What both simulators share: grammars, neurons, graphs, runs and drawing."""

import importlib.util
import os

__version__ = "0.1.0"

# A notebook passes on the name of its own backend, and matplotlib cannot be imported at all where that is missing.
if "inline" in os.environ.get("MPLBACKEND", "") and not importlib.util.find_spec("matplotlib_inline"):
    del os.environ["MPLBACKEND"]

"""What both simulators share: grammars, neurons, graphs, runs and drawing."""

__version__ = "0.1.0"

"""The scale and constants of the veto neuron. The constants are those of Channon's program."""

ONE = 1024
"""Levels are whole numbers, in which this is 1.0."""
THRESHOLD = 500 / ONE
"""Just under a half. A neuron vetoes from here up, and his program uses the same level for actions."""
NOISE = 600 / ONE

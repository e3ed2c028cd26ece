"""The member that stands for a species."""

from geb.engine import Census
from geb.organisms.brains import BrainBuilder


def typical_member(builder: BrainBuilder, members: Census) -> tuple[int, float]:
    """Its place among these rule sets, and the share of the organisms whose brains are wired like its own."""
    place = int(members.counts.argmax())
    return place, members.counts[place] / members.counts.sum()

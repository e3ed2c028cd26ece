"""The colours of every picture, as `#rrggbb`, which matplotlib, pygame and CSS all accept.

The first seven are Okabe & Ito's (2008) and the rest are from Paul Tol's muted scheme. Both were made for colour-blind
readers.
"""

BLUE, ORANGE, GREEN, VERMILION = "#0072b2", "#e69f00", "#009e73", "#d55e00"
SKY, PURPLE, YELLOW = "#56b4e9", "#cc79a7", "#f0e442"
GREY = "#9aa3ad"
"""For whatever is unclassified, idle or too rare to name."""

CATEGORIES = (BLUE, ORANGE, GREEN, VERMILION, SKY, PURPLE, YELLOW, "#882255", "#44aa99", "#999933", "#aa4499")
ROLE_COLOURS = {"input": GREEN, "hidden": GREY, "output": ORANGE}


def category_colour(number: int) -> str:
    """The colour of the series or species with this number. Colours repeat after eleven."""
    return CATEGORIES[number % len(CATEGORIES)]

"""More columns for a Geb run's series."""

import geb


@geb.measure
def ages(organisms: "geb.Population") -> dict[str, float]:
    """The mean age of the living, and the greatest."""
    return {"mean_age": organisms.ages.mean(), "oldest": organisms.ages.max()}

import pandas as pd

from neurogeny.statistics import mean_interval


def summarised(replicates):
    """A row for each figure: each replicate's, their mean, and its 95% interval."""
    table = pd.DataFrame(replicates)
    table[["mean", "low", "high"]] = [mean_interval(row.dropna()) for _, row in table.iterrows()]
    return table.round(3).to_string()

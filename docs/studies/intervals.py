import pandas as pd
from scipy import stats


def summarised(replicates):
    """A row for each figure: each replicate's, their mean, and its 95% interval by Student's t."""
    table = pd.DataFrame(replicates)
    mean, margin = table.mean(axis=1), stats.t.ppf(0.975, table.count(axis=1) - 1) * table.sem(axis=1)
    return table.assign(mean=mean, low=mean - margin, high=mean + margin).round(3).to_string()

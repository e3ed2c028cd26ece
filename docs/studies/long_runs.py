"""What evolved in long runs, and is it progress? `python docs/studies/long_runs.py RUN...`"""

import sys

import numpy as np
import pandas as pd

import geb
from geb.report import sentences


def summary(run, species):
    table = run.behaviour(species).set_index("age")
    grown = table.loc[4:]
    return {
        "step": table.attrs["step"],
        "strategy": table.attrs["strategy"],
        "mating at age 1": table["mating"][1],
        "at age 2": table["mating"][2],
        "fighting from age 4": np.average(grown["fighting"], weights=grown["turns"]),
        "moving from age 4": np.average(grown["moving"], weights=grown["turns"]),
        "facing": np.average(grown["facing"].fillna(0), weights=grown["turns"]),
    }


if __name__ == "__main__":
    for run in map(geb.open_run, sys.argv[1:]):
        innovations, tournament = run.innovations(), run.tournament()
        print(run.name, run.lives["kind"].value_counts().to_dict(), sentences.of_innovations(innovations))
        print(sentences.of_tournament(tournament))
        print(pd.DataFrame(summary(run, one) for one in tournament).round(2).to_string())
        for _, row in innovations[innovations["adaptive"]].iterrows():
            print(sentences.of_innovation(row))

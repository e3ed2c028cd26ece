"""Palmer's two experiments, from runs of go-far and go-north: `python docs/studies/palmer.py PICTURE RUN...`"""

import sys
from contextlib import closing

import numpy as np
import pandas as pd

import spider
from neurogeny.reports.figures import plot, save_figure

GOALS = {
    "go-far": ("mean_distance", 25, "Go Far: metres from the start"),
    "go-north": ("mean_north", 15, "Go North: metres north"),
}


def steering(run):
    """The population's mean metres north: intact, with no compass, and gained 30 to 50 s after a half turn."""
    spiders, compass = (
        run.simulation_at(run.clock).individuals,
        ["xFront", "zFront", "xFrontVel", "zFrontVel", "velX", "velZ"],
    )
    intact, cut = (run.evaluator(cut_senses=senses).outcome(spiders).north.mean() for senses in ([], compass))
    with closing(run.evaluator().trial(spiders, "batched", keeps_trajectory=False)) as trial:
        for step in range(3600):
            if step == 600:
                for number in range(len(spiders)):
                    trial.turn(number, np.pi)
            if step == 2400:
                before = trial.moment.x.mean()
            trial.step()
        return intact, cut, trial.moment.x.mean() - before


def figures(run):
    (column, goal, _), series = GOALS[run.scenario.task.name], run.series.set_index("generation")
    kept = (series["pybullet_score"] / series["champion_score"]).dropna()
    row = {
        "task": run.scenario.task.name,
        "seed": run.scenario.seed,
        "generations": run.clock,
        "moving at first": series["moving"].iloc[0],
        "passed at": series.index[series[column] >= goal].min(),
        "last hundred": series[column].iloc[-100:].mean(),
        "champion": series["champion_score"].iloc[-1],
        "kept": kept.iloc[-1],
        "least kept": kept.min(),
        "exploded": series["exploded"].sum(),
    }
    if run.scenario.task.name == "go-north":
        row |= zip(("intact", "no compass", "regained"), steering(run), strict=True)
    return row


def picture(runs):
    with plot(ncols=2) as (figure, panels):
        for axes, (task, (column, goal, title)) in zip(panels, GOALS.items(), strict=True):
            for run in runs:
                if run.scenario.task.name == task:
                    axes.plot(run.series["generation"], run.series[column], lw=0.8, label=f"seed {run.scenario.seed}")
            axes.axhline(goal, color="black", lw=0.7, ls=":")
            axes.set(title=title, xlabel="generation")
            axes.legend(ncols=4, loc="upper center", bbox_to_anchor=(0.5, -0.2))
    return figure


if __name__ == "__main__":
    runs = [spider.open_run(folder) for folder in sys.argv[2:]]
    save_figure(picture(runs), sys.argv[1])
    print(pd.DataFrame(map(figures, runs)).round(2).to_string(index=False))

"""Activity and complexity in runs of a million steps or more: `python docs/studies/activity.py RUN...`

`python docs/studies/activity.py --control RUN CONTROL` scores a second shadow as if it were real.
"""

import sys

import geb


def figures(run):
    activity, complexity = run.activity().set_index("step"), run.complexity().set_index("step")["complexity"]
    late = slice(run.clock // 2 + 1, None)
    print(f"{run.name}: {run.series['genotype_bits'].iloc[-1]:,.0f} bits at the end. In the second half,", end=" ")
    print(
        f"new activity {activity['new_activity'].loc[late].mean():.2f} and complexity {complexity.loc[late].mean():.1f}"
    )
    for step in range(10**6, run.clock + 1, 10**6):
        last = activity.loc[step - 100_000 : step]
        median = last["median_normalised"]
        print(
            f"{step:,}: median {median.mean():.0f}, nine in ten from {median.quantile(0.05):.1f} to "
            f"{median.quantile(0.95):.1f}, the last {median.iloc[-1]:.1f}; diversity {last['diversity'].mean():.0f}"
        )


def control(run, other):
    median = run.activity(control=other)["median_normalised"]
    low, high = median.iloc[len(median) // 2 :].quantile([0.05, 0.95])
    print(
        f"It ends at {median.iloc[-100:].mean():.1f}. In the second half, nine in ten are from {low:.1f} to {high:.1f}"
    )


if __name__ == "__main__":
    if sys.argv[1] == "--control":
        control(*map(geb.open_run, sys.argv[2:]))
    else:
        for folder in sys.argv[1:]:
            figures(geb.open_run(folder))

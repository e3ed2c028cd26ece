"""Does evolution take up the bundled actions? `python docs/studies/uptake.py`"""

import geb

for action in "graze", "push", "leap":
    for seed in 1, 2, 3:
        world = geb.World(action, rng=seed, shadow=False)
        world.advance(100_000)
        series = world.history.series.set_index("step")
        share = series[f"fired_{action}"] / series["population"]
        print(f"{action}, seed {seed}: {share.loc[2000:10_000].mean():.1%} early, {share.loc[80_000:].mean():.1%} late")

"""Experiments on copies of a world, with replicates and 95% intervals."""

from collections.abc import Iterable, Sequence, Sized
from typing import TYPE_CHECKING, Any, NamedTuple, cast

import numpy as np
import pandas as pd

from geb.analysis.variants import as_rule, code_of
from geb.engine import Engine, WorldSpec
from geb.organisms.heredity import Heredity, spliced
from geb.plugins.interface import Plugin
from geb.recording.setting_up import world_spec
from geb.recording.simulation import GebSimulation
from geb.recording.startup import GebSimulator
from geb.run import GebRun
from geb.scenario import GebScenario
from neurogeny.errors import InputError
from neurogeny.grammars.bitstring import Rule
from neurogeny.grammars.bitstring.bits import is_bits
from neurogeny.runs.progress import with_progress
from neurogeny.runs.protocol import Resources
from neurogeny.runs.replay import continued
from neurogeny.runs.scenarios import scenario_from
from neurogeny.statistics import mean_interval
from neurogeny.values import as_seed, whole

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_COUNTS = ("births", "kills")
_LEVELS = ("population", "mating_only", "fighting", "spinning", "neurons")


def _checked(steps: int, replicates: int, seed: Any) -> tuple[int, int, np.random.Generator]:
    return whole(steps, "steps", 1), whole(replicates, "replicates", 2), np.random.default_rng(as_seed(seed))


def _averages(simulation: GebSimulation, steps: int) -> list[float]:
    start, first, samples = simulation.clock, simulation.summary(), []
    for step in np.unique(np.linspace(0, steps, 101).round().astype(int))[1:].tolist():
        simulation.advance_to(start + step)
        samples.append(simulation.summary())
    rates = [((samples[-1][name] or 0) - (first[name] or 0)) / steps for name in _COUNTS]
    return rates + [float(np.mean([sample[name] or 0 for sample in samples])) for name in _LEVELS]


def knock_out(
    run: GebRun,
    *,
    rule: Rule | str | None = None,
    neuron: str | None = None,
    steps: int = 200,
    replicates: int = 10,
    seed: int = 0,
) -> pd.DataFrame:
    """What changes when a rule, or a neuron written like `o100`, stops working in every organism that has it.

    Each replicate runs the world on from the run's end twice, with and without, on one new seed. The rows are births
    and kills a step, and means of the series. `low` and `high` bound the `difference`.
    """
    steps, replicates, rng = _checked(steps, replicates, seed)
    if not isinstance(run, GebRun):
        raise InputError(f"knock_out takes a run, as geb.open_run gives, not a {type(run).__name__}")
    if (rule is None) == (neuron is None):
        raise InputError("name one rule or one neuron to knock out")
    census, _ = run.census()
    rule_sets = [census.rules(index) for index in range(len(census.counts))]
    if rule is not None:
        # With its variants that differ only in link bits that do nothing.
        setting, target, forms = "knocked_out_rules", str(rule), sorted({kept for rules in rule_sets for kept in rules})
        targets = [str(kept) for kept in forms if code_of(kept) == code_of(as_rule(rule))]
    else:
        setting, target = "knocked_out_neurons", str(neuron)
        labels = {label for rules in rule_sets for kept in rules for label in kept[1:3]}
        targets = [target] * (target[1:] in labels or target in ("o01", "h000", "i001"))
    if not targets:
        raise InputError(f"no organism at step {run.clock:,} has {target}")
    simulator = cast(GebSimulator, run.simulator)
    saved, outcomes = continued(run.timeline, run.clock, Resources()).simulation.save(), []
    for new_seed in with_progress(rng.integers(2**62, size=replicates).tolist(), replicates, "Running replicates"):
        control = {"seed": new_seed, "shadow": False}
        treated = control | {setting: [*getattr(run.scenario_now.brain, setting), *targets]}
        scenarios = [scenario_from(simulator, run.scenario_now, one, continuing=True) for one in (control, treated)]
        outcomes.append([_averages(simulator.restore(one, saved, Resources()), steps) for one in scenarios])
    controls, treatments = np.array(outcomes).transpose(1, 0, 2)
    columns = (controls.mean(axis=0), treatments.mean(axis=0), *mean_interval(treatments - controls))
    names = ("control", "knocked_out", "difference", "low", "high")
    return pd.DataFrame(dict(zip(names, columns, strict=True)), index=[*_COUNTS, *_LEVELS])


class Contest(NamedTuple):
    """The first side's share at the end: of the rules that the living have, by descent. It starts at a half."""

    share: float
    low: float
    high: float
    history: pd.DataFrame
    """That share at some 20 steps, with a column for each replicate."""

    def __repr__(self) -> str:
        return f"Contest(share={self.share:.3f}, low={self.low:.3f}, high={self.high:.3f})"

    def figure(self) -> "Figure":
        """The first side's share through time, in each replicate and on average."""
        from geb.report.evidence_charts import contest_figure

        return contest_figure(self.history)

    def _repr_html_(self) -> str:
        from neurogeny.reports.notebooks import as_html

        counted = int(self.history.iloc[-1].count())
        words = (
            f"The first side ended with {self.share:.0%} of the rules, from a half. Its 95% interval over {counted} "
            f"replicates is {self.low:.0%} to {self.high:.0%}."
            if counted > 1
            else "Too few replicates survived for a result."
        )
        died = f" {len(self.history.T) - counted} died out, and are left out." * (1 < counted < len(self.history.T))
        return as_html(repr(self), [words + died, self.figure()])


def _share(engine: Engine, descents: dict[int, int], without_rules: float | None) -> float:
    """An organism counts by whose bits its kept rules are made of. One with none counts as `without_rules`."""
    shares = []
    for identity, spans, bits in zip(
        engine.ids().tolist(), engine.rule_spans(), engine.genotype_bits().tolist(), strict=True
    ):
        ours = sum((descents[identity] >> start & (1 << end - start) - 1).bit_count() for start, end in spans)
        otherwise = descents[identity].bit_count() / bits if without_rules is None else without_rules
        shares.append(ours / sum(end - start for start, end in spans) if spans else otherwise)
    return float(np.mean(shares))


def _inherited_shares(simulation: GebSimulation, is_first: list[bool], moments: list[int]) -> list[float]:
    """`is_first` says which founders are of the first side. A number marks the bits that each has from those."""
    engine, shares = simulation.engine, [0.5]
    founders = zip(engine.ids().tolist(), engine.genotype_bits().tolist(), strict=True)
    descents = {identity: is_first[place] * ((1 << bits) - 1) for place, (identity, bits) in enumerate(founders)}
    # To have no rules is itself inherited, from the side whose founders had none.
    bare = [is_first[place] for place, spans in enumerate(engine.rule_spans()) if not spans]
    without_rules = float(np.mean(bare)) if bare else None
    for step in with_progress(range(1, moments[-1] + 1), moments[-1], "Following descent"):
        heredity = Heredity(engine)
        simulation.advance_to(step)
        if not engine.population:
            return shares + [np.nan] * (len(moments) - len(shares))
        for child, (actor, mate) in heredity.see_step(engine).births.items():
            descents[child] = spliced(descents[actor], descents[mate], heredity.crossing(child))
        descents = {identity: descents[identity] for identity in engine.ids().tolist()}
        shares += [_share(engine, descents, without_rules)] if step == moments[len(shares)] else []
    return shares


def _halves(spec: WorldSpec) -> list[bool]:
    """For each open square, whether it is in the first half of its island."""
    squares = spec.open_squares[: len(spec.open_squares) // 2 * 2]
    by_island = pd.Series(squares).groupby(0 * squares if spec.islands is None else spec.islands[squares])
    return (2 * by_island.cumcount() < by_island.transform("size")).tolist()


def contest(
    first: Sequence[str],
    second: Sequence[str],
    scenario: str | GebScenario = "paper",
    *,
    steps: int = 500,
    replicates: int = 10,
    seed: int = 0,
    plugins: Iterable[Plugin] = (),
) -> Contest:
    """Set two lists of genotypes against each other, such as two species' or two epochs'.

    Each side fills one half of the world, or of each island. They interbreed and mutate, so every bit is followed back
    to its side, and a side's share is that of the bits of the kept rules. The scenario's events are left out.
    """
    steps, replicates, rng = _checked(steps, replicates, seed)
    if any(isinstance(side, str) or not isinstance(side, Sized) or not len(side) for side in (first, second)):
        raise InputError("each side of a contest is a list of one or more genotypes, such as run.genotypes()")
    first, second, histories = list(first), list(second), []
    if any(not isinstance(genotype, str) or not is_bits(genotype) for genotype in (*first, *second)):
        raise InputError("each genotype in a contest is a string of 0s and 1s")
    simulator, moments = GebSimulator(plugins), np.unique(np.linspace(0, steps, 21).round().astype(int)).tolist()
    for _ in with_progress(range(replicates), replicates, "Running contests"):
        changes = {"seed": int(rng.integers(2**62)), "shadow": False, "founders_file": "", "events": []}
        settings = scenario_from(simulator, scenario, changes)
        is_first = _halves(world_spec(simulator.available, settings))
        founders = [side[rng.integers(len(side))] for side in (first if one else second for one in is_first)]
        simulation = simulator.start(settings, Resources(), founders)
        histories.append(_inherited_shares(simulation, is_first, moments))
    history = pd.DataFrame(histories, columns=moments).T.rename_axis(index="step", columns="replicate")
    share, low, high = mean_interval(history.iloc[-1].dropna().to_numpy())
    return Contest(float(share), max(0.0, float(low)), min(1.0, float(high)), history)

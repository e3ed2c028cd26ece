"""What a report says in words. Each sentence claims no more than the numbers that it is given."""

import contextlib
from collections.abc import Sequence

import numpy as np
import pandas as pd

from neurogeny.errors import InputError
from neurogeny.runs.progress import figure_text
from spider.analysis.gait import REGULAR, SETTLING, is_stepping
from spider.body import CONTROL_RATE
from spider.engines import has_pybullet
from spider.report.charts import CHAMPION
from spider.run import SpiderRun

_MATTERS = 0.05
"""The share of its score that a champion must lose for a change to be named."""
_MOST_NAMED = 6
_UPRIGHT = 0.5
_ENGINES = {"batched": "the batched engine", "pybullet": "PyBullet"}


def with_interval(mean: float, low: float, high: float, called: str = "") -> str:
    return f"{figure_text(float(mean))} ({called}{figure_text(float(low))} to {figure_text(float(high))})"


def _share(share: float) -> str:
    return f"{share:.0%}" if share >= 0.01 else "under 1%"


def _listed(names: Sequence[str]) -> str:
    more = len(names) - _MOST_NAMED
    return "; ".join(names[:_MOST_NAMED]) + f"; and {more} more" * (more > 0)


def progress(series: pd.DataFrame) -> str:
    first, last, parts = series.iloc[0], series.iloc[-1], []
    if pd.notna(first["moving"]):
        parts.append(
            f"In generation {first['generation']:,.0f}, {first['moving']:.0%} of them ended over a metre away."
        )
    if len(series) > 1 and pd.notna(last["moving"]):
        parts.append(
            f"In the last, {last['moving']:.0%} did, and on average they ended {last['mean_distance']:.1f} m from the "
            f"start and {last['mean_north']:z.1f} m to the north."
        )
    if count := int(series["exploded"].sum()) if "exploded" in series else 0:
        parts.append(f"Spiders that exploded in the physics are left out: {count:,} in all.")
    return " ".join(parts)


def champion(run: SpiderRun) -> str:
    last, made = run.series.iloc[-1], run.as_made()
    score, low, high = last.reindex(CHAMPION)
    with contextlib.suppress(InputError):
        _, score, low, high = run.retried_champion
    luckiest = f"The best (luckiest) trial of generation {run.clock:,} scored {figure_text(last['best_score'])}"
    luckiest += f", as a mean of {trials}." if (trials := made.scenario.evolution.trials) > 1 else "."
    if pd.isna(score):
        return f"{luckiest} It has no champion_score: its champion exploded in a fresh trial, or cannot be tried here."
    alone = "alone " * made.scenario.arena.together
    return (
        f"The champion of generation {run.clock:,} scores {with_interval(score, low, high, '95% interval ')} "
        f"{alone}in {_ENGINES[made.facts['notes']['engine']]}. That is its champion_score: its genotype's mean "
        f"over fresh trials at evenly spaced headings. {luckiest}"
    )


def best_champion(run: SpiderRun, is_described: bool) -> str:
    """Empty if there were not several to choose from."""
    try:
        best = run.best()
    except InputError:
        return ""
    if len(scores := run.champion_scores) < 2:
        return ""
    since = " since any fork that changed its trials" * bool(run.facts["forked_from"])
    text = (
        f"The run's highest champion_score{since} is {figure_text(scores[best.clock])}, at generation {best.clock:,}. "
        f"Generations that recorded one: {len(scores):,}. The highest of several tends to have been lucky"
    )
    try:
        again = best.champion_afresh()
    except InputError:
        text += "."
    else:
        result = "explodes in one" if np.isnan(again.score) else f"scores {with_interval(*again[1:])}"
        text += f", so it was tried afresh, and {result}."
    if is_described or best.clock == run.clock:
        return f"{text} That is the champion named above."
    return f"{text} With --best, report, film and export take that champion."


def task(run: SpiderRun) -> str:
    """Empty if the task cannot be loaded, or has no docstring."""
    with contextlib.suppress(InputError):
        if about := run.evaluator().task.about:
            return f"The task is, in its own words: “{about}”"
    return ""


def tipping(y_up: pd.Series) -> str:
    share = (y_up[SETTLING:] < _UPRIGHT).mean()
    return f" It is tipped by over 60° for {_share(share)} of the time." if share else ""


def stride(gait: pd.DataFrame, contacts: pd.DataFrame, task_acts: bool = False) -> str:
    period, cycle, regularity = gait[["period", "cycle", "regularity"]].iloc[0]
    trial = "one trial" + " without the task's shoves or injuries" * task_acts
    start = f"In {trial}, from {SETTLING / CONTROL_RATE:g} to {len(contacts) / CONTROL_RATE:.3g} s,"
    if not is_stepping(gait["duty"].to_numpy()).any():
        return f"{start} it has no stride: each foot stays down, or stays up, nearly all the time."
    if pd.isna(period):
        best = f" (their best correlation is {regularity:.2f}, and {REGULAR:g} is needed)" * pd.notna(regularity)
        text = f"{start} it has no regular stride: its footfalls do not repeat closely{best}."
    else:
        strides = round(cycle / period)
        text = (
            f"{start} its stride takes {period / CONTROL_RATE:.2f} s ({period:.1f} steps). Its footfalls repeat every "
            f"{f'{strides} strides' if strides > 1 else 'stride'}, with a correlation of {regularity:.2f}."
        )
    if airborne := 1 - contacts[SETTLING:].any(axis=1).mean():
        text += f" For {_share(airborne)} of the time no foot is on the ground."
    return text


def _costs(losses: pd.DataFrame, names: pd.Series, score: float, some: str, none: str) -> str:
    """Names the changes whose whole interval is a loss that matters, the greatest first."""
    costly = losses[losses["low"] > _MATTERS * abs(score)].sort_values("loss", ascending=False)
    if len(costly):
        text = f"It loses over {_MATTERS:.0%} of its score {some}: {_listed(list(names[costly.index]))}."
    else:
        text = f"{none} over {_MATTERS:.0%} of its score."
    if len(exploded := names[losses["loss"].isna()]):
        text += f" It explodes in the physics {some}: {_listed(list(exploded))}."
    return text


def senses(losses: pd.DataFrame) -> str:
    if not losses["wired"].any():
        return "None of its senses reaches its joints."
    names, score = losses.index.to_series(), losses["intact"].iloc[0]
    return _costs(losses, names, score, "without any one of these senses", "No one sense is shown to be worth")


def lesions(losses: pd.DataFrame) -> str:
    text = _costs(
        losses, losses["name"], losses["intact"].iloc[0], "without any one of these", "None is shown to be worth"
    )
    return f"Neurons silenced, one at a time: {len(losses)}. {text}"


def change_names(changes: pd.DataFrame) -> pd.Series:
    """For the rows of `SpiderRun.robustness`."""
    names = [
        ("PyBullet" if setting == "engine" else "no change" if setting == "none" else f"{setting} {value:.4g}")
        + (f", at rate {rate}" if setting != "rate" and pd.notna(rate) and rate != changes["rate"].iloc[0] else "")
        for setting, value, rate in changes[["setting", "value", "rate"]].itertuples(index=False)
    ]
    return pd.Series(names, changes.index)


def robustness(changes: pd.DataFrame) -> str:
    tried, names = changes[1:].dropna(subset="rate"), change_names(changes)
    text = _costs(
        tried, names[tried.index], changes["score"].iloc[0], "with any one of these", "No change is shown to cost it"
    )
    if len(refused := names[changes["rate"].isna()]):
        text += f" These are refused as unstable or out of range, and were not tried: {_listed(list(refused))}."
    return text


def other_engine(changes: pd.DataFrame, count: int) -> str:
    """Empty if PyBullet was not compared."""
    if (rows := changes[(changes["setting"] == "engine") & changes["rate"].notna()]).empty:
        return ""
    if pd.isna((row := rows.iloc[0])["score"]):
        return "In PyBullet it explodes."
    return (
        f"Over {count} headings, it averages {figure_text(changes['score'].iloc[0])} "
        f"in the batched engine and {figure_text(row['score'])} in PyBullet, a change of "
        f"{with_interval(-row['loss'], -row['high'], -row['low'])}."
    )


def without_pybullet(run: SpiderRun) -> str:
    """Empty if it was there when the run began, and is here now."""
    notes, is_rescored = run.as_made().facts["notes"], run.series.reindex(columns=["pybullet_score"]).count().any()
    parts = ["PyBullet was absent when this run began."] * (notes.get("has_pybullet") is False)
    parts += ["PyBullet is absent here, so this report tries nothing in it."] * (not has_pybullet())
    if parts and not is_rescored and notes["engine"] == "batched":
        parts.append("No champion has been scored in it, so a gait may owe its score to the batched engine.")
    return " ".join(parts)

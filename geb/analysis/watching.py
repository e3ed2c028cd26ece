"""What organisms do in a running world, by age, and that in plain words."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any

import numpy as np
import pandas as pd

from geb.analysis.behaviour import MEASURES, UNCLASSIFIED, strategy_of
from geb.engine import Engine
from geb.scenario import PAPER_ACTIONS

OLDEST = 10
"""This age stands for all from there up."""
FEWEST_TURNS = 20
_FIRED = {"reproduce": "mating", "fight": "fighting"}
_DRIVES = {"move": "moving", "turn-anticlockwise": "anticlockwise", "turn-clockwise": "clockwise"}
_RARELY, _SHARP, _STEERING, _BRISK = 0.15, 0.25, 0.1, 0.45


def steps_of(engine: Engine, steps: int) -> Iterator[Engine]:
    """Itself now, and after each step."""
    yield engine
    for _ in range(steps):
        if engine.population:
            engine.advance(engine.step + 1)
            yield engine


def watch(
    steps: Iterable[Engine],
    groups_in: Callable[[Engine], np.ndarray],
    armed_in: Callable[[Engine], Any] = lambda _: True,
) -> pd.DataFrame:
    """A row for each organism at the end of each step: its group, age and turn, and the crowd that it began among."""
    rows, before = [], None
    for engine in steps:
        ids, squares, fired = engine.ids(), engine.living(), engine.fired()
        if before is not None and len(ids) and len(before[0]):
            order = np.argsort(before[0])
            places = order[np.minimum(np.searchsorted(before[0], ids, sorter=order), len(order) - 1)]
            row = {
                "id": ids,
                "group": groups_in(engine),
                "armed": np.broadcast_to(armed_in(engine), len(ids)),
                "age": np.minimum(engine.step - engine.birth_steps(ids), OLDEST),
            }
            row["left"], row["right"] = before[1][places].T
            for place, (name, drives) in enumerate(zip(engine.action_names, engine.drives(squares).T, strict=True)):
                column = _DRIVES.get(name) or _FIRED.get(name) or f"fired_{name}"
                row[column] = drives if name in _DRIVES else fired >> place & 1
            rows.append(row)
        before = ids, engine.crowding()[squares]
    names = dict.fromkeys(
        ["id", "group", "armed", "age", "left", "right", *MEASURES[:5], *(name for row in rows for name in row)]
    )
    columns = {name: np.concatenate([[], *(row.get(name, 0 * row["age"]) for row in rows)]) for name in names}
    turns = pd.DataFrame(columns).astype({"group": int, "age": int, "armed": bool})
    return turns.assign(turning=turns["clockwise"] - turns["anticlockwise"])


def _contrast(values: np.ndarray, first: np.ndarray, second: np.ndarray) -> float:
    return values[first].mean() - values[second].mean() if min(first.sum(), second.sum()) >= 5 else np.nan


def _means(turns: pd.DataFrame) -> dict[str, float]:
    columns = {name: turns[name].to_numpy() for name in turns if name not in ("id", "group", "armed", "age")}
    left, right = columns.pop("left"), columns.pop("right")
    means, crowded = {name: values.mean() for name, values in columns.items()}, left + right > np.median(left + right)
    means["facing"] = _contrast(columns["turning"], right > left, left > right) / 2
    return means | {f"crowd_{name}": _contrast(columns[name], crowded, ~crowded) for name in _FIRED.values()}


def by_age(turns: pd.DataFrame) -> pd.DataFrame:
    """Newborns, of age 0, have had no turn."""
    rows = [
        {"age": age, "share": len(same) / len(turns), "turns": len(same) * bool(age), **(_means(same) if age else {})}
        for age, same in turns.groupby("age")
    ]
    others = [name for name in turns if name.startswith("fired_")]
    return pd.DataFrame(rows, columns=["age", "share", "turns", *MEASURES, "crowd_mating", "crowd_fighting", *others])


def verbs(turns: pd.DataFrame, actions: Iterable[str], parents: int) -> dict[str, str]:
    """For each column that is a share of turns."""
    named = {"reproduce": "mate" if parents == 2 else "breed", "fight": "fight"}
    return {
        _FIRED.get(name, f"fired_{name}"): named.get(name, name)
        for name in actions
        if (name in _FIRED or name not in PAPER_ACTIONS) and _FIRED.get(name, f"fired_{name}") in turns
    }


def active_ages(table: pd.DataFrame, column: str) -> tuple[int, int] | None:
    """The first and last ages at which an action is at least half as common as it ever is, unless it is always rare."""
    rates = table[table["turns"] >= FEWEST_TURNS].set_index("age")[column]
    if not rates.max() >= _RARELY:
        return None
    ages = rates.index[rates >= rates.max() / 2]
    return int(ages[0]), OLDEST if ages[-1] == rates.index[-1] else int(ages[-1])


def ages_in_words(first: int, last: int) -> str:
    return (
        f"from age {first}" if last == OLDEST else f"at age {first}" if first == last else f"at ages {first} to {last}"
    )


def _manner(turns: pd.DataFrame) -> str:
    means = _means(turns)
    if abs(means["turning"]) >= _SHARP:
        turning = f"turn {'clockwise' if means['turning'] > 0 else 'anticlockwise'}"
    elif abs(means["facing"]) >= _STEERING:
        turning = f"turn {'toward' if means['facing'] > 0 else 'away from'} their neighbours"
    else:
        turning = "turn one way or the other" if turns["turning"].abs().mean() >= 0.35 else "hold their heading"
    return turning + " and move forward" * bool(means["moving"] >= _BRISK)


def _habit(turns: pd.DataFrame, column: str, verb: str) -> tuple[str, float]:
    """In words, and its share of the turns at the ages that have it."""
    if span := active_ages(by_age(turns), column):
        rate = turns[column][turns["age"].between(*span)].mean()
        return f"{verb} {ages_in_words(*span)}, in {rate:.0%} of those turns", rate
    rate = turns[column][turns["age"] > 0].mean()
    return f"{verb} in only {rate:.0%} of their turns" if rate >= 0.02 else f"hardly ever {verb}", 0.0


def describe(turns: pd.DataFrame, actions: dict[str, str], facing: float) -> dict[str, Any]:
    """One group's `strategy` and `description`. `actions` is what `verbs` gives.

    `facing` is from their ethograms, since in a crowd they may never have neighbours on one side only.
    """
    acting, armed = turns[turns["age"] > 0], turns["armed"].mean()
    if len(acting) < FEWEST_TURNS:
        return {"strategy": UNCLASSIFIED, "description": f"Only {len(acting)} of their turns were seen."}
    # Fighters live longer, so among all of a mixed species, fighting would seem to begin late in life.
    is_mixed = "fighting" in actions and 0.02 <= armed < 0.9 and acting["armed"].sum() >= FEWEST_TURNS
    habits = {
        column: _habit(turns[turns["armed"]] if is_mixed and column == "fighting" else turns, column, verb)
        for column, verb in actions.items()
    }
    common = [words for column, (words, _) in habits.items() if not (is_mixed and column == "fighting")]
    sentences, fighting = [f"They {', and '.join(common)}."] * bool(common), acting[acting["fighting"] > 0]
    sentences += (
        [f"{armed:.0%} of them grow an output for fighting, and those {habits['fighting'][0]}."] if is_mixed else []
    )
    rates = {column: rate for column, (_, rate) in habits.items()}
    fights = rates.get("fighting") and len(fighting) >= FEWEST_TURNS
    sentences.append(f"While fighting they {_manner(fighting)}." if fights else f"They {_manner(acting)}.")
    sentences += ["Fully grown, and with neighbours on one side only, they turn toward them."] * (facing >= _SHARP)
    # A name for how they fight is fair only if fighting is more than a sideline.
    is_fighter = fights and rates["fighting"] >= 0.25 and (armed >= 0.25 or not is_mixed)
    typical = _means(fighting) if is_fighter else _means(acting) | {"fighting": 0, "mating": rates.get("mating", 0)}
    strategy = strategy_of(typical | {"facing": np.fmax(typical["facing"], facing)})
    return {"strategy": strategy, "description": " ".join(sentences)}

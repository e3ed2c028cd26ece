"""Ethograms, and the strategies that the paper names.

Most organisms die before they have developed, and `watching` shows what they do meanwhile. Here each rule set is grown
in full, held still among companions from its own population, and its drives are read. Senses that plugins add read 0.
"""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from geb.analysis.staging import bits_of
from geb.engine import Census, Engine
from geb.organisms.brains import BrainBuilder
from geb.scenario import GebScenario
from neurogeny.neurons.levels import THRESHOLD

MEASURES = ("mating", "fighting", "moving", "anticlockwise", "clockwise", "turning", "facing")
UNDEVELOPED, UNCLASSIFIED = "undeveloped", "unclassified"
PAPER_STRATEGIES = ("spinner", "rebel", "forward-and-kill", "do-everything")
STRATEGIES = (*PAPER_STRATEGIES, "straight-fighter", "turning-fighter", "breeder", "passive", UNCLASSIFIED, UNDEVELOPED)

_LEFT, _RIGHT = [(0, 0), (1, 0), (2, 0)], [(0, 2), (1, 2), (2, 2)]
_SCENES = (_LEFT + _RIGHT, _LEFT, _RIGHT)
_TILE, _REPEATS, _GROWING, _WATCHED = 4, 3, 30, 30
_AT_ONCE = 400


def strategy_of(ethogram: Mapping[str, float]) -> str:
    """A name for what an ethogram shows: the paper's, if one fits."""
    fights, mates = ethogram["fighting"] >= 0.5, ethogram["mating"] >= 0.5
    if fights and mates and abs(ethogram["turning"]) >= 0.35:
        return "spinner"
    if fights and ethogram["facing"] >= 0.25 and abs(ethogram["turning"]) < 0.35:
        return "rebel"
    if fights and mates and min(ethogram[name] for name in ("moving", "anticlockwise", "clockwise")) >= 0.45:
        return "do-everything"
    if fights and ethogram["moving"] >= 0.45 and abs(ethogram["turning"]) < 0.35:
        return "forward-and-kill"
    if fights:
        return "straight-fighter" if abs(ethogram["turning"]) < 0.35 else "turning-fighter"
    if ethogram["fighting"] >= 0.25:
        return UNCLASSIFIED
    return "breeder" if ethogram["mating"] >= 0.25 else "passive"


def _scenario_for_watching(scenario: GebScenario, length: int, seed: int) -> GebScenario:
    """Each subject senses only the companions beside it."""
    radius = min(1, scenario.world.sensing_radius)
    world = scenario.world.model_copy(update={"length": length, "sensing_radius": radius, "map": None})
    record = scenario.record.model_copy(update={"shadow": False})
    return scenario.model_copy(update={"world": world, "record": record, "seed": seed})


def _watch(builder: BrainBuilder, subjects: Sequence[str], crowd: Sequence[str], seed: int) -> pd.DataFrame:
    scenario, prefixes = builder.scenario, builder.prefixes
    tiles = len(subjects) * len(_SCENES) * _REPEATS
    across, rng = max(2, int(np.ceil(np.sqrt(tiles)))), np.random.default_rng(seed)
    length = _TILE * across
    texts, centres = [""] * length**2, []
    companions = iter(rng.integers(len(crowd), size=6 * tiles).tolist())
    for tile in range(tiles):
        corner = _TILE * (tile // across * length + tile % across)
        for row, column in _SCENES[tile // _REPEATS % len(_SCENES)]:
            texts[corner + row * length + column] = crowd[next(companions)]
        centres.append(corner + length + 1)
        texts[centres[-1]] = subjects[tile // (_REPEATS * len(_SCENES))]
    engine = Engine.held_still(_scenario_for_watching(scenario, length, seed), prefixes, builder.senses, texts)
    engine.advance(_GROWING)
    frames = []
    for step in range(_GROWING, _GROWING + _WATCHED):
        engine.advance(step + 1)
        frames.append(engine.drives(centres))
    drives = np.array(frames).reshape(_WATCHED, len(subjects), len(_SCENES), _REPEATS, len(prefixes))

    def drive(action: str) -> np.ndarray:
        return drives[..., list(prefixes).index(action)] if action in prefixes else np.zeros(drives.shape[:-1])

    def by_scene(values: np.ndarray) -> np.ndarray:
        return values.mean(axis=(0, 3)).T

    def rate(action: str) -> np.ndarray:
        settings = scenario.defaults.get(action, {}) | scenario.actions.get(action, {})
        return by_scene(drive(action) > settings.get("threshold", THRESHOLD))[0]

    turning, with_left, with_right = by_scene(drive("turn-clockwise") - drive("turn-anticlockwise"))
    levels = [by_scene(drive(action))[0] for action in ("move", "turn-anticlockwise", "turn-clockwise")]
    values = [rate("reproduce"), rate("fight"), *levels, turning, np.minimum(-with_left, with_right)]
    return pd.DataFrame(dict(zip(MEASURES, values, strict=True)))


def ethograms(builder: BrainBuilder, census: Census, rule_sets: Sequence[int], seed: int = 0) -> pd.DataFrame:
    """A row for each of these rule sets of a census.

    With companions on both sides: `mating` and `fighting` are shares of turns; `moving`, `anticlockwise` and
    `clockwise` are mean drives; and `turning` is clockwise less anticlockwise. `facing` is the turn toward companions
    that are all on one side, for the side where it is less.
    """
    texts = [bits_of(text) for text in census.texts]
    crowd = [texts[index] for index in np.repeat(np.arange(len(texts)), census.counts)]
    subjects = [texts[index] for index in rule_sets]
    batches = [subjects[start : start + _AT_ONCE] for start in range(0, len(subjects), _AT_ONCE)]
    table = pd.concat([_watch(builder, batch, crowd, seed) for batch in batches], ignore_index=True)
    table["strategy"] = [
        UNDEVELOPED if text == "0" else strategy_of(row)
        for text, row in zip(subjects, table.to_dict("records"), strict=True)
    ]
    return table

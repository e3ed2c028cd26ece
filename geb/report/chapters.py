"""A report's chapter on one species: what it does, its brain and circuits, and the innovations that brought it."""

from math import inf
from typing import Any

import networkx as nx
import pandas as pd

from geb.analysis.behaviour import UNCLASSIFIED
from geb.analysis.habits import REPLAY, scene_of, source_for
from geb.report import sentences
from geb.report.figures import Figures, shown_age
from geb.run import GebRun
from geb.view.clips import SIDE, clip_of
from neurogeny.reports.page import Card, Code, Key, Picture, Prose, Row, as_json, from_json, picture

_RULES_SHOWN, _INNOVATIONS_TOLD = 24, 3


def _habits(run: GebRun, species: int) -> list[Any]:
    table, scene = run.behaviour(species), scene_of(run, species, source_for(run, species))
    where = "the world as it was" if scene.source == REPLAY else "a world staged from the census"
    film, keys = clip_of(run, scene, species)
    clip = Picture(film.uri, f"Steps of {where} at step {scene.step:,}. A cross is a death, and a disc a birth.", SIDE)
    ages = picture(Figures(run).behaviour(species), "Shares of turns, and mean drives to turn and to move, by age.")
    return [Prose(f"At step {scene.step:,}.", table.attrs["description"]), Row([clip, ages]), Key(keys)]


def _circuits(run: GebRun, species: int) -> list[Picture]:
    """Those that it has for fighting and breeding, or else for any other action: two at most."""
    actions, found = run.at(run.prime(species).step).as_made().scenario_now.world.actions, list[Picture]()
    for action in sorted(actions, key=lambda name: (name != "fight", name != "reproduce")):
        if len(found) < 2 and (circuit := run.circuit(species, action)).graph.get("passed"):
            found.append(picture(circuit.figure(), sentences.of_circuit(circuit)))
    return found


def _brain(run: GebRun, species: int) -> list[Any]:
    rules = run.rules(species)
    age = shown_age(run, species)
    brain = run.brain(species, age)
    lines = [str(rule) if len(str(rule)) < 70 else f"{str(rule)[:69]}…" for rule in rules[:_RULES_SHOWN]]
    lines += [f"and {len(rules) - len(lines)} more"] * (len(rules) > len(lines))
    return [Row([picture(brain.figure(), sentences.of_brain(brain, age)), Code("\n".join(lines) or "no rules")])]


def _portrait(run: GebRun, species: int, can_simulate: bool) -> list[Any]:
    if not can_simulate:
        return _brain(run, species)
    return [*_habits(run, species), *_brain(run, species), Row(_circuits(run, species))]


def _its_innovations(life: pd.Series, innovations: pd.DataFrame, told: list[int]) -> list[Prose]:
    """Its defining rules, and then the strongest of the adaptive ones that rose in its time and have no other place."""
    ranked = innovations.sort_values(["adaptive", "low"], ascending=False)
    brought = ranked[ranked["defines"].isin([life.name])][:2]
    later = ranked[ranked["adaptive"] & ~ranked["defines"].isin(told)]
    later = later[
        later["majority_step"].between(life["first_counted"], inf if pd.isna(life["end"]) else life["end"] - 1)
    ]
    parts = ("A defining rule.", brought), ("In its time.", later[: _INNOVATIONS_TOLD - len(brought)])
    return [
        Prose(lead, sentences.of_innovation(row)) for lead, part in parts for _, row in part.sort_index().iterrows()
    ]


def _rival(lives: pd.DataFrame, species: int, told: list[int]) -> int | None:
    """Its nearest ancestor that has a chapter, or else the species of the chapter before."""
    ancestor = lives["parent"][species]
    while not pd.isna(ancestor) and ancestor not in told:
        ancestor = lives["parent"][ancestor]
    return [None, *told][told.index(species)] if pd.isna(ancestor) else int(ancestor)


def chapter(
    run: GebRun, species: int, told: list[int], innovations: pd.DataFrame, tournament: nx.DiGraph | None
) -> Card:
    """With no `tournament`, the run's plugins are missing, and nothing is simulated."""
    life, then, can_simulate = run.lives.loc[species], run.at(run.prime(species).step), tournament is not None
    portrait = then.remembered(
        lambda: as_json(_portrait(run, species, can_simulate)),
        "portrait",
        species,
        can_simulate,
        source_for(run, species),
    )
    blocks = [
        sentences.of_life(run.lives, species),
        *from_json(portrait),
        *_its_innovations(life, innovations, told),
    ]
    if homes := run.homes(species):
        blocks.insert(1, sentences.of_homes(homes, run.scenario.world.length))
    if tournament and (rival := _rival(run.lives, species, told)):
        blocks.append(sentences.of_match(tournament, species, rival))
    strategy = run.behaviour(species).attrs["strategy"] if can_simulate else UNCLASSIFIED
    return Card(f"{life['name']} (species {species})", life["colour"], strategy * (strategy != UNCLASSIFIED), blocks)

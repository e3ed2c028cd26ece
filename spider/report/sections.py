"""The sections of a report that describe one champion."""

from collections.abc import Callable
from typing import Any

import networkx as nx
import numpy as np
import pandas as pd

from neurogeny.errors import InputError
from neurogeny.graphs import functional_core
from neurogeny.reports import page
from neurogeny.reports.page import Section, picture
from neurogeny.runs.progress import figure_text
from spider.analysis.gait import STEADY, gait
from spider.analysis.neurons import core_slots, has_weights
from spider.engines import INSTALL_PYBULLET, has_pybullet
from spider.report import brain_charts, sentences, trial_charts
from spider.report.figures import Figures
from spider.run import SpiderRun
from spider.scenario import DYNAMICS_VERSION

_HEADINGS = {"batched": 16, "pybullet": 4}
_MOST_LESIONS = {"batched": 96, "pybullet": 8}
_LONGEST_VARIED = 10_000
"""With more steps than this in a trial, lesions and other physics are left to the exports."""


def _shares(values: pd.Series) -> list[str]:
    return ["-" if pd.isna(value) else f"{value:.2f}" for value in values]


class ChampionSections:
    """Making one grows the brain. `findings` gathers the sentences for the report's opening as `all` is made."""

    def __init__(self, run: SpiderRun) -> None:
        self._run, self._figures, self.findings = run, Figures(run), list[str]()
        self._brain = self._figures._brain
        self._scenario, self._engine = run.as_made().scenario, run.as_made().facts["notes"]["engine"]
        self._count = _HEADINGS[self._engine]
        self._interval = (
            f"95% intervals are over {self._count} headings of this one brain, with and without the change. They "
            "are not widened for the number of comparisons."
        )

    def all(self) -> list[Section]:
        wiring = Section("Its brain", self._wiring())
        growth = [Section("How its brain grew", self._growth())] if hasattr(self._run.grammar, "stages") else []
        try:
            moves = Section("How the champion moves", self._moves())
        except InputError as error:
            self.findings.append(f"{page.INCOMPLETE} The champion cannot be tried again here: {error}")
            return [wiring, *growth]
        return [
            moves,
            wiring,
            *growth,
            self._section("What its neurons do", self._activity),
            self._section("Which senses it uses", self._senses),
            self._section("What each neuron's loss costs", self._lesions),
            self._section("How its score holds up", self._robustness),
        ]

    @staticmethod
    def _section(title: str, blocks: Callable[[], list[Any]]) -> Section:
        try:
            return Section(title, blocks())
        except InputError as error:
            return Section(title, [f"This is left out: {error}."])

    @property
    def _traces(self) -> pd.DataFrame:
        """The trial that the figures show, which is run once."""
        return self._figures._traces

    def _moves(self) -> list[Any]:
        paths = self._run.paths(self._count)
        if np.isnan(paths.x).any():
            raise InputError("it explodes in the physics, so its score should not be trusted.")
        evaluator, contacts = self._run.evaluator(), self._traces["contact"]
        goals, legs = evaluator.task.goals(paths.last()), gait(contacts)
        stride = sentences.stride(legs, contacts, evaluator.task.acts) + sentences.tipping(self._traces["head", "y_up"])
        score = figure_text(float(evaluator.scored(paths.changed(np.copy)).scores.mean()))
        self.findings += [
            f"One brain of that genotype is described below, which averages {score} over {self._count} headings.",
            stride,
        ]
        columns = {"leg": legs.index, "duty factor": _shares(legs["duty"])}
        meanings = "A duty factor is the share of the time that a foot is down."
        if legs["period"].notna().any():
            columns |= {"phase": _shares(legs["phase"].round(2) % 1), "steadiness": _shares(legs["steadiness"])}
            meanings += (
                " A phase is the middle of its stance, as a share of a stride after that of the first leg with one. "
                f"Steadiness is 1 for one stance a stride, always on time. Below {STEADY:g} a leg has no phase."
            )
        return [
            f"From here on, this is one brain of the champion of generation {self._run.clock:,}.",
            picture(
                trial_charts.paths_figure(paths, goals),
                f"From {self._count} evenly spaced headings." + " Stars are goals." * (goals is not None),
            ),
            stride,
            picture(
                self._figures.footfalls(),
                "The first 8 s of that trial. A bar is a foot on the ground. Legs are numbered from the front.",
            ),
            page.table(pd.DataFrame(columns).to_dict("records")),
            meanings,
            picture(
                self._figures.joints(),
                "Each joint's angle in blue, and its target in grey. A row spans the range in the title, in radians. "
                "Upward is thigh down, leg to the left, or shin in.",
            ),
        ]

    def _wiring(self) -> list[Any]:
        brain, core = self._brain, functional_core(self._brain)
        if any(kind == "controller" for _, kind in brain.nodes(data="kind")):
            return ["Its grammar does not show how its controller is wired."]
        hidden = [sum(role == "hidden" for _, role in graph.nodes(data="role")) for graph in (brain, core)]
        blocks: list[Any] = [
            f"Neurons between its senses and joints: {hidden[0]}, of which {hidden[1]} can reach a joint."
        ]
        if brain_charts.is_in_space(brain):
            blocks.append(picture(self._figures.space(), "Faint neurons reach no joint. Dashed links are negative."))
        words = "The functional core."
        if any({"period", "delay"} & neuron.keys() for neuron in core.nodes.values()):
            words += " Periods and delays are in steps, 60 to a second."
        if has_weights(core):
            words += " A thicker link has a greater weight. If there is room, weights other than ±1 are written."
        return [*blocks, picture(self._figures.brain(), words)]

    def _growth(self) -> list[Any]:
        words = "Each stage, with its number of cells. At the last, a cell becomes a neuron or is lost."
        return [picture(self._figures.development(), words)]

    def _activity(self) -> list[Any]:
        if not (count := len(trial_charts.traced_neurons(self._traces, self._brain))):
            return ["No sense or hidden neuron reaches a joint."]
        words = "Each neuron that can reach a joint, in the trial above. A row spans -1 to 1."
        words += f" These are the first {trial_charts.MOST_ROWS} of {count}." * (count > trial_charts.MOST_ROWS)
        blocks = [picture(self._figures.neurons(), words)]
        if brain_charts.is_in_space(self._brain):
            words = (
                "Four moments of a stride, or else of an oscillation. A neuron is large at 1 and small at -1. "
                "For a film: spider export RUN activity --out activity.gif"
            )
            blocks.append(picture(self._figures.activity(), words))
        return blocks

    def _senses(self) -> list[Any]:
        losses = self._run.senses(self._count)
        self.findings.append(sentence := sentences.senses(losses))
        rows = [
            {"sense": row.Index, "mean score": row.intact}
            | (
                {"with it cut": "exploded"}
                if pd.isna(row.loss)
                else {"with it cut": row.cut, "loss": sentences.with_interval(row.loss, row.low, row.high)}
            )
            for row in losses[losses["wired"]].itertuples()
        ]
        others = " The other senses reach no joint." * (not losses["wired"].all())
        return [sentence, page.table(rows), self._interval + others] if rows else [sentence]

    def _require_short_trials(self, export: str) -> None:
        if self._scenario.arena.steps > _LONGEST_VARIED:
            raise InputError(f"its trials are long, so ask for it with spider export RUN {export}")

    def _lesions(self) -> list[Any]:
        self._require_short_trials("lesions")
        core, slots = functional_core(self._brain), core_slots(self._brain)
        if not slots:
            return ["No neuron drives a joint."]
        # If not all can be tried, those that reach the most others are.
        widest = sorted(slots, key=lambda number: -len(nx.descendants(core, number)))[: _MOST_LESIONS[self._engine]]
        chosen = [number for number in slots if number in widest]
        losses = self._run.lesions(self._count, chosen)
        text, shown = sentences.lesions(losses), losses[: trial_charts.MOST_ROWS]
        if len(chosen) < len(slots):
            text += f" Those tried reach the most others. For all {len(slots)}: spider export RUN lesions"
        words = f"The {len(shown)} greatest losses. " * (len(shown) < len(losses))
        words += "A joint that nothing drives is held toward the middle of its range. Losses do not add up. "
        return [text, picture(self._figures.lesions(losses), words + self._interval)]

    def _robustness(self) -> list[Any]:
        self._require_short_trials("robustness")
        changes, arena, body = self._run.robustness(self._count), self._scenario.arena, self._scenario.body
        if pd.isna(changes["score"].iloc[0]):
            raise InputError("it explodes in the physics even with no change")
        self.findings.append(sentences.other_engine(changes, self._count))
        text = (
            f"It was scored with friction {arena.friction:g}, stiffness {body.stiffness:g}, damping {body.damping:g} "
            f"and rate {arena.rate}. {sentences.robustness(changes)}"
        )
        if self._scenario.dynamics_version < DYNAMICS_VERSION:
            text += (
                f" These trials are under dynamics version {DYNAMICS_VERSION}, at rate {changes['rate'].iloc[0]}, "
                "since under the run's own version PyBullet ignores the legs' friction."
            )
        if not has_pybullet():
            text += f" It was not tried in PyBullet, which is missing: {INSTALL_PYBULLET}"
        words = "Each has its mean score. A setting that would be unstable is tried at a higher rate. "
        return [text, picture(self._figures.robustness(changes), words + self._interval)]

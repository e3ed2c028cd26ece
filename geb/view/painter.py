"""The whole picture: the torus, its legend, the charts and the followed organism."""

import numpy as np
import pygame
from pygame import Rect, Surface

from geb.view.colours import colouring
from geb.view.playback import Followed, GebPlayback
from geb.view.torus import BIRTH_COLOUR, DEATH_COLOUR, WALL_COLOUR, Torus
from neurogeny import palette
from neurogeny.view.brain_panel import BrainPanel
from neurogeny.view.chrome import Chrome, Marks
from neurogeny.view.pen import ACCENT, LINE, MUTED, Pen

_CHARTED_SPECIES = 8


class GebPainter:
    def __init__(self, playback: GebPlayback, interactive: bool = True, mode: str = "action") -> None:
        self.playback, self.mode, self.chrome, self.brain = playback, mode, Chrome(interactive), BrainPanel()
        self.torus = Torus(playback.run.scenario.world.length)
        self._shown = (-1, -1)
        self._shares: tuple[int, np.ndarray, list[tuple[str, str, np.ndarray]]] = -1, np.zeros(0), []

    def draw(self, surface: Surface) -> None:
        pen, playback, state = Pen(surface), self.playback, self.playback.simulation.state
        status = f"step {playback.step:,}    population {len(playback.population):,}"
        status += f"    {state}" if state != "running" else f"    {playback.speed}" * self.chrome.interactive
        room, gap = self.chrome.begin(pen, playback.run.name, status, playback.speed.paused), pen.px(8)
        side = min(room.height - pen.px(36), round(0.56 * room.width))
        colours = colouring(playback, self.mode)
        self.torus.draw(
            surface, Rect(room.topleft, (side, side)), playback.simulation.engine, playback.population, colours
        )
        self.torus.draw_followed(surface, playback)
        head = pen.text(f"{self.mode}:", 11, bold=True, topleft=(room.left, room.top + side + pen.px(5)))
        pen.legend(colours.keys, Rect(head.right + gap, head.top, side - head.width - gap, pen.px(14)))
        self._draw_marks_key(pen, Rect(room.left, head.bottom + pen.px(3), side, pen.px(14)))
        column = Rect(room.left + side + gap, room.top, room.width - side - gap, room.height)
        if followed := playback.see_followed():
            width, height = (column.width - 2 * gap) // 3, pen.px(84)
            self._draw_charts(pen, [Rect(column.left + n * (width + gap), column.top, width, height) for n in range(3)])
            self._draw_followed(
                pen, Rect(column.left, column.top + height + gap, column.width, column.height - height - gap), followed
            )
        else:
            height = (column.height - 2 * gap) // 3
            self._draw_charts(
                pen, [Rect(column.left, column.top + n * (height + gap), column.width, height) for n in range(3)]
            )
            self.brain.show(None)
            self._shown = (-1, -1)
        marks = {palette.GREEN: Marks.of(playback.history.innovations()), palette.VERMILION: playback.marks()}
        now = max(playback.step, playback.target)
        self.chrome.finish(pen, now, playback.end, self._where(), not playback.recorder, marks)

    def _draw_marks_key(self, pen: Pen, area: Rect) -> None:
        kill = pen.text("\N{MULTIPLICATION SIGN} kill", 11, MUTED, topleft=area.topleft)
        engine = self.playback.simulation.engine
        if engine.deaths():
            kill = pen.text(
                "\N{MULTIPLICATION SIGN} other death", 11, DEATH_COLOUR, topleft=kill.move(pen.px(10), 0).topright
            )
        ground = [name for name, on_organisms in engine.quantities.items() if not on_organisms]
        keys = [(BIRTH_COLOUR, "birth"), *(("#b2e2d5", f"{name} (ground)") for name in ground[:1])]
        keys += [(WALL_COLOUR, "wall")] * (engine.spec.walls is not None)
        pen.legend(keys, Rect(kill.right + pen.px(10), area.top, area.width // 2, area.height))
        if self.chrome.interactive:
            hint = "lines: whom it senses" if self.playback.followed else "click an organism to follow it"
            pen.text(hint, 11, MUTED, topright=area.topright)

    def _where(self) -> str:
        playback = self.playback
        if playback.recorder:
            return "recording; closing the window saves the run"
        if playback.replaying:
            return f"replaying to step {playback.target:,}…"
        if playback.run.state == "running" and playback.keeps_up:
            return f"following a run that has reached step {playback.run.clock:,}"
        beyond = "playing on, unsaved; " * (playback.step > playback.run.clock)
        return f"{beyond}the run has {playback.run.clock:,} steps"

    def _draw_charts(self, pen: Pen, areas: list[Rect]) -> None:
        history, now, wide = self.playback.history, self.playback.step, areas[0].width > pen.px(260)
        steps, population, mating, fighting, spinning = history.series()
        pen.chart(areas[0], "Population", steps, [(palette.BLUE, "", population)], now)
        acts = [(palette.BLUE, "mating only" if wide else "mate", mating)]
        acts += [(palette.ORANGE, "fighting" if wide else "fight", fighting)]
        acts += [(palette.VERMILION, "spinning", spinning)] * wide
        pen.chart(areas[1], "Mating and fighting" if wide else "Actions", steps, acts, now)
        if self._shares[0] != history.whole.step:
            seen, shares = history.shares()
            curves = [(*history.key_of(species), share) for species, share in shares.items()]
            rest = [(LINE, "others", sum(share for *_, share in curves[_CHARTED_SPECIES:]))] * (
                len(curves) > _CHARTED_SPECIES
            )
            self._shares = history.whole.step, seen, [*curves[:_CHARTED_SPECIES], *rest]  # type: ignore[list-item]
        pen.chart(areas[2], "Species", *self._shares[1:], now, stacked=True)

    def _draw_followed(self, pen: Pen, area: Rect, followed: Followed) -> None:
        inner, seen, place = pen.panel(area), followed.seen, followed.place
        brain = seen.brain(place)
        if self._shown != (followed.id, brain.passes):
            self.brain.show(brain.to_networkx(), same_brain=self._shown[0] == followed.id)
            self._shown = followed.id, brain.passes
        name = pen.text(
            f"{self.playback.history.key_of(followed.species)[1]} #{followed.id}", 13, bold=True, topleft=inner.topleft
        )
        facts = f"age {seen.ages[place]:,}, {seen.genotype_bits[place]:,} bits"
        facts += "".join(f", {key} {amounts[place]:.2g}" for key, amounts in seen.quantities.items())
        pen.text(facts, 11, MUTED, room=inner.right - name.right - pen.px(10), midright=(inner.right, name.centery))
        strip = Rect(inner.left, name.bottom + pen.px(4), inner.width, pen.px(44))
        if followed.fate:
            self._draw_fate(pen, strip, followed)
        else:
            self._draw_drives(pen, strip, dict(zip(seen.actions, seen.drives[place].tolist(), strict=True)))
        rules = Rect(inner.left, inner.bottom - pen.px(70), inner.width, pen.px(70))
        space = Rect(inner.left, strip.bottom + pen.px(2), inner.width, rules.top - strip.bottom - pen.px(8))
        self.brain.draw(pen, space, dict(enumerate(brain.outputs.tolist())))
        pygame.draw.line(pen.surface, LINE, rules.move(0, -pen.px(3)).topleft, rules.move(0, -pen.px(3)).topright)
        lines, half = [str(rule) for rule in brain.rules] or ["no rules"], rules.width // 2
        pen.lines(lines[:5], Rect(rules.topleft, (half - pen.px(6), rules.height)), 10, MUTED)
        pen.lines(lines[5:], Rect(rules.left + half, rules.top, half, rules.height), 10, MUTED)

    def _draw_drives(self, pen: Pen, area: Rect, drives: dict[str, float]) -> None:
        across = max(3, -(-len(drives) // 2))
        width = area.width // across
        for place, (name, drive) in enumerate(drives.items()):
            left, top = area.left + place % across * width, area.top + place // across * area.height // 2
            bar = Rect(left, top + pen.px(14), width - pen.px(10), pen.px(4))
            pen.text(name, 10, MUTED, room=bar.width, topleft=(left, top))
            pygame.draw.rect(pen.surface, LINE, bar)
            pygame.draw.rect(pen.surface, ACCENT, (*bar.topleft, bar.width * drive, bar.height))

    def _draw_fate(self, pen: Pen, area: Rect, followed: Followed) -> None:
        pen.text(followed.fate, 12, palette.VERMILION, room=area.width, topleft=area.topleft)
        offers = [("Follow its child (K)", self.playback.follow_child)] * bool(len(self.playback.children()))
        left = area.left
        for label, run in [*offers, ("Next of its species (N)", self.playback.follow_kin)] * self.chrome.interactive:
            button = pen.button(label, left, area.bottom - pen.px(13))
            self.chrome.buttons.append((button, run))
            left = button.right + pen.px(6)

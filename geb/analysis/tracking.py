"""Following species and their rules from snapshot to snapshot. What is found at one never depends on later ones."""

import dataclasses
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np

from geb.analysis import splitting
from geb.analysis.grouping import Profile, Sorter, Traits, likeness, natives_of
from geb.analysis.species import Origin, SpeciesCounts, tally_encounters
from geb.engine import ADDED, WorkingRules, working_rules
from geb.recording.gene_pools import NO_POOL
from geb.recording.snapshots import Snapshot
from geb.scenario import BrainSettings
from neurogeny.palette import CATEGORIES, category_colour

_FEWEST_MEMBERS = 3
_SNAPSHOTS_TO_SPLIT = 3
_ISLAND = 50
"""The fewest organisms among whom a majority counts."""
LISTED_SHARE = 0.05
"""Of the population, from which a rule's carriers are listed."""
_SMOOTHING = 0.4
"""The weight of the latest snapshot in a rule's share of a species."""
_COMMON, _FADING, _RARE = 0.55, 0.3, 0.05


def _counted(snapshot: Snapshot, members: np.ndarray, **more: Any) -> SpeciesCounts:
    species, places = np.unique(members, return_inverse=True)
    return SpeciesCounts(
        step=snapshot.step,
        species=species.tolist(),
        sizes=np.bincount(places, snapshot.census.counts).astype(int).tolist(),
        places=(places + ord("a")).astype(np.uint8).tobytes().decode(),
        interactions=snapshot.interactions.tolist(),
        **{"origins": [], "merges": [], "rules": {}, "first_steps": {}, "encounters": [], **more},
    )


def sorted_into(
    snapshot: Snapshot, sorter: Sorter, earlier: Sequence[SpeciesCounts], brain: BrainSettings
) -> SpeciesCounts:
    """For the snapshot that closes a run. No species begins there, unless it has come from outside."""
    if snapshot.interactions[ADDED]:
        (tracker := Tracker.knowing_only(sorter, earlier)).see(snapshot, brain)
        if (seen := tracker.species_counts[-1]).origins and all(one.kind == "arrival" for one in seen.origins):
            return seen._replace(rules={}, first_steps={})
    return _counted(snapshot, sorter.species_of(snapshot.census, snapshot.islands))


@dataclass
class _Line:
    """What is remembered of a living species. Rules are known by their names."""

    shares: dict[str, float]
    """Smoothed."""
    founding: list[str]
    """Those that were common when it began."""
    ancestors: list[int]
    """Itself last."""
    colour: str
    islands: list[int] = field(default_factory=list)
    parting: list[int] = field(default_factory=list)
    """Traits that were common in a part of it that has looked like another kind."""
    parted_for: int = 0


class _Rules:
    """The working rules of one census, and since when each has been present."""

    def __init__(self, snapshot: Snapshot, working: WorkingRules, before: tuple[np.ndarray, np.ndarray]) -> None:
        self.step, self._census, self._working = snapshot.step, snapshot.census, working
        self.codes, self._which = np.unique(working.codes, return_inverse=True)
        self.since = np.full(len(self.codes), snapshot.step)
        _, now, then = np.intersect1d(self.codes, before[0], True, True)
        self.since[now] = before[1][then]

    def carriers(self, group: np.ndarray | bool = True) -> np.ndarray:
        weights = (self._census.counts * group)[self._working.rule_sets]
        return np.bincount(self._which, weights, len(self.codes))

    def commonest_form(self, place: int) -> str:
        rows = np.flatnonzero(self._which == place)
        row = rows[self._census.counts[self._working.rule_sets[rows]].argmax()]
        return str(self._census.rules(self._working.rule_sets[row])[self._working.places[row]])


class Tracker:
    def __init__(self) -> None:
        self.species_counts: list[SpeciesCounts] = []
        self._profiles: dict[int, Profile] = {}
        self._lines: dict[int, _Line] = {}
        self._present = np.zeros(0, np.int64), np.zeros(0, np.int64)
        """The working rules' codes, and the snapshot since which each has been present."""
        self._names: dict[int, str] = {}
        self._homes: dict[str, int] = {}
        """For each rule that is common in a species, the first in which it was."""
        self._next_id = 1

    @classmethod
    def knowing_only(cls, sorter: Sorter, earlier: Sequence[SpeciesCounts]) -> Self:
        """The living species, but nothing of their rules' past."""
        tracker, colours = cls(), {one.species: one.colour for seen in earlier for one in seen.origins}
        tracker.species_counts, tracker._next_id = [earlier[-1]], max(colours, default=0) + 1
        tracker._profiles = {one: sorter.profiles[one] for one in earlier[-1].species}
        tracker._lines = {one: _Line({}, [], [one], colours[one], sorter.homes[one]) for one in tracker._profiles}
        return tracker

    @property
    def step(self) -> int:
        return self.species_counts[-1].step if self.species_counts else -1

    def state(self) -> Any:
        """As plain JSON, all but `species_counts`."""
        return {
            "profiles": [
                [species, *(part.tolist() for part in profile)] for species, profile in self._profiles.items()
            ],
            "lines": [[species, dataclasses.asdict(line)] for species, line in self._lines.items()],
            "present": [part.tolist() for part in self._present],
            "names": list(self._names.items()),
            "homes": self._homes,
            "next_id": self._next_id,
        }

    def restore(self, state: Any, species_counts: list[Any]) -> None:
        self.species_counts = [SpeciesCounts(*row) for row in species_counts]
        for seen in self.species_counts:
            seen.origins[:] = [Origin(*origin) for origin in seen.origins]
        self._profiles = {
            one: Profile(np.array(traits, np.int64), np.array(shares)) for one, traits, shares in state["profiles"]
        }
        self._lines = {species: _Line(**line) for species, line in state["lines"]}
        self._present = np.array(state["present"][0], np.int64), np.array(state["present"][1], np.int64)
        self._names, self._homes, self._next_id = dict(state["names"]), state["homes"], state["next_id"]

    def see(self, snapshot: Snapshot, settings: BrainSettings) -> None:
        census, traits = snapshot.census, Traits(snapshot.census)
        rules = _Rules(snapshot, working_rules(census, settings), self._present)
        is_planted = not self.species_counts or bool(snapshot.interactions[ADDED])
        groups, parents = self._inherit(traits, islands := snapshot.islands), dict[int, int]()
        merges = self._merge(traits, groups, islands)
        if len(snapshot.gene_pools):
            self._plant(traits, groups, snapshot.gene_pools, snapshot.interactions[ADDED])
        self._split(traits, groups, parents, is_planted and not len(snapshot.gene_pools), islands)
        shares = {
            species: self._named(rules, group, traits.size(group), _RARE * 2) for species, group in groups.items()
        }
        origins = self._renew(traits, rules, groups, shares, parents, is_planted)

        members = np.zeros(len(census.counts), int)
        for species, group in groups.items():
            members[group], self._lines[species].islands = species, np.unique(islands[group]).tolist()
        self._profiles = (sorter := Sorter(census, members, islands, traits)).profiles
        self._present, everyone = (rules.codes, rules.since), traits.size(members > 0)
        listed = self._named(rules, True, everyone, LISTED_SHARE)
        # While walls part the world, a rule needs a majority only on its own island.
        apart = [islands == one for one in np.unique(islands[islands > 0])]
        wholes = [
            listed,
            *(self._named(rules, one, size, 0.5) for one in apart if (size := traits.size(one)) >= _ISLAND),
        ]
        found = {
            "rules": {name: round(share * everyone) for name, (share, _) in listed.items()},
            "first_steps": {name: since for one in wholes for name, (share, since) in one.items() if share > 0.5},
            "encounters": tally_encounters(snapshot.encounters, sorter) if snapshot.encounters and groups else [],
        }
        self.species_counts.append(_counted(snapshot, members, origins=origins, merges=merges, **found))

    def _named(
        self, rules: _Rules, group: np.ndarray | bool, size: float, least: float
    ) -> dict[str, tuple[float, int]]:
        """The share of a group that has each working rule, if that is at least `least`, and its first snapshot."""
        carriers, named = rules.carriers(group), {}
        for place in np.flatnonzero(carriers >= max(least * size, min(2, size))).tolist():
            if (code := rules.codes.item(place)) not in self._names:
                self._names[code] = rules.commonest_form(place)
            named[self._names[code]] = carriers.item(place) / size, rules.since.item(place)
        return named

    def _new_id(self) -> int:
        self._next_id += 1
        return self._next_id - 1

    def _inherit(self, traits: Traits, islands: np.ndarray) -> dict[int, np.ndarray]:
        """Give each rule set to the likeliest of the species that were on its island."""
        if not self._profiles:
            return {self._new_id(): np.ones(len(traits.counts), bool)} if len(islands) else {}
        groups: dict[int, np.ndarray] = {}
        for island in np.unique(islands).tolist():
            natives = natives_of(island, self._profiles, {one: line.islands for one, line in self._lines.items()})
            for species, group in _sorted_among(traits, natives, islands == island).items():
                groups[species] = groups.get(species, False) | group
        return groups

    def _merge(self, traits: Traits, groups: dict[int, np.ndarray], islands: np.ndarray) -> list[list[int]]:
        merges: dict[int, int] = {}
        while pair := splitting.one_kind(traits, list(groups.values()), islands):
            gone, kept = sorted((list(groups)[place] for place in pair), key=lambda one: traits.size(groups[one]))
            groups[kept] = groups[kept] | groups.pop(gone)
            merges = {species: kept if into == gone else into for species, into in merges.items()} | {gone: kept}
        return [list(pair) for pair in merges.items()]

    def _plant(self, traits: Traits, groups: dict[int, np.ndarray], pools: np.ndarray, added: int) -> None:
        """Make a species of each gene pool that is new to the world."""
        found = sorted((pools == pool for pool in np.unique(pools[pools != NO_POOL])), key=np.argmax)
        if self._profiles:
            evidence = splitting.ALL_ADDED if added >= traits.counts.sum() else splitting.OWN_GENES
            found = [one for one in found if splitting.is_foreign(traits, one, self._profiles.values(), evidence)]
        if not found:
            return
        natives = {one: self._profiles[one] for one in groups if one in self._profiles}
        ids = [*groups] * (not natives) + [self._new_id() for _ in found[not natives :]]
        planted = {one: Profile(traits.words, traits.profile(pool)) for one, pool in zip(ids, found, strict=True)}
        # Those in no pool, or not in the sample, go by their rules.
        likeliest = np.array([*natives, *planted])[traits.nearest([*natives.values(), *planted.values()])]
        members = np.where(pools == NO_POOL, likeliest, sum(one * group for one, group in groups.items()))
        for one, pool in zip(ids, found, strict=True):
            members[pool] = one
        groups.clear()
        groups.update({one: members == one for one in np.unique(members).tolist()})

    def _split(
        self,
        traits: Traits,
        groups: dict[int, np.ndarray],
        parents: dict[int, int],
        is_planted: bool,
        islands: np.ndarray,
    ) -> None:
        """A division must first last a while, unless it is between islands or may have been planted."""
        waiting = list(groups)
        while waiting and len(groups) < splitting.MOST_GROUPS:
            species = waiting.pop(0)
            apart = splitting.by_island(traits, groups[species], islands)
            halves = apart or splitting.two_kinds(traits, groups[species])
            if not (apart or (halves and is_planted)) and not self._has_lasted(traits, species, halves):
                continue
            # The name stays with the half that is more like the species as it was.
            was = traits.recall(self._profiles[species]) if species in self._profiles else np.zeros(len(traits.words))
            new = self._new_id()
            groups[new], groups[species] = sorted(
                halves or (), key=lambda half: (likeness(traits.profile(half), was), traits.size(half))
            )
            parents[new] = parents.get(species, species)
            waiting += [species, new] * (is_planted or bool(apart))

    def _has_lasted(self, traits: Traits, species: int, halves: tuple[np.ndarray, np.ndarray] | None) -> bool:
        if not (line := self._lines.get(species)):
            return False
        common = sorted((traits.words[traits.profile(half) > 0.4].tolist() for half in halves or ()), key=len)
        is_same = any(set(line.parting) & set(part) for part in common)
        line.parting, line.parted_for = common[-1] if common else [], line.parted_for * is_same + bool(halves)
        if line.parted_for < _SNAPSHOTS_TO_SPLIT:
            return False
        line.parting, line.parted_for = [], 0
        return True

    def _renew(
        self,
        traits: Traits,
        rules: _Rules,
        groups: dict[int, np.ndarray],
        shares: dict[int, dict[str, tuple[float, int]]],
        parents: dict[int, int],
        is_planted: bool,
    ) -> list[Origin]:
        """Begin the species that are new, which include the successors of any whose rules have turned over."""
        origins, before, self._lines = list[Origin](), self._lines, {}
        for species in sorted(groups):
            now, parent = shares[species], parents.get(species, species)
            line = before.get(parent)
            if line and is_planted and splitting.is_foreign(traits, groups[species], self._profiles.values()):
                kind, line = "arrival", None
            elif not line or parent != species:
                kind = "split" if line else "arrival" if before else "founding"
            else:
                line.shares = _smoothed(line.shares, now)
                kind = self._change_in(line, set(groups))
            if not kind and line:
                self._lines[species] = line
                continue
            if species in before:
                groups[species := self._new_id()] = groups.pop(parent)
            taken = {one.colour for one in (*before.values(), *self._lines.values())}
            colours = [category_colour(species - 1 + more) for more in range(len(CATEGORIES))]
            colour = next((colour for colour in colours if colour not in taken), colours[0])
            origins.append(self._begin(species, kind, line, now, rules.step, colour))
        common = {
            name: one for one, line in self._lines.items() for name, share in line.shares.items() if share > _COMMON
        }
        known = {name for line in self._lines.values() for name in line.shares}
        self._homes = common | {name: home for name, home in self._homes.items() if name in known}
        return origins

    def _donors(self, line: _Line, living: set[int]) -> list[int]:
        """Other species, now gone, whose rules have become common in this one while it kept one of its own."""
        homes = [self._homes.get(name) for name, share in line.shares.items() if share > _COMMON]
        foreign = {home for home in homes if home and home not in line.ancestors and home not in living}
        return sorted(foreign) if any(home in line.ancestors for home in homes) else []

    def _change_in(self, line: _Line, living: set[int]) -> str:
        new = [name for name, share in line.shares.items() if share > _COMMON and name not in line.founding]
        kept = [name for name in line.founding if line.shares.get(name, 0) > _FADING]
        return "hybrid" if new and self._donors(line, living) else "succession" if len(new) > len(kept) else ""

    def _begin(
        self, species: int, kind: str, parent: _Line | None, now: dict[str, tuple[float, int]], step: int, colour: str
    ) -> Origin:
        shares = {name: share for name, (share, _) in now.items()}
        inherited, ancestors = (parent.founding, parent.ancestors) if parent else ([], [])
        donors = self._donors(parent, {species, *self._lines})[:1] if parent and kind == "hybrid" else []
        founding = [name for name, share in shares.items() if share > 0.4]
        others = [home for name in founding if (home := self._homes.get(name))]
        self._lines[species] = _Line(
            shares, founding, [*dict.fromkeys([*ancestors[-50:], *others, *donors]), species], colour
        )
        new = sorted((name for name in shares if name not in inherited), key=lambda name: -shares[name])
        defining = [name for name in new if shares[name] > 0.5] or new[:1]
        # Natives may have had an arrival's rules before it came.
        dates = sorted(now[name][1] for name in defining if kind != "arrival") or [step]
        return Origin(species, kind, [*ancestors[-1:], *donors], dates[len(dates) // 2], defining, colour)


def _sorted_among(traits: Traits, profiles: dict[int, Profile], chosen: np.ndarray) -> dict[int, np.ndarray]:
    """Remnants are given up."""
    while True:
        nearest = traits.nearest(list(profiles.values()))
        groups = traits.resorted([chosen & (nearest == place) for place in range(len(profiles))], 1)
        fewest = min(_FEWEST_MEMBERS, max(map(traits.size, groups)))
        kept = {one: group for one, group in zip(profiles, groups, strict=True) if traits.size(group) >= fewest}
        if len(kept) == len(profiles):
            return kept
        profiles = {one: profiles[one] for one in kept}


def _smoothed(earlier: dict[str, float], now: dict[str, tuple[float, int]]) -> dict[str, float]:
    shares = {name: (1 - _SMOOTHING) * share for name, share in earlier.items()}
    for name, (share, _) in now.items():
        shares[name] = shares.get(name, 0) + _SMOOTHING * share
    return {name: round(share, 6) for name, share in shares.items() if share > _RARE or name in now}

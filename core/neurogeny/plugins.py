"""Finding plugins through entry points. Only those that a scenario names are ever imported for a run."""

import functools
from importlib.metadata import EntryPoint, entry_points
from typing import Any, NamedTuple

from neurogeny.errors import InputError, suggestion


class Listing(NamedTuple):
    name: str
    distribution: str
    version: str
    source: str
    plugin: Any
    """None if it failed to load."""
    problem: str


class PluginGroup(NamedTuple):
    """An entry-point group, such as `geb.actions`, whose plugins are all instances of one class."""

    group: str
    noun: str
    kind: type

    def load(self, name: str) -> Any:
        point = self._find(name)
        try:
            plugin = point.load()
        except (Exception, SystemExit) as error:
            raise InputError(f"the {self.noun} {name} failed to load from {point.value}: {error!r}") from error
        if not isinstance(plugin, self.kind):
            raise InputError(f"the {self.noun} {name} is a {type(plugin).__name__}, not a {self.kind.__name__}")
        return plugin

    def version(self, name: str) -> str:
        """The name and version of the distribution that provides it."""
        return " ".join(_provider(self._find(name)))

    def listings(self) -> list[Listing]:
        """Every installed plugin, whether or not it loads."""
        listings = []
        for point in _installed(self.group):
            try:
                plugin, problem = self.load(point.name), ""
            except InputError as error:
                plugin, problem = None, str(error)
            listings.append(Listing(point.name, *_provider(point), point.value, plugin, problem))
        return listings

    def _find(self, name: str) -> EntryPoint:
        installed = _installed(self.group)
        points = [point for point in installed if point.name == name]
        if not points:
            names = [point.name for point in installed]
            raise InputError(f"no {self.noun} called {name} is installed.{suggestion(name, names)}")
        if len(points) > 1:
            providers = " and ".join(_provider(point)[0] for point in points)
            raise InputError(f"the {self.noun} {name} is provided by both {providers}: uninstall or rename one")
        return points[0]


@functools.cache
def _installed(group: str) -> list[EntryPoint]:
    return sorted(entry_points(group=group), key=lambda point: point.name)


def _provider(point: EntryPoint) -> tuple[str, str]:
    assert point.dist
    metadata = point.dist.metadata
    return metadata["Name"], metadata["Version"]

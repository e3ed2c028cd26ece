"""Reading scenario files: `extends`, overrides, and errors that name the file and the key."""

import secrets
import tomllib
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import tomli_w
from pydantic import ValidationError

import neurogeny_scenarios
from neurogeny.errors import InputError, suggestion
from neurogeny.inputs import read_text
from neurogeny.runs.protocol import Simulator
from neurogeny.runs.settings import Scenario, first_problem, setting_keys

_MAX_BYTES = 2**20
_MAX_EXTENDS = 50


@dataclass(frozen=True)
class Draft:
    """Settings not yet checked, by dotted key, each with the place that set it."""

    simulator: Simulator
    source: str
    settings: Mapping[str, Any] = field(default_factory=dict)
    origins: Mapping[str, str] = field(default_factory=dict)
    sweep: Mapping[str, Any] = field(default_factory=dict)
    sweep_folder: Path = Path()
    """What the paths in `sweep` are relative to."""

    def changed(self, table: Mapping[str, Any], origin: str, folder: Path = Path()) -> "Draft":
        """With these settings in place of its own. Files that they name are relative to `folder`."""
        settings = flatten(table, origin)
        for key, value in settings.items():
            if key.endswith("_file") and isinstance(value, str | Path):
                # Windows users write backslashes; and an empty name takes back a file that was inherited.
                named = Path(str(value).replace("\\", "/")).expanduser()
                settings[key] = (folder / named).absolute() if value else None
        origins = {**self.origins, **dict.fromkeys(settings, origin)}
        return replace(self, settings={**self.settings, **settings}, origins=origins)

    def overridden(self, settings: Mapping[str, Any], origin: str, folder: Path = Path()) -> "Draft":
        """Like `changed`, for dotted keys that may include those of the sweep."""
        sweep = {key.removeprefix("sweep."): value for key, value in settings.items() if key.startswith("sweep.")}
        rest = {key: value for key, value in settings.items() if not key.startswith("sweep.")}
        swept = replace(self, sweep={**self.sweep, **sweep})
        if sweep.keys() - {"replicates"}:
            swept = replace(swept, sweep_folder=folder)
        return swept.changed(rest, origin, folder)

    def parsed(self) -> Any:
        """The scenario, checked against its schema only."""
        tables: dict[str, Any] = {}
        for key, value in self.settings.items():
            *sections, name = key.split(".")
            table = tables
            for section in sections:
                table = table.setdefault(section, {})
                if not isinstance(table, dict):
                    raise self._error(key, f"{key}: {section} is a single setting, not a table")
            if name in table:
                raise self._error(key, f"{key}: should be a table, not {value!r}")
            table[name] = value
        try:
            return self.simulator.scenario_type.model_validate(tables)
        except ValidationError as error:
            key, problem = first_problem(error, self.simulator.scenario_type)
            raise self._error(key, f"{key}: {problem}" if key else problem) from None

    def checked(self) -> Any:
        """The scenario, with its files, plugins and size checked too."""
        scenario = self.parsed()
        try:
            self.simulator.check(scenario)
        except InputError as error:
            raise self._error(str(error).partition(":")[0], str(error)) from error.__cause__
        return scenario

    def _error(self, key: str, message: str) -> InputError:
        related = (place for known, place in self.origins.items() if f"{known}.".startswith(f"{key}."))
        return InputError(f"{next(related, self.source)}: {message}")


def flatten(table: Mapping[str, Any], origin: str) -> dict[str, Any]:
    """Nested tables as dotted keys in lower case."""

    def walk(inner: Mapping[str, Any], prefix: str) -> Iterator[tuple[str, Any]]:
        for name, value in inner.items():
            key = prefix + name.strip().lower()
            if key.count(".") > 8:
                raise InputError(f"{origin}: {key[:60]}: no setting lies this deep")
            yield from walk(value, f"{key}.") if isinstance(value, Mapping) else [(key, value)]

    flat: dict[str, Any] = {}
    for key, value in walk(table, ""):
        if key in flat:
            raise InputError(f"{origin}: {key} is set twice")
        flat[key] = value
    return flat


def bundled(simulator: str) -> dict[str, Path]:
    folder = Path(neurogeny_scenarios.__file__).with_name(simulator)
    return {path.stem: path for path in sorted(folder.glob("*.toml"))}


def find_scenario(simulator: str, source: str | Path, folder: Path = Path()) -> Path:
    """A bundled scenario's name, or else a path from `folder`."""
    names, path = bundled(simulator), folder / Path(str(source).replace("\\", "/")).expanduser()
    if isinstance(source, str) and source.strip().lower() in names:
        return names[source.strip().lower()]
    if path.is_file():
        return path
    for other in Path(neurogeny_scenarios.__file__).parent.glob("*/*.toml"):
        if other.stem == str(source).lower():
            raise InputError(f"{source} is a scenario for the {other.parent.name} command, not for {simulator}")
    nearby = [str(Path(source).with_name(near.name)) for near in path.parent.glob("*.toml")] if path.name else []
    raise InputError(f"{source} is neither a file nor a bundled scenario.{suggestion(str(source), [*names, *nearby])}")


def _read(simulator: Simulator, path: Path, chain: tuple[Path, ...]) -> Draft:
    if path.resolve() in [earlier.resolve() for earlier in chain]:
        raise InputError(f"{chain[-1]}: extends: a cycle, {' -> '.join(link.name for link in (*chain, path))}")
    if len(chain) > _MAX_EXTENDS:
        raise InputError(f"{chain[0]}: extends: the limit is {_MAX_EXTENDS} files in a chain")
    try:
        settings = flatten(tomllib.loads(read_text(path, _MAX_BYTES)), str(path))
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise InputError(f"{path} is not valid TOML: {error}") from None
    if not settings:
        raise InputError(f"{path} sets nothing: a scenario has at least a line such as simulator = {simulator.name!r}")
    named = str(settings.pop("simulator", simulator.name)).strip().lower()
    if named != simulator.name:
        raise InputError(f"{path}: simulator: this is a scenario for {named!r}, and the command is {simulator.name}")
    base = Draft(simulator, str(path))
    if (parent := settings.pop("extends", None)) is not None:
        if not isinstance(parent, str):
            raise InputError(f"{path}: extends: should be one name or path, not {parent!r}")
        try:
            found = find_scenario(simulator.name, parent, path.parent)
        except InputError as error:
            raise InputError(f"{path}: extends: {error}") from None
        base = _read(simulator, found, (*chain, path))
    return replace(base, source=str(path)).overridden({"description": "", **settings}, str(path), path.parent)


def read_scenario(simulator: Simulator, source: str | Path) -> Draft:
    return _read(simulator, find_scenario(simulator.name, source), ())


def draft_of(simulator: Simulator, scenario: Scenario, source: str = "the scenario") -> Draft:
    return Draft(simulator, source).changed(scenario.model_dump(exclude_none=True), source)


def parse_assignments(assignments: Iterable[str]) -> dict[str, Any]:
    """`section.key=value` as `--set` takes it. A value is TOML, or else plain text."""
    settings = {}
    for assignment in assignments:
        key, equals, text = assignment.partition("=")
        if not equals or not key.strip():
            raise InputError(f"--set {assignment}: write it as section.key=value")
        try:
            value = tomllib.loads(f"value = {text.lower() if text.lower() in ('true', 'false') else text}")["value"]
        except tomllib.TOMLDecodeError:
            value = text.strip()
        settings[key.strip().lower()] = value
    return settings


def _full_keys(simulator: Simulator, keywords: Mapping[str, Any]) -> dict[str, Any]:
    """Let a Python keyword such as `length` stand for `world.length`. numpy's numbers count as Python's."""
    keys = [key for key, _ in setting_keys(simulator.scenario_type)]
    settings = {}
    for name, value in keywords.items():
        matches = [key for key in keys if key.rpartition(".")[2] == name]
        if isinstance(value, Mapping) and name in matches:
            matches = [name]
        value = list(value) if isinstance(value, tuple) else value.tolist() if hasattr(value, "tolist") else value
        settings[max(matches, key=len, default=name)] = value
    return settings


def scenario_from(simulator: Simulator, source: str | Path | Scenario, keywords: Mapping[str, Any]) -> Any:
    """A checked scenario, as Python callers give one: a name, a path or a scenario, and keywords that change it."""
    draft = draft_of(simulator, source) if isinstance(source, Scenario) else read_scenario(simulator, source)
    return draft.changed(_full_keys(simulator, keywords), "the keywords").checked()


def seeded(scenario: Any) -> Any:
    return scenario if scenario.seed is not None else scenario.model_copy(update={"seed": secrets.randbelow(2**31)})


def as_toml(scenario: Scenario) -> str:
    return tomli_w.dumps(scenario.model_dump(mode="json", exclude_none=True))

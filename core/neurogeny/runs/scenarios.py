"""Reading scenario files: `extends`, overrides, and errors that name the file and the key."""

import hashlib
import itertools
import re
import secrets
import tomllib
from collections.abc import Callable, Container, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from operator import attrgetter
from pathlib import Path
from typing import Any

import tomli_w
from pydantic import ValidationError

import neurogeny_scenarios
from neurogeny.errors import InputError, suggestion
from neurogeny.inputs import InputFile, read_text
from neurogeny.runs.filenames import SCENARIO_NAME, STORE_NAME
from neurogeny.runs.protocol import Simulator
from neurogeny.runs.settings import Scenario, defaults_key, first_problem, setting_keys
from neurogeny.values import as_path, as_seed, plain

_MAX_BYTES = 2**20
_MAX_EXTENDS = 50
INHERITED = "..."
"""In a list, it stands for the list that this one replaces. So does Python's `...`."""
_MISSING_ZERO = re.compile(r"(?<=[\s=,\[])[+-]?(?=\.\d)|(?<=\d)\.(?![\w.])")


@dataclass(frozen=True)
class Draft:
    """Settings not yet checked, by dotted key, each with the place that set it."""

    simulator: Simulator
    source: str
    settings: dict[str, Any] = field(default_factory=dict)
    origins: Mapping[str, str] = field(default_factory=dict)
    sweep: Mapping[str, Any] = field(default_factory=dict)
    sweep_folder: Path = Path()
    """What the paths in `sweep` are relative to."""

    def changed(
        self, table: Mapping[str, Any], origin: str, folder: Path = Path(), keeps_tables: bool = False
    ) -> "Draft":
        """With these settings in place of its own. Files that they name are relative to `folder`.

        A plugin that is no longer listed takes its inherited table with it, unless it `keeps_tables`.
        """

        def resolved(key: str, file: Path | str) -> InputFile:
            return file if isinstance(file, InputFile) else InputFile((folder / _typed_path(file)).absolute())

        kind = self.simulator.scenario_type
        settings = {key: self._spliced(key, value, origin) for key, value in flatten(table, origin).items()}
        settings = with_files(kind, settings, resolved)
        origins = {key: place for key, place in self.origins.items() if key not in settings} | dict.fromkeys(
            settings, origin
        )
        # An empty value takes back one that was inherited.
        kept = {
            key: value
            for key, value in {**self.settings, **settings}.items()
            if value != "" or key == "description" or not (key in self.settings or kind.file_keys.fullmatch(key))
        }
        kept = kept if keeps_tables else self.replaced_by(kept, settings).settings
        return replace(self, settings=kept, origins=origins)

    def replaced_by(self, settings: dict[str, Any], new: Container[str] = ()) -> "Draft":
        """With just these flat settings, less those of any plugin that they no longer list, unless those are `new`."""
        gone = tuple(
            f"{tables}.{name}."
            for listing, tables in self.simulator.scenario_type.plugin_tables
            for name in listed(self.settings, listing) - listed(settings, listing)
        )
        return replace(
            self, settings={key: one for key, one in settings.items() if key in new or not key.startswith(gone)}
        )

    def _spliced(self, key: str, value: Any, origin: str) -> Any:
        """A list, with what it inherits in place of `INHERITED`, and with flat tables."""
        if not isinstance(value, list):
            return value
        spliced = []
        for item in value:
            if item is ... or item == INHERITED:
                field = dict(setting_keys(self.simulator.scenario_type)).get(key)
                inherited = self.settings.get(key, field.default if field else [])
                spliced += inherited if isinstance(inherited, list) else []
            elif isinstance(item, Mapping):
                inner = flatten(item, f"{origin}: {key}").items()
                spliced.append({name: _with_dots(one) for name, one in inner if one is not None})
            else:
                spliced.append(item)
        return spliced

    def overridden(self, settings: Mapping[str, Any], origin: str, folder: Path = Path()) -> "Draft":
        """Like `changed`, for dotted keys that may include those of the sweep."""
        sweep = {key.removeprefix("sweep."): value for key, value in settings.items() if key.startswith("sweep.")}
        rest = {key: value for key, value in settings.items() if not key.startswith("sweep.")}
        swept = replace(self, sweep={**self.sweep, **sweep})
        if sweep.keys() - {"replicates"}:
            swept = replace(swept, sweep_folder=folder)
        return swept.changed(rest, origin, folder)

    def with_fallbacks(self, table: Mapping[str, Any], origin: str) -> "Draft":
        """With these settings too, where it has none of its own."""
        return self.changed({k: v for k, v in flatten(table, origin).items() if k not in self.settings}, origin)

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
            # A problem with several settings at once is put down to the one that was changed last.
            named = [known for known in self.origins if known in problem]
            blamed = key or (named[-1] if named else "")
            raise self._error(blamed, f"{key}: {problem}" if key else problem) from None

    def checked(self, continues: Scenario | None = None) -> Any:
        """The scenario, with its files, plugins and size checked too, and its plugins' defaults filled in.

        If it `continues` from another's state, as a fork does, its founders are not needed and must be the same.
        """
        scenario, latest = self.parsed(), self.simulator.dynamics_version
        try:
            if scenario.dynamics_version > latest:
                raise InputError(f"dynamics_version: this neurogeny goes up to {latest}: upgrade it")
            if continues is not None:
                self._require_same_founders(scenario, continues)
            self.simulator.check(scenario, founding=continues is None)
        except InputError as error:
            raise self._error(str(error).partition(":")[0], str(error)) from error.__cause__
        return with_defaults(self.simulator, scenario)

    def _require_same_founders(self, scenario: Scenario, earlier: Scenario) -> None:
        if self.sweep:
            raise InputError(f"sweep.{min(self.sweep)}: a fork is one run, not a sweep")
        for key in scenario.founding_keys:
            if attrgetter(key)(scenario) != attrgetter(key)(earlier):
                raise InputError(f"{key}: it decides only the founders, so it needs a new run and not a fork")

    def _error(self, key: str, message: str) -> InputError:
        related = (place for known, place in self.origins.items() if f"{known}.".startswith(f"{key}."))
        return InputError(f"{next(related, self.source)}: {message}")


def _with_dots(value: Any) -> Any:
    return [INHERITED if item is ... else item for item in value] if isinstance(value, list) else value


def with_files(kind: type[Scenario], settings: Mapping[str, Any], change: Callable[[str, Any], Any]) -> dict[str, Any]:
    """Flat settings, with `change(key, file)` in place of each file that they name."""

    def changed(key: str, value: Any) -> Any:
        if isinstance(value, list):
            return [
                {name: changed(f"{key}.{name}", one) for name, one in item.items()} if isinstance(item, dict) else item
                for item in value
            ]
        return (
            change(key, value) if isinstance(value, str | Path) and value and kind.file_keys.fullmatch(key) else value
        )

    return {key: changed(key, value) for key, value in settings.items()}


def listed(settings: Mapping[str, Any], key: str) -> set[str]:
    """The names in one of some flat settings, or under the same key in any list of tables."""
    tables = [
        item for value in settings.values() if isinstance(value, list) for item in value if isinstance(item, dict)
    ]
    lists = [table[key] for table in (settings, *tables) if isinstance(table.get(key), list)]
    return {name.strip().lower() for names in lists for name in names if isinstance(name, str)} - {INHERITED}


def with_implied_settings(table: dict[str, Any]) -> dict[str, Any]:
    """The scenario of a run of format 1 does not name its dynamics version."""
    return {"dynamics_version": 1, **table}


def _typed_path(path: str | Path) -> Path:
    """Windows users write backslashes."""
    return as_path(str(path).replace("\\", "/"))


def parse_toml(text: str) -> dict[str, Any]:
    """TOML, in which a number may also start or end with its point, like `.5`."""
    for _ in range(1000):
        try:
            return tomllib.loads(text)
        except tomllib.TOMLDecodeError as error:
            lines, place = text.split("\n"), re.search(r"at line (\d+), column (\d+)", str(error))
            at = sum(len(line) + 1 for line in lines[: int(place[1]) - 1]) + int(place[2]) - 1 if place else 0
            if not place or not (gap := _MISSING_ZERO.match(text, at)):
                raise
            text = f"{text[: gap.end()]}0{text[gap.end() :]}"
    return tomllib.loads(text)


def flatten(table: Mapping[str, Any], origin: str) -> dict[str, Any]:
    """Nested tables as dotted keys in lower case."""

    def walk(inner: Mapping[str, Any], prefix: str) -> Iterator[tuple[str, Any]]:
        for name, value in inner.items():
            key = prefix + str(name).strip().lower()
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
    names, path = bundled(simulator), folder / _typed_path(source)
    if isinstance(source, str) and source.strip().lower() in names:
        return names[source.strip().lower()]
    if path.is_file():
        return path
    if (path / STORE_NAME).is_file():
        raise InputError(
            f"{source} is a run, not a scenario. To go on with it, use resume or fork. "
            f"To start again with its settings, name {Path(source, SCENARIO_NAME)}"
        )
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
        settings = flatten(parse_toml(read_text(path, _MAX_BYTES)), str(path))
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise InputError(f"{path} is not valid TOML: {error}") from None
    if path.name == SCENARIO_NAME and path.with_name(STORE_NAME).exists():
        settings = with_implied_settings(settings)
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


def _without_defaults(settings: dict[str, Any], origin: str) -> dict[str, Any]:
    """A name there that a plugin lacks is passed over, as it may have had it once. So a typing error would be too."""
    if key := next((key for key in settings if key.partition(".")[0] == "defaults"), None):
        raise InputError(f"{origin}: {key}: a run fills in the defaults. Set the plugin's own parameter instead")
    return settings


def parse_assignments(assignments: Iterable[str]) -> dict[str, Any]:
    """`section.key=value` as `--set` takes it. A value is TOML, or else plain text."""
    settings = {}
    for assignment in assignments:
        key, equals, text = assignment.partition("=")
        if not equals or not key.strip():
            raise InputError(f"--set {assignment}: write it as section.key=value")
        try:
            value = parse_toml(f"value = {text.lower() if text.lower() in ('true', 'false') else text}\n")["value"]
        except tomllib.TOMLDecodeError:
            value = text.strip()
        settings[key.strip().lower()] = value
    return _without_defaults(settings, "--set")


def _full_keys(simulator: Simulator, keywords: Mapping[str, Any]) -> dict[str, Any]:
    """Let a Python keyword such as `length` stand for `world.length`."""
    keys = [key for key, _ in setting_keys(simulator.scenario_type)]
    settings = {}
    for name, value in keywords.items():
        matches = [key for key in keys if key.rpartition(".")[2] == name]
        if isinstance(value, Mapping) and name in matches:
            matches = [name]
        value = as_seed(value) if name == "seed" and value is not None else plain(value)
        if (key := max(matches, key=len, default=name)) in settings:
            raise InputError(f"the keywords: {key} is set twice")
        settings[key] = value
    return _without_defaults(settings, "the keywords")


def scenario_from(
    simulator: Simulator, source: str | Path | Scenario, keywords: Mapping[str, Any], continuing: bool = False
) -> Any:
    """A checked scenario, as Python callers give one: a name, a path or a scenario, and keywords that change it."""
    draft = draft_of(simulator, source) if isinstance(source, Scenario) else read_scenario(simulator, source)
    earlier = source if continuing and isinstance(source, Scenario) else None
    return draft.changed(_full_keys(simulator, keywords), "the keywords").checked(earlier)


def with_defaults(simulator: Simulator, scenario: Any) -> Any:
    """With the present default of each plugin's setting, unless it has recorded another."""
    defaults = dict(scenario.defaults)
    for name, plugin in simulator.plugins(scenario).items():
        if plugin.defaults:
            defaults[defaults_key(name)] = plugin.defaults | defaults.get(defaults_key(name), {})
    return scenario.model_copy(update={"defaults": plain(defaults)})


def seeded(scenario: Any) -> Any:
    return scenario if scenario.seed is not None else scenario.model_copy(update={"seed": secrets.randbelow(2**31)})


def as_toml(scenario: Scenario) -> str:
    return tomli_w.dumps(scenario.model_dump(mode="json", exclude_none=True))


def _safe_names(file: Path) -> Iterator[str]:
    """Its own name, and then numbered ones, in a form that any file system takes and that no run needs."""
    name = re.sub("[^a-z0-9_.-]+", "-", file.name.lower().replace("sqlite", ""))
    stem, suffix = re.fullmatch(r"[.-]*(.*?)(\.txt|\.csv|\.tsv|\.map)?(?:\.gz)?", name).groups(".txt")  # type: ignore[union-attr]
    for number in itertools.count(1):
        yield (stem[:60] or "file") + f"-{number}" * (number > 1) + suffix + ".gz" * name.endswith(".gz")


def as_stored(simulator: Simulator, scenario: Scenario, taken: Mapping[str, str]) -> tuple[str, dict[str, InputFile]]:
    """Its text as a run keeps it, and its input files by the names that they have there.

    `taken` are the names that the run has given to files already, with those files' SHA-256.
    """
    draft, files, digests = draft_of(simulator, scenario), dict[str, InputFile](), dict(taken)

    def renamed(key: str, file: InputFile) -> InputFile:
        if key in scenario.founding_keys:  # They are not read here, since a run of format 1 may have lost them.
            name = "founders.txt" + ".gz" * (file.suffix.lower() == ".gz")
        else:
            digest = hashlib.sha256(file.data).hexdigest()
            free = (name for name in _safe_names(file) if not name.startswith("founders."))
            name = next(name for name in free if digests.setdefault(name, digest) == digest)
        files[name] = file
        return InputFile(name)

    stored = replace(draft, settings=with_files(type(scenario), draft.settings, renamed))
    return as_toml(stored.parsed() if files else scenario), files

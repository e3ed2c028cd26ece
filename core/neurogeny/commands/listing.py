"""The verbs that only print: `scenarios`, `check` and `plugins`."""

import inspect
import json

from neurogeny.commands.program import Program
from neurogeny.commands.running import overridden, say
from neurogeny.errors import InputError, suggestion
from neurogeny.runs.grids import cells_of
from neurogeny.runs.scenarios import as_toml, bundled, read_scenario


def scenarios(program: Program, name: str | None) -> None:
    paths = bundled(program.name)
    if name is None:
        for known in paths:
            description = read_scenario(program.load("simulator"), known).settings["description"]
            print(f"{known:{max(map(len, paths))}}  {description}")
    elif name.lower() in paths:
        text, folder = paths[name.lower()].read_text(encoding="utf-8"), paths[name.lower()].parent
        for file in folder.iterdir():  # A copy has to find them from elsewhere.
            text = text.replace(f'"{file.name}"', json.dumps(file.as_posix(), ensure_ascii=False))
        print(text, end="")
    else:
        raise InputError(f"no bundled scenario is called {name}.{suggestion(name, paths)}")


def check(program: Program, source: str, assignments: list[str] | None) -> None:
    draft = overridden(read_scenario(program.load("simulator"), source), None, assignments)
    scenario = draft.checked()
    runs = len(cells_of(draft)) if draft.sweep else 0
    print(as_toml(scenario), end="")
    say(f"{source} is valid." + f" Its sweep has {runs} runs, so --index goes from 0 to {runs - 1}." * bool(runs))


def plugins(program: Program) -> None:
    groups = [(group, listings) for group in program.load("plugins") if (listings := group.listings())]
    width = max(len(listing.name) for _, listings in groups for listing in listings)
    for group, listings in groups:
        print(f"[{group.group}]")
        for listing in listings:
            print(f"{listing.name:{width}}  {listing.distribution} {listing.version}, {listing.source}")
            if listing.problem:
                print(f"{'':{width}}  FAILED: {listing.problem}")
            elif about := inspect.getdoc(listing.plugin.function):
                print(f"{'':{width}}  {about.splitlines()[0]}")

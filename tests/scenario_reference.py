"""Writes docs/scenarios.md's tables from the schemas: `python tests/scenario_reference.py`."""

import json
from pathlib import Path

from pydantic import BaseModel

from geb.recording.startup import SIMULATOR as GEB
from neurogeny.runs.scenarios import bundled, read_scenario
from neurogeny.runs.settings import setting_keys
from spider.simulator import SIMULATOR as SPIDER

PAGE = Path(__file__).parent.parent / "docs/scenarios.md"


def limits(field):
    bounds = {
        name: getattr(rule, name) for rule in field.metadata for name in ("ge", "gt", "le") if hasattr(rule, name)
    }
    low, high = bounds.get("ge", bounds.get("gt")), bounds.get("le")
    if low is None:
        return ""
    return f"{'over ' * ('gt' in bounds)}{low:,.10g} " + ("up" if high is None else f"to {high:,.10g}")


def section(simulator):
    lines = [f"## {simulator.name}", "", "| bundled scenario | |", "|---|---|"]
    lines += [
        f"| `{name}` | {read_scenario(simulator, name).settings['description']} |" for name in bundled(simulator.name)
    ]
    lines += ["", "| key | default | range | meaning |", "|---|---|---|---|"]
    for key, field in sorted(setting_keys(simulator.scenario_type), key=lambda item: item[0].rpartition(".")[0]):
        if not isinstance(field.default, BaseModel):
            default = "" if field.default in (None, "", {}) else f"`{json.dumps(field.default)}`"
            lines.append(f"| `{key}` | {default} | {limits(field)} | {' '.join(field.description.split())} |")
    return "\n".join(lines) + "\n"


def page():
    return PAGE.read_text("utf-8").partition("## geb")[0] + section(GEB) + "\n" + section(SPIDER)


if __name__ == "__main__":
    PAGE.write_text(page())

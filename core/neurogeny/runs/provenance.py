"""What a run's results depend on besides its scenario: neurogeny's code, its plugins' and, for some, the processor."""

import functools
import hashlib
import os
import platform
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from neurogeny.runs.protocol import UNPACKAGED, Resources, Simulator

_OWN_CODE, _PROCESSOR, _CLUSTER = "neurogeny", "processor", "a cluster's"


@functools.cache
def source_digest(*packages: str) -> str:
    digest = hashlib.sha256()
    for package in packages:
        for path in sorted(Path(sys.modules[package].__path__[0]).rglob("*.py")):
            digest.update(path.read_bytes())
    return digest.hexdigest()[:32]


def _processor() -> str:
    """All that may change how floats are rounded."""
    from llvmlite import binding

    name = os.environ.get("NUMBA_CPU_NAME") or binding.get_host_cpu_name()
    features = os.environ.get("NUMBA_CPU_FEATURES", ""), os.environ.get("NPY_DISABLE_CPU_FEATURES", "")
    details = features, binding.llvm_version_info, platform.libc_ver(), np.__version__
    return f"{sys.platform} {name} {hashlib.sha256(repr(details).encode()).hexdigest()[:8]}"


def present_code(simulator: Simulator, scenario: Any, resources: Resources) -> dict[str, Any]:
    """As plain JSON, for a run to record."""
    code: dict[str, Any] = {
        _OWN_CODE: source_digest(__name__.partition(".")[0], type(simulator).__module__.partition(".")[0]),
        "plugins": {
            name: one.fingerprint and f"{one.provider} {one.fingerprint}"
            for name, one in simulator.plugins(scenario).items()
        },
    }
    if simulator.depends_on_processor:
        code[_PROCESSOR] = _CLUSTER if resources.scheduler else _processor()
    return code


def is_bundled(provider: str) -> bool:
    return provider.startswith(f"{_OWN_CODE} ")


def plugin_title(simulator: Simulator, name: str) -> str:
    return name if " " in name else f"{simulator.plugin_noun} {name}"


def unpackaged(simulator: Simulator, facts: Mapping[str, Any]) -> str:
    """In words, the plugins of a run that were not installed, if it had any."""
    given = {name: provider for name, provider in facts["plugins"].items() if provider.startswith(UNPACKAGED)}
    return " and ".join(f"the {plugin_title(simulator, name)} (from {provider})" for name, provider in given.items())


class Changes(NamedTuple):
    """How the present differs from what made a part of a run. What cannot be told counts as changed."""

    plugins: list[str]
    """Other than the bundled ones, which count as neurogeny's own code."""
    own_code: bool
    processor: bool

    @classmethod
    def since(cls, facts: Mapping[str, Any], clock: int, present: Mapping[str, Any]) -> "Changes":
        then: dict[str, Any] = next((code for first, code in reversed(facts["code"]) if first <= clock), {})
        changed = [
            name for name, code in present["plugins"].items() if not code or then.get("plugins", {}).get(name) != code
        ]
        others = [name for name in changed if not is_bundled(facts["plugins"].get(name, ""))]
        own_code = changed != others or then.get(_OWN_CODE) != present[_OWN_CODE]
        return cls(
            others, own_code, then.get(_PROCESSOR) != present.get(_PROCESSOR) or then.get(_PROCESSOR) == _CLUSTER
        )

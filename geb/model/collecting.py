"""The DataCollector that a world has by default, which `batch_run` reads."""

import math
import struct
import tempfile
import weakref
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from types import SimpleNamespace
from typing import Any

import mesa

from geb.engine import TOTALS

_ROW = struct.Struct("5q2d3q")


def _attribute(name: str, agent: mesa.Agent) -> Any:
    return getattr(agent, name, None)


def _call_with(function: Callable[..., Any], arguments: Sequence[Any], agent: mesa.Agent) -> Any:
    return function(agent, *arguments)


def picklable(agent_reporters: Mapping[str, Any]) -> dict[str, Any]:
    """Mesa would wrap a name or a list in a local function, which cannot be pickled."""
    return {
        name: partial(_attribute, one)
        if isinstance(one, str)
        else partial(_call_with, *one)
        if isinstance(one, list)
        else one
        for name, one in agent_reporters.items()
    }


class FigureLog:
    """Each step's figures wait in a temporary file, since a DataCollector would hold them all in memory."""

    def __init__(self) -> None:
        self._file = tempfile.SpooledTemporaryFile(2**20)  # noqa: SIM115
        weakref.finalize(self, self._file.close)
        self._collector = mesa.DataCollector({name: name for name in TOTALS})

    def __getstate__(self) -> mesa.DataCollector:
        return self.collector()

    def __setstate__(self, collector: mesa.DataCollector) -> None:
        FigureLog.__init__(self)
        self._collector = collector

    def add(self, step: int, figures: Mapping[str, int | float | None]) -> None:
        self._file.write(_ROW.pack(step, *[math.nan if figures[name] is None else figures[name] for name in TOTALS]))

    def collector(self) -> mesa.DataCollector:
        self._file.seek(0)
        for step, *values in _ROW.iter_unpack(self._file.read()):
            self._collector.collect(SimpleNamespace(steps=step, time=step, **dict(zip(TOTALS, values, strict=True))))
        self._file.seek(0)
        self._file.truncate()
        return self._collector

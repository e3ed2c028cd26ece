"""Brains that are plain Python functions."""

import copy
from collections.abc import Callable, Iterable, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from neurogeny.errors import InputError, NeurogenyError
from neurogeny.runs.stopping import abandonable
from spider.grammars import Genotype, Robot

if TYPE_CHECKING:
    from neurogeny.neurons.signals import Signals

Controller = Callable[[np.ndarray, int], Any]
"""From the senses and the step, the joints' commands. Both have a column for each spider.

If it has an array `hidden`, with a row for each of its own neurons, pictures show their activity. If it has
`silence(spider, row)`, reports say what the loss of each costs.
"""


def commands_of(controller: Controller, senses: np.ndarray, step: int, joints: int, name: str) -> np.ndarray:
    try:
        with abandonable():
            commands = np.asarray(controller(senses.copy(), step), np.float32)
    except NeurogenyError:
        raise
    except Exception as error:
        raise InputError(f"the controller {name} failed: {error!r}") from error
    if commands.shape != (shape := (joints, *senses.shape[1:])):
        axes = "joints by spiders" if senses.ndim > 1 else "one for each joint"
        raise InputError(f"the controller {name} gave commands of shape {commands.shape}, not {shape}, which is {axes}")
    if np.isnan(commands).any():
        raise InputError(f"the controller {name} gave commands that are nan")
    return commands


def name_of(function: Any) -> str:
    return getattr(function, "__name__", type(function).__name__)


class ControlledBrains:
    """Slots are the senses, the joints, and then the controller's `hidden`."""

    def __init__(self, controller: Controller, count: int, name: str, robot: Robot) -> None:
        self._controller, self._count, self._name = controller, count, name
        self._silent: np.ndarray | None = None
        """For each sense and joint, and each spider."""
        self._signals: tuple[np.ndarray, ...] = (
            np.zeros((len(robot.senses), count)),
            np.zeros((len(robot.body.joints), count)),
        )

    def think(self, signals: "Signals", step: int) -> None:
        senses, outputs = self._signals = signals.inputs[:, : self._count], signals.outputs[:, : self._count]
        if self._silent is not None:
            senses = np.where(self._silent[: len(senses)], 0, senses)
        np.clip(commands_of(self._controller, senses, step, len(outputs), self._name), -1, 1, outputs)
        if self._silent is not None:
            outputs[self._silent[len(senses) :]] = 0

    def silence(self, number: int, slot: int) -> None:
        """Before the first step, make one neuron of one brain send nothing."""
        if slot < (terminals := sum(map(len, self._signals))):
            if self._silent is None:
                self._silent = np.zeros((terminals, self._count), bool)
            self._silent[slot, number] = True
            return
        if not hasattr(self._controller, "silence"):
            raise InputError(f"the controller {self._name} has no `silence`, so it cannot lose a neuron")
        self._controller.silence(number, slot - terminals)

    def activity(self, number: int) -> np.ndarray:
        hidden = getattr(self._controller, "hidden", np.zeros((0, self._count)))
        return np.concatenate([part[:, number] for part in (*self._signals, hidden)])


class FunctionGrammar:
    """For `evaluate`. A genotype is a place in a list of functions, each of which controls one spider."""

    def __init__(self, robot: Robot, functions: Sequence[Controller]) -> None:
        self._robot, self._functions = robot, functions

    @staticmethod
    def genotype(place: int) -> Genotype:
        return (str(place).encode(),)

    def check(self, parts: Iterable[bytes]) -> None:
        """They are all its own."""

    def grow(self, genotypes: Sequence[Genotype], seeds: Sequence[int]) -> ControlledBrains:
        # Copies, so that an object with a state begins each trial afresh.
        functions, joints = (
            [copy.deepcopy(self._functions[int(place)]) for (place,) in genotypes],
            self._robot.body.joints,
        )

        def control(senses: np.ndarray, step: int) -> np.ndarray:
            pairs = zip(functions, senses.T, strict=True)
            return np.transpose([commands_of(one, own, step, len(joints), name_of(one)) for one, own in pairs])

        return ControlledBrains(control, len(functions), "functions", self._robot)

"""Telling whether code has changed, by hashing a function with everything that it calls and reads.

The hash is of the code in memory, not of its files. So it ignores comments, and it is right even if a file was edited
after it was imported.
"""

import contextlib
import dis
import enum
import functools
import hashlib
import numbers
import sys
import sysconfig
from collections.abc import Iterator
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np

_LIBRARIES = {*sys.stdlib_module_names, "numpy", "numba", "llvmlite"}
_COMPILER = "neurogeny.compiled."
_INSTALLED = tuple(sysconfig.get_path(kind) for kind in ("purelib", "platlib"))


def _is_library(module: str) -> bool:
    """Whether a version number stands for its code."""
    return module.partition(".")[0] in _LIBRARIES or module.startswith(_COMPILER)


def _codes(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _codes(constant)


@functools.lru_cache(maxsize=4096)
def _global_names(code: CodeType) -> tuple[str, ...]:
    """Unlike `co_names`, without those of attributes: `turn.move` does not read a global called `move`."""
    return tuple(one.argval for one in dis.get_instructions(code) if one.opname in ("LOAD_GLOBAL", "LOAD_NAME"))


class Fingerprint:
    """Of some functions, compiled or not.

    >>> Fingerprint(lambda x: x + 1).hex == Fingerprint(lambda x: x + 1).hex != Fingerprint(lambda x: x + 2).hex
    True
    """

    def __init__(self, *roots: Any) -> None:
        self.complete = True
        """False if they use something whose effect on compiled code cannot be seen, such as a numba overload."""
        self.compiled: list[Any] = []
        """The numba functions among them, each after those that it calls."""
        self.arrays: list[np.ndarray] = []
        self._hash, self._seen = hashlib.sha256(), dict[int, int]()
        self._packages = {root.__module__.partition(".")[0] for root in roots if getattr(root, "__module__", None)}
        for root in roots:
            self._add(root, (), in_compiled_code=False)
        self.hex = self._hash.hexdigest()[:32]

    def _note(self, *facts: Any) -> None:
        self._hash.update(repr(facts).encode())

    def _is_new(self, value: Any) -> bool:
        if id(value) in self._seen:
            self._note("again", self._seen[id(value)])
            return False
        self._seen[id(value)] = len(self._seen)
        return True

    def _add(self, value: Any, names: tuple[str, ...], in_compiled_code: bool) -> None:
        """`names` are those that the code which reads this value uses, and so may look up in a module."""
        if value is None or isinstance(value, numbers.Number | str | bytes | np.generic | np.dtype | enum.Enum):
            self._note(value)
        elif isinstance(value, tuple | frozenset):
            self._note(type(value).__name__, len(value), getattr(value, "_fields", ()))
            for part in value if isinstance(value, tuple) else sorted(value, key=repr):
                self._add(part, names, in_compiled_code)
        elif isinstance(value, np.ndarray) and not value.dtype.hasobject:
            self._note(value.dtype, value.shape, value.strides)
            self._hash.update(value.tobytes())
            self.arrays.append(value)
        elif isinstance(value, ModuleType):
            self._add_module(value, names, in_compiled_code)
        elif isinstance(value, type) and hasattr(value, "_numba_type_"):
            self._note(str(value._numba_type_))
        elif isinstance(value, type) and issubclass(value, BaseException):
            self._note(value.__module__, value.__qualname__)
        elif any(kind.__module__.startswith("numba.core.types.") for kind in type(value).__mro__):
            self._note(str(value))
        elif hasattr(value, "__name__") and _is_library(getattr(value, "__module__", None) or type(value).__module__):
            self._add_library_object(value)
        elif self._is_new(value):
            self._add_object(value, names, in_compiled_code)

    def _add_library_object(self, value: Any) -> None:
        self._note(value.__name__)
        # A ufunc that a user has made looks like one of numpy's.
        self.complete &= not isinstance(value, np.ufunc) or getattr(np, value.__name__, None) is value

    def _add_module(self, module: ModuleType, names: tuple[str, ...], in_compiled_code: bool) -> None:
        self._note(module.__name__)
        if not _is_library(module.__name__):
            for name in names:
                with contextlib.suppress(AttributeError):
                    others = tuple(other for other in names if other != name)  # Modules may refer to each other.
                    self._add(getattr(module, name), others, in_compiled_code)

    def _add_object(self, value: Any, names: tuple[str, ...], in_compiled_code: bool) -> None:
        if hasattr(value, "py_func") and hasattr(value, "recompile"):
            declared = () if getattr(value, "_can_compile", True) else value.nopython_signatures
            self._note(sorted(value.targetoptions.items()), value.locals, declared)
            self._add_function(value.py_func, in_compiled_code=True)
            self.compiled.append(value)
        elif type(value).__name__ == "_Intrinsic":
            self._add_function(value.__wrapped__, in_compiled_code=False)
        else:
            self.complete &= not in_compiled_code
            self._add_python_object(value, names)

    def _add_python_object(self, value: Any, names: tuple[str, ...]) -> None:
        kind = value if isinstance(value, type | FunctionType) else type(value)
        package = kind.__module__.partition(".")[0]
        self._note(kind.__qualname__)
        if isinstance(value, dict | list | set):
            parts = value.items() if isinstance(value, dict) else value
            self._add(frozenset(parts) if isinstance(value, set) else tuple(parts), names, False)
        elif package not in self._packages and str(getattr(sys.modules.get(package), "__file__", "")).startswith(
            _INSTALLED
        ):
            self._note(package, getattr(sys.modules[package], "__version__", ""))
        elif isinstance(value, FunctionType):
            self._add_function(value, in_compiled_code=False)
        else:
            members = [pair for pair in getattr(value, "__dict__", {}).items() if not pair[0].startswith("_abc")]
            wrapped = [getattr(value, name, None) for name in ("__func__", "__self__", "fget", "func", "args")]
            bases = value.__bases__ if isinstance(value, type) else (kind,)
            self._add((*members, *wrapped, *bases), names, False)

    def _add_function(self, function: FunctionType, in_compiled_code: bool) -> None:
        self._note(function.__module__, function.__qualname__)
        names: dict[str, None] = {}
        for code in _codes(function.__code__):
            self._note(code.co_code, code.co_exceptiontable, code.co_names, code.co_varnames, code.co_argcount)
            self._add(tuple(value for value in code.co_consts if not isinstance(value, CodeType)), (), False)
            names.update(dict.fromkeys(code.co_names))
        read = dict.fromkeys(name for code in _codes(function.__code__) for name in _global_names(code))
        used = [function.__globals__[name] for name in read if name in function.__globals__]
        for cell in function.__closure__ or ():
            with contextlib.suppress(ValueError):  # The cell is empty.
                used.append(cell.cell_contents)
        defaults = *(function.__defaults__ or ()), *(function.__kwdefaults__ or {}).values()
        self._add((*used, *defaults), tuple(names), in_compiled_code)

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
_IMPORT = dis.opmap["IMPORT_NAME"]
_INSTALLED = tuple(sysconfig.get_path(kind) for kind in ("purelib", "platlib"))


def _is_library(module: str) -> bool:
    """Whether a version number stands for its code."""
    return module.partition(".")[0] in _LIBRARIES or module.startswith(_COMPILER)


def _numba_internals() -> Any:
    """None until something has imported numba: no object can be numba's before that, and the import is slow."""
    if "numba" not in sys.modules:
        return None
    from neurogeny.compiled import internals

    return internals


def nested_codes(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from nested_codes(constant)


def _is_library_function(value: Any) -> bool:
    """Or class. Others can pass for one: a user's ufunc, say, or a method of one of numpy's random generators."""
    module, name = getattr(value, "__module__", None) or type(value).__module__, getattr(value, "__name__", None)
    return isinstance(name, str) and _is_library(module) and getattr(sys.modules.get(module), name, None) is value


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
        self.is_exact = True
        """False if they use something that cannot be seen into, such as an object or a module that they import."""
        self.calls_python = False
        """Whether compiled code calls a plain function, for which numba finds an overload elsewhere."""
        self.compiled: list[Any] = []
        """The numba functions among them, each after those that it calls."""
        self.arrays: list[np.ndarray] = []
        self._numba = _numba_internals()
        self._hash, self._seen = hashlib.sha256(), dict[Any, int]()
        self._packages = {root.__module__.partition(".")[0] for root in roots if isinstance(root, FunctionType)}
        try:
            for root in roots:
                self._add(root, (), in_compiled_code=False)
        except Exception:  # Looking at a stranger's objects can raise anything.
            self.is_exact = False
        self.hex = self._hash.hexdigest()[:32]

    @property
    def decides_machine_code(self) -> bool:
        return self.is_exact and not self.calls_python

    def _note(self, *facts: Any) -> None:
        self._hash.update(repr(facts).encode())

    def _is_new(self, key: Any) -> bool:
        if key in self._seen:
            self._note("again", self._seen[key])
            return False
        self._seen[key] = len(self._seen)
        return True

    def _add(self, value: Any, names: tuple[str, ...], in_compiled_code: bool) -> None:
        """`names` are those that the code which reads this value uses, and so may look up in a module."""
        if value is None or isinstance(value, numbers.Number | str | bytes | range | np.generic | np.dtype | enum.Enum):
            self._note(value)
        elif isinstance(value, tuple | frozenset):
            self._note(type(value).__name__, len(value), getattr(value, "_fields", ()))
            for part in value if isinstance(value, tuple) else sorted(value, key=repr):
                self._add(part, names, in_compiled_code)
        elif isinstance(value, slice):  # From Python 3.14, `x[1:]` is compiled to a constant.
            self._add(("slice", value.start, value.stop, value.step), names, in_compiled_code)
        elif isinstance(value, np.ndarray) and not value.dtype.hasobject:
            self._note(value.dtype, value.shape, value.strides)
            self._hash.update(value.tobytes())
            self.arrays.append(value)
        elif isinstance(value, ModuleType):
            self._add_module(value, names, in_compiled_code)
        elif self._numba and (kind := self._numba.instance_type(value)) is not None:
            self._note(str(kind))
        elif isinstance(value, type) and issubclass(value, BaseException):
            self._note(value.__module__, value.__qualname__)
        elif self._numba and self._numba.is_type_or_signature(value):
            self._note(str(value))
        elif _is_library_function(value):
            self._note(value.__name__)
        elif self._is_new(id(value)):
            self._add_object(value, names, in_compiled_code)

    def _add_module(self, module: ModuleType, names: tuple[str, ...], in_compiled_code: bool) -> None:
        self._note(module.__name__)
        if not _is_library(module.__name__) and self._is_new((module.__name__, names)):
            for name in names:
                if hasattr(module, name):
                    self._add(getattr(module, name), names, in_compiled_code)

    def _add_object(self, value: Any, names: tuple[str, ...], in_compiled_code: bool) -> None:
        if self._numba and self._numba.is_compiled(value):
            self._note(*self._numba.settings_of(value))
            self._add_function(value.py_func, in_compiled_code=True)
            self.compiled.append(value)
        elif self._numba and (source := self._numba.intrinsic_source(value)):
            self._add_function(source, in_compiled_code=False)
        elif type(value) in (dict, list, set):
            parts = value.items() if isinstance(value, dict) else value
            self._add(frozenset(parts) if isinstance(value, set) else tuple(parts), names, in_compiled_code)
        elif isinstance(value, FunctionType):
            self.calls_python |= in_compiled_code
            package = value.__module__.partition(".")[0]
            if package in self._packages or not value.__code__.co_filename.startswith(_INSTALLED) or value.__closure__:
                self._add_function(value, in_compiled_code=False)
            else:
                self._note(value.__qualname__, package, getattr(sys.modules.get(package), "__version__", ""))
        else:
            self.is_exact = False

    def _add_function(self, function: FunctionType, in_compiled_code: bool) -> None:
        self._note(function.__module__, function.__qualname__)
        names: dict[str, None] = {}
        for code in nested_codes(function.__code__):
            self._note(code.co_code, code.co_exceptiontable, code.co_names, code.co_varnames, code.co_argcount)
            self._add(tuple(value for value in code.co_consts if not isinstance(value, CodeType)), (), False)
            self.is_exact &= _IMPORT not in code.co_code[::2]
            names.update(dict.fromkeys(code.co_names))
        read = dict.fromkeys(name for code in nested_codes(function.__code__) for name in _global_names(code))
        used = [function.__globals__[name] for name in read if name in function.__globals__]
        for cell in function.__closure__ or ():
            with contextlib.suppress(ValueError):  # The cell is empty.
                used.append(cell.cell_contents)
        defaults = *(function.__defaults__ or ()), *(function.__kwdefaults__ or {}).values()
        self._add((*used, *defaults), tuple(names), in_compiled_code)

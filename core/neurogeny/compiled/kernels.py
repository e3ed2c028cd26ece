"""Decorators that compile functions, and the disk cache behind them.

Compiled functions here never allocate or count references: Python owns every array.
"""

import functools
import hashlib
import logging
import sys
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar

import numba
import platformdirs
from numba.core import caching
from numba.core.runtime import rtsys

Function = TypeVar("Function", bound=Callable[..., Any])

OPTIONS = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}


def kernel(function: Function) -> Function:
    """Compile a function that Python calls, and keep it on disk."""
    compiled = numba.njit(nogil=True, **OPTIONS)(function)
    compiled._cache = _SourceKeyedCache(function)
    return compiled


def routine(function: Function) -> Function:
    """Compile a function that only compiled code calls."""
    return numba.njit(no_cpython_wrapper=True, **OPTIONS)(function)


def inline(function: Function) -> Function:
    """Compile a small or hot function into each of its compiled callers."""
    return numba.njit(no_cpython_wrapper=True, forceinline=True, **OPTIONS)(function)


def keep_on_disk(compiled: Any) -> None:
    """Cache a compiled closure whose name stands for everything it calls and refers to."""
    compiled._cache = _NamedCache(compiled.py_func)


@functools.cache
def _package_digest(package: str) -> bytes:
    """A hash of the package's files that hold compiled code, which are those that import this package."""
    digest = hashlib.sha256()
    for folder in getattr(sys.modules.get(package), "__path__", []):
        for path in sorted(Path(folder).rglob("*.py")):
            source = path.read_bytes()
            if b"neurogeny.compiled" in source or path.parent == Path(__file__).parent:
                digest.update(source)
    return digest.digest()


@functools.cache
def _announce(package: str) -> None:
    logging.getLogger("neurogeny").warning("Compiling %s for this processor. Later runs reuse the result.", package)


class _Locator(caching._CacheLocator):
    """numba looks at a function's own file only, so an edited callee would leave old code running."""

    def __init__(self, function: Callable[..., Any], file: str) -> None:
        package = function.__module__.partition(".")[0]
        sources = _package_digest("neurogeny") + _package_digest(package) + Path(file).read_bytes()
        self._stamp = hashlib.sha256(sources).hexdigest()[:20]
        self._line = function.__code__.co_firstlineno

    def get_cache_path(self) -> str:
        return str(Path(numba.config.CACHE_DIR or platformdirs.user_cache_dir("neurogeny"), self._stamp))

    def get_source_stamp(self) -> str:
        return self._stamp

    def get_disambiguator(self) -> str:
        return str(self._line)

    @classmethod
    def from_function(cls, function: Callable[..., Any], file: str) -> "_Locator":
        return cls(function, file)


class _SourceKeyedCache(caching.FunctionCache):
    class _impl_class(caching.CompileResultCacheImpl):
        _locator_classes = (_Locator,)

    def load_overload(self, signature: Any, context: Any) -> Any:
        with self._guard_against_spurious_io_errors():
            # numba would first load all of its compiler's tables, which takes a third of a second and is not needed.
            rtsys.initialize(context)
            compiled = self._load_overload(signature, context)
        if compiled is None:
            _announce(self._py_func.__module__.partition(".")[0])
        return compiled

    def save_overload(self, signature: Any, compiled: Any) -> None:
        with suppress(OSError):  # With a full or read-only cache, the run goes on and the next one compiles again.
            super().save_overload(signature, compiled)


class _NamedCache(_SourceKeyedCache):
    def _index_key(self, signature: Any, generator: Any) -> Any:
        return signature, generator.magic_tuple()

"""The disk cache of machine code, in place of numba's, which misses an edit to a function's callees or constants.

Each file is named by a hash of all that decides its code, and carries a checksum. Files are never shared between
versions, processors or modes, and one that cannot be read, for any reason, is compiled again.
"""

import contextlib
import functools
import hashlib
import logging
import secrets
import sys
import weakref
from collections.abc import Callable
from pathlib import Path
from typing import Any

import llvmlite
import numba
import numpy as np
import platformdirs

from neurogeny.compiled import internals
from neurogeny.compiled.checks import CHECKED
from neurogeny.fingerprints import Fingerprint
from neurogeny.values import as_path

internals.number_functions_at_random()

_SETTINGS = "OPT", "BOUNDSCHECK", "LOOP_VECTORIZE", "SLP_VECTORIZE", "DEBUGINFO_DEFAULT", "USING_SVML"
_TOOLS = sys.version, numba.__version__, llvmlite.__version__, np.__version__
_OWN_SOURCE = hashlib.sha256(
    b"".join(path.read_bytes() for path in sorted(Path(__file__).parent.glob("*.py")))
).digest()
_compiled_from: weakref.WeakKeyDictionary[Any, str] = weakref.WeakKeyDictionary()
"""For each numba function, its fingerprint when it was last known to be up to date."""


def keep_on_disk(compiled: Any, *also_uses: Any) -> None:
    """Cache a numba function. `also_uses` are those that it calls other than by name, such as methods."""
    _DiskCache(compiled, also_uses)


@functools.cache
def _announce(package: str) -> None:
    logging.getLogger("neurogeny").warning("Compiling %s for this processor. Later runs reuse the result.", package)


def _folder() -> Path:
    return as_path(numba.config.CACHE_DIR or platformdirs.user_cache_dir("neurogeny"))


def _refresh(callees: list[Any]) -> None:
    """A helper that was compiled earlier, or that has numba's own cache, may hold constants that have since changed."""
    for callee in callees:
        current = Fingerprint(callee)
        if _compiled_from.get(callee) != current.hex or not current.is_exact:
            _compiled_from[callee] = current.hex
            with contextlib.suppress(OSError):
                callee.recompile()


class _DiskCache(internals.Cache):
    def __init__(self, compiled: Any, also_uses: tuple[Any, ...]) -> None:
        super().__init__(compiled)
        self._compiled, self._also_uses = compiled, also_uses
        self._names: dict[Any, str] = {}

    def load(self, signature: Any, processor: Any, rebuild: Callable[[bytes], Any]) -> Any:
        function, fingerprint = self._compiled.py_func, Fingerprint(self._compiled, *self._also_uses)
        self._names.pop(signature, None)
        if fingerprint.decides_machine_code:
            settings = [getattr(numba.config, name, None) for name in _SETTINGS]
            key = fingerprint.hex, str(signature), processor, settings, CHECKED, _TOOLS, _OWN_SOURCE
            name = self._names[signature] = f"{function.__name__}-{hashlib.sha256(repr(key).encode()).hexdigest()[:32]}"
            with contextlib.suppress(Exception):
                data = (_folder() / f"{name}.nbc").read_bytes()
                if data[:32] == _checksum(name, data[32:]):
                    return rebuild(data[32:])
            _announce(function.__module__.partition(".")[0])
        _refresh([callee for callee in fingerprint.compiled if callee is not self._compiled])
        return None

    def save(self, signature: Any, dump: Callable[[], bytes]) -> None:
        if name := self._names.pop(signature, None):
            with contextlib.suppress(Exception):  # With a full or unusable cache, the next run compiles again.
                _write(name, dump())


def _checksum(name: str, data: bytes) -> bytes:
    return hashlib.sha256(name.encode() + data).digest()


def _write(name: str, data: bytes) -> None:
    _folder().mkdir(parents=True, exist_ok=True)
    draft = _folder() / f"{secrets.token_hex(8)}.draft"
    try:
        draft.write_bytes(_checksum(name, data) + data)
        draft.replace(_folder() / f"{name}.nbc")
    finally:
        draft.unlink(missing_ok=True)

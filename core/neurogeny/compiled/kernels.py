"""Decorators that compile functions.

Compiled functions here never allocate or count references: Python owns every array.
"""

from collections.abc import Callable
from typing import Any, TypeVar

import numba

from neurogeny.compiled.cache import keep_on_disk
from neurogeny.compiled.checks import CHECKED
from neurogeny.compiled.internals import NO_C_WRAPPER, NO_REFERENCE_COUNTS, ONLY_LINKED, forget_literal_numbers
from neurogeny.errors import InputError

Function = TypeVar("Function", bound=Callable[..., Any])

OPTIONS = {"error_model": "numpy", "boundscheck": CHECKED, **NO_REFERENCE_COUNTS, **NO_C_WRAPPER}
INLINE_OPTIONS = {"forceinline": True, **ONLY_LINKED, **OPTIONS}

if numba.config.DISABLE_JIT:
    raise InputError("NUMBA_DISABLE_JIT is set, but the engines run only compiled: unset it")


def kernel(function: Function) -> Function:
    """Compile a function that Python calls, and keep it on disk."""
    compiled = numba.njit(nogil=True, **OPTIONS)(function)
    keep_on_disk(compiled)
    return compiled


def routine(function: Function) -> Function:
    """Compile a function that only compiled code calls."""
    return forget_literal_numbers(numba.njit(**ONLY_LINKED, **OPTIONS)(function))


def inline(function: Function) -> Function:
    """Compile a small or hot function into each of its compiled callers."""
    return forget_literal_numbers(numba.njit(**INLINE_OPTIONS)(function))
